/* Translates DWARF location expressions to a base and loads, which is all that a probe can do. */
#include <dwarf.h>

#include "arch/arch.h"
#include "elf/variables.h"

#define FLOAT_REGISTERS 8

struct evaluation {
	struct debuginfo *info;
	struct source_point *point;
	Dwarf_Attribute *attribute;
	struct location location;
	uint64_t addend; /* to the value so far */
	bool has_base;
	bool is_value; /* the result is the value itself, and not its address */
	bool is_from_cfa;
	int depth;
};

static bool run(struct evaluation *state, const Dwarf_Op *ops, size_t count);

const char *location_register(const struct debuginfo *info, uint64_t number)
{
	const char *const *names = host_arch->dwarf_registers[info->is_32_bit];

	return number < MAX_DWARF_REGISTERS ? names[number] : NULL;
}

static bool is_function_entry(struct source_point *point)
{
	return point->pc == die_entry(&point->function);
}

static bool set_base(struct evaluation *state, enum location_base base, uint64_t number,
		     uint64_t addend)
{
	if (state->has_base)
		return false;
	state->has_base = true;
	state->location.base = base;
	state->location.number = number;
	state->addend = addend;
	return true;
}

static bool add_load(struct evaluation *state)
{
	struct location *location = &state->location;
	int64_t offset = (int64_t)state->addend;

	if (!state->has_base || location->load_count == LOCATION_MAX_LOADS || offset > INT32_MAX ||
	    offset < -INT32_MAX)
		return false;
	location->loads[location->load_count++] = offset;
	state->addend = 0;
	return true;
}

static bool run_cfa(struct evaluation *state)
{
	AUTO(mem) Dwarf_Frame *frame = debuginfo_frame(state->info, state->point->pc);
	Dwarf_Op *ops;
	size_t count;

	state->is_from_cfa = true;
	return frame && !dwarf_frame_cfa(frame, &ops, &count) && run(state, ops, count);
}

static bool run_frame_base(struct evaluation *state, uint64_t offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_addr(
		    dwarf_attr(&state->point->function, DW_AT_frame_base, &attribute),
		    state->point->pc, &ops, &count, 1) != 1 ||
	    !run(state, ops, count))
		return false;
	state->is_value = false;
	state->addend += offset;
	return true;
}

/* The value that a register had on entry is known only while the function is still there. */
static bool run_entry_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!is_function_entry(state->point)) {
		state->location.base = LOCATION_OPTIMISED_OUT;
		state->has_base = false;
		return false;
	}
	if (dwarf_getlocation_attr(state->attribute, op, &inner) ||
	    dwarf_getlocation(&inner, &ops, &count) || !run(state, ops, count))
		return false;
	state->is_value = false;
	return true;
}

static bool run_indexed_address(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute entry;
	Dwarf_Addr address;

	return !dwarf_getlocation_attr(state->attribute, op, &entry) &&
	       !dwarf_formaddr(&entry, &address) && set_base(state, LOCATION_ADDRESS, address, 0);
}

static bool run_op(struct evaluation *state, const Dwarf_Op *op)
{
	unsigned int atom = op->atom;

	if ((atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx) {
		state->is_value = true;
		return set_base(state, LOCATION_REGISTER,
				atom == DW_OP_regx ? op->number : atom - DW_OP_reg0, 0);
	}
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return set_base(state, LOCATION_REGISTER, atom - DW_OP_breg0, op->number);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return set_base(state, LOCATION_CONSTANT, atom - DW_OP_lit0, 0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return set_base(state, LOCATION_CONSTANT, op->number, 0);
	switch (atom) {
	case DW_OP_bregx:
		return set_base(state, LOCATION_REGISTER, op->number, op->number2);
	case DW_OP_addr:
		return set_base(state, LOCATION_ADDRESS, op->number, 0);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return run_indexed_address(state, op);
	case DW_OP_fbreg:
		return run_frame_base(state, op->number);
	case DW_OP_call_frame_cfa:
		return run_cfa(state);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return run_entry_value(state, op);
	case DW_OP_GNU_parameter_ref:
		state->location.base = LOCATION_OPTIMISED_OUT;
		return false;
	case DW_OP_plus_uconst:
		state->addend += op->number;
		return true;
	case DW_OP_deref:
		return add_load(state);
	case DW_OP_stack_value:
		state->is_value = true;
		return true;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		state->location.base = LOCATION_THREAD_LOCAL;
		return false;
	default:
		return false;
	}
}

static bool run(struct evaluation *state, const Dwarf_Op *ops, size_t count)
{
	/* A damaged frame base can refer to itself. */
	if (++state->depth > 8)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!run_op(state, &ops[i]))
			return false;
	return state->has_base;
}

/* Narrows an expression to the piece that holds `offset`. False if there is none. */
static bool select_piece(const Dwarf_Op **ops, size_t *count, uint64_t offset, uint64_t *start)
{
	size_t first = 0;

	for (size_t i = 0; i < *count; i++) {
		if ((*ops)[i].atom != DW_OP_piece)
			continue;
		if (offset - *start < (*ops)[i].number) {
			*ops += first;
			*count = i - first;
			return *count;
		}
		*start += (*ops)[i].number;
		first = i + 1;
	}
	return !first && *count;
}

static struct location evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count,
				uint64_t offset)
{
	struct location *location = &state->location;

	if (!select_piece(&ops, &count, offset, &location->start))
		return (struct location){.base = LOCATION_OPTIMISED_OUT};
	location->base = LOCATION_COMPUTED;
	if (!run(state, ops, count))
		return (struct location){.base = location->base >= LOCATION_REGISTER
							 ? LOCATION_COMPUTED
							 : location->base};
	if (!state->is_value)
		return add_load(state) ? *location : (struct location){.base = LOCATION_COMPUTED};
	if (state->addend || (location->base == LOCATION_ADDRESS && !location->load_count))
		return (struct location){.base = LOCATION_COMPUTED};
	return *location;
}

