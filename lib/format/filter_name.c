#include "format/filter_name.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/errnos.h"
#include "format/decoding.h"
#include "format/enum_names.h"

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

size_t value_name_length(const char *text)
{
	size_t len = 0;

	if (isdigit((unsigned char)*text))
		return 0;
	while (is_name_char(text[len]) || (len && text[len] == '|' && is_name_char(text[len + 1])))
		len++;
	return len;
}

size_t value_read_errno(struct expr *expr, const char *text)
{
	AUTO(mem) char *name = str_ndup(text + 1, value_name_length(text + 1));

	for (int code = 1; code <= MAX_ERRNO; code++) {
		if (!errno_name(code) || !str_eq(errno_name(code), name))
			continue;
		expr->number = -(uint64_t)code;
		expr->is_negative = true;
		return 1 + strlen(name);
	}
	return 0;
}

size_t value_read_ipv4(struct expr *expr, const char *text)
{
	AUTO(mem) char *dotted = str_ndup(text, strspn(text, "0123456789."));
	struct in_addr address;

	if (inet_pton(AF_INET, dotted, &address) != 1)
		return 0;
	expr->number = ntohl(address.s_addr);
	return strlen(dotted);
}

int value_bind_name(struct expr *expr, const struct format *format, const struct field *field,
		    const char *what, const char *name, struct error *err)
{
	if (!field || !field_has_names(format, field)) {
		error_fill(err, EINVAL, STATUS_FAILURE, "the values of %s have no names", what);
		return error_hint(err, "write a number, -ERRNO, or a string in quotes");
	}
	if (field_find_name(format, field, what, name, &expr->number, err) < 0)
		return -1;
	expr->is_negative = field_has_sign(field) && (int64_t)expr->number < 0;
	return 0;
}

int operands_bind(struct operands *operands, size_t operand, const struct format *format,
		  const struct field *field, struct error *err)
{
	const char *what = operands->texts.at[operand];

	for (size_t i = 0; i < operands->count; i++) {
		struct expr *expr = operands->comparisons[i];

		if (expr->operand != operand || expr->value != EXPR_NUMBER || !expr->text)
			continue;
		if (!isdigit((unsigned char)*expr->text)) {
			if (value_bind_name(expr, format, field, what, expr->text, err) < 0)
				return -1;
		} else if (!field || !field_is_big_endian(field)) {
			error_fill(err, EINVAL, STATUS_FAILURE, "%s is not an IPv4 address", what);
			return error_hint(err, "if it holds one, write %s:ipv4", what);
		}
	}
	return 0;
}
