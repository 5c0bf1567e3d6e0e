#include "event/explanation.h"

const struct part *part_skip(const struct parts *parts, const struct part *part)
{
	const struct part *end = parts->len ? parts->at + parts->len : parts->at;
	const struct part *next = part ? part + 1 : end;

	while (next != end && next->level > part->level)
		next++;
	return next;
}

struct stack *stack_copy(const struct stack *stack)
{
	return stack ? memcpy(mem_resize(NULL, 1, stack_size(stack)), stack, stack_size(stack))
		     : NULL;
}

void parts_release(struct parts *parts)
{
	vec_each(part, parts)
		free(part->stack);
	vec_free(parts);
}

struct explanation explanation_copy(const struct explanation *call)
{
	struct explanation copy = *call;

	copy.func = str_dup(call->func);
	copy.text = str_dup(call->text);
	copy.parts = (struct parts){0};
	vec_each(part, &call->parts) {
		vec_push(&copy.parts, *part);
		vec_last(&copy.parts)->stack = stack_copy(part->stack);
	}
	return copy;
}

void explanation_release(struct explanation *call)
{
	mem_release(&call->func);
	mem_release(&call->text);
	parts_release(&call->parts);
}