/* The DW_ATE_ of a type that is passed in one register, or 0. */
static uint64_t scalar_encoding(Dwarf_Die *owner)
{
	Dwarf_Die type;

	if (!die_reference(owner, DW_AT_type, &type) || dwarf_peel_type(&type, &type))
		return 0;
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return DW_ATE_address;
	case DW_TAG_enumeration_type:
	case DW_TAG_base_type:
		if (die_number(&type, DW_AT_byte_size, 0) > 8)
			return 0;
		return die_number(&type, DW_AT_encoding, DW_ATE_unsigned);
	default:
		return 0;
	}
}

/* The N of the $argN in which C passes a parameter, if only scalars come before it. Else 0. */
static size_t passing_slot(struct source_point *point, Dwarf_Die *parameter)
{
	Dwarf_Die *function = &point->function;
	int language = die_language(function);
	size_t used = 0, floats = 0;

	/* A clone, which has an origin, may take its parameters in another way. */
	if ((!language_is_c(language) && !language_is_cxx(language)) ||
	    dwarf_hasattr(function, DW_AT_abstract_origin) ||
	    die_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal ||
	    (dwarf_hasattr_integrate(function, DW_AT_type) && !scalar_encoding(function)))
		return 0;
	die_each_child(child, function) {
		if (dwarf_tag(child) == DW_TAG_GNU_formal_parameter_pack)
			return 0;
		if (dwarf_tag(child) != DW_TAG_formal_parameter)
			continue;
		uint64_t encoding = scalar_encoding(child);
		bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;

		floats += is_float;
		if (!encoding || floats > FLOAT_REGISTERS)
			return 0;
		if (child->addr == parameter->addr)
			return is_float ? 0 : used + 1;
		used += !is_float;
	}
	return 0;
}

static struct location locate_as_passed(struct debuginfo *info, struct source_point *point,
					struct variable *variable, enum location_base otherwise)
{
	const char *const *registers = host_arch->user_arguments;
	size_t slot = info->is_32_bit ? 0 : passing_slot(point, &variable->die), count = 0;

	while (count < ARRAY_SIZE(host_arch->user_arguments) && registers[count])
		count++;
	/* The arguments after the registers are on the stack, above the return address. */
	if (slot > count && host_arch->is_sysv_x86)
		return (struct location){LOCATION_REGISTER,
					 host_arch->unwind[0].sp,
					 {(int64_t)(slot - count) * 8},
					 .load_count = 1};
	for (uint64_t number = 0; slot && slot <= count && number < MAX_DWARF_REGISTERS; number++)
		if (str_eq(location_register(info, number) ?: "", registers[slot - 1]))
			return (struct location){LOCATION_REGISTER, .number = number};
	return (struct location){.base = otherwise};
}

/*
 * A location that holds for a whole function, as without optimisation, does not hold in its
 * prologue. The exception is an argument that the caller left on the stack, above the CFA.
 */
static struct location locate_on_entry(const struct evaluation *state, struct variable *variable,
				       const Dwarf_Op *ops)
{
	if (state->is_from_cfa && ops->atom == DW_OP_fbreg && (int64_t)ops->number >= 0)
		return state->location;
	return locate_as_passed(state->info, state->point, variable, LOCATION_NOT_STORED);
}

static struct location locate_constant(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (!dwarf_attr_integrate(die, DW_AT_const_value, &attribute))
		return (struct location){.base = LOCATION_OPTIMISED_OUT};
	if (dwarf_formudata(&attribute, &number))
		return (struct location){.base = LOCATION_COMPUTED};
	return (struct location){LOCATION_CONSTANT, .number = number};
}

static struct location locate(struct debuginfo *info, struct source_point *point,
			      struct variable *variable, uint64_t offset)
{
	struct location found = {.base = LOCATION_OPTIMISED_OUT};
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr_integrate(&variable->die, DW_AT_location, &attribute))
		return locate_constant(&variable->die);
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0;) {
		struct evaluation state = {info, point, .attribute = &attribute};
		/* An empty range gives a parameter's value before the first statement changes it.
		 */
		bool is_first_view = point->is_start && start == point->pc && end == start;

		if (!is_first_view && (point->pc < start || point->pc >= end))
			continue;
		found = evaluate(&state, ops, count, offset);
		if (found.base == LOCATION_REGISTER && found.load_count && end == (Dwarf_Addr)-1 &&
		    is_function_entry(point))
			return locate_on_entry(&state, variable, ops);
		if (found.base >= LOCATION_REGISTER || is_first_view)
			break;
	}
	/* clang describes a bool by conversions, and an argument on the stack only once it is read.
	 */
	if (found.base <= LOCATION_COMPUTED && is_function_entry(point))
		return locate_as_passed(info, point, variable, found.base);
	return found;
}

struct location variable_locate(struct debuginfo *info, struct source_point *point,
				struct variable *variable, uint64_t offset)
{
	struct location found = locate(info, point, variable, offset);

	if (point->is_start && variable->is_local && found.base != LOCATION_ADDRESS)
		return (struct location){.base = LOCATION_NOT_SET};
	return found;
}
