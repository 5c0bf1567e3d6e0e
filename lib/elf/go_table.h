/* The table of functions that Go's runtime needs, so that stripping a program leaves it. */
#pragma once

#include <gelf.h>

#include "base/vec.h"

/* Zeros stand for a binary that has none. The bytes belong to libelf. */
struct go_table {
	const unsigned char *bytes;
	size_t size;
	size_t count;
	int version;			      /* the Go 1.N that brought its layout */
	unsigned int word_size, quantum;      /* the second is the unit of an instruction's size */
	uint64_t text;			      /* what the entries count from */
	uint64_t names, pc_values, functions; /* offsets in `bytes` */
};

struct go_function {
	const char *name;
	uint64_t start, end;  /* link-time addresses */
	uint64_t frame_sizes; /* the offset of its table of them, or 0 */
	bool is_assembly;     /* known since Go 1.18 */
};

/* False if the file has none, or one that is damaged. */
bool go_table_find(struct go_table *table, Elf *elf);
/* False if the entry is damaged. */
bool go_table_get(const struct go_table *table, size_t index, struct go_function *function);
bool go_table_lookup(const struct go_table *table, uint64_t addr, struct go_function *function);
/* How far the stack pointer at `addr` is below that at the function's entry. */
bool go_frame_size(const struct go_table *table, const struct go_function *function, uint64_t addr,
		   uint64_t *size);
