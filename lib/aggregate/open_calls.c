#include "aggregate/open_calls.h"

static void free_stack(struct open_stack *stack)
{
	if (stack)
		vec_free(stack);
	free(stack);
}

void open_calls_turn_to(struct open_calls *open, const struct task *task)
{
	struct open_stack *spare = open->stack, *kept = map_get(&open->others, (uintptr_t)task);

	if (spare && spare->len) {
		map_put(&open->others, (uintptr_t)open->task, spare);
		spare = NULL;
	}
	if (kept) {
		map_remove(&open->others, (uintptr_t)task);
		free_stack(spare);
	}
	open->task = task;
	open->stack = kept ? kept : spare ? spare : mem_zalloc(sizeof(*spare));
}

void open_calls_release(struct open_calls *open)
{
	free_stack(open->stack);
	map_each(slot, &open->others)
		free_stack(slot->value);
	map_release(&open->others);
}
