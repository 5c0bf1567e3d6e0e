/*
 * A shortcut for nearly every record of a graph: one that is in this machine's byte order, and that
 * goes on from its task's last with nothing to infer. It gives the event that calls_enter() or
 * calls_leave() would.
 */
#pragma once

#include "model/calls.h"

/* The offsets of a record's fields; 0 for one that it lacks. */
struct usual_layout {
	const struct format *format; /* NULL if the shortcut is not for this type of record */
	bool is_leave;
	uint32_t size; /* the least that holds them all */
	uint32_t func, caller, depth, args, began, ended, retval, too_deep;
};

struct usual_layout usual_layout_of(const struct format *format, enum event_kind kind);

static inline uint64_t usual_number(const struct record *record, uint32_t offset, size_t size)
{
	static const struct machine host = {.big_endian = HOST_BIG_ENDIAN};

	return machine_number(&host, record->data + offset, size, false);
}

static inline struct event_header usual_header(const struct calls *calls,
					       const struct record *record)
{
	return (struct event_header){record->ts,
				     record->cpu_buffer->cpu,
				     record->data[COMMON_FLAGS],
				     record->data[COMMON_PREEMPT],
				     record->cpu_buffer->instance,
				     *calls->record};
}

static inline bool usual_enter(struct calls *calls, const struct usual_layout *layout,
			       const struct record *record, struct task *task, int depth)
{
	if (depth <= calls_innermost(task)->depth || depth >= MAX_CALL_DEPTH ||
	    task->open == task->calls.len ||
	    task->early[context_level(record->data[COMMON_FLAGS])].stack)
		return false;
	const struct event_header at = usual_header(calls, record);
	struct call *call = task->calls.at[task->open++];
	struct event *enter = &calls->usual_enter;
	size_t args = layout->args ? MIN((record->size - layout->args) / 8, MAX_ARGS) : 0;

	call->start = at;
	call->func = usual_number(record, layout->func, 8);
	call->caller = layout->caller ? usual_number(record, layout->caller, 8) : 0;
	call->depth = depth;
	call->origin = CALL_OF_KERNEL;
	call->in_goroutine = call->entry_lost = call->args_missing = false;
	call->stack = NULL;
	call->args.count = args;
	for (uint32_t i = 0; i < args; i++)
		call->args.values[i] = usual_number(record, layout->args + 8 * i, 8);
	task->last = at;
	enter->at = at;
	enter->task = task;
	enter->comm = task->comm;
	enter->call = call;
	sink_take(calls->sink, enter);
	return true;
}

static inline bool usual_leave(struct calls *calls, const struct usual_layout *layout,
			       const struct record *record, struct task *task, int depth)
{
	const struct call *call = calls_innermost(task);

	if (task->open == 1 || call->stack || call->depth != depth ||
	    call->func != usual_number(record, layout->func, 8) ||
	    task->too_deep != usual_number(record, layout->too_deep, 4))
		return false;
	const struct event_header at = usual_header(calls, record);
	uint64_t began = usual_number(record, layout->began, 8);
	uint64_t ended = usual_number(record, layout->ended, 8);
	struct event *leave = &calls->usual_leave;

	task->last = at;
	leave->at = at;
	leave->task = task;
	leave->comm = task->comm;
	leave->payload = (struct payload){layout->format, record->data, record->size};
	leave->call = call;
	leave->is_trigger = record->cpu_buffer->holds_triggers;
	leave->duration = ended > began ? ended - began : 0;
	leave->has_retval = layout->retval;
	leave->retval = layout->retval ? usual_number(record, layout->retval, 8) : 0;
	sink_take(calls->sink, leave);
	task->open--;
	return true;
}

/* False, with nothing changed, if the record needs more than the shortcut does. */
static inline bool usual_call_take(struct calls *calls, const struct usual_layout *layout,
				   const struct record *record, struct task *task)
{
	if (!layout->format || record->size < layout->size || !task->open ||
	    task->cpu_buffer != record->cpu_buffer || task->losses != calls->losses ||
	    task->program_frames.len)
		return false;
	int depth = (int)usual_number(record, layout->depth, 4);

	return layout->is_leave ? usual_leave(calls, layout, record, task, depth)
				: usual_enter(calls, layout, record, task, depth);
}
