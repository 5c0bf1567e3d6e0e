#include "model/model.h"

#include "model/probed_values.h"
#include "model/user_stack.h"

/* In nanoseconds: about a millisecond. */
#define SETTLE_STEP (UINT64_C(1) << 20)

/* Newer kernels put this in a stack where a frame was in one of ftrace's trampolines. */
#define TRAMPOLINE_MARKER INT32_MAX

/* What one type of record means, and where its parts lie. These differ between kernels. */
struct layout {
	const struct format *format;
	enum event_kind kind;
	bool is_stack;
	bool is_user_stack;
	bool is_stack_probe;
	bool is_user_frames;
	bool is_syscall;
	bool is_values;
	const char *task_event;
	task_rule *task_rule;
	const struct field *func, *caller, *depth, *args, *began, *ended, *retval, *too_deep;
};

struct model *model_new(const struct machine *machine, struct formats *formats,
			const struct name_source *source)
{
	struct model *model = mem_zalloc(sizeof(*model));

	model->machine = machine;
	model->formats = formats;
	model->merge = merge_new(machine);
	model->stack = mem_zalloc(sizeof(*model->stack) +
				  (MAX_STACK_DEPTH + MAX_USER_DEPTH) * sizeof(uint64_t));
	model->user_stack = mem_zalloc(sizeof(*model->stack) + MAX_STACK_DEPTH * sizeof(uint64_t));
	model->names.source = *source;
	calls_init(&model->calls, NULL);
	model->tasks.calls = &model->calls;
	model->tasks.source = &model->names.source;
	return model;
}

void model_free(struct model *model)
{
	merge_free(model->merge);
	names_release(&model->names);
	tasks_release(&model->tasks);
	calls_release(&model->calls);
	syscalls_release(&model->syscalls);
	map_release_values(&model->layouts);
	free(model->stack);
	free(model->user_stack);
	free(model);
}

void model_connect(struct model *model, struct sink *sink)
{
	model->calls.sink = sink;
}

static void read_tracer_layout(struct layout *layout, const struct format *format)
{
	bool is_function = str_eq(format->name, "function");

	if (is_function)
		layout->kind = EVENT_FUNCTION;
	else if (str_eq(format->name, "funcgraph_entry") ||
		 str_eq(format->name, "fgraph_retaddr_entry"))
		layout->kind = EVENT_ENTER;
	else if (str_eq(format->name, "funcgraph_exit"))
		layout->kind = EVENT_LEAVE;
	layout->is_stack = str_eq(format->name, "kernel_stack");
	layout->is_user_stack = str_eq(format->name, "user_stack");
	layout->func = format_field(format, is_function ? "ip" : "func");
	layout->caller = format_field(format, is_function ? "parent_ip" : "retaddr");
	layout->depth = format_field(format, layout->is_stack ? "size" : "depth");
	layout->args =
		format_field(format, layout->is_stack || layout->is_user_stack ? "caller" : "args");
	layout->began = format_field(format, "calltime");
	layout->ended = format_field(format, "rettime");
	layout->retval = format_field(format, "retval");
	layout->too_deep = format_field(format, "overrun");
}

static const struct layout *layout_of(struct model *model, int type)
{
	struct layout *layout = map_get(&model->layouts, (uint64_t)type);

	/* In a damaged stream, a format may come after its first record. */
	if (layout && layout->format)
		return layout;
	layout = layout ?: mem_zalloc(sizeof(*layout));
	layout->format = formats_by_id(model->formats, type);
	model->unknown += !layout->format;
	if (layout->format && str_eq(layout->format->system, "ftrace"))
		read_tracer_layout(layout, layout->format);
	else if (layout->format)
		layout->task_rule = task_rule_for(layout->format);
	if (layout->format && own_is_stack_probe(layout->format)) {
		layout->is_stack_probe = true;
		layout->func = format_field(layout->format, "__probe_ip");
	}
	if (layout->format) {
		layout->task_event = own_shown_name(layout->format);
		layout->is_syscall = is_syscall_record(layout->format);
		layout->is_user_frames = own_is(layout->format, "user_frames");
		layout->is_values = own_is(layout->format, "values");
	}
	map_put(&model->layouts, (uint64_t)type, layout);
	return layout;
}

