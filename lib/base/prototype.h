/* As much of a function's type as it takes to show the registers that it gets and returns. */
#pragma once

#include "base/base.h"

/* The most that any architecture's ftrace records. */
#define MAX_ARGS 9

struct value_type {
	enum {
		VALUE_VOID,
		VALUE_SIGNED,
		VALUE_UNSIGNED,
		VALUE_BOOL,
		VALUE_POINTER
	} kind;
	uint32_t size;
};

struct prototype {
	struct value_type result;
	size_t count;
	bool has_more; /* later parameters are not one to a register */
	struct parameter {
		const char *name;
		struct value_type type;
	} parameters[MAX_ARGS];
};
