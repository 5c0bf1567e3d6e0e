#include "elf/source_points.h"

#include <dwarf.h>
#include <string.h>

#include "elf/unit_files.h"

void source_points_release(struct source_points *points)
{
	vec_free(points);
}

bool source_point_at(struct debuginfo *info, uint64_t pc, struct source_point *point)
{
	AUTO(dies) struct dies chain = {0};

	scopes_at(&info->scopes, pc, &chain);
	if (!chain.len)
		return false;
	*point = (struct source_point){pc, chain.at[0], chain.at[0],
				       .is_start = die_entry(chain.at) == pc};
	return true;
}

static int declared_line(Dwarf_Die *die)
{
	return (int)MIN(die_number(die, DW_AT_decl_line, 0), INT32_MAX / 2);
}

int source_first_line(Dwarf_Die *function)
{
	Dwarf_Die unit;
	int line = declared_line(function);

	/* Go 1.19 leaves the attribute out. */
	if (!line && dwarf_diecu(function, &unit, NULL, NULL))
		dwarf_lineno(dwarf_getsrc_die(&unit, die_entry(function)), &line);
	return MIN(MAX(line, 0), INT32_MAX / 2);
}

/* Units can reach one header by different paths, so only the last component is compared. */
static bool is_declared_in(Dwarf_Die *die, const char *file)
{
	const char *own = die_file(die, DW_AT_decl_file);

	return own && file && str_eq(basename(own), basename(file));
}

bool source_same_function(Dwarf_Die *a, Dwarf_Die *b)
{
	return a->addr == b->addr || (declared_line(a) == declared_line(b) &&
				      str_eq(dwarf_diename(a) ?: "", dwarf_diename(b) ?: "") &&
				      is_declared_in(a, die_file(b, DW_AT_decl_file)));
}

struct search {
	const char *name, *last; /* `last` is the name without its qualifiers */
	Dwarf_Die *like;
	struct source_points *starts;
};

static bool has_name(const struct search *search, Dwarf_Die *instance)
{
	const char *own = dwarf_diename(instance);
	size_t len = strlen(search->last);

	if (!own || strncmp(own, search->last, len) != 0 || (own[len] && own[len] != '<'))
		return false;
	if (search->last == search->name)
		return true;
	AUTO(mem) char *full = die_function_name(instance);
	AUTO(mem) char *suffix = str_format("::%s", search->name);

	return str_eq(full, search->name) || str_ends(full, suffix);
}

static void add_if_wanted(Dwarf_Die *function, Dwarf_Die *instance, void *context)
{
	const struct search *search = context;

	if (search->like ? !source_same_function(instance, search->like)
			 : !has_name(search, instance))
		return;
	uint64_t pc = die_entry(instance);

	/* gcc describes the part that it splits off a function as inlined in that function. */
	if (!pc || !die_entry(function) ||
	    (function != instance && source_same_function(function, instance) &&
	     !dwarf_hasattr(instance, DW_AT_entry_pc)))
		return;
	/* Each unit that has a copy of an inline function describes the one that was linked. */
	vec_each(known, search->starts)
		if (known->pc == pc)
			return;
	vec_push(search->starts, (struct source_point){pc, *function, *instance, .is_start = true});
}

static void find_starts(struct debuginfo *info, const char *name, struct search *search)
{
	size_t before = search->starts->len;

	scopes_walk_named(&info->scopes, name, add_if_wanted, search);
	/* It may be a nested function. */
	if (search->starts->len == before)
		scopes_walk(&info->scopes, add_if_wanted, search);
}

void source_find_named(struct debuginfo *info, const char *name, struct source_points *starts)
{
	const char *colon = strrchr(name, ':');
	struct search search = {name, colon ? colon + 1 : name, .starts = starts};

	find_starts(info, search.last, &search);
}

void source_find_instances(struct debuginfo *info, Dwarf_Die *instance,
			   struct source_points *starts)
{
	struct search search = {.like = instance, .starts = starts};

	find_starts(info, dwarf_diename(instance) ?: "", &search);
}

static const char *unit_text(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Die unit;

	return dwarf_formstring(
		dwarf_attr_integrate(dwarf_diecu(die, &unit, NULL, NULL), attribute, &found));
}

char *source_path(Dwarf_Die *die, const char *file)
{
	const char *directory = unit_text(die, DW_AT_comp_dir);

	if (*file == '/' || !directory || (*directory != '/' && str_starts(file, directory)))
		return str_dup(file);
	return str_format("%s/%s", directory, file + (str_starts(file, "./") ? 2 : 0));
}

static bool is_wanted_file(Dwarf_Die *unit, const char *file, const char *wanted)
{
	if (!file || !str_eq(basename(file), basename(wanted)))
		return false;
	AUTO(mem) char *path = source_path(unit, file);

	wanted += str_starts(wanted, "./") ? 2 : 0;
	return str_eq(path, wanted) ||
	       (str_ends(path, wanted) && path[strlen(path) - strlen(wanted) - 1] == '/');
}

struct row {
	uint64_t pc;
	int line, column;
	bool is_statement, ends_prologue;
	const char *file;
};

