/* The part of a function's type that is needed to print its argument and return registers. */
#pragma once

#include "base/base.h"

/* The most arguments that ftrace records on any architecture. */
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
	bool has_more; /* further parameters exist, but do not map to one register each */
	struct parameter {
		const char *name;
		struct value_type type;
	} parameters[MAX_ARGS];
};
