#include "elf/dwarf_expr.h"

#include <dwarf.h>

struct operands {
	uint64_t at[16];
	size_t len;
};

static bool push(struct operands *stack, uint64_t value)
{
	if (stack->len == ARRAY_SIZE(stack->at))
		return false;
	stack->at[stack->len++] = value;
	return true;
}

static bool pop(struct operands *stack, uint64_t *value)
{
	if (!stack->len)
		return false;
	*value = stack->at[--stack->len];
	return true;
}

static bool run_binary(struct operands *stack, uint8_t atom)
{
	uint64_t a, b;

	if (!pop(stack, &b) || !pop(stack, &a))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(stack, a + b);
	case DW_OP_minus:
		return push(stack, a - b);
	case DW_OP_mul:
		return push(stack, a * b);
	case DW_OP_and:
		return push(stack, a & b);
	case DW_OP_or:
		return push(stack, a | b);
	case DW_OP_shl:
		return push(stack, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(stack, b < 64 ? a >> b : 0);
	case DW_OP_ge:
		return push(stack, (int64_t)a >= (int64_t)b);
	case DW_OP_lt:
		return push(stack, (int64_t)a < (int64_t)b);
	default:
		return false;
	}
}

static bool run_op(struct operands *stack, const Dwarf_Op *op, const struct cursor *cursor,
		   uint64_t cfa)
{
	uint64_t value;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(stack, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(stack, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return cursor_register(cursor, op->atom - DW_OP_breg0, &value) &&
		       push(stack, value + op->number);
	case DW_OP_bregx:
		return cursor_register(cursor, op->number, &value) &&
		       push(stack, value + op->number2);
	case DW_OP_call_frame_cfa:
		return push(stack, cfa);
	case DW_OP_plus_uconst:
		return pop(stack, &value) && push(stack, value + op->number);
	case DW_OP_deref:
		return pop(stack, &value) && cursor_read(cursor, value, &value) &&
		       push(stack, value);
	case DW_OP_dup:
		return stack->len && push(stack, stack->at[stack->len - 1]);
	case DW_OP_drop:
		return pop(stack, &value);
	default:
		return run_binary(stack, op->atom);
	}
}

bool dwarf_expr_run(const Dwarf_Op *ops, size_t count, const struct cursor *cursor, uint64_t cfa,
		    uint64_t *result)
{
	struct operands stack = {0};

	for (size_t i = 0; i < count; i++)
		if (!run_op(&stack, &ops[i], cursor, cfa))
			return false;
	return pop(&stack, result);
}
