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
		} else if (number == abi->ra && (ops || abi->ra == abi->pc)) {
			/* Trust "undefined" only here: libdw also reports it for an unchanged rbx.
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

	if (dwarf_frame_info(frame, NULL, NULL, &rule->is_signal) != abi->ra ||
	    !compile_cfa(frame, &rule->cfa) || !compile_registers(frame, abi, rule)) {
		free(rule);
		return NULL;
	}
	return mem_resize(rule, 1, sizeof(*rule) + rule->count * sizeof(rule->saved[0]));
}

struct cfi_rule *cfi_signal_rule(const struct unwind_abi *abi)
{
	struct cfi_rule *rule = mem_zalloc(sizeof(*rule) + MAX_REGISTERS * sizeof(rule->saved[0]));

	rule->is_signal = true;
	set_register(&rule->cfa, abi->sp, abi->signal_registers);
	for (uint8_t number = 0; number < abi->register_count; number++)
		rule->saved[rule->count++] =
			(struct cfi_value){CFI_FROM_CFA, number, .is_address = true,
					   .offset = (uint64_t)number * abi->word_size};
	return rule;
}

bool cfi_is_frameless(const struct cfi_rule *rule, const struct unwind_abi *abi)
{
	return !rule->is_outermost && rule->cfa.base == CFI_FROM_REGISTER &&
	       rule->cfa.source == abi->sp && rule->cfa.offset == cfi_call_size(abi);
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

/* Jumps to the link register, where there is one. The caller's own value of it is then unknown. */
static bool take_link(struct cursor *cursor)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t link;

	cursor->is_return = true;
	if (abi->ra == abi->pc)
		return true;
	if (!cursor_register(cursor, abi->ra, &link))
		return false;
	cursor->regs[abi->pc] = link & UINT64_MAX >> abi->signature_bits;
	cursor->known &= ~REGISTER_BIT(abi->ra);
	return true;
}

/* Without an exact sp, the frame pointer still shows where the rule's saved frame pointer is. */
static bool find_cfa(const struct cursor *cursor, const struct cfi_rule *rule, uint64_t *cfa)
{
	if (!cursor->is_sp_low)
		return evaluate(cursor, &rule->cfa, 0, cfa);
	for (const struct cfi_value *saved = rule->saved; saved < rule->saved + rule->count;
	     saved++) {
		if (saved->target != cursor->abi->fp || saved->base != CFI_FROM_CFA ||
		    rule->is_signal)
			continue;
		*cfa = cursor->regs[saved->target] - saved->offset;
		return true;
	}
	return false;
}

bool cfi_step(struct cursor *cursor, const struct cfi_rule *rule)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t cfa, values[MAX_REGISTERS], old_sp = cursor->regs[abi->sp];
	uint64_t known = cursor->known, needed = REGISTER_BIT(abi->pc) | REGISTER_BIT(abi->sp);

	if (!find_cfa(cursor, rule, &cfa))
		return false;
	cursor->is_sp_low = false;
	for (size_t i = 0; i < rule->count; i++) {
		uint64_t bit = REGISTER_BIT(rule->saved[i].target);

		values[i] = 0;
		known = recover(cursor, &rule->saved[i], cfa, &values[i]) ? known | bit
									  : known & ~bit;
	}
	cursor->regs[abi->sp] = cfa;
	for (size_t i = 0; i < rule->count; i++)
		cursor->regs[rule->saved[i].target] = values[i];
	/* A signal handler may have its own stack; vfork keeps its return address in a register. */
	bool advances = rule->is_signal || cursor->regs[abi->sp] >= old_sp + cursor->is_return;

	cursor->known = known;
	cursor->is_return = false;
	return advances && (known & needed) == needed && (rule->is_signal || take_link(cursor));
}

bool cfi_step_frameless(struct cursor *cursor)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t sp = cursor->regs[abi->sp];

	cursor->regs[abi->sp] += cfi_call_size(abi);
	return (!cfi_call_size(abi) || cursor_read(cursor, sp, &cursor->regs[abi->pc])) &&
	       take_link(cursor);
}

bool cfi_step_frame_pointer(struct cursor *cursor)
{
	const struct unwind_abi *abi = cursor->abi;
	uint64_t fp;

	if (!cursor_register(cursor, abi->fp, &fp) || fp < cursor->regs[abi->sp] ||
	    fp % abi->word_size || !cursor_read(cursor, fp, &cursor->regs[abi->fp]) ||
	    !cursor_read(cursor, fp + abi->word_size, &cursor->regs[abi->ra]))
		return false;
	cursor->regs[abi->sp] = fp + 2 * (uint64_t)abi->word_size;
	cursor->known = REGISTER_BIT(abi->pc) | REGISTER_BIT(abi->ra) | REGISTER_BIT(abi->sp) |
			REGISTER_BIT(abi->fp);
	cursor->is_sp_low = abi->ra != abi->pc;
	return take_link(cursor);
}
