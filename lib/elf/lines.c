#include "elf/lines.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static int compare_to_range(const void *key, const void *element)
{
	const struct unit_range *range = element;
	uint64_t addr = *(const uint64_t *)key;

	return (addr >= range->end) - (addr < range->start);
}

void lines_index(struct lines *lines, Dwarf *dwarf)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		Dwarf_Addr base, start, end;

		/* A unit of an unknown kind has no entry. Code that the linker dropped is at 0. */
		for (ptrdiff_t at = 0;
		     die.cu && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				vec_push(lines, (struct unit_range){start, end, die});
	}
	vec_sort(lines, compare_ranges);
}

const char *lines_find(const struct lines *lines, uint64_t addr, int *line)
{
	if (!lines->len)
		return NULL;
	struct unit_range *range =
		bsearch(&addr, lines->at, lines->len, sizeof(*range), compare_to_range);
	Dwarf_Line *row = range ? dwarf_getsrc_die(&range->unit, addr) : NULL;
	int number;

	if (!row || dwarf_lineno(row, &number) < 0 || number <= 0)
		return NULL;
	const char *source = dwarf_linesrc(row, NULL, NULL);

	*line = source ? number : 0;
	return source;
}
