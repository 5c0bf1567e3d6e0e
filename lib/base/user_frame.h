/* A symbolized frame of a user stack. */
#pragma once

#include "base/base.h"

#define MAX_USER_DEPTH 256

/* What follows the name of an inlined function in text. */
#define INLINED_MARK " (inlined)"

/* A call that the compiler replaced with the function's code, so that it has no frame. */
struct inlined_call {
	const char *func;   /* demangled; never NULL */
	const char *source; /* where the call is; NULL if lines are not known or not asked for */
	int line;
};

struct user_frame {
	uint64_t addr;
	const char *func;   /* demangled; NULL if it is not known */
	uint64_t offset;    /* from the start of `func`; a file offset if `func` is NULL */
	const char *file;   /* the path as the process saw it; NULL if unmapped */
	const char *source; /* NULL without DWARF, or if lines were not asked for */
	int line;	    /* of the instruction, so it is in `inlined[0]` if there is one */
	uint32_t inlined_count;
	const struct inlined_call *inlined; /* the calls that `addr` is in, innermost first */
};

/* The result of unwinding a user stack. Recordings store these values, so do not renumber. */
enum user_stack_end {
	USER_STACK_NONE,  /* not sampled, or the task had no user context */
	USER_STACK_WHOLE, /* unwound to the thread's first function */
	USER_STACK_CUT,	  /* unwinding stopped early */
	USER_STACK_LOST,  /* its sample was lost, so it has no frames */
};
