/*
 * Recovery from exhausted memory, for libkft. A failed allocation leaves the work's data half
 * changed, so no code may touch it again. The scope knows every block, and frees them all.
 */
#pragma once

#include <setjmp.h>

#include "base/map.h"

/* {0} is empty. */
struct mem_scope {
	bool is_exhausted;

	/* Private. */
	struct map blocks; /* by address: a mem_finalizer, or the scope if there is none */
	void *unlisted;	   /* a block on its way into `blocks` */
	jmp_buf recovery;
};

/*
 * Calls `work`, which must start no thread. False if memory runs out in it; from then on, no work
 * is called. Free a scope's blocks only in its work. Calls do not nest.
 */
bool mem_scope_run(struct mem_scope *scope, void (*work)(void *context), void *context);
/* The block, which may be NULL, now outlives the scope. It allocates nothing. */
void mem_scope_disown(struct mem_scope *scope, const void *block);
/* Frees the blocks that are left, after calling their finalizers. */
void mem_scope_release(struct mem_scope *scope);
