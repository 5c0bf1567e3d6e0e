#include "model/user_stack.h"

void user_stack_keep(struct model *model, const struct event *event)
{
	const struct payload *payload = &event->payload;
	struct kept_user_stack *kept = &model->kept;
	uint64_t end = payload_number(payload, format_field(payload->format, "end"));

	kept->ts = event->at.ts;
	kept->tid = event->task->tid;
	kept->end = end <= USER_STACK_LOST ? (enum user_stack_end)end : USER_STACK_CUT;
	kept->depth = 0;
	for (size_t at = offsetof(struct own_user_stack, frames);
	     at + 4 <= payload->size && kept->depth < MAX_USER_DEPTH; at += 4)
		kept->frames[kept->depth++] = (uint32_t)machine_number(
			model->source->machine, payload->data + at, 4, false);
}

void user_stack_attach(struct model *model, struct event *event)
{
	const struct name_source *source = &model->source->names.source;
	struct kept_user_stack *kept = &model->kept;
	struct stack *stack = model->stack;
	enum user_stack_end end = USER_STACK_NONE;
	const uint32_t *frames = kept->frames;
	size_t depth = 0;

	if (source->user_stack) {
		end = source->user_stack(source->symbols.context, &model->source->names, event,
					 &frames, &depth);
	} else if (kept->ts == event->at.ts && kept->tid == event->task->tid) {
		end = kept->end;
		depth = kept->depth;
		kept->end = USER_STACK_NONE;
	}
	stack->user_only = !event->stack;
	stack->user_end = end;
	stack->user_depth = end == USER_STACK_NONE ? 0 : depth;
	if (end == USER_STACK_NONE)
		return;
	if (!event->stack)
		stack->depth = 0;
	for (size_t i = 0; i < depth; i++)
		stack->frames[stack->depth + i] = frames[i];
	model->lost_stacks += end == USER_STACK_LOST;
	event->stack = stack;
}
