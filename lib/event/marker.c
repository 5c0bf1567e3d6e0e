#include "event/marker.h"

#include <ctype.h>
#include <limits.h>

#include "base/pattern.h"

bool markers_are_named(const char *pattern)
{
	const char *name = strpbrk(pattern, ":/");

	if (name && name - pattern == strlen("ftrace") && str_starts(pattern, "ftrace"))
		return !name[1] || glob_matches(name + 1, "print");
	return str_eq(name == pattern ? name + 1 : pattern, "print");
}

bool is_printk_format(const struct format *format)
{
	return format && str_eq(format->system, "ftrace") &&
	       (str_eq(format->name, "bprint") || str_eq(format->name, "bputs"));
}

bool is_marker_format(const struct format *format)
{
	return format && str_eq(format->name, "print") && str_eq(format->system, "ftrace");
}

static const char *skip_digits(const char *at, const char *end)
{
	while (at < end && isdigit((unsigned char)*at))
		at++;
	return at;
}

/* Takes a decimal integer or fraction that fills the range, without the zeros that JSON forbids. */
static bool take_number(struct marker *marker, const char *at, const char *end)
{
	bool is_negative = at < end && *at == '-';
	const char *digits = at + is_negative, *rest = skip_digits(digits, end);

	if (rest == digits)
		return false;
	while (*digits == '0' && digits + 1 < rest)
		digits++;
	if (end - rest > 1 && *rest == '.')
		rest = skip_digits(rest + 1, end);
	if (rest != end || (size_t)(end - digits) + 1 >= sizeof(marker->number))
		return false;
	marker->number[0] = '-';
	memcpy(marker->number + is_negative, digits, (size_t)(end - digits));
	marker->number[is_negative + (end - digits)] = '\0';
	return true;
}

/* A name may hold bars, and Chrome writes a category after the number: so the last number counts.
 */
static bool take_name_and_number(struct marker *marker, const char *at, const char *end)
{
	for (const char *bar; (bar = memrchr(at, '|', (size_t)(end - at))); end = bar) {
		marker->name_len = (size_t)(bar - at);
		if (take_number(marker, bar + 1, end))
			return true;
	}
	return false;
}

struct marker marker_parse(const struct payload *payload)
{
	static const char letters[] = "BECSF"; /* in the order of the kinds */
	const struct field *field =
		is_marker_format(payload->format) ? format_field(payload->format, "buf") : NULL;
	const struct marker plain = {0};
	size_t len = 0;
	const char *text = field ? payload_bytes(payload, field, &len) : "";

	len -= len && text[len - 1] == '\n';
	const char *letter = len && *text ? strchr(letters, *text) : NULL;

	if (!letter || (len > 1 && text[1] != '|'))
		return plain;
	struct marker marker = {.kind = MARKER_BEGIN + (int)(letter - letters)};

	if (len <= 2)
		return marker.kind == MARKER_END ? marker : plain;
	const char *end = text + len, *bar = skip_digits(text + 2, end);

	if (bar == text + 2 || (bar < end && *bar != '|'))
		return plain;
	for (const char *digit = text + 2; digit < bar; digit++) {
		if (marker.pid >= INT_MAX / 10)
			return plain;
		marker.pid = marker.pid * 10 + (*digit - '0');
	}
	if (marker.kind == MARKER_END)
		return marker;
	if (bar == end)
		return plain;
	marker.name = bar + 1;
	marker.name_len = (size_t)(end - marker.name);
	return marker.kind == MARKER_BEGIN || take_name_and_number(&marker, marker.name, end)
		       ? marker
		       : plain;
}
