/* Chooses how a probe's field is decoded, from its C type. See format/decoding.h. */
#pragma once

#include "probe/field.h"
#include "probe/types.h"

/* For struct in_addr and struct in6_addr. Any other type gives TYPE_NONE. */
struct field_type decode_address_type(struct ktype type);
/*
 * Decodes a number as its C type says: by byte order, by an enum's names or with its sign. `member`
 * is its name in a struct, or NULL.
 */
void decode_member(struct probe_field *field, struct ktype type, const char *member);
/* The fields' list of decodings, or NULL if there is none. The caller frees it. */
char *decode_list(const struct probe_fields *fields, struct strings *notes);
/* Makes the field a whole register of `word` bytes, decoded as the `type` in its low bits. */
void decode_result(struct probe_field *field, struct ktype type, uint32_t word);
