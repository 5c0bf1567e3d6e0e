/* What a program or a library says of its code. It is all in memory, and holds no descriptor. */
#pragma once

#include "elf/cfi.h"
#include "elf/elf_file.h"

struct code;

/*
 * Takes over `file`. Separate debugging information is looked for by `path`, as `pid` sees it.
 * Returns NULL if it is not for this machine.
 */
struct code *code_load(struct elf_file file, int pid, const char *path, bool with_lines);
void code_free(struct code *code);

const struct unwind_abi *code_abi(const struct code *code);

/* These take offsets in the file, and what they give lasts as long as `code`. */
const struct cfi_rule *code_rule(struct code *code, uint64_t offset);
bool code_is_stub(const struct code *code, uint64_t offset);
/* Whether it is close after the place where a process would start. */
bool code_is_entry(const struct code *code, uint64_t offset);
/* Sets the function and the line, if they are known, from `back` bytes before `offset`. */
void code_describe(struct code *code, uint64_t offset, unsigned int back, struct user_frame *frame);
