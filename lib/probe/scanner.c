#include "probe/scanner.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* How much of a long spec is quoted on each side of the caret. */
#define QUOTE_WIDTH 60

void spec_add_caret(const struct probe_spec *spec, size_t at, struct error *err)
{
	size_t len = strlen(spec->text);
	size_t from = len > 2 * QUOTE_WIDTH && at > QUOTE_WIDTH ? at - QUOTE_WIDTH : 0;
	const char *before = from ? "..." : "", *after = len - from > 2 * QUOTE_WIDTH ? "..." : "";
	size_t used = MIN(strlen(err->message), sizeof(err->message) - 4 * QUOTE_WIDTH);

	snprintf(err->message + used, sizeof(err->message) - used, "\n%s%.*s%s\n%*s^", before,
		 2 * QUOTE_WIDTH, spec->text + from, after, (int)(at - from + strlen(before)), "");
}

int spec_expected(struct parser *p, const char *what)
{
	if (at_word_end(p))
		return fail_at(p, p->at, "%s is missing", what);
	if (!isgraph((unsigned char)*here(p)))
		return fail_at(p, p->at, "expected %s, not the byte 0x%02x", what,
			       (unsigned char)*here(p));
	return fail_at(p, p->at, "expected %s, not '%c'", what, *here(p));
}

int spec_take_word(struct parser *p, const char *chars, const char *what, char **word)
{
	size_t len = strspn(here(p), chars);

	if (!len)
		return spec_expected(p, what);
	free(*word);
	*word = str_ndup(here(p), len);
	p->at += len;
	return 0;
}

int spec_take_name(struct parser *p, const char *what, size_t max, char **name)
{
	size_t start = p->at;

	if (isdigit((unsigned char)*here(p)))
		return fail_at(p, start, "%s cannot start with a digit", what);
	if (spec_take_word(p, NAME_CHARS, what, name) < 0)
		return -1;
	if (p->at - start > max)
		return fail_at(p, start + max, "%s can have at most %zu characters", what, max);
	return 0;
}

int spec_take_number(struct parser *p, const char *what, uint64_t min, uint64_t max,
		     uint64_t *number)
{
	size_t start = p->at;
	char *end;

	if (!isdigit((unsigned char)*here(p)))
		return spec_expected(p, what);
	errno = 0;
	*number = strtoull(here(p), &end, tolower((unsigned char)here(p)[1]) == 'x' ? 16 : 10);
	p->at += (size_t)(end - here(p));
	if (errno || *number < min || *number > max)
		return fail_at(p, start, "%s must be from %" PRIu64 " to %" PRIu64, what, min, max);
	return 0;
}

int spec_take_offset(struct parser *p, const char *what, bool is_negative, int64_t *offset)
{
	uint64_t size = 0;

	if (spec_take_number(p, what, 0, INT32_MAX, &size) < 0)
		return -1;
	*offset = is_negative ? -(int64_t)size : (int64_t)size;
	return 0;
}

int spec_take_small(struct parser *p, const char *what, uint32_t min, uint32_t max, uint32_t *small)
{
	uint64_t number = 0;

	if (spec_take_number(p, what, min, max, &number) < 0)
		return -1;
	*small = (uint32_t)number;
	return 0;
}

int spec_require(struct parser *p, const char *text)
{
	AUTO(mem) char *quoted = str_format("'%s'", text);

	return spec_accept(p, text) ? 0 : spec_expected(p, quoted);
}

bool spec_is_named(const struct parser *p)
{
	return here(p)[strcspn(here(p), "= \"")] == '=';
}
