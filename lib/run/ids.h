/* Ftrace knows tasks by their ids in the first PID namespace. This finds those from inside another.
 */
#pragma once

#include "kernel/kernel.h"

struct ids {
	const struct kernel *kernel;
	const char *instance; /* NULL where ids need no translation */
	int self;	      /* the global id of the calling thread, once it is known */
};

/* Changes each id to its global one, or to 0 if that task is gone. Use it from one thread only. */
int ids_translate(struct ids *ids, struct ints *list, struct error *err);
