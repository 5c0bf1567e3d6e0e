#include "event/outcome.h"

#include "base/errnos.h"

bool type_can_fail(const struct value_type *type)
{
	return !type || (type->kind != VALUE_VOID && type->kind != VALUE_BOOL &&
			 type->size <= sizeof(uint64_t));
}

/* If the type is narrower than the register, the upper bits are garbage. */
static int errno_of(uint64_t value, uint32_t size)
{
	uint64_t negated = -value & (UINT64_MAX >> (64 - 8 * size));

	return negated <= MAX_ERRNO && errno_name((int)negated) ? (int)negated : 0;
}

struct outcome outcome_of(const struct value_type *type, uint64_t value, uint32_t long_size)
{
	if (!type_can_fail(type))
		return (struct outcome){OUTCOME_NEUTRAL, 0};
	/* VALUE_POINTER has size 0 for a real pointer, and a size for a small struct. */
	bool is_pointer = type && type->kind == VALUE_POINTER && !type->size;
	bool is_status = type && type->kind == VALUE_SIGNED && type->size >= sizeof(int32_t);
	int error = errno_of(value, is_pointer ? long_size : type && type->size ? type->size : 4);

	if (error)
		return (struct outcome){is_pointer || is_status ? OUTCOME_FAILED : OUTCOME_SUSPECT,
					error};
	return (struct outcome){
		is_status || (is_pointer && value) ? OUTCOME_SUCCEEDED : OUTCOME_NEUTRAL, 0};
}

const struct value_type *result_type(struct names *names, uint64_t func)
{
	const struct prototype *prototype = names_prototype(names, names_get(names, func));

	return prototype ? &prototype->result : NULL;
}
