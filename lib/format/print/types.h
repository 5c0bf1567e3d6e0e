/* The integer types that event formats name, and C's conversions between them. */
#pragma once

#include "format/machine.h"

struct c_type {
	uint8_t size; /* 1, 2, 4 or 8 */
	bool is_signed;
};

#define C_INT ((struct c_type){4, true})

static inline struct c_type c_ulong(const struct machine *machine)
{
	return (struct c_type){machine->long_size == 4 ? 4 : 8, false};
}

/* Knows C's own types, the kernel's common typedefs, and any pointer or enum. */
bool c_type_find(const char *name, size_t len, const struct machine *machine, struct c_type *type);
/* The type in which C does arithmetic on an `a` and a `b`. */
struct c_type c_type_common(struct c_type a, struct c_type b);

/* A value of any type is held in 64 bits, sign-extended if the type is signed. */
static inline uint64_t c_convert(uint64_t value, struct c_type type)
{
	unsigned int spare = 64 - 8U * type.size;

	value <<= spare;
	return type.is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

static inline bool is_number_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}
