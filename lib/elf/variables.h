/* The variables that are in scope at a point in the code, and where their values are. */
#pragma once

#include "elf/source_points.h"

#define LOCATION_MAX_LOADS 4

struct variable {
	const char *name;
	Dwarf_Die die;
	bool is_parameter;
	bool is_local; /* a global is neither */
};

struct variables {
	VEC(struct variable);
};

/* Adds the parameters in their order, and then the locals. An inner name hides an outer one. */
void variables_at(struct source_point *point, struct variables *variables);
void variables_release(struct variables *variables);
/*
 * Finds a variable at file scope that the point's unit defines or declares. Returns how many have
 * that name, since each C++ namespace can have one.
 */
size_t variable_find_global(struct debuginfo *info, struct source_point *point, const char *name,
			    struct variable *variable);

/* A value is its base, after each load in turn has added an offset and read memory there. */
struct location {
	enum location_base {
		LOCATION_OPTIMISED_OUT,
		LOCATION_COMPUTED, /* by an expression that a probe cannot evaluate */
		LOCATION_THREAD_LOCAL,
		LOCATION_NOT_STORED, /* the function's prologue has yet to store it */
		LOCATION_NOT_SET,    /* a local, at the start of its function */
		LOCATION_REGISTER,   /* `number` is DWARF's for it */
		LOCATION_CONSTANT,
		LOCATION_ADDRESS, /* a link-time address */
	} base;
	uint64_t number;
	int64_t loads[LOCATION_MAX_LOADS];
	size_t load_count;
	uint64_t start; /* the offset in the variable of the piece that this describes */
};

/* A variable can be in pieces. This finds the one that holds the byte at `offset`. */
struct location variable_locate(struct debuginfo *info, struct source_point *point,
				struct variable *variable, uint64_t offset);
/* The kernel's name for a DWARF register, or NULL if a probe cannot read it. */
const char *location_register(const struct debuginfo *info, uint64_t number);
