#include "elf/variables.h"

#include <dwarf.h>

void variables_release(struct variables *variables)
{
	vec_free(variables);
}

static void put_variable(struct variables *variables, Dwarf_Die *die)
{
	struct variable variable = {dwarf_diename(die), *die,
				    dwarf_tag(die) == DW_TAG_formal_parameter,
				    dwarf_tag(die) == DW_TAG_variable};

	if (!variable.name || !*variable.name || dwarf_hasattr(die, DW_AT_declaration))
		return;
	vec_each(known, variables) {
		if (str_eq(known->name, variable.name)) {
			*known = variable;
			return;
		}
	}
	vec_push(variables, variable);
}

static void add_own(struct variables *variables, Dwarf_Die *scope)
{
	die_each_child(child, scope)
		if (dwarf_tag(child) == DW_TAG_formal_parameter ||
		    dwarf_tag(child) == DW_TAG_variable)
			put_variable(variables, child);
}

static void add_scope(struct variables *variables, Dwarf_Die *scope,
		      const struct source_point *point, int depth)
{
	Dwarf_Die origin;

	/* Only the origin lists static variables, and those that an instance has no use for. */
	if (die_reference(scope, DW_AT_abstract_origin, &origin))
		add_own(variables, &origin);
	add_own(variables, scope);
	if (depth == MAX_DIE_DEPTH || point->is_start)
		return;
	die_each_child(child, scope)
		if (dwarf_tag(child) == DW_TAG_lexical_block && dwarf_haspc(child, point->pc) > 0)
			add_scope(variables, child, point, depth + 1);
}

void variables_at(struct source_point *point, struct variables *variables)
{
	add_scope(variables, &point->instance, point, 0);
}

/* Returns the number of definitions. Sets `is_declared` for a declaration. */
static size_t find_in_unit(Dwarf_Die *unit, bool only_external, struct variable *variable,
			   bool *is_declared)
{
	size_t count = 0;

	die_each_child(child, unit) {
		if (dwarf_tag(child) != DW_TAG_variable ||
		    !str_eq(dwarf_diename(child) ?: "", variable->name) ||
		    (only_external && !dwarf_hasattr_integrate(child, DW_AT_external)))
			continue;
		*is_declared = true;
		if (!dwarf_hasattr(child, DW_AT_declaration) && !count++)
			variable->die = *child;
	}
	return count;
}

size_t variable_find_global(struct debuginfo *info, struct source_point *point, const char *name,
			    struct variable *variable)
{
	const struct dies *units = scopes_units(&info->scopes);
	bool is_declared = false;
	Dwarf_Die own;

	*variable = (struct variable){.name = name};
	if (!dwarf_diecu(&point->function, &own, NULL, NULL))
		return 0;
	size_t count = find_in_unit(&own, false, variable, &is_declared);

	vec_each(unit, units)
		if (is_declared && !count)
			count = find_in_unit(unit, true, variable, &is_declared);
	return count;
}
