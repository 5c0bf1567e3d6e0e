#include "base/units.h"

#include <ctype.h>
#include <string.h>

struct unit {
	const char *name;
	uint64_t scale;
};

struct quantity {
	const char *noun;
	const char *hint;
	const struct unit *units;
};

static const struct quantity times = {
	"time",
	"give a number and one of ns, us, ms, s and m, such as 1.5s",
	(const struct unit[]){{"ns", 1},
			      {"us", NS_PER_US},
			      {"µs", NS_PER_US},
			      {"ms", NS_PER_MS},
			      {"s", NS_PER_S},
			      {"m", 60 * NS_PER_S},
			      {0}},
};

static const struct quantity sizes = {
	"size",
	"give a number and one of K, M and G, such as 16M",
	(const struct unit[]){{"b", 1},
			      {"k", 1 << 10},
			      {"kb", 1 << 10},
			      {"kib", 1 << 10},
			      {"m", 1 << 20},
			      {"mb", 1 << 20},
			      {"mib", 1 << 20},
			      {"g", 1 << 30},
			      {"gb", 1 << 30},
			      {"gib", 1 << 30},
			      {0}},
};

int parse_int(const char *text, int min, int max, int *value, struct error *err)
{
	AUTO(mem) char *copy = str_dup(text);
	char *digits = str_trim(copy), *end;
	long long number = strtoll(digits, &end, 10);

	if (end == digits || *end)
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is not a whole number", text);
	else if (number < min || number > max)
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is out of range", text);
	else
		return *value = (int)number, 0;
	return error_hint(err, "give a number from %d to %d", min, max);
}

static uint64_t scale_of(const struct quantity *kind, const char *name)
{
	for (const struct unit *unit = kind->units; unit->name; unit++)
		if (!strcasecmp(unit->name, name))
			return unit->scale;
	return 0;
}

/* Uses only integer arithmetic, so that timestamps keep nanosecond precision. */
static int parse_quantity(const struct quantity *kind, const char *text, uint64_t bare_unit,
			  uint64_t *value, struct error *err)
{
	AUTO(mem) char *copy = str_dup(text);
	char *at = str_trim(copy);
	uint64_t whole = 0, billionths = 0, place = NS_PER_S;
	bool any = false, overflow = false;

	for (; isdigit((unsigned char)*at); at++, any = true) {
		overflow |= __builtin_mul_overflow(whole, 10, &whole);
		overflow |= __builtin_add_overflow(whole, *at - '0', &whole);
	}
	if (*at == '.')
		for (at++; isdigit((unsigned char)*at); at++, any = true)
			billionths += (uint64_t)(*at - '0') * (place /= 10);
	at = str_trim(at);
	uint64_t scale = *at ? scale_of(kind, at) : bare_unit;
	uint64_t part = scale / NS_PER_S * billionths + scale % NS_PER_S * billionths / NS_PER_S;

	if (!any || !scale)
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is not a %s", text, kind->noun);
	else if (overflow || __builtin_mul_overflow(whole, scale, value) ||
		 __builtin_add_overflow(*value, part, value) || *value > INT64_MAX)
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is too large a %s", text, kind->noun);
	else
		return 0;
	return error_hint(err, "%s", kind->hint);
}

int parse_time(const char *text, uint64_t bare_unit, uint64_t *ns, struct error *err)
{
	return parse_quantity(&times, text, bare_unit, ns, err);
}

int parse_size(const char *text, uint64_t bare_unit, uint64_t *bytes, struct error *err)
{
	return parse_quantity(&sizes, text, bare_unit, bytes, err);
}

static int compare_ints(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void sort_unique(struct ints *list)
{
	size_t kept = 0;

	vec_sort(list, compare_ints);
	for (size_t i = 0; i < list->len; i++)
		if (!kept || list->at[kept - 1] != list->at[i])
			list->at[kept++] = list->at[i];
	list->len = kept;
}

int parse_int_list(const char *text, int min, int max, bool ranges, struct ints *list,
		   struct error *err)
{
	AUTO(strings) struct strings items = {0};

	strings_split(&items, text, ", \t\r\n");
	if (!items.len) {
		error_fill(err, EINVAL, STATUS_USAGE, "the list is empty");
		return error_hint(err, "give numbers with commas between them");
	}
	vec_each(item, &items) {
		char *dash = ranges ? strchr(*item + 1, '-') : NULL;
		int first, last;

		if (dash)
			*dash = '\0';
		if (parse_int(*item, min, max, &first, err) < 0 ||
		    parse_int(dash ? dash + 1 : *item, first, max, &last, err) < 0)
			return -1;
		for (int64_t number = first; number <= last; number++)
			vec_push(list, (int)number);
		if (dash)
			sort_unique(list);
	}
	sort_unique(list);
	return 0;
}
