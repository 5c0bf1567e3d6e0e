/*
 * Finds the functions that DWARF describes at an address, and walks them all. An *instance* is one
 * copy of a function's code: the function itself, a clone, or a place where it is inlined.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/vec.h"

/* Only damaged DWARF nests deeper. */
#define MAX_DIE_DEPTH 200

#define die_each_child(child, parent)                                                \
	for (Dwarf_Die child##_die, *child = die_first(parent, &child##_die); child; \
	     child = dwarf_siblingof(child, child) ? NULL : child)

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct die_ranges {
	VEC(struct die_range);
};

struct dies {
	VEC(Dwarf_Die);
};

/* Set the first two members, and leave the rest zero. The indexes are built on first use. */
struct scopes {
	Dwarf *dwarf;
	bool skips_split_units; /* no .dwo file is opened */
	bool is_indexed;
	bool is_damaged; /* a unit could not be read */
	struct dies units;
	struct die_ranges unit_ranges;
	struct map functions; /* a struct die_ranges for each unit */
};

void scopes_release(struct scopes *scopes);
void dies_release(struct dies *dies);

const struct dies *scopes_units(struct scopes *scopes);
/* The unit whose code has `pc`, or NULL. */
Dwarf_Die *scopes_unit_at(struct scopes *scopes, uint64_t pc);
/* Adds the function at `pc`, and then each instance that is inlined there, outermost first. */
void scopes_at(struct scopes *scopes, uint64_t pc, struct dies *chain);
/* As scopes_at(), but an inlined instance also counts where it starts or ends with no code. */
void scopes_around(struct scopes *scopes, uint64_t pc, struct dies *chain);

/* `function` is the out-of-line function that holds `instance`, or is `instance` itself. */
typedef void instance_visitor(Dwarf_Die *function, Dwarf_Die *instance, void *context);
void scopes_walk(struct scopes *scopes, instance_visitor *visit, void *context);
/* The same, but it may skip the functions that have another name, and C's nested functions. */
void scopes_walk_named(struct scopes *scopes, const char *name, instance_visitor *visit,
		       void *context);

Dwarf_Die *die_first(Dwarf_Die *parent, Dwarf_Die *child);
/* These follow DW_AT_abstract_origin and DW_AT_specification. */
bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *target);
uint64_t die_number(Dwarf_Die *die, unsigned int attribute, uint64_t otherwise);
/* The file that DW_AT_decl_file or DW_AT_call_file names, or NULL. */
const char *die_file(Dwarf_Die *die, unsigned int attribute);
/* A function's name as stacks print it, or NULL. The caller frees it. */
char *die_function_name(Dwarf_Die *die);
/* The address of an instance's first instruction, or 0 if it has no code. */
uint64_t die_entry(Dwarf_Die *instance);
/* The DW_LANG_ of the unit that holds `die`. */
int die_language(Dwarf_Die *die);
bool language_is_c(int language);
bool language_is_cxx(int language);
