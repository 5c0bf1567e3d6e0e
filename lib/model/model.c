#include "model/model.h"

#include "event/frames.h"
#include "model/exec.h"
#include "model/marks.h"
#include "model/probed_values.h"
#include "model/tallies.h"
#include "model/user_stack.h"
#include "model/usual_calls.h"

/* Newer kernels put this in a stack where a frame was in one of ftrace's trampolines. */
#define TRAMPOLINE_MARKER INT32_MAX

/* The bits of sched_switch's prev_state for a zombie and a dead task. */
#define EXIT_STATES 0x30

/* What one type of record means, and where its parts lie. These differ between kernels. */
struct layout {
	const struct format *format;
	enum event_kind kind;
	bool is_stack;
	bool is_user_stack;
	bool is_stack_probe;
	bool is_syscall;
	bool may_be_uprobe; /* in a trace of a program's calls */
	struct program_layout program;
	struct usual_layout usual;
	/* For a record that is no event itself, such as one that describes a later one. */
	void (*keep)(struct model *model, const struct event *event);
	const char *task_event;
	task_rule *task_rule;
	const struct field *func, *caller, *depth, *args, *began, *ended, *retval, *too_deep;
	const struct field *link; /* of a probe whose kernel stack lacks the direct caller */
	bool tells_ids; /* it has one of these, which show that an exec has swapped two ids */
	const struct field *prev_state, *old_tid;
};

struct model *model_new(struct source *source, bool is_raw)
{
	struct model *model = mem_zalloc(sizeof(*model));

	model->source = source;
	model->is_raw = is_raw;
	model->follows_marks = source->metadata->is_filtered_copy && !is_raw;
	model->stack = mem_zalloc(sizeof(*model->stack) +
				  (MAX_STACK_DEPTH + MAX_USER_DEPTH) * sizeof(uint64_t));
	model->user_stack = mem_zalloc(sizeof(*model->stack) + MAX_STACK_DEPTH * sizeof(uint64_t));
	calls_init(&model->calls, &model->records);
	model->tasks.traced_cgroup = source->metadata->filter.cgroup;
	model->tasks.calls = &model->calls;
	model->tasks.source = &source->names.source;
	return model;
}

void model_connect(struct model *model, struct sink *first, size_t slots, struct sink *records)
{
	model->raw_sink = records;
	model->calls.sink = first;
	model->tasks.slots = slots;
}

