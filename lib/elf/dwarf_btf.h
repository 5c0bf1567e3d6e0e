/*
 * Converts DWARF types to BTF, so that one body of code serves the kernel's types and a program's.
 * Only the types that are asked for, and those that they reach, are converted. A type that BTF
 * cannot express, or that is damaged, becomes void.
 */
#pragma once

#include "base/vec.h"
#include "elf/scopes.h"

struct dwarf_btf {
	bool is_32_bit;
	struct btf *btf; /* a conversion may move the strings and types that it already has */
	struct map ids;	 /* of the converted DIEs */
};

/* The id of the type of a variable, or of a function's result. */
uint32_t dwarf_btf_type_of(struct dwarf_btf *types, Dwarf_Die *die);
/* The id of a function's prototype. */
uint32_t dwarf_btf_prototype(struct dwarf_btf *types, Dwarf_Die *function);
/*
 * Converts the structs, classes, unions, enums and typedefs with that name: those in the unit of
 * `near`, which may be NULL, or else those of every unit.
 */
void dwarf_btf_find(struct dwarf_btf *types, struct scopes *scopes, Dwarf_Die *near,
		    const char *name);
/* Adds the names that start with `start`: of structs if `keyword` is "struct", and so on. */
void dwarf_btf_list(struct strings *names, struct scopes *scopes, const char *keyword,
		    const char *start);
void dwarf_btf_release(struct dwarf_btf *types);