/* The kernel longs from `field` to the end of the record, whatever size the format gives it. */
static size_t read_longs(const struct model *model, const struct record *record,
			 const struct field *field, uint64_t *values, size_t most)
{
	size_t size = model->machine->long_size, count = 0;

	for (size_t at = field ? field->offset : record->size;
	     at + size <= record->size && count < most; at += size)
		values[count++] = machine_number(model->machine, record->data + at, size, false);
	return count;
}

/* A user stack, and the kernel's before Linux 3.1, has no count: a 0 or a -1 ends it. */
static const struct stack *read_stack(struct model *model, int type, const struct record *record,
				      struct stack *stack)
{
	const struct layout *layout = layout_of(model, type);
	struct payload payload = {layout->format, record->data, record->size};
	uint64_t most = layout->depth ? payload_number(&payload, layout->depth) : UINT64_MAX;
	uint64_t end = model->machine->long_size == 4 ? UINT32_MAX : UINT64_MAX;
	size_t count = read_longs(model, record, layout->args, stack->frames,
				  (size_t)MIN(most, MAX_STACK_DEPTH));

	stack->depth = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t frame = stack->frames[i];

		if (frame == end || (!frame && !layout->depth))
			break;
		if (frame != TRAMPOLINE_MARKER)
			stack->frames[stack->depth++] = frame;
	}
	return stack;
}

/* Gives the kernel stack's record where that is a trailing stack. One on its own has lost its
 * event. */
static bool attach_stacks(struct model *model, const struct layout *layout,
			  const struct record *record, struct event *event,
			  struct record *trailing_stack)
{
	bool has_trailing_stack =
		!layout->is_stack && !layout->is_user_stack && model->stack_type &&
		merge_take_trailing_stack(model->merge, model->stack_type, trailing_stack);
	struct record user = *record;

	if (layout->is_stack || has_trailing_stack)
		event->stack = read_stack(
			model, has_trailing_stack ? model->stack_type : layout->format->id,
			has_trailing_stack ? trailing_stack : record, model->stack);
	if (model->user_stack_type &&
	    (layout->is_user_stack ||
	     merge_take_trailing_stack(model->merge, model->user_stack_type, &user)))
		event->user_stack =
			read_stack(model, model->user_stack_type, &user, model->user_stack);
	if (model->tap)
		model->tap->user_stack = user.data != record->data ? user : (struct record){0};
	return has_trailing_stack;
}

/* Where a graph's records do not give it, the task's open calls do. */
static int depth_of(const struct layout *layout, const struct event *event)
{
	int open = (int)event->task->calls.len;

	if (layout->depth)
		return (int)payload_number(&event->payload, layout->depth);
	return event->kind == EVENT_LEAVE ? MAX(open - 1, 0) : open;
}

static struct call read_call(const struct model *model, const struct layout *layout,
			     const struct record *record, const struct event *event)
{
	struct call call = {
		.start = event->at,
		.func = payload_number(&event->payload, layout->func),
		.caller = payload_number(&event->payload, layout->caller),
		.depth = depth_of(layout, event),
	};

	call.args.count = read_longs(model, record, layout->args, call.args.values, MAX_ARGS);
	return call;
}

