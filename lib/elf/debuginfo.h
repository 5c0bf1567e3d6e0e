/* The DWARF of a program, of the kernel or of a module. Addresses are those that DWARF uses. */
#pragma once

#include <elfutils/libdwfl.h>

#include "elf/binary.h"
#include "elf/dwarf_btf.h"

struct debuginfo {
	char *path; /* of the file that was asked for */
	struct scopes scopes;
	struct dwarf_btf types;
	bool is_32_bit;
	struct binary binary; /* a program's; its `path` is NULL for the kernel */
	Dwarf_CFI *eh_frame;
	/* A module's DWARF needs relocating, which libdwfl does. */
	Dwfl *session;
	Dwfl_Module *object;
	Dwarf_Addr bias;
	struct map shifts; /* how far each section has moved in the running kernel, once known */
	char *module;	   /* NULL but in a module */
};

/* Each returns NULL on failure, with ENODATA if the file is sound but has no DWARF. */
struct debuginfo *debuginfo_open_program(const char *name, struct error *err);
/* `path` is a vmlinux or a module. */
struct debuginfo *debuginfo_open_kernel(const char *path, struct error *err);
void debuginfo_free(struct debuginfo *info); /* accepts NULL */

/* Fails with the error for DWARF that cannot be read. */
int debuginfo_damaged(const struct debuginfo *info, struct error *err);
/* The build ID of a vmlinux or module. */
struct build_id debuginfo_build_id(const struct debuginfo *info);
/* These give the index of a section of a vmlinux or module, or 0. */
size_t debuginfo_section_at(const struct debuginfo *info, uint64_t address);
size_t debuginfo_section_named(const struct debuginfo *info, const char *name);
/* The call frame information at `pc`, for the caller to free; or NULL. */
Dwarf_Frame *debuginfo_frame(struct debuginfo *info, uint64_t pc);
/* Converts an address in a program's code to its offset in the file. */
bool debuginfo_file_offset(const struct debuginfo *info, uint64_t pc, uint64_t *offset);
