/*
 * The ELF reader: an executable or shared library, with its separate debug file. Probes look
 * functions up by name (binary_match.h), and the unwinder looks them up by offset.
 */
#pragma once

#include "base/error.h"
#include "elf/elf_file.h"
#include "elf/go_table.h"
#include "elf/symtab.h"

struct binary {
	char *path;
	struct elf_file file;
	struct elf_file debug; /* its `elf` is NULL if no debug file is needed or found */
	GElf_Ehdr header;
	struct {
		VEC(GElf_Phdr);
	} segments; /* the executable ones */
	struct symtab functions;
	struct go_table go;
	bool go_has_registers; /* its Go functions take arguments in registers */
	bool is_32_bit;
	bool is_stripped; /* neither file has a .symtab */
	bool is_corrupt;  /* a table could not be read to its end */
};

/*
 * Takes over `file`, which `path` names in the root directory of `pid`. The files stay open until
 * they are detached or the binary is released.
 */
void binary_load(struct binary *binary, struct elf_file file, int pid, const char *path);
/* Loads a path or a program on PATH, and checks that it can be probed. Release it either way. */
int binary_open(struct binary *binary, const char *name, struct error *err);
void binary_release(struct binary *binary);

/* Converts an offset in the file to its link-time address. False if it is not in the code. */
bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *addr);
/* The reverse. */
bool binary_offset(const struct binary *binary, uint64_t addr, uint64_t *offset);
