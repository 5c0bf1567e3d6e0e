#include "base/mem_scope.h"

/*
 * The scope whose work this thread is in: the one mutable global in lib/. With the default model,
 * a library from dlopen() would allocate it on first use, and abort if that failed.
 */
static _Thread_local struct mem_scope *current __attribute__((tls_model("initial-exec")));

void mem_exhausted(void)
{
	if (!current)
		abort();
	current->is_exhausted = true;
	longjmp(current->recovery, 1);
}

void *mem_track(void *block, uintptr_t replaced)
{
	if (!block)
		mem_exhausted();
	/* If a block is unlisted, this one is for the list itself. */
	if (!current || current->unlisted)
		return block;
	current->unlisted = block;
	map_remove(&current->blocks, replaced);
	map_put(&current->blocks, (uintptr_t)block, current);
	current->unlisted = NULL;
	return block;
}

void mem_set_finalizer(void *block, mem_finalizer *finalizer)
{
	if (current)
		map_probe(&current->blocks, (uintptr_t)block)->value = finalizer;
}

bool mem_scope_run(struct mem_scope *scope, void (*work)(void *context), void *context)
{
	if (scope->is_exhausted)
		return false;
	current = scope;
	if (!setjmp(scope->recovery))
		work(context);
	current = NULL;
	return !scope->is_exhausted;
}

void mem_scope_disown(struct mem_scope *scope, const void *block)
{
	map_remove(&scope->blocks, (uintptr_t)block);
}

static void *block_of(const struct map_slot *slot)
{
	return (void *)(uintptr_t)slot->key; /* NOLINT(performance-no-int-to-ptr) */
}

void mem_scope_release(struct mem_scope *scope)
{
	map_each(slot, &scope->blocks)
		if (slot->value != scope)
			((mem_finalizer *)slot->value)(block_of(slot));
	map_each(slot, &scope->blocks)
		free(block_of(slot));
	map_release(&scope->blocks);
	mem_release(&scope->unlisted);
}

#undef free
void mem_free(void *block)
{
	if (current)
		map_remove(&current->blocks, (uintptr_t)block);
	free(block);
}
