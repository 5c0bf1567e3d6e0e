#include "elf/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

#include "elf/dwarf_expr.h"

static void set_register(struct cfi_value *value, uint64_t number, uint64_t offset)
{
	value->base = CFI_FROM_REGISTER;
	value->source = (uint8_t)MIN(number, MAX_REGISTERS);
	value->offset = offset;
	value->is_address = false;
}

/* libdw also returns simple rules as expressions, but in a temporary array. */
static struct cfi_value compile_value(const Dwarf_Op *ops, size_t count, bool is_simple)
{
	struct cfi_value value = {.is_address = ops[count - 1].atom != DW_OP_stack_value};

	count -= !value.is_address;
	if (!is_simple) {
		value.base = CFI_FROM_EXPRESSION;
		value.ops = ops;
		value.op_count = count;
	} else if (ops[0].atom == DW_OP_regx) {
		set_register(&value, ops[0].number, 0);
	} else if (count == 2) {
		value.offset = ops[1].number;
	}
	return value;
}

static bool compile_cfa(Dwarf_Frame *frame, struct cfi_value *cfa)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) < 0 || !count)
		return false;
	*cfa = (struct cfi_value){.base = CFI_FROM_EXPRESSION, .ops = ops, .op_count = count};
	if (count == 1 && ops[0].atom == DW_OP_bregx)
		set_register(cfa, ops[0].number, ops[0].number2);
	return true;
}

static bool compile_registers(Dwarf_Frame *frame, const struct unwind_abi *abi,
			      struct cfi_rule *rule)
{
	for (uint8_t number = 0; number < abi->register_count; number++) {
		Dwarf_Op simple[3], *ops;
		size_t count;

		if (dwarf_frame_register(frame, number, simple, &ops, &count) < 0)
			return false;
		if (count) {
			struct cfi_value value = compile_value(ops, count, ops == simple);

			value.target = number;
			rule->saved[rule->count++] = value;
		} else if (number == abi->pc) {
			/*
			 * Trust "undefined" only for the pc: libdw also reports it for an unchanged
			 * rbx.
			 */
			rule->is_outermost = ops != NULL;
			return rule->is_outermost;
		}
	}
	return true;
}

struct cfi_rule *cfi_compile(Dwarf_CFI *cfi, const struct unwind_abi *abi, uint64_t addr)
{
	AUTO(mem) Dwarf_Frame *frame = NULL;

	if (!cfi || dwarf_cfi_addrframe(cfi, addr, &frame) < 0)
		return NULL;
	struct cfi_rule *rule = mem_zalloc(sizeof(*rule) + MAX_REGISTERS * sizeof(rule->saved[0]));

	if (dwarf_frame_info(frame, NULL, NULL, &rule->is_signal) != abi->pc ||
	    !compile_cfa(frame, &rule->cfa) || !compile_registers(frame, abi, rule)) {
		free(rule);
		return NULL;
	}
	return mem_resize(rule, 1, sizeof(*rule) + rule->count * sizeof(rule->saved[0]));
}

bool cfi_is_frameless(const struct cfi_rule *rule, const struct unwind_abi *abi)
{
	return !rule->is_outermost && rule->cfa.base == CFI_FROM_REGISTER &&
	       rule->cfa.source == abi->sp && rule->cfa.offset == abi->word_size;
}

static inline bool evaluate(const struct cursor *cursor, const struct cfi_value *value,
			    uint64_t cfa, uint64_t *result)
{
	uint64_t base = cfa;

	if (value->base == CFI_FROM_REGISTER && !cursor_register(cursor, value->source, &base))
		return false;
	if (value->base == CFI_FROM_EXPRESSION &&
	    !dwarf_expr_run(value->ops, value->op_count, cursor, cfa, &base))
		return false;
	*result = cursor_wrap(cursor, base + value->offset);
	return true;
}

static inline bool recover(const struct cursor *cursor, const struct cfi_value *value, uint64_t cfa,
			   uint64_t *result)
{
	if (!evaluate(cursor, value, cfa, result))
		return false;
	if (!value->is_address)
		return true;
	/* The epilogue has already restored this register; compilers emit no CFI for that. */
	if (!cursor->is_return && *result < cursor->regs[cursor->abi->sp] &&
	    value->target != cursor->abi->pc)
		return cursor_register(cursor, value->target, result);
	return cursor_read(cursor, *result, result);
}

bool cfi_step(struct cursor *cursor, const struct cfi_rule *rule)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t cfa, values[MAX_REGISTERS] = {0}, old_sp = cursor->regs[abi->sp];
	uint32_t known = cursor->known, needed = 1U << abi->pc | 1U << abi->sp;

	if (!evaluate(cursor, &rule->cfa, 0, &cfa))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		uint32_t bit = 1U << rule->saved[i].target;

		known = recover(cursor, &rule->saved[i], cfa, &values[i]) ? known | bit
									  : known & ~bit;
	}
	cursor->regs[abi->sp] = cfa;
	for (size_t i = 0; i < rule->count; i++)
		cursor->regs[rule->saved[i].target] = values[i];
	/* A signal handler may have its own stack; vfork keeps its return address in a register. */
	bool advances = rule->is_signal || cursor->regs[abi->sp] >= old_sp + cursor->is_return;

	cursor->known = known;
	cursor->is_return = !rule->is_signal;
	return advances && (known & needed) == needed;
}

bool cfi_step_frameless(struct cursor *cursor)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t sp = cursor->regs[abi->sp];

	cursor->regs[abi->sp] += abi->word_size;
	cursor->is_return = true;
	return cursor_read(cursor, sp, &cursor->regs[abi->pc]);
}

bool cfi_step_frame_pointer(struct cursor *cursor)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t fp;

	if (!cursor_register(cursor, abi->fp, &fp) || fp < cursor->regs[abi->sp] ||
	    fp % abi->word_size || !cursor_read(cursor, fp, &cursor->regs[abi->fp]))
		return false;
	cursor->regs[abi->sp] = fp + abi->word_size;
	cursor->known = 1U << abi->pc | 1U << abi->sp | 1U << abi->fp;
	return cfi_step_frameless(cursor);
}
