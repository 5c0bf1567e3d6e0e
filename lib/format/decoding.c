#include "format/decoding.h"

#include "base/errnos.h"
#include "base/object.h"
#include "format/print/pointer.h"

#define PRINT_START "\nprint fmt: \""

static const struct decoded_type {
	const char *name;
	enum decoding decoding;
	uint32_t size;	       /* 0 for that of any number */
	const char *extension; /* of %p */
} decoded_types[] = {
	{DECODED_PREFIX "be16", DECODE_BIG_ENDIAN, 2, NULL},
	{DECODED_PREFIX "be32", DECODE_BIG_ENDIAN, 4, NULL},
	{DECODED_PREFIX "be64", DECODE_BIG_ENDIAN, 8, NULL},
	{DECODED_PREFIX "ipv4", DECODE_IPV4, 4, "I4"},
	{DECODED_PREFIX "ipv6", DECODE_IPV6, 16, "I6c"},
	{DECODED_PREFIX "mac", DECODE_MAC, 6, "M"},
	{DECODED_PREFIX "errno", DECODE_ERRNO, 0, NULL},
	/* The number of bits follows these. */
	{DECODED_PREFIX "signed", DECODE_SIGNED_BITS, 0, NULL},
	{DECODED_PREFIX "unsigned", DECODE_UNSIGNED_BITS, 0, NULL},
};

static const struct decoded_type *find_type(const char *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(decoded_types); i++)
		if (str_starts(type, decoded_types[i].name))
			return &decoded_types[i];
	return NULL;
}

void field_find_decoding(struct field *field)
{
	const struct decoded_type *type = find_type(field->type);
	bool is_number = field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS;

	if (!type || field->place != FIELD_FIXED || (type->size && field->size != type->size) ||
	    is_number != (!type->size || is_number_size(type->size)))
		return;
	if (decoding_has_bits(type->decoding)) {
		unsigned long bits = strtoul(field->type + strlen(type->name), NULL, 10);

		if (!bits || bits > field->size * 8UL)
			return;
		field->bits = (uint8_t)bits;
	}
	field->decoding = type->decoding;
}

void decodings_add(struct buf *decodings, const char *field, const char *type, const char *names)
{
	buf_printf(decodings, "%s=%s%s%s;", field, type, names ? "=" : "", names ?: "");
}

static void splice(char **text, const char *from, const char *to, const char *insert)
{
	char *changed = str_format("%.*s%s%s", (int)(from - *text), *text, insert, to);

	free(*text);
	*text = changed;
}

/* The kernel declares a probe's field as "u16 NAME;", "u8[6] NAME;" or "u8 NAME[6];". */
static bool retype(char **text, const char *field, const char *type)
{
	for (const char *at = *text; (at = strstr(at, "\tfield:"));) {
		at += strlen("\tfield:");
		const char *name = at + strcspn(at, " \n");

		if (*name != ' ' || !str_starts(name + 1, field) ||
		    strcspn(name + 1, ";[") != strlen(field))
			continue;
		splice(text, at, at + strcspn(at, " ["), type);
		return true;
	}
	return false;
}

/* The end of ", REC->FIELD" at `at`, with any index, or NULL if something else is there. */
static const char *argument_end(const char *at, const char *start)
{
	if (!str_starts(at, start) || !strchr(",[\n", at[strlen(start)]))
		return NULL;
	return at + 1 + strcspn(at + 1, ",\n");
}

/* Replaces the field's conversion and its argument, or those of all its elements. */
static void reprint(char **text, const char *field, const char *conversion, const char *argument)
{
	AUTO(mem) char *label = str_format(" %s=", field);
	AUTO(mem) char *start = str_format(", REC->%s", field);
	const char *print = strstr(*text, PRINT_START);
	const char *shown = print ? strstr(print, label) : NULL, *first = shown;

	while (first && !argument_end(first, start))
		first = strchr(first + 1, ',');
	if (!first)
		return;
	const char *last = first;
	ptrdiff_t value_at = shown + strlen(label) - *text;

	while (argument_end(last, start))
		last = argument_end(last, start);
	splice(text, first, last, argument);
	splice(text, *text + value_at, *text + value_at + strcspn(*text + value_at, " \""),
	       conversion);
}