/* The probe runs before or after the graph tracer, by which of the two was registered first. */
static void keep_stack(struct model *model, const struct event *probe, uint64_t addr)
{
	struct early_stack *early = &probe->task->early[context_level(probe->at.flags)];
	size_t size = sizeof(*probe->stack) +
		      (probe->stack->depth + probe->stack->user_depth) * sizeof(uint64_t);
	struct stack *copy = memcpy(mem_zalloc(size), probe->stack, size);
	uint64_t func = names_start_of(&model->names, addr);

	copy->record = probe->at.record;
	for (size_t i = probe->task->calls.len; i--;) {
		struct call *call = &probe->task->calls.at[i];

		if (call->stack || call->entry_lost)
			break;
		if (names_start_of(&model->names, call->func) == func) {
			call->stack = copy;
			/* An interrupt came between the two, so the entry has gone out without it.
			 */
			if (call->state == CALL_SHOWN)
				model->calls.sink->event(model->calls.sink, probe);
			model->calls.sink->event(model->calls.sink,
						 &(struct event){.kind = EVENT_STACKED,
								 .at = probe->at,
								 .task = probe->task,
								 .call = call});
			return;
		}
	}
	free(early->stack);
	*early = (struct early_stack){func, copy};
}

static struct stack *take_early_stack(struct model *model, const struct event *enter)
{
	struct early_stack *early = &enter->task->early[context_level(enter->at.flags)];
	struct stack *stack = early->stack;

	if (!stack || early->func != names_start_of(&model->names, enter->call->func))
		return NULL;
	early->stack = NULL;
	return stack;
}

/* For an exit that lacks one of its two times. It is 0 if the entry was not seen. */
static uint64_t time_since_entry(const struct event *leave, uint64_t func, int depth)
{
	for (size_t i = leave->task->calls.len; i--;) {
		const struct call *call = &leave->task->calls.at[i];

		if (call->depth > depth)
			continue;
		if (call->depth == depth && call->func == func && call->start.ts < leave->at.ts)
			return leave->at.ts - call->start.ts;
		break;
	}
	return 0;
}

static void deliver_leave(struct model *model, const struct layout *layout,
			  const struct record *record, struct event *event)
{
	const struct payload *payload = &event->payload;
	uint64_t began = payload_number(payload, layout->began);
	uint64_t ended = payload_number(payload, layout->ended);
	uint64_t func = payload_number(payload, layout->func);
	int depth = depth_of(layout, event);

	if (layout->began && layout->ended)
		event->duration = ended > began ? ended - began : 0;
	else
		event->duration = time_since_entry(event, func, depth);
	event->has_retval = layout->retval != NULL;
	event->retval = payload_number(payload, layout->retval);
	if (event->probed) {
		event->has_retval = event->probed->count;
		event->retval_missing = !event->has_retval;
		event->retval = event->probed->values[0];
	}
	calls_leave(&model->calls, event, record->cpu_buffer, func, depth,
		    (uint32_t)payload_number(payload, layout->too_deep));
}

static void deliver_loss(struct model *model, const struct record *record)
{
	struct sink *sink = model->calls.sink;

	if (model->tap)
		model->tap->record(model->tap, NULL, record, NULL);
	if (record->cpu_buffer->internal) {
		model->lost_tasks += record->lost;
		model->tasks.event_gaps++;
		return;
	}
	model->lost += record->lost;
	model->uncounted_losses += !record->lost;
	if (model->tap)
		return;
	calls_cut_cpu_buffer(&model->calls, record->cpu_buffer);
	sink->event(sink, &(struct event){.kind = EVENT_LOST,
					  .at = {.ts = record->ts,
						 .cpu = record->cpu_buffer->cpu,
						 .instance = record->cpu_buffer->instance},
					  .lost = record->lost});
}

static void deliver_to_sink(struct model *model, const struct layout *layout,
			    const struct record *record, struct event *event)
{
	if (event->kind == EVENT_LEAVE) {
		deliver_leave(model, layout, record, event);
	} else if (event->kind == EVENT_ENTER) {
		event->call->stack = take_early_stack(model, event);
		calls_enter(&model->calls, event->task, record->cpu_buffer, event->call);
	} else if (layout->is_syscall) {
		syscalls_take(model, event);
	} else if (!layout->is_stack_probe) {
		model->calls.sink->event(model->calls.sink, event);
	} else if (event->stack) {
		keep_stack(model, event, payload_number(&event->payload, layout->func));
	}
}

