#include "elf/scopes.h"

#include <dwarf.h>

#include "elf/symtab.h"

Dwarf_Die *die_first(Dwarf_Die *parent, Dwarf_Die *child)
{
	return dwarf_child(parent, child) ? NULL : child;
}

bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target);
}

uint64_t die_number(Dwarf_Die *die, unsigned int attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? otherwise
										      : number;
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own. */
const char *die_file(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) ||
	    !dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

char *die_function_name(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &found));
	const char *name = dwarf_diename(die);

	/* In C, a linkage name is an assembler alias, such as glibc's __GI_read. */
	if (symbol && !(name && language_is_c(die_language(die))))
		return symbol_demangle(symbol);
	return name ? str_dup(name) : NULL;
}

uint64_t die_entry(Dwarf_Die *instance)
{
	Dwarf_Addr base, start, end;

	if (!dwarf_entrypc(instance, &start))
		return start;
	/* A function with a cold part lists its main part first. */
	return dwarf_ranges(instance, 0, &base, &start, &end) > 0 ? start : 0;
}

int die_language(Dwarf_Die *die)
{
	Dwarf_Die unit, origin;

	/* After link-time optimisation, only the origin is in the source's own unit. */
	if (die_reference(die, DW_AT_abstract_origin, &origin) &&
	    dwarf_diecu(&origin, &unit, NULL, NULL) && dwarf_srclang(&unit) > 0)
		return dwarf_srclang(&unit);
	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

bool language_is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

bool language_is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

void dies_release(struct dies *dies)
{
	vec_free(dies);
}

void scopes_release(struct scopes *scopes)
{
	map_each(slot, &scopes->functions)
		vec_free((struct die_ranges *)slot->value);
	map_release_values(&scopes->functions);
	vec_free(&scopes->unit_ranges);
	vec_free(&scopes->units);
}

static void add_ranges(struct die_ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	/* The linker moves the code that it discards to address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			vec_push(ranges, (struct die_range){start, end, *die});
}

static int compare_ranges(const void *a, const void *b)
{
	const struct die_range *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static Dwarf_Die *find_range(const struct die_ranges *ranges, uint64_t pc)
{
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->at[middle].start <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low && pc < ranges->at[low - 1].end ? &ranges->at[low - 1].die : NULL;
}

/* This does not use .debug_aranges, because clang does not write it. */
const struct dies *scopes_units(struct scopes *scopes)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split = {0};
	uint8_t type;
	int result;

	if (scopes->is_indexed)
		return &scopes->units;
	scopes->is_indexed = true;
	while (!(result = dwarf_get_units(scopes->dwarf, unit, &unit, NULL, &type, &die,
					  scopes->skips_split_units ? NULL : &split))) {
		size_t first = scopes->unit_ranges.len;

		scopes->is_damaged |= !die.addr || dwarf_tag(&die) == DW_TAG_invalid;
		if (!die.addr || (type != DW_UT_compile && type != DW_UT_skeleton))
			continue;
		add_ranges(&scopes->unit_ranges, &die);
		if (type == DW_UT_skeleton && split.addr)
			die = split;
		for (size_t i = first; i < scopes->unit_ranges.len; i++)
			scopes->unit_ranges.at[i].die = die;
		vec_push(&scopes->units, die);
	}
	scopes->is_damaged |= result < 0;
	vec_sort(&scopes->unit_ranges, compare_ranges);
	return &scopes->units;
}

struct walk {
	instance_visitor *visit;
	void *context;
	bool is_c; /* no type holds a function */
};

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static void walk_children(const struct walk *walk, Dwarf_Die *parent, Dwarf_Die *function,
			  int depth)
{
	if (depth == MAX_DIE_DEPTH)
		return;
	die_each_child(child, parent) {
		int tag = dwarf_tag(child);
		bool is_type = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
			       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;

		if (tag == DW_TAG_subprogram) {
			if (has_code(child))
				walk->visit(child, child, walk->context);
			walk_children(walk, child, has_code(child) ? child : NULL, depth + 1);
		} else if (tag == DW_TAG_inlined_subroutine && function) {
			walk->visit(function, child, walk->context);
			walk_children(walk, child, function, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
			   tag == DW_TAG_module || (is_type && !walk->is_c)) {
			walk_children(walk, child, function, depth + 1);
		}
	}
}

static void walk_unit(Dwarf_Die *unit, instance_visitor *visit, void *context)
{
	const struct walk walk = {visit, context, language_is_c(dwarf_srclang(unit))};

	walk_children(&walk, unit, NULL, 0);
}

void scopes_walk(struct scopes *scopes, instance_visitor *visit, void *context)
{
	const struct dies *units = scopes_units(scopes);

	vec_each(unit, units)
		walk_unit(unit, visit, context);
}

/* After link-time optimisation or dwz, an instance's origin can be in another unit. */
static bool has_foreign_origins(Dwarf_Die *unit)
{
	Dwarf_Abbrev *abbrev;
	size_t size = 0;

	for (Dwarf_Off at = 0; (abbrev = dwarf_getabbrev(unit, at, &size)); at += size) {
		unsigned int name, form;

		if (abbrev == DWARF_END_ABBREV)
			return false;
		for (size_t i = 0; !dwarf_getabbrevattr(abbrev, i, &name, &form, NULL); i++)
			if (name == DW_AT_abstract_origin &&
			    (form < DW_FORM_ref1 || form > DW_FORM_ref_udata))
				return true;
	}
	return true;
}

/* C describes each function, inlined or not, at the top of each unit that uses it. */
static bool may_have_function(Dwarf_Die *unit, const char *name)
{
	if (!language_is_c(dwarf_srclang(unit)))
		return true;
	die_each_child(child, unit)
		if (dwarf_tag(child) == DW_TAG_subprogram &&
		    str_eq(dwarf_diename(child) ?: "", name))
			return true;
	return has_foreign_origins(unit);
}

void scopes_walk_named(struct scopes *scopes, const char *name, instance_visitor *visit,
		       void *context)
{
	const struct dies *units = scopes_units(scopes);

	vec_each(unit, units)
		if (may_have_function(unit, name))
			walk_unit(unit, visit, context);
}

static void index_function(Dwarf_Die *function, Dwarf_Die *instance, void *ranges)
{
	if (function == instance)
		add_ranges(ranges, function);
}

Dwarf_Die *scopes_unit_at(struct scopes *scopes, uint64_t pc)
{
	scopes_units(scopes);
	return find_range(&scopes->unit_ranges, pc);
}

static Dwarf_Die *function_at(struct scopes *scopes, uint64_t pc)
{
	Dwarf_Die *unit = scopes_unit_at(scopes, pc);

	if (!unit)
		return NULL;
	struct die_ranges *ranges = map_get(&scopes->functions, (uintptr_t)unit->addr);

	if (!ranges) {
		ranges = mem_zalloc(sizeof(*ranges));
		map_put(&scopes->functions, (uintptr_t)unit->addr, ranges);
		walk_unit(unit, index_function, ranges);
		vec_sort(ranges, compare_ranges);
	}
	return find_range(ranges, pc);
}

static bool covers(Dwarf_Die *die, uint64_t pc, bool with_edges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start <= pc && pc < end + with_edges)
			return true;
	return with_edges && die_entry(die) == pc;
}

static void add_inlined(struct dies *chain, Dwarf_Die *parent, uint64_t pc, bool with_edges,
			int depth)
{
	if (depth == MAX_DIE_DEPTH)
		return;
	die_each_child(child, parent) {
		int tag = dwarf_tag(child);

		if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
		    (has_code(child) && !covers(child, pc, with_edges)))
			continue;
		if (tag == DW_TAG_inlined_subroutine && has_code(child))
			vec_push(chain, *child);
		add_inlined(chain, child, pc, with_edges, depth + 1);
		if (!with_edges && has_code(child))
			return;
	}
}

static void find_chain(struct scopes *scopes, uint64_t pc, bool with_edges, struct dies *chain)
{
	Dwarf_Die *function = function_at(scopes, pc);

	if (!function)
		return;
	vec_push(chain, *function);
	add_inlined(chain, function, pc, with_edges, 0);
}

void scopes_at(struct scopes *scopes, uint64_t pc, struct dies *chain)
{
	find_chain(scopes, pc, false, chain);
}

void scopes_around(struct scopes *scopes, uint64_t pc, struct dies *chain)
{
	find_chain(scopes, pc, true, chain);
}
