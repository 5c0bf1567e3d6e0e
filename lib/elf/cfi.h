/* Unwinds one frame, with a rule that is compiled from call frame information (CFI). */
#pragma once

#include <elfutils/libdw.h>

#include "elf/cursor.h"

enum cfi_base {
	CFI_FROM_CFA,
	CFI_FROM_REGISTER,
	CFI_FROM_EXPRESSION,
};

struct cfi_value {
	enum cfi_base base;
	uint8_t target; /* the register to restore */
	uint8_t source; /* for CFI_FROM_REGISTER */
	bool is_address;
	uint64_t offset;
	const Dwarf_Op *ops; /* these belong to the Dwarf_CFI */
	size_t op_count;
};

struct cfi_rule {
	bool is_outermost;
	bool is_signal; /* a signal frame: the next pc is not a return address */
	struct cfi_value cfa;
	size_t count;
	struct cfi_value saved[]; /* registers that are not listed keep their values */
};

/* The caller frees the rule. Returns NULL if `cfi` is NULL or does not cover `addr`. */
struct cfi_rule *cfi_compile(Dwarf_CFI *cfi, const struct unwind_abi *abi, uint64_t addr);
/* The rule for the ABI's `signal_return`. The caller frees it. */
struct cfi_rule *cfi_signal_rule(const struct unwind_abi *abi);

/* How many bytes a call instruction pushes. */
static inline uint64_t cfi_call_size(const struct unwind_abi *abi)
{
	return abi->ra == abi->pc ? abi->word_size : 0;
}

/* True if the rule describes a function that has not yet pushed a stack frame. */
bool cfi_is_frameless(const struct cfi_rule *rule, const struct unwind_abi *abi);

/* Each moves the cursor to the caller's frame. After a failure, the cursor is invalid. */
bool cfi_step(struct cursor *cursor, const struct cfi_rule *rule);
bool cfi_step_frameless(struct cursor *cursor);
bool cfi_step_frame_pointer(struct cursor *cursor);
