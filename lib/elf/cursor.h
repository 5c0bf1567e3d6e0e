/* The registers of one frame, and the sampled stack. No other memory can be read. */
#pragma once

#include <string.h>

#include "arch/arch.h"

struct cursor {
	const struct unwind_abi *abi;
	uint64_t regs[MAX_REGISTERS];
	uint64_t known; /* a bit for each register whose value is known */
	bool is_return; /* the pc is a return address, so it may be past its function's end */
	bool is_sp_low; /* it is only a lower bound, as a frame pointer does not mark a frame's top
			 */
	const unsigned char *stack;
	uint64_t stack_start;
	size_t stack_size;
	const unsigned char *outer; /* the rest of the stack, directly above `stack` */
	size_t outer_size;
};

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

static inline uint64_t cursor_wrap(const struct cursor *cursor, uint64_t value)
{
	return cursor->abi->word_size == 4 ? (uint32_t)value : value;
}

static inline bool cursor_register(const struct cursor *cursor, uint64_t number, uint64_t *value)
{
	if (number >= MAX_REGISTERS || !(cursor->known >> number & 1))
		return false;
	*value = cursor->regs[number];
	return true;
}

static inline bool cursor_read(const struct cursor *cursor, uint64_t addr, uint64_t *value)
{
	uint64_t at = cursor_wrap(cursor, addr) - cursor->stack_start;
	bool is_outer = at >= cursor->stack_size;
	const unsigned char *bytes = is_outer ? cursor->outer : cursor->stack;
	size_t size = is_outer ? cursor->outer_size : cursor->stack_size;
	uint32_t narrow;

	at -= is_outer ? cursor->stack_size : 0;
	if (at >= size || size - at < cursor->abi->word_size)
		return false;
	if (cursor->abi->word_size == sizeof(*value)) {
		memcpy(value, bytes + at, sizeof(*value));
	} else {
		memcpy(&narrow, bytes + at, sizeof(narrow));
		*value = narrow;
	}
	return true;
}
