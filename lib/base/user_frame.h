/* A place in a program, with every name that could be found for it. */
#pragma once

#include "base/base.h"

#define MAX_USER_DEPTH 256

struct user_frame {
	uint64_t addr;
	const char *func;   /* demangled; NULL if it is not known */
	uint64_t offset;    /* from the start of `func`, or without one, in `file` */
	const char *file;   /* as the process saw it; NULL if nothing was mapped there */
	const char *source; /* NULL without DWARF, or if lines were not asked for */
	int line;
};

/* How a user stack ends. The values are in recordings. */
enum user_stack_end {
	USER_STACK_NONE,  /* none was taken, or the task has no user side just then */
	USER_STACK_WHOLE, /* at the thread's first function */
	USER_STACK_CUT,	  /* the unwinder could go no further */
	USER_STACK_LOST,  /* its sample was lost, so it has no frames */
};
