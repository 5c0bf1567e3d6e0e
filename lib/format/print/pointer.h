/* The kernel's extensions of %p, and its helpers that print byte arrays. */
#pragma once

#include "format/print/context.h"
#include "format/print/conversion.h"

struct bytes {
	const unsigned char *at;
	size_t len;
};

bool pointer_names_function(const struct conversion *conversion);
/* For an argument that is an address. */
void pointer_print(struct buf *out, const struct conversion *conversion,
		   const struct print_context *context, uint64_t addr);
/* For an argument that points into the record. False if the bytes cannot be shown that way. */
bool pointer_print_bytes(struct buf *out, const struct conversion *conversion,
			 const struct machine *machine, struct bytes bytes);

/* Two digits for each byte, with `separator` between them unless that is NUL. */
void bytes_print_hex(struct buf *out, struct bytes bytes, char separator);
/* An array of longs, as "00000000,0000010f" or as "0-3,8". */
void bytes_print_mask(struct buf *out, const struct machine *machine, struct bytes bytes,
		      size_t bits);
void bytes_print_bit_list(struct buf *out, const struct machine *machine, struct bytes bytes,
			  size_t bits);
