/* What libkft tells of an event, apart from its fields. Whatever allocates runs in the scope. */
#include "api/event.h"

#include "event/frames.h"
#include "event/unknown.h"
#include "output/view/user_frames.h"

const char *kft_event_name(struct kft_event *event)
{
	return event->name;
}

uint64_t kft_event_time(struct kft_event *event)
{
	int lack = event->shown->event->call ? LACKS_CALL_TIMES : LACKS_TIMES;

	return event->queue->view.display->lacks & lack ? 0 : event->shown->at->ts;
}

int kft_event_cpu(struct kft_event *event)
{
	return event->queue->view.display->lacks & LACKS_CPUS ? -1 : event->shown->at->cpu;
}

int kft_event_tid(struct kft_event *event)
{
	return MAX(event->shown->tid, -1);
}

int kft_event_pid(struct kft_event *event)
{
	return event->shown->has_pid ? event->shown->pid : -1;
}

static void load_comm(void *context)
{
	struct kft_event *event = context;

	event->comm = queue_string(event->queue, event->shown->event->comm);
}

const char *kft_event_comm(struct kft_event *event)
{
	if (!event->comm && event->shown->has_task)
		mem_scope_run(event->queue->scope, load_comm, event);
	return event->comm;
}

static void load_json(void *context)
{
	struct kft_event *event = context;
	const struct output *view = &event->queue->view;

	event->has_nested = false; /* they were in the same buffer */
	view->out->buf.len = 0;
	trace_json_print(view, event->shown);
	event->json = queue_result(event->queue, &view->out->buf);
}

const char *kft_event_json(struct kft_event *event)
{
	if (!event->json)
		mem_scope_run(event->queue->scope, load_json, event);
	return event->json;
}

enum kft_change kft_event_change(struct kft_event *event)
{
	static const char *const names[] = {
		[KFT_FORK] = "kft:fork", [KFT_EXEC] = "kft:exec",    [KFT_RENAME] = "kft:comm",
		[KFT_EXIT] = "kft:exit", [KFT_MAPPING] = "kft:mmap",
	};

	for (enum kft_change change = KFT_FORK; change < ARRAY_SIZE(names); change++)
		if (str_eq(event->name, names[change]))
			return change;
	return KFT_NO_CHANGE;
}

static void load_kernel_frames(struct queue *queue, const struct shown_event *shown)
{
	const struct stack *stack = shown->kernel_stack;
	struct names *names = queue->view.names;

	for (size_t i = tracer_frames(names, shown->event); i < stack->depth; i++) {
		const struct name *name = names_get(names, stack->frames[i]);

		if (!is_return_hook(names, stack->frames[i]))
			vec_push(&queue->frames[KFT_KERNEL_STACK],
				 (struct kft_frame){stack->frames[i],
						    name->known ? name->text : NULL,
						    .file = name->module});
	}
	queue->event.is_kernel_stack_cut = kernel_stack_is_cut(names, stack);
}

static const char *const *inlined_names(struct queue *queue, const struct user_frame *frame)
{
	AUTO(buf) struct buf names = {0};

	for (size_t i = 0; i < frame->inlined_count; i++) {
		const char *name = queue_string(queue, frame->inlined[i].func);

		buf_add(&names, (const void *)&name, sizeof(name));
	}
	return names.len ? (const char *const *)queue_result(queue, &names) : NULL;
}

static void load_frames(void *context)
{
	struct kft_event *event = context;
	struct queue *queue = event->queue;
	const struct stack *user = event->shown->user_stack, *unwound = event->shown->unwound_stack;

	queue->frames[KFT_KERNEL_STACK].len = queue->frames[KFT_USER_STACK].len = 0;
	if (event->shown->kernel_stack)
		load_kernel_frames(queue, event->shown);
	for (size_t i = 0; user && i < user->depth; i++)
		vec_push(&queue->frames[KFT_USER_STACK],
			 (struct kft_frame){.address = user->frames[i]});
	for (size_t i = 0; !user && unwound && unwound->user_end && i < unwound->user_depth; i++) {
		const struct user_frame *frame = user_frame_at(&queue->view, unwound, i);

		vec_push(&queue->frames[KFT_USER_STACK],
			 (struct kft_frame){frame->addr, queue_string(queue, frame->func),
					    queue_string(queue, frame->file),
					    inlined_names(queue, frame), frame->inlined_count});
	}
	event->has_frames = true;
}

static bool has_frames(struct kft_event *event)
{
	return event->has_frames || mem_scope_run(event->queue->scope, load_frames, event);
}

const struct kft_frame *kft_stack_frame(struct kft_event *event, enum kft_stack stack, size_t index)
{
	stack = stack == KFT_USER_STACK ? stack : KFT_KERNEL_STACK;
	if (!has_frames(event) || index >= event->queue->frames[stack].len)
		return NULL;
	return &event->queue->frames[stack].at[index];
}

bool kft_stack_is_cut(struct kft_event *event, enum kft_stack stack)
{
	const struct stack *unwound = event->shown->unwound_stack;

	if (stack == KFT_USER_STACK)
		return unwound && unwound->user_end && unwound->user_end != USER_STACK_WHOLE;
	return has_frames(event) && event->is_kernel_stack_cut;
}

uint64_t kft_frame_address(const struct kft_frame *frame)
{
	return frame ? real_address(frame->address) : 0;
}

const char *kft_frame_function(const struct kft_frame *frame)
{
	return frame ? frame->function : NULL;
}

const char *kft_frame_file(const struct kft_frame *frame)
{
	return frame ? frame->file : NULL;
}

const char *kft_frame_inlined(const struct kft_frame *frame, size_t index)
{
	return frame && index < frame->inlined_count ? frame->inlined[index] : NULL;
}
