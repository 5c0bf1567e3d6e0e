#include "model/program_calls.h"

/* The return address that a uretprobe plants is the start of a page. */
#define TRAMPOLINE_ALIGNMENT 4096

struct goroutine_call {
	uint64_t func, ts;
	enum call_origin origin;
	uint64_t record;
};

struct program_layout program_layout_of(const struct format *format)
{
	static const struct {
		const char *prefix;
		enum call_origin origin;
		enum event_kind kind;
	} probes[] = {
		{OWN_CALL_PROBE, CALL_OF_PROGRAM, EVENT_FUNCTION},
		{OWN_ENTER_PROBE, CALL_OF_PROGRAM, EVENT_ENTER},
		{OWN_ROOT_PROBE, CALL_OF_PROGRAM_ROOT, EVENT_ENTER},
		{OWN_LEAVE_PROBE, CALL_OF_PROGRAM, EVENT_LEAVE},
	};

	for (size_t i = 0; str_eq(format->system, OWN_SYSTEM) && i < ARRAY_SIZE(probes); i++)
		if (str_starts(format->name, probes[i].prefix))
			return (struct program_layout){
				probes[i].origin,
				probes[i].kind,
				format_field(format, "__probe_func")
					?: format_field(format, "__probe_ip"),
				format_field(format, OWN_CALL_CALLER),
				format_field(format, OWN_CALL_SP),
				format_field(format, OWN_CALL_GOROUTINE),
				format_field(format, OWN_CALL_STACK_TOP),
				format_field(format, OWN_CALL_RESULT)};
	return (struct program_layout){0};
}

static struct program_frame frame_of(const struct program_layout *layout, const struct payload *hit)
{
	return (struct program_frame){payload_number(hit, layout->sp) -
					      payload_number(hit, layout->stack_top),
				      payload_number(hit, layout->goroutine)};
}

static uint64_t key_of(const struct task *task, struct program_frame frame)
{
	const uint64_t parts[] = {(uint64_t)task->pid, frame.goroutine, frame.sp};

	return hash_bytes(parts, sizeof(parts));
}

static void keep_start(struct program_calls *program, uint64_t key, struct goroutine_call start)
{
	struct goroutine_call *kept = map_get(&program->goroutines, key);

	if (!kept)
		map_put(&program->goroutines, key, kept = mem_zalloc(sizeof(*kept)));
	*kept = start;
}

/* Its `func` is 0 if there is none. */
static struct goroutine_call take_start(struct program_calls *program, uint64_t key)
{
	AUTO(mem) struct goroutine_call *kept = map_get(&program->goroutines, key);

	map_remove(&program->goroutines, key);
	return kept ? *kept : (struct goroutine_call){0};
}

/*
 * How many of the task's program calls enclose a new one at `frame`. A longjmp() or a panic has
 * left the others, or their goroutine is off this thread. A tail call shares its caller's frame.
 */
static size_t count_enclosing(const struct task *task, struct program_frame frame,
			      bool is_tail_call)
{
	size_t count = task->program_frames.len;

	for (; count; count--) {
		const struct program_frame *open = &task->program_frames.at[count - 1];

		if (open->goroutine == frame.goroutine &&
		    (open->sp > frame.sp || (open->sp == frame.sp && is_tail_call)))
			break;
	}
	return count;
}

static void push(struct calls *calls, struct task *task, const struct record *record,
		 struct call *call, struct program_frame frame, size_t enclosing)
{
	calls_cut_from(calls, task, (int)enclosing);
	/* No level above this one is missing, whatever was lost. */
	task->losses = calls->losses;
	call->depth = (int)task->open;
	calls_enter(calls, task, record->cpu_buffer, call);
	if (task->open > task->program_frames.len)
		vec_push(&task->program_frames, frame);
}

