/* One conversion of the kernel's printf, such as %-8lx or %pI6c. */
#pragma once

#include "base/buf.h"
#include "format/print/types.h"

struct conversion {
	char kind;	    /* one of "diuxXocsp%" */
	char extension[7];  /* the letters after %p */
	struct c_type type; /* of the argument, unless that is a string */
	char sign;	    /* '+', ' ' or none */
	bool left, zeros, alternate;
	bool width_is_argument, precision_is_argument;
	int width;
	int precision; /* negative if there is none */
};

/* `text` follows the %. Returns the conversion's end, or NULL if it is not valid in the kernel. */
const char *conversion_parse(const char *text, const struct machine *machine,
			     struct conversion *conversion);
void conversion_set_width(struct conversion *conversion, int64_t width);
void conversion_set_precision(struct conversion *conversion, int64_t precision);

/* For the kinds "diuxXoc". */
void conversion_integer(struct buf *out, const struct conversion *conversion, uint64_t value);
/* Text that ends at a NUL, at `len` or at the precision, escaped but not padded. */
void conversion_text(struct buf *out, const struct conversion *conversion, const char *text,
		     size_t len);
/* Pads what was added since `start` to the width. */
void conversion_pad(struct buf *out, const struct conversion *conversion, size_t start);

/* The text between conversions. Its tabs and newlines are layout, and are not escaped. */
void literal_print(struct buf *out, const char *text, size_t len);