static void show_own(struct model *model, const char *name, struct event *event)
{
	event->task_event = name;
	if (str_eq(name, "mmap") ? model->shows_mappings : model->shows_tasks)
		model->calls.sink->event(model->calls.sink, event);
}

static void deliver(struct model *model, const struct record *record)
{
	const unsigned char *data = record->data;
	const struct layout *layout =
		layout_of(model, (int)machine_number(model->machine, data + COMMON_TYPE, 2, false));
	int tid = (int)machine_number(model->machine, data + COMMON_PID, 4, true);
	struct event event = {
		.kind = layout->kind,
		.at = {record->ts, record->cpu_buffer->cpu, data[COMMON_FLAGS],
		       data[COMMON_PREEMPT], record->cpu_buffer->instance, ++model->records},
		.task = tasks_get(&model->tasks, tid, record->cpu_buffer->cpu),
		.payload = {layout->format, data, record->size},
	};
	struct record stack;
	struct call call;

	if (layout->is_user_frames) {
		user_stack_keep(model, &event);
		return;
	}
	if (layout->is_values) {
		probed_values_keep(model, &event);
		return;
	}
	bool is_graph = event.kind == EVENT_ENTER || event.kind == EVENT_LEAVE;
	bool is_probed = is_graph && (model->values.is_set || model->names.source.values);
	bool has_trailing_stack = !is_graph && attach_stacks(model, layout, record, &event, &stack);

	if (event.kind != EVENT_PLAIN && (event.kind != EVENT_LEAVE || model->tap || is_probed)) {
		call = read_call(model, layout, record, &event);
		event.call = &call;
	}
	if (is_probed)
		probed_values_attach(model, &event);
	if (!is_graph && !record->cpu_buffer->internal)
		user_stack_attach(model, &event);
	if (model->tap)
		model->tap->record(model->tap, &event, record, has_trailing_stack ? &stack : NULL);
	else if (!record->cpu_buffer->internal)
		deliver_to_sink(model, layout, record, &event);
	if (record->cpu_buffer->internal && layout->task_rule)
		layout->task_rule(&model->tasks, event.task, &event.payload);
	if (record->cpu_buffer->internal && layout->task_rule && !model->tap)
		syscalls_follow(model, &event);
	if (record->cpu_buffer->internal && layout->task_event && !model->tap)
		show_own(model, layout->task_event, &event);
}

/*
 * An event may be delivered after its time, as the end of a cut call is, so a sink cannot tell the
 * time from events alone. It is told at fixed steps, which do not depend on where a batch ended.
 */
static void settle_before(struct model *model, uint64_t ts)
{
	uint64_t step = ts & ~(SETTLE_STEP - 1);

	if (step <= model->settled || model->tap)
		return;
	model->settled = step;
	model->calls.sink->settle(model->calls.sink, step - 1);
}

static int tracer_type(const struct model *model, const char *name)
{
	const struct format *format = formats_by_name(model->formats, "ftrace", name);

	return format ? format->id : 0;
}

static void find_stack_types(struct model *model)
{
	model->stack_type = tracer_type(model, "kernel_stack");
	model->user_stack_type =
		model->tap && !model->tap->joins_user_stacks ? 0 : tracer_type(model, "user_stack");
}

bool model_run_some(struct model *model, uint64_t until, uint64_t most)
{
	struct record record;

	find_stack_types(model);
	while (merge_next(model->merge, until, &record)) {
		settle_before(model, record.ts);
		tasks_set_instance(&model->tasks, record.cpu_buffer->instance);
		if (record.data)
			deliver(model, &record);
		else
			deliver_loss(model, &record);
		if (!--most)
			return false;
	}
	settle_before(model, until);
	model->has_ended = until == UINT64_MAX;
	model->reached = model->has_ended ? model->reached : until;
	if (!model->has_ended || model->tap)
		return true;
	calls_cut_cpu_buffer(&model->calls, NULL);
	syscalls_end(model);
	model->calls.sink->settle(model->calls.sink, until);
	return true;
}

void model_run(struct model *model, uint64_t until)
{
	model_run_some(model, until, UINT64_MAX);
}