static void apply_one(char **text, char *entry)
{
	const char *field = strsep(&entry, "="), *type = strsep(&entry, "="), *names = entry;

	if (!type || !retype(text, field, type))
		return;
	const struct decoded_type *decoded = find_type(type);

	if (names) {
		AUTO(mem)
		char *cast =
			decoded ? str_format("(%c%s)",
					     decoded->decoding == DECODE_SIGNED_BITS ? 's' : 'u',
					     type + strlen(decoded->name))
				: NULL;
		AUTO(mem)
		char *table =
			str_format(", __print_symbolic(%sREC->%s, %s)", cast ?: "", field, names);

		reprint(text, field, "%s", table);
	} else if (decoded && decoded->extension) {
		AUTO(mem) char *conversion = str_format("%%p%s", decoded->extension);
		AUTO(mem) char *whole = str_format(", REC->%s", field);

		reprint(text, field, conversion, whole);
	}
}

char *decodings_apply(char *text, const char *decodings)
{
	AUTO(mem) char *copy = text && decodings ? str_dup(decodings) : NULL;

	for (char *rest = copy, *entry; (entry = strsep(&rest, ";"));)
		apply_one(&text, entry);
	return text;
}

uint64_t field_host_order(const struct format *format, const struct field *field, uint64_t number)
{
	if (!field_is_big_endian(field) || format->machine->big_endian)
		return number;
	return __builtin_bswap64(number) >> (64 - 8 * field->size);
}

static bool print_address(struct buf *out, const struct payload *payload, const struct field *field)
{
	struct conversion conversion = {.kind = 'p'};
	const char *extension = find_type(field->type)->extension;
	struct bytes bytes;

	memcpy(conversion.extension, extension, strlen(extension) + 1);
	bytes.at = (const unsigned char *)payload_raw(payload, field, &bytes.len);
	return pointer_print_bytes(out, &conversion, payload->format->machine, bytes);
}

struct datum payload_decoded(const struct payload *payload, const struct field *field,
			     struct buf *scratch)
{
	uint64_t number = payload_number(payload, field);

	if (field->offset + field->size > payload->size)
		return (struct datum){.kind = DATUM_NULL};
	if (field->decoding == DECODE_IPV6 || field->decoding == DECODE_MAC) {
		scratch->len = 0;
		print_address(scratch, payload, field);
		return (struct datum){DATUM_WORD, .text = scratch->data, scratch->len};
	}
	if (field->decoding == DECODE_SIGNED_BITS)
		return NUMBER_DATUM(DATUM_SIGNED,
				    (int64_t)(number << (64 - field->bits)) >> (64 - field->bits));
	if (field->decoding == DECODE_UNSIGNED_BITS)
		return NUMBER_DATUM(DATUM_UNSIGNED, number & UINT64_MAX >> (64 - field->bits));
	return NUMBER_DATUM(field->is_signed ? DATUM_SIGNED : DATUM_UNSIGNED,
			    field_host_order(payload->format, field, number));
}

bool payload_print_decoded(struct buf *out, const struct payload *payload,
			   const struct field *field)
{
	if (!field->decoding || field->offset + field->size > payload->size)
		return false;
	if (field->decoding == DECODE_ERRNO) {
		uint64_t code = -payload_number(payload, field);
		const char *name = code && code <= MAX_ERRNO ? errno_name((int)code) : NULL;

		if (name)
			buf_printf(out, "-%s", name);
		return name;
	}
	if (field->decoding != DECODE_BIG_ENDIAN && !decoding_has_bits(field->decoding))
		return print_address(out, payload, field);
	datum_print(out, payload_decoded(payload, field, NULL), false);
	return true;
}