static bool read_row(Dwarf_Lines *lines, size_t index, struct row *row)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	bool is_end;

	if (dwarf_lineendsequence(line, &is_end) || is_end)
		return false;
	dwarf_lineaddr(line, &row->pc);
	dwarf_lineno(line, &row->line);
	dwarf_linecol(line, &row->column);
	dwarf_linebeginstatement(line, &row->is_statement);
	dwarf_lineprologueend(line, &row->ends_prologue);
	row->file = dwarf_linesrc(line, NULL, NULL);
	return row->file;
}

/* Of the instances at a row's address, the one that is declared last before the row's line. */
static Dwarf_Die *find_owner(const struct dies *chain, const struct row *row)
{
	Dwarf_Die *best = NULL;

	vec_each(instance, chain)
		if (declared_line(instance) <= row->line && is_declared_in(instance, row->file) &&
		    (!best || declared_line(instance) > declared_line(best) ||
		     (declared_line(instance) == declared_line(best) &&
		      dwarf_haspc(instance, row->pc) > 0)))
			best = instance;
	return best;
}

/*
 * When gcc optimises, it marks each statement once, so a second mark is a second copy of the code,
 * as in an unrolled loop. Otherwise a line is marked whenever the code comes back to it.
 */
static bool marks_only_starts(Dwarf_Die *unit)
{
	const char *producer = unit_text(unit, DW_AT_producer) ?: "";
	const char *level = NULL;

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at;
	return str_starts(producer, "GNU ") && level && level[3] != '0';
}

struct line_search {
	struct debuginfo *info;
	const struct line_query *query;
	const char *file;
	struct source_points *points;
	struct map firsts; /* the first row of each line in each instance */
};

static void add_row(struct line_search *search, Dwarf_Die *unit, const struct row *row)
{
	AUTO(dies) struct dies chain = {0};

	scopes_around(&search->info->scopes, row->pc, &chain);
	Dwarf_Die *owner = find_owner(&chain, row);

	if (!owner ||
	    (search->query->function && !source_same_function(owner, search->query->function)))
		return;
	const uint64_t parts[] = {(uintptr_t)owner->addr, (uint64_t)row->line};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	struct row *first = map_get(&search->firsts, key);

	if (first && (first->column != row->column || row->pc <= first->pc ||
		      row->line == declared_line(owner) || !marks_only_starts(unit)))
		return;
	if (!first) {
		first = mem_zalloc(sizeof(*first));
		map_put(&search->firsts, key, first);
	}
	*first = *row;
	vec_push(search->points, (struct source_point){row->pc, chain.at[0], *owner,
						       row->pc == die_entry(owner) &&
							       row->line == declared_line(owner),
						       row->file, row->line});
}

static void search_unit(struct line_search *search, Dwarf_Die *unit)
{
	const char *last_file = NULL;
	bool is_wanted = false;
	Dwarf_Lines *lines;
	struct row row;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		if (!read_row(lines, i, &row) || !row.is_statement || row.line <= 0 ||
		    (search->query->line && row.line != search->query->line))
			continue;
		if (row.file != last_file)
			is_wanted = is_wanted_file(unit, row.file, search->file);
		last_file = row.file;
		if (is_wanted)
			add_row(search, unit, &row);
	}
}

static int compare_points(const void *a, const void *b)
{
	const struct source_point *left = a, *right = b;

	if (left->line != right->line)
		return left->line < right->line ? -1 : 1;
	return (left->pc > right->pc) - (left->pc < right->pc);
}

void source_find_lines(struct debuginfo *info, const struct line_query *query,
		       struct source_points *points)
{
	struct line_search search = {info, query, query->file, .points = points};
	const struct dies *units = scopes_units(&info->scopes);

	if (!search.file)
		search.file = basename(die_file(query->function, DW_AT_decl_file) ?: "");
	vec_each(unit, units)
		if (unit_may_have_file(unit, basename(search.file)))
			search_unit(&search, unit);
	map_release_values(&search.firsts);
	vec_sort(points, compare_points);
}

void source_list_files(struct debuginfo *info, struct strings *names)
{
	const struct dies *units = scopes_units(&info->scopes);

	vec_each(unit, units)
		if (dwarf_diename(unit))
			strings_add(names, basename(dwarf_diename(unit)));
	strings_sort_unique(names);
}

uint64_t source_prologue_end(Dwarf_Die *function)
{
	uint64_t entry = die_entry(function), second = 0;
	Dwarf_Lines *lines;
	struct row row;
	Dwarf_Die unit;
	size_t count;

	if (dwarf_getsrclines(dwarf_diecu(function, &unit, NULL, NULL), &lines, &count))
		return 0;
	for (size_t i = 0; i < count; i++) {
		if (!read_row(lines, i, &row) || row.pc <= entry)
			continue;
		if (dwarf_haspc(function, row.pc) <= 0)
			break;
		if (row.ends_prologue)
			return row.pc;
		/* gcc has no such mark, but starts a new row after the prologue. */
		second = second ?: row.pc;
	}
	return second;
}
