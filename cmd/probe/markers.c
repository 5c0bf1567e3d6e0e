#include "cmd/probe/markers.h"

#include "base/pattern.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "elf/markers.h"

static int compare_markers(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;

	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name) ?: (a->addr > b->addr) - (a->addr < b->addr);
}

static bool is_selected(const struct marker *marker, const struct strings *patterns)
{
	AUTO(mem) char *name = marker_spell(marker);

	vec_each(pattern, patterns)
		if (glob_matches(*pattern, name))
			return true;
	return false;
}

static int check_patterns(const struct markers *markers, const struct strings *patterns,
			  const char *path, struct error *err)
{
	vec_each(pattern, patterns) {
		bool has_match = false;

		vec_each(marker, markers)
			has_match |= is_selected(marker, &(struct strings){pattern, 1, 1});
		if (has_match)
			continue;
		error_fill(err, ENOENT, STATUS_FAILURE, "no marker in %s matches '%s'", path,
			   *pattern);
		return error_hint(
			err,
			markers->len
				? "'usdt:*' lists them all"
				: "it has none; they may be in one of its libraries, which 'ldd' shows");
	}
	return 0;
}

/* "s32 u64 f64", with a ? for one that a probe cannot fetch. */
static char *spell_types(const struct marker *marker)
{
	AUTO(strings) struct strings texts = {0};
	AUTO(strings) struct strings types = {0};
	struct marker_argument argument;

	marker_split_arguments(marker, &texts);
	vec_each(text, &texts) {
		if (marker_argument_parse(&argument, *text))
			strings_addf(&types, "%c%u",
				     argument.is_float	  ? 'f'
				     : argument.is_signed ? 's'
							  : 'u',
				     8 * argument.size);
		else
			strings_add(&types, "?");
	}
	return strings_join(&types, " ");
}

static int print_markers(const struct markers *markers, const struct strings *patterns,
			 enum table_format format)
{
	static const struct column columns[] = {{"marker", "MARKER", COLUMN_TEXT},
						{"places", "PLACES", COLUMN_NUMBER},
						{"semaphore", "SEMAPHORE", COLUMN_FLAG},
						{"arguments", "ARGUMENTS", COLUMN_TEXT},
						{0}};
	struct writer out = pager_open();
	AUTO(table) struct table table = {.columns = columns, .format = format, .out = &out};
	int64_t places = 0;

	vec_each(marker, markers) {
		places++;
		if (marker != vec_last(markers) && str_eq(marker->name, marker[1].name) &&
		    str_eq(marker->provider, marker[1].provider))
			continue;
		AUTO(mem) char *name = marker_spell(marker);
		AUTO(mem) char *types = spell_types(marker);

		if (is_selected(marker, patterns) &&
		    table_add(&table, (union cell[]){{name},
						     {.number = places},
						     {.flag = marker->semaphore},
						     {*types ? types : NULL}}) < 0)
			break;
		places = 0;
	}
	table_finish(&table);
	return pager_close(&out);
}

int markers_list(const char *path, const struct strings *patterns, enum table_format format)
{
	AUTO(binary) struct binary binary = {0};
	AUTO(markers) struct markers markers = {0};
	struct error err;

	if (binary_open(&binary, path, &err) < 0 || markers_read(&markers, &binary, &err) < 0 ||
	    check_patterns(&markers, patterns, binary.path, &err) < 0)
		return fail(&err);
	vec_sort(&markers, compare_markers);
	return print_markers(&markers, patterns, format);
}
