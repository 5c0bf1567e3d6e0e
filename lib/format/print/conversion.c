#include "format/print/conversion.h"

#include <ctype.h>

#include "base/escape.h"
#include "format/print/limits.h"

static const char *parse_flags(const char *at, struct conversion *conversion)
{
	for (;; at++) {
		if (*at == '-')
			conversion->left = true;
		else if (*at == '0')
			conversion->zeros = true;
		else if (*at == '#')
			conversion->alternate = true;
		else if (*at == '+' || *at == ' ')
			conversion->sign = MAX(conversion->sign, *at);
		else
			return at;
	}
}

static const char *parse_amount(const char *at, int *amount, bool *is_argument)
{
	*amount = 0;
	*is_argument = *at == '*';
	if (*is_argument)
		return at + 1;
	for (; isdigit((unsigned char)*at); at++)
		*amount = MIN(*amount * 10 + *at - '0', PRINT_MAX_WIDTH);
	return at;
}

static const char *parse_length(const char *at, const struct machine *machine, uint8_t *size)
{
	static const struct {
		const char *text;
		uint8_t size; /* 0 for a long's */
	} lengths[] = {{"hh", 1}, {"h", 2}, {"ll", 8}, {"L", 8},
		       {"l", 0},  {"z", 0}, {"Z", 0},  {"t", 0}};

	*size = C_INT.size;
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		if (*at == *lengths[i].text && str_starts(at, lengths[i].text)) {
			*size = lengths[i].size ? lengths[i].size : c_ulong(machine).size;
			return at + strlen(lengths[i].text);
		}
	}
	return at;
}

const char *conversion_parse(const char *text, const struct machine *machine,
			     struct conversion *conversion)
{
	*conversion = (struct conversion){.precision = -1};
	const char *at = parse_flags(text, conversion);

	at = parse_amount(at, &conversion->width, &conversion->width_is_argument);
	if (*at == '.')
		at = parse_amount(at + 1, &conversion->precision,
				  &conversion->precision_is_argument);
	at = parse_length(at, machine, &conversion->type.size);
	if (!*at || !strchr("diuxXocsp%", *at))
		return NULL;
	conversion->kind = *at++;
	conversion->type.is_signed = conversion->kind == 'd' || conversion->kind == 'i';
	if (conversion->kind == 'c')
		conversion->type.size = 1;
	if (conversion->kind != 'p')
		return at;
	conversion->type = c_ulong(machine);
	for (size_t i = 0; isalnum((unsigned char)*at); at++, i++)
		if (i + 1 < sizeof(conversion->extension))
			conversion->extension[i] = *at;
	return at;
}

void conversion_set_width(struct conversion *conversion, int64_t width)
{
	width = (int32_t)width;
	conversion->left |= width < 0;
	conversion->width = (int)MIN(width < 0 ? -width : width, PRINT_MAX_WIDTH);
}

void conversion_set_precision(struct conversion *conversion, int64_t precision)
{
	conversion->precision = MAX(MIN((int32_t)precision, PRINT_MAX_WIDTH), 0);
}

/* Writes backwards from `end`, and says where the digits start. */
static char *put_digits(char *end, uint64_t value, char kind)
{
	if (kind == 'x' || kind == 'X' || kind == 'o') {
		const char *digits = kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
		unsigned int bits = kind == 'o' ? 3 : 4;

		do
			*--end = digits[value & ((1U << bits) - 1)];
		while (value >>= bits);
	} else {
		do
			*--end = (char)('0' + value % 10);
		while (value /= 10);
	}
	return end;
}

static size_t put_prefix(char prefix[2], const struct conversion *conversion, uint64_t value)
{
	if (conversion->type.is_signed) {
		prefix[0] = (char)((int64_t)value < 0 ? '-' : conversion->sign);
		return prefix[0] != '\0';
	}
	if (!conversion->alternate || !value || conversion->kind == 'u')
		return 0;
	prefix[0] = '0';
	prefix[1] = conversion->kind;
	return conversion->kind == 'o' ? 1 : 2;
}

void conversion_integer(struct buf *out, const struct conversion *conversion, uint64_t value)
{
	enum {
		MOST_DIGITS = 24
	};
	char digits[2 * MOST_DIGITS] = {0}, *end = digits + MOST_DIGITS, prefix[2] = {0};
	size_t start = out->len;

	value = c_convert(value, conversion->type);
	if (conversion->kind == 'c') {
		escape_text(out, &(char){(char)value}, 1);
		conversion_pad(out, conversion, start);
		return;
	}
	bool negative = conversion->type.is_signed && (int64_t)value < 0;

	if (!conversion->width && conversion->precision < 0 && !conversion->sign && !negative &&
	    (conversion->type.is_signed || conversion->kind == 'u')) {
		buf_u64(out, value);
		return;
	}
	const char *first = put_digits(end, negative ? -value : value, conversion->kind);
	size_t prefix_len = put_prefix(prefix, conversion, value);
	ptrdiff_t least = conversion->precision;

	if (conversion->zeros && !conversion->left)
		least = MAX(least, conversion->width - (ptrdiff_t)prefix_len);
	/* Copies of a constant size need no call, and this runs for nearly every field. */
	memcpy(buf_reserve(out, sizeof(prefix)), prefix, sizeof(prefix));
	out->len += prefix_len;
	buf_fill(out, '0', least - (end - first));
	memcpy(buf_reserve(out, MOST_DIGITS), first, MOST_DIGITS);
	out->len += (size_t)(end - first);
	conversion_pad(out, conversion, start);
}

void conversion_text(struct buf *out, const struct conversion *conversion, const char *text,
		     size_t len)
{
	if (conversion->precision >= 0)
		len = MIN(len, (size_t)conversion->precision);
	escape_text(out, text, strnlen(text, len));
}

void conversion_pad(struct buf *out, const struct conversion *conversion, size_t start)
{
	size_t len = out->len - start;

	if ((size_t)conversion->width <= len)
		return;
	size_t missing = (size_t)conversion->width - len;
	buf_fill(out, ' ', (ptrdiff_t)missing);
	if (!conversion->left) {
		memmove(out->data + start + missing, out->data + start, len);
		memset(out->data + start, ' ', missing);
	}
}

void literal_print(struct buf *out, const char *text, size_t len)
{
	size_t start = 0;

	for (size_t at = 0; at < len; at++) {
		if (text[at] == '\t' || text[at] == '\n') {
			escape_text(out, text + start, at - start);
			buf_putc(out, text[at]);
			start = at + 1;
		}
	}
	escape_text(out, text + start, len - start);
}
