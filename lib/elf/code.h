/* A binary with its call frame information (CFI) and source lines. It holds no descriptor. */
#pragma once

#include "base/dict.h"
#include "elf/binary.h"
#include "elf/cfi.h"
#include "elf/scopes.h"

struct code {
	struct binary binary;
	const struct unwind_abi *abi;
	struct elf_file alt; /* the DWARF that dwz moved out of the debug file */
	Dwarf *dwarf, *alt_dwarf;
	Dwarf_CFI *eh_frame;
	Dwarf_CFI *debug_frame; /* belongs to `dwarf` */
	GElf_Shdr plt_sections[4];
	unsigned int details; /* those of enum frame_detail that were asked for and are there */
	struct scopes scopes;
	struct map rules; /* by offset */
	struct cfi_rule *signal_rule;
	struct dict names; /* of inlined functions */
	struct {
		VEC(struct inlined_call *);
	} calls; /* the arrays that frames point to */
};

/* Takes the arguments of binary_load(). Returns NULL if this machine cannot unwind the file. */
struct code *code_load(struct elf_file file, int pid, const char *path, unsigned int details);
void code_free(struct code *code);

/* These take offsets in the file. What they return lasts as long as `code`. */
const struct cfi_rule *code_rule(struct code *code, uint64_t offset);
/* NULL unless the offset is in the `signal_return` of the ABI. */
const struct cfi_rule *code_signal_rule(struct code *code, uint64_t offset);
bool code_is_plt(const struct code *code, uint64_t offset);
/* True if the offset is just after the ELF entry point. */
bool code_is_entry(const struct code *code, uint64_t offset);
/* Sets what is known of the frame's function, line and calls at `back` bytes before `offset`. */
void code_describe(struct code *code, uint64_t offset, unsigned int back, struct user_frame *frame);