void model_free(struct model *model)
{
	tasks_release(&model->tasks);
	calls_release(&model->calls);
	syscalls_release(&model->syscalls);
	program_calls_release(&model->program_calls);
	vec_each(layout, &model->layouts)
		free(*layout);
	vec_free(&model->layouts);
	free(model->stack);
	free(model->user_stack);
	free(model);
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

static __attribute__((noinline)) const struct layout *read_layout(struct model *model, int type)
{
	while (model->layouts.len <= (size_t)type)
		vec_push(&model->layouts, NULL);
	if (!model->layouts.at[type])
		model->layouts.at[type] = mem_zalloc(sizeof(struct layout));
	struct layout *layout = model->layouts.at[type];

	layout->format = formats_by_id(model->source->formats, type);
	model->source->unknown += !layout->format;
	if (layout->format && str_eq(layout->format->system, "ftrace"))
		read_tracer_layout(layout, layout->format);
	else if (layout->format)
		layout->task_rule = task_rule_for(layout->format);
	if (layout->format && own_has_stack(layout->format)) {
		layout->is_stack = true;
		layout->depth = format_field(layout->format, "size");
		layout->args = format_field(layout->format, "caller");
	}
	if (layout->format && own_is_stack_probe(layout->format)) {
		layout->is_stack_probe = true;
		layout->func = format_field(layout->format, "__probe_ip");
	}
	if (layout->format && (layout->program = program_layout_of(layout->format)).origin) {
		layout->kind = layout->program.kind;
		layout->func = layout->program.func;
		layout->caller = layout->program.caller;
	}
	if (layout->format && str_eq(layout->format->system, "sched")) {
		layout->prev_state = format_field(layout->format, "prev_state");
		layout->old_tid = format_field(layout->format, "old_pid");
		layout->tells_ids = layout->prev_state || layout->old_tid;
	}
	if (layout->format) {
		layout->may_be_uprobe = layout->program.origin ||
					(model->source->metadata->filter.has_program_calls &&
					 (format_field(layout->format, "__probe_ip") ||
					  format_field(layout->format, "__probe_func")));
		layout->link = format_field(layout->format, "__probe_caller");
		layout->task_event = own_shown_name(layout->format);
		layout->is_syscall = is_syscall_record(layout->format);
		layout->keep = own_is(layout->format, "user_frames") ? user_stack_keep
			       : own_is(layout->format, "tally")     ? tallies_take
			       : own_is(layout->format, "values")    ? probed_values_keep
			       : model->follows_marks && own_is(layout->format, "mark") ? marks_take
											: NULL;
	}
	/* These need more of a record than its call. */
	if (layout->format && !layout->may_be_uprobe && !model->raw_sink && !model->follows_marks)
		layout->usual = usual_layout_of(layout->format, layout->kind);
	return layout;
}

static const struct layout *layout_of(struct model *model, int type)
{
	const struct layout *layout =
		(size_t)type < model->layouts.len ? model->layouts.at[type] : NULL;

	/* In a damaged stream, a format may come after its first record. */
	return layout && layout->format ? layout : read_layout(model, type);
}

/* The kernel longs from `field` to the end of the record, whatever size the format gives it. */
static size_t read_longs(const struct model *model, const struct record *record,
			 const struct field *field, uint64_t *values, size_t most)
{
	size_t size = model->source->machine->long_size, count = 0;

	for (size_t at = field ? field->offset : record->size;
	     at + size <= record->size && count < most; at += size)
		values[count++] =
			machine_number(model->source->machine, record->data + at, size, false);
	return count;
}

/* A user stack, and the kernel's before Linux 3.1, has no count: a 0 or a -1 ends it. */
static const struct stack *read_stack(struct model *model, int type, const struct record *record,
				      struct stack *stack)
{
	const struct layout *layout = layout_of(model, type);
	struct payload payload = {layout->format, record->data, record->size};
	uint64_t most = layout->depth ? payload_number(&payload, layout->depth) : UINT64_MAX;
	uint64_t end = model->source->machine->long_size == 4 ? UINT32_MAX : UINT64_MAX;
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

/* After a tail call, or under a return probe, the link register may lead to a tracer instead. */
static void insert_caller(struct model *model, const struct layout *layout, const struct event *hit)
{
	struct stack *stack = model->stack;
	uint64_t caller = payload_number(&hit->payload, layout->link);
	uint64_t probed = payload_number(&hit->payload, format_field(layout->format, "__probe_ip"));
	size_t at = 0;

	while (at < stack->depth && stack->frames[at++] != probed)
		continue;
	if (at == stack->depth || stack->depth == MAX_STACK_DEPTH || stack->frames[at] == caller ||
	    is_return_hook(&model->source->names, caller))
		return;
	memmove(stack->frames + at + 1, stack->frames + at, (stack->depth++ - at) * sizeof(caller));
	stack->frames[at] = caller;
}

/* A stack that trails no record has lost its event, and is an event itself. */
static void attach_stacks(struct model *model, const struct layout *layout, struct event *event,
			  struct raw_event *raw)
{
	struct merge *merge = model->source->merge;

	if (layout->is_stack)
		event->stack = read_stack(model, layout->format->id, raw->record, model->stack);
	else if (!layout->is_user_stack && model->stack_type &&
		 merge_take_trailing_stack(merge, model->stack_type, &raw->stack))
		event->stack = read_stack(model, model->stack_type, &raw->stack, model->stack);
	if (layout->link && event->stack)
		insert_caller(model, layout, event);
	if (model->user_stack_type &&
	    (layout->is_user_stack ||
	     merge_take_trailing_stack(merge, model->user_stack_type, &raw->user_stack)))
		event->user_stack = read_stack(
			model, model->user_stack_type,
			layout->is_user_stack ? raw->record : &raw->user_stack, model->user_stack);
}

/* Where a graph's records do not give it, the task's open calls do. */
static int depth_of(const struct layout *layout, const struct event *event)
{
	int open = (int)event->task->open;

	if (layout->depth)
		return (int)(payload_number(&event->payload, layout->depth) +
			     event->task->program_frames.len);
	return event->kind == EVENT_LEAVE ? MAX(open - 1, 0) : open;
}

/* The unused arguments are left unset, since this runs for nearly every record. */
static void read_call(const struct model *model, const struct layout *layout,
		      const struct record *record, const struct event *event, struct call *call)
{
	call->start = event->at;
	call->func = payload_number(&event->payload, layout->func);
	call->caller = payload_number(&event->payload, layout->caller);
	call->depth = depth_of(layout, event);
	call->origin = (uint8_t)layout->program.origin;
	call->in_goroutine = layout->program.goroutine;
	call->entry_lost = call->args_missing = false;
	call->stack = NULL;
	call->args.count = read_longs(model, record, layout->args, call->args.values, MAX_ARGS);
}

/* The probe runs before or after the graph tracer, by which of the two was registered first. */
static void keep_stack(struct model *model, struct task *task, struct event *probe, uint64_t addr)
{
	struct names *names = &model->source->names;
	struct early_stack *early = &task->early[context_level(probe->at.flags)];
	size_t size = stack_size(probe->stack);
	struct stack *copy = memcpy(mem_zalloc(size), probe->stack, size);
	uint64_t func = names_start_of(names, addr);

	copy->record = probe->at.record;
	if (model->follows_marks && !model->marks.hides)
		sink_take(model->calls.sink, probe);
	for (size_t i = task->open + task->held.len; i--;) {
		struct call *call =
			i < task->open ? task->calls.at[i] : task->held.at[i - task->open];

		if (call->stack || call->entry_lost)
			break;
		if (names_start_of(names, call->func) != func)
			continue;
		call->stack = copy;
		probe->kind = EVENT_STACKED;
		probe->call = call;
		if (!model->follows_marks)
			sink_take(model->calls.sink, probe);
		return;
	}
	free(early->stack);
	*early = (struct early_stack){func, copy};
}

static void deliver_enter(struct model *model, struct task *task, const struct record *record,
			  struct call *call)
{
	struct early_stack *early = &task->early[context_level(call->start.flags)];

	if (early->stack && early->func == names_start_of(&model->source->names, call->func)) {
		call->stack = early->stack;
		early->stack = NULL;
	}
	if (model->follows_marks)
		marks_enter(model, task, call);
	else
		calls_enter(&model->calls, task, record->cpu_buffer, call);
}

/* For an exit that lacks one of its two times. It is 0 if the entry was not seen. */
static uint64_t time_since_entry(const struct event *leave, uint64_t func, int depth)
{
	for (size_t i = leave->task->open; i--;) {
		const struct call *call = leave->task->calls.at[i];

		if (call->depth > depth)
			continue;
		if (call->depth == depth && call->func == func && call->start.ts < leave->at.ts)
			return leave->at.ts - call->start.ts;
		break;
	}
	return 0;
}

static void deliver_leave(struct model *model, const struct layout *layout, struct task *task,
			  const struct record *record, struct event *event)
{
	const struct payload *payload = &event->payload;
	uint64_t began = payload_number(payload, layout->began);
	uint64_t ended = payload_number(payload, layout->ended);
	uint64_t func = payload_number(payload, layout->func);
	int depth = model->follows_marks ? calls_innermost_depth(task) : depth_of(layout, event);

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
	if (model->follows_marks)
		marks_leave(model, task, event, func);
	else
		calls_leave(&model->calls, task, event, record->cpu_buffer, func, depth,
			    (uint32_t)payload_number(payload, layout->too_deep));
}

/* The stacks that the probe took are the call's. */
static __attribute__((noinline)) void
deliver_program_call(struct model *model, const struct program_layout *layout, struct task *task,
		     const struct record *record, struct event *event, struct call *call)
{
	const struct stack *stack = event->stack;
	uint64_t func = 0;

	event->stack = NULL;
	if (stack && event->kind == EVENT_ENTER) {
		call->stack = memcpy(mem_zalloc(stack_size(stack)), stack, stack_size(stack));
		call->stack->record = 0;
	}
	if (model->follows_marks)
		event->duration = program_calls_follow(&model->program_calls, layout, event, &func);
	event->has_retval = layout->result;
	event->retval = payload_number(&event->payload, layout->result);
	if (model->follows_marks && model->marks.hides && event->kind == EVENT_ENTER)
		free(call->stack);
	else if (model->follows_marks && event->kind == EVENT_ENTER)
		marks_enter(model, task, call);
	else if (model->follows_marks)
		marks_leave(model, task, event, func);
	else if (event->kind == EVENT_ENTER)
		program_calls_enter(&model->program_calls, &model->calls, task, layout, record,
				    &event->payload, call);
	else
		program_calls_leave(&model->program_calls, &model->calls, task, layout, record,
				    event);
}

static void deliver_raw(struct model *model, struct event event, struct raw_event raw)
{
	raw.kind = event.kind;
	event.kind = EVENT_RECORD;
	event.raw = &raw;
	sink_take(model->raw_sink, &event);
}

static __attribute__((noinline)) void deliver_loss(struct model *model, const struct record *record)
{
	const struct cpu_buffer *buffer = record->cpu_buffer;
	const struct event event = {
		.kind = EVENT_LOST,
		.at = {record->ts, buffer->cpu, .instance = buffer->instance, model->records},
		.lost = record->lost};

	if (model->raw_sink)
		deliver_raw(model, event, (struct raw_event){.record = record});
	if (buffer->internal) {
		model->lost_tasks += record->lost;
		model->tasks.event_gaps++;
		return;
	}
	model->lost += record->lost;
	model->uncounted_losses += !record->lost;
	if (model->is_raw)
		return;
	if (!model->follows_marks)
		calls_cut_cpu_buffer(&model->calls, buffer->covers_all_cpus ? NULL : buffer);
	sink_take(model->calls.sink, &event);
}

static void deliver_task_record(struct model *model, const struct layout *layout, struct task *task,
				struct event *event)
{
	if (layout->task_rule)
		layout->task_rule(&model->tasks, task, &event->payload);
	model->source->metadata->has_late_joins |=
		model->tasks.joins && model->source->joins_are_late;
	if (layout->task_rule && !model->is_raw)
		syscalls_follow(model, event);
	event->task_event = layout->task_event;
	event->excluded = model->marks.hides ? EXCLUDED_BY_TIME : 0;
	if (event->task_event && !model->is_raw)
		sink_take(model->calls.sink, event);
}

static __attribute__((noinline)) struct task *find_writer(struct model *model,
							  const struct layout *layout,
							  const struct record *record,
							  struct task *task)
{
	const struct payload payload = {layout->format, record->data, record->size};
	bool is_internal = record->cpu_buffer->internal;
	struct exec_clue clue = {.cpu = record->cpu_buffer->cpu};

	if (model->is_raw || model->follows_marks)
		return task;
	if (payload_number(&payload, layout->prev_state) & EXIT_STATES) {
		clue.kind = CLUE_LAST_SWITCH;
	} else if (is_internal && layout->old_tid) {
		clue.kind = CLUE_EXEC;
		clue.old_tid = (int)payload_number(&payload, layout->old_tid);
	} else if (!task->death) {
		return task;
	} else if (!layout->program.origin &&
		   (layout->kind == EVENT_ENTER || layout->kind == EVENT_LEAVE)) {
		clue.kind = layout->kind == EVENT_ENTER ? CLUE_ENTER : CLUE_LEAVE;
		clue.func = payload_number(&payload, layout->func);
		clue.depth = (int)payload_number(&payload, layout->depth);
	} else if (layout->task_rule && str_eq(layout->format->name, "task_rename")) {
		clue.kind = CLUE_RENAME;
	}
	return exec_find_writer(&model->tasks, task, &clue);
}

static bool may_have_values(const struct model *model)
{
	return model->values.is_set || model->source->names.source.values;
}

static __attribute__((noinline)) FLATTEN void deliver(struct model *model,
						      const struct layout *layout,
						      const struct record *record,
						      struct task *task)
{
	const struct cpu_buffer *buffer = record->cpu_buffer;
	const unsigned char *data = record->data;
	struct event event = {
		.kind = layout->kind,
		.at = {record->ts, buffer->cpu, data[COMMON_FLAGS], data[COMMON_PREEMPT],
		       buffer->instance, model->records},
		.task = task,
		.comm = task->comm,
		.payload = {layout->format, data, record->size},
		.is_trigger = buffer->holds_triggers,
	};
	struct raw_event raw;
	struct call call;

	/* The kernel takes 1 from a uprobe's preempt count of 0, and borrows it from the flags. */
	if (layout->may_be_uprobe && event.at.preempt_count == UINT8_MAX) {
		event.at.preempt_count = 0;
		event.at.flags++;
	}
	if (layout->keep) {
		layout->keep(model, &event);
		return;
	}
	const enum event_kind kind = event.kind;
	bool is_edge = kind == EVENT_ENTER || kind == EVENT_LEAVE;
	bool is_graph = is_edge && !layout->program.origin;
	bool is_probed = is_graph && may_have_values(model);

	raw.record = record;
	raw.stack.data = raw.user_stack.data = NULL;
	if (!is_graph)
		attach_stacks(model, layout, &event, &raw);
	if (kind != EVENT_PLAIN && (kind != EVENT_LEAVE || model->raw_sink || is_probed)) {
		read_call(model, layout, record, &event, &call);
		event.call = &call;
	}
	if (is_probed)
		probed_values_attach(model, &event, &call);
	if (!is_graph && !buffer->internal)
		user_stack_attach(model, &event);
	if (model->raw_sink)
		deliver_raw(model, event, raw);
	if (buffer->internal)
		deliver_task_record(model, layout, task, &event);
	else if (model->is_raw)
		return;
	else if (is_edge && !is_graph)
		deliver_program_call(model, &layout->program, task, record, &event, &call);
	else if (kind == EVENT_LEAVE)
		deliver_leave(model, layout, task, record, &event);
	else if (kind == EVENT_ENTER)
		deliver_enter(model, task, record, &call);
	else if (layout->is_syscall)
		syscalls_take(model, &event);
	else if (!layout->is_stack_probe)
		sink_take(model->calls.sink, &event);
	else if (event.stack)
		keep_stack(model, task, &event, payload_number(&event.payload, layout->func));
	model->marks.hides = model->marks.holds = false;
}

FLATTEN void model_take(struct model *model, const struct record *record)
{
	const struct machine *machine = model->source->machine;
	const unsigned char *data = record->data;

	model->records++;
	tasks_set_instance(&model->tasks, record->cpu_buffer->instance);
	if (!data) {
		deliver_loss(model, record);
		return;
	}
	const struct layout *layout =
		layout_of(model, (int)machine_number(machine, data + COMMON_TYPE, 2, false));
	struct task *task =
		tasks_get(&model->tasks, (int)machine_number(machine, data + COMMON_PID, 4, true),
			  record->cpu_buffer->cpu);

	if (task->death || layout->tells_ids)
		task = find_writer(model, layout, record, task);
	if (may_have_values(model) || !usual_call_take(&model->calls, &layout->usual, record, task))
		deliver(model, layout, record, task);
}

static int tracer_type(const struct model *model, const char *name)
{
	const struct format *format = formats_by_name(model->source->formats, "ftrace", name);

	return format ? format->id : 0;
}

void model_find_formats(struct model *model)
{
	model->stack_type = tracer_type(model, "kernel_stack");
	model->user_stack_type = tracer_type(model, "user_stack");
}

void model_end(struct model *model)
{
	model->records++;
	model->has_ended = true;
	calls_cut_cpu_buffer(&model->calls, NULL);
	syscalls_end(model);
}