void program_calls_enter(struct program_calls *program, struct calls *calls, struct task *task,
			 const struct program_layout *layout, const struct record *record,
			 const struct payload *hit, struct call *call)
{
	struct program_frame frame = frame_of(layout, hit);
	bool is_tail_call = !frame.goroutine && call->caller % TRAMPOLINE_ALIGNMENT == 0;
	size_t enclosing = count_enclosing(task, frame, is_tail_call);

	if (is_tail_call && call->caller)
		call->caller = enclosing ? task->calls.at[enclosing - 1]->func : 0;
	if (frame.goroutine)
		keep_start(program, key_of(task, frame),
			   (struct goroutine_call){call->func, call->start.ts, layout->origin,
						   call->start.record});
	push(calls, task, record, call, frame, enclosing);
}

/*
 * The number of calls up to the one that returns, or 0. A return leaves the stack pointer at or
 * just above that of its entry, so a call that is further down was left by a longjmp().
 */
static size_t find_returning(const struct task *task, struct program_frame frame,
			     const struct goroutine_call *start)
{
	size_t found = 0;

	for (size_t count = task->program_frames.len; count; count--) {
		const struct program_frame *open = &task->program_frames.at[count - 1];
		const struct call *call = task->calls.at[count - 1];

		if (call->func != start->func || open->goroutine != frame.goroutine)
			continue;
		if (frame.goroutine && call->start.ts == start->ts)
			return count;
		if (frame.goroutine)
			continue;
		if (found &&
		    (open->sp >= frame.sp || open->sp <= task->program_frames.at[found - 1].sp))
			break;
		found = count;
	}
	return found;
}

void program_calls_leave(struct program_calls *program, struct calls *calls, struct task *task,
			 const struct program_layout *layout, const struct record *record,
			 struct event *leave)
{
	struct program_frame frame = frame_of(layout, &leave->payload);
	struct goroutine_call start = {.func = payload_number(&leave->payload, layout->func)};

	if (frame.goroutine)
		start = take_start(program, key_of(task, frame));
	size_t count = find_returning(task, frame, &start);

	if (count) {
		start.ts = task->calls.at[count - 1]->start.ts;
	} else if (frame.goroutine && start.func) {
		/* The goroutine has slept, so its call ends apart from its entry. */
		struct call last = {leave->at, start.func, .origin = (uint8_t)start.origin,
				    .in_goroutine = true, .entry_lost = true};

		last.start.record = start.record;
		push(calls, task, record, &last, frame, count_enclosing(task, frame, false));
		count = task->program_frames.len;
	}
	if (!count)
		return;
	leave->duration = leave->at.ts - MIN(start.ts, leave->at.ts);
	calls_leave(calls, task, leave, record->cpu_buffer, start.func, (int)count - 1,
		    task->too_deep);
}

uint64_t program_calls_follow(struct program_calls *program, const struct program_layout *layout,
			      const struct event *hit, uint64_t *func)
{
	const struct task *task = hit->task;
	struct call *call = task->open ? calls_innermost(task) : NULL;
	struct program_frame frame = frame_of(layout, &hit->payload);
	struct goroutine_call start = {payload_number(&hit->payload, layout->func), hit->at.ts,
				       layout->origin, hit->at.record};

	if (layout->kind == EVENT_ENTER && frame.goroutine)
		keep_start(program, key_of(task, frame), start);
	if (layout->kind == EVENT_LEAVE && frame.goroutine)
		start = take_start(program, key_of(task, frame));
	if (layout->kind == EVENT_LEAVE && call && frame.goroutine && start.func)
		call->in_goroutine = true;
	if (layout->kind == EVENT_LEAVE && call && (!frame.goroutine || !start.func))
		start = (struct goroutine_call){call->func, call->start.ts, layout->origin,
						call->start.record};
	*func = start.func;
	return start.func ? hit->at.ts - MIN(start.ts, hit->at.ts) : 0;
}

void program_calls_release(struct program_calls *program)
{
	map_release_values(&program->goroutines);
}
