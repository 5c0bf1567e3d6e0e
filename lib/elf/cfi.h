/* Steps from a frame to its caller's, by a rule compiled from call frame information. */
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
	uint8_t target; /* the register that gets it */
	uint8_t source; /* for CFI_FROM_REGISTER */
	bool is_address;
	uint64_t offset;
	const Dwarf_Op *ops; /* these belong to the Dwarf_CFI */
	size_t op_count;
};

struct cfi_rule {
	bool is_outermost;
	bool is_signal; /* its caller was interrupted, and made no call */
	struct cfi_value cfa;
	size_t count;
	struct cfi_value saved[]; /* the other registers keep their values */
};

/* A rule to free, or NULL if `cfi` is NULL or has none for `addr`. */
struct cfi_rule *cfi_compile(Dwarf_CFI *cfi, const struct unwind_abi *abi, uint64_t addr);
/* Whether it is that of code that has put nothing on the stack. */
bool cfi_is_frameless(const struct cfi_rule *rule, const struct unwind_abi *abi);

/* After a failure, the cursor is of no more use. */
bool cfi_step(struct cursor *cursor, const struct cfi_rule *rule);
bool cfi_step_frameless(struct cursor *cursor);
bool cfi_step_frame_pointer(struct cursor *cursor);
