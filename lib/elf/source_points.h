/* Finds the instructions at which a function is entered, or a line of source starts. */
#pragma once

#include "elf/debuginfo.h"

struct source_point {
	uint64_t pc;
	Dwarf_Die function; /* the out-of-line function that holds it */
	Dwarf_Die instance; /* the function whose variables are in scope; see elf/scopes.h */
	bool is_start;	    /* the instance is entered here */
	const char *file;   /* only in the result of a search for lines */
	int line;
};

struct source_points {
	VEC(struct source_point);
};

void source_points_release(struct source_points *points);

/* False if DWARF describes no function there. */
bool source_point_at(struct debuginfo *info, uint64_t pc, struct source_point *point);
/* Adds the start of each instance of the functions with a plain or qualified name. */
void source_find_named(struct debuginfo *info, const char *name, struct source_points *starts);
/* Adds the start of each instance of the function that `instance` is one of. */
void source_find_instances(struct debuginfo *info, Dwarf_Die *instance,
			   struct source_points *starts);
/* True if both are instances of one function in the source. */
bool source_same_function(Dwarf_Die *a, Dwarf_Die *b);

struct line_query {
	const char *file;    /* a path, or its last components; or NULL */
	Dwarf_Die *function; /* any instance of it; or NULL */
	int line;	     /* 0 for all */
};

/* Adds the points at which each line starts, sorted by line. */
void source_find_lines(struct debuginfo *info, const struct line_query *query,
		       struct source_points *points);
/* Adds the name of each source file that has code, without its directory. */
void source_list_files(struct debuginfo *info, struct strings *names);
/* The line from which FUNC:LINE counts. */
int source_first_line(Dwarf_Die *function);
/* The first address at which a function has stored its parameters, or 0 if it is not known. */
uint64_t source_prologue_end(Dwarf_Die *function);
/* The path of a file that the unit of `die` names. The caller frees it. */
char *source_path(Dwarf_Die *die, const char *file);
