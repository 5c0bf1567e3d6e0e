#include "event/call_values.h"

/* A value narrower than its register has rubbish above it. */
struct datum typed_datum(uint64_t value, struct value_type type)
{
	unsigned int spare = type.size && type.size < 8 ? 64 - 8 * type.size : 0;

	value <<= spare;
	if (type.kind == VALUE_SIGNED)
		return NUMBER_DATUM(DATUM_SIGNED, (int64_t)value >> spare);
	if (type.kind == VALUE_BOOL)
		return NUMBER_DATUM(DATUM_BOOL, value != 0);
	return NUMBER_DATUM(type.kind == VALUE_UNSIGNED ? DATUM_UNSIGNED : DATUM_ADDRESS,
			    value >> spare);
}

struct datum call_argument(struct names *names, const struct call *call, const char *name)
{
	const struct prototype *prototype =
		call->args.count ? names_prototype(names, names_get(names, call->func)) : NULL;

	for (size_t i = 0; prototype && i < MIN(prototype->count, call->args.count); i++)
		if (str_eq(prototype->parameters[i].name, name))
			return typed_datum(call->args.values[i], prototype->parameters[i].type);
	return (struct datum){.kind = DATUM_NULL};
}
