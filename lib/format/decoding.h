/*
 * Decoded fields: probe fields that print as more than their bits, such as ports, addresses and
 * enums. The kernel has no such types, so kft writes them into its copy of the event's format,
 * which is also what a recording stores. A field's declared type becomes one such as kft_be16, and
 * the print format gets __print_symbolic or %pI4, which trace-cmd prints too.
 */
#pragma once

#include "format/format.h"

#define DECODED_PREFIX "kft_"
/* A number that is 0 in the kernel, and that kft sets to the record's CPU as it reads it. */
#define CPU_FIELD_TYPE DECODED_PREFIX "cpu"

static inline bool field_holds_cpu(const struct field *field)
{
	return str_eq(field->type, CPU_FIELD_TYPE);
}

/* Sets `decoding` and `bits` from the field's declared type. */
void field_find_decoding(struct field *field);

/*
 * Adds a field to a list of decodings, which is one line of text. `type` is what the field is to be
 * declared as. `names` is an enum's table, as `{ 1, "ONE" }, ...`, or NULL.
 */
void decodings_add(struct buf *decodings, const char *field, const char *type, const char *names);
/* Applies the list, which may be NULL, to the text of a probe's format. Takes over `text`. */
char *decodings_apply(char *text, const char *decodings);

static inline bool decoding_has_bits(enum decoding decoding)
{
	return decoding == DECODE_SIGNED_BITS || decoding == DECODE_UNSIGNED_BITS;
}

/* Whether the number that is shown can be negative. */
static inline bool field_has_sign(const struct field *field)
{
	return field->is_signed || field->decoding == DECODE_SIGNED_BITS;
}

static inline bool field_is_big_endian(const struct field *field)
{
	return field->decoding == DECODE_BIG_ENDIAN || field->decoding == DECODE_IPV4;
}

/* Converts between a field's number as it is stored and in host order, in either direction. */
uint64_t field_host_order(const struct format *format, const struct field *field, uint64_t number);
/* What a comparison sees of a decoded field. An IPv6 or MAC address is text, in `scratch`. */
struct datum payload_decoded(const struct payload *payload, const struct field *field,
			     struct buf *scratch);
/* Appends the decoded form. False if there is none, as for a result that is no error. */
bool payload_print_decoded(struct buf *out, const struct payload *payload,
			   const struct field *field);
