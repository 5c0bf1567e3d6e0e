/*
 * Converts DWARF types to BTF, so that one body of code serves the kernel's types and a program's.
 * Only the types that are asked for, and those that they reach, are converted. A type that BTF
 * cannot express, or that is damaged, becomes void.
 */
#pragma once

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
/* Converts the first definition of a struct, class, union, enum or typedef. 0 if there is none. */
uint32_t dwarf_btf_find(struct dwarf_btf *types, struct scopes *scopes, const char *name);
void dwarf_btf_release(struct dwarf_btf *types);
