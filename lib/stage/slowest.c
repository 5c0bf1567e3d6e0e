/*
 * For `explain`: passes on the slow root calls, each with its explanation, and nothing else.
 * Without a threshold, a call is slow if it is among the slowest so far, so the output keeps the
 * last few.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "base/pattern.h"
#include "event/explanation_records.h"
#include "event/syscall.h"
#include "stage/stage.h"
#include "stage/timeline.h"
#include "syscall/print.h"

/* Being slow is what these are for, so they are left out unless --syscalls names them. */
#define WAITING_CALLS                                                                            \
	"poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_wait "         \
	"epoll_pwait epoll_pwait2 nanosleep clock_nanosleep clock_nanosleep_time64 pause wait4 " \
	"waitid waitpid accept accept4 rt_sigsuspend sigsuspend rt_sigtimedwait "                \
	"rt_sigtimedwait_time64 io_getevents io_pgetevents restart_syscall vfork sched_yield"

/* The longest durations so far, shortest first. */
struct ranking {
	VEC(uint64_t);
};

struct slowest {
	struct stage stage;
	struct ranking returned, unfinished, waiting;
	struct explanation stored; /* from a recording: the parts that precede their call */
	uint64_t calls, longest;   /* of the roots that returned */
	uint64_t longest_wait;
	char *longest_waiter;
	uint64_t passed;
};

static bool enters_ranking(struct ranking *ranking, size_t size, uint64_t duration)
{
	if (ranking->len == size && duration <= ranking->at[0])
		return false;
	size_t at = 0;

	if (ranking->len < size) {
		vec_push(ranking, 0);
		memmove(ranking->at + 1, ranking->at, (ranking->len - 1) * sizeof(*ranking->at));
	}
	for (; at + 1 < ranking->len && ranking->at[at + 1] < duration; at++)
		ranking->at[at] = ranking->at[at + 1];
	ranking->at[at] = duration;
	return true;
}

static bool is_slow(struct slowest *slowest, const struct explanation *call)
{
	struct pipeline *pipeline = slowest->stage.pipeline;
	const struct explain_request *request = &pipeline->spec->explain;
	struct ranking *ranking = call->flags & CALL_WAITS	  ? &slowest->waiting
				  : call->flags & CALL_UNFINISHED ? &slowest->unfinished
								  : &slowest->returned;

	if (ranking == &slowest->returned) {
		slowest->calls++;
		slowest->longest = MAX(slowest->longest, call->duration);
	}
	if (request->has_threshold && (call->duration <= request->threshold || !request->top))
		return call->duration > request->threshold;
	if (pipeline->explains == SIZE_MAX)
		return true;
	if (!enters_ranking(ranking, pipeline->explains, call->duration))
		return false;
	if (ranking == &slowest->returned && ranking->len == pipeline->explains)
		pipeline->source->least_duration = ranking->at[0];
	return true;
}

static void pass(struct slowest *slowest, const struct event *event, struct explanation *call)
{
	const struct timeline *timeline = slowest->stage.pipeline->timeline;
	struct period period = {call->start, call->start + call->duration};

	call->tid = event->task->tid;
	memcpy(call->comm, event->comm, sizeof(call->comm));
	if (timeline)
		timeline_explain(timeline, call->tid, &(struct periods){&period, 1, 1},
				 &call->parts);
	slowest->passed++;
	stage_pass(slowest, &(struct event){.at = event->at,
					    .task = event->task,
					    .comm = event->comm,
					    .explanation = call});
	explanation_release(call);
}

/* A futex that times out is how most runtimes sleep. */
static bool is_waiting_call(const struct slowest *slowest, const struct syscall *syscall)
{
	const char *name = syscall->signature->name;

	return !slowest->stage.pipeline->spec->syscalls.set.wanted.len &&
	       (has_word(WAITING_CALLS, name) ||
		(str_starts(name, "futex") && syscall_error(syscall) == ETIMEDOUT));
}

/* Most tasks of a whole machine are idle in some call. A stuck one waits for a lock, or in D. */
static bool is_idle(const struct slowest *slowest, const char *name, unsigned int state)
{
	const struct pipeline *pipeline = slowest->stage.pipeline;

	if (state & BLOCKED_UNINTERRUPTIBLE || pipeline->spec->syscalls.set.wanted.len)
		return false;
	return has_word(WAITING_CALLS, name) ||
	       (!pipeline->source->metadata->filter.only_traced && !has_word("flock fcntl", name));
}

/* When the sleep began that the task was in as the trace started. */
static uint64_t earliest_known(const struct timeline *timeline, int tid)
{
	const struct life *life = map_get(&timeline->lives, (uint32_t)tid);

	return life && life->len && !life->born ? MIN(life->at->start, timeline->began)
						: timeline->began;
}

static void on_syscall(struct slowest *slowest, const struct event *event)
{
	const struct syscall *syscall = event->syscall;
	const char *name = syscall->signature->name;
	struct explanation call = {syscall->start.ts, syscall->duration, .flags = CALL_IS_SYSCALL};
	struct writer text = {.fd = -1};
	bool *was_found = sink_task(slowest, event->task);
	bool began_earlier = *was_found;

	if (syscall->state != SYSCALL_CUT)
		*was_found = syscall->is_found;
	/* Any other call without a start had its entry missed, or denied by seccomp. */
	if (syscall->state != SYSCALL_RETURNED || (syscall->start_unknown && !began_earlier))
		return;
	if (syscall->start_unknown) {
		call.start =
			MIN(earliest_known(slowest->stage.pipeline->timeline, event->task->tid),
			    event->at.ts);
		call.duration = event->at.ts - call.start;
		call.flags |= CALL_BEGAN_EARLIER;
	}
	if (is_waiting_call(slowest, syscall)) {
		if (call.duration <= slowest->longest_wait)
			return;
		slowest->longest_wait = call.duration;
		free(slowest->longest_waiter);
		slowest->longest_waiter = str_dup(name);
		return;
	}
	if (!is_slow(slowest, &call))
		return;
	syscall_print_call(&text, syscall);
	syscall_print_ending(&text, syscall);
	call.func = str_dup(name);
	call.text = buf_detach(&text.buf);
	pass(slowest, event, &call);
}

static void on_leave(struct slowest *slowest, const struct event *event)
{
	/* An exit knows its call's duration even if the entry was lost. */
	uint64_t start = event->call->entry_lost ? event->at.ts - MIN(event->duration, event->at.ts)
						 : event->call->start.ts;
	struct explanation call = {start, .duration = event->at.ts - start};

	if (event->exit_lost || !is_slow(slowest, &call))
		return;
	call.func = str_dup(names_get(stage_names(slowest), event->call->func)->text);
	call.text = str_format("%s()", call.func);
	pass(slowest, event, &call);
}

/* The outermost function on the stack that -T selects; or NULL. */
static const char *root_on_stack(const struct slowest *slowest, const struct stack *stack)
{
	const struct strings *roots = &slowest->stage.pipeline->spec->functions[LIST_TRACE];

	for (size_t i = stack ? stack->depth : 0; i--;) {
		const char *name = names_get(stage_names(slowest), stack->frames[i])->text;

		vec_each(glob, roots)
			if (glob_matches(*glob, name))
				return name;
	}
	return NULL;
}

/* A task that is asleep as the trace ends. Its call has no exit, and may have no entry either. */
static void on_blocked(struct slowest *slowest, const struct event *event)
{
	const struct pipeline *pipeline = slowest->stage.pipeline;
	const struct life *life = map_get(&pipeline->timeline->lives, (uint32_t)event->task->tid);
	const struct span *sleep = life && life->len ? vec_last(life) : NULL;
	struct explanation call = {.flags = CALL_UNFINISHED};
	struct own_blocked blocked;

	own_blocked_read(&event->payload, &blocked);
	if (!(blocked.state & BLOCKED_AT_END) || !sleep || sleep->kind != PART_ASLEEP)
		return;
	const uint64_t *root = sink_depth(slowest, event->task)
				       ? (uint64_t *)sink_call(slowest, event->task) + 1 -
						 sink_depth(slowest, event->task)
				       : NULL;
	const char *name = root ? names_get(stage_names(slowest), *root)->text
				: root_on_stack(slowest, event->stack);

	if (!root && !pipeline->spec->functions[LIST_TRACE].len) {
		name = *blocked.call && syscall_set_has(&pipeline->spec->syscalls.set, blocked.call)
			       ? blocked.call
			       : NULL;
		call.flags |= CALL_IS_SYSCALL;
		if (name && is_idle(slowest, name, blocked.state))
			call.flags |= CALL_WAITS;
	}
	call.start = MIN(sleep->start, event->at.ts);
	call.duration = event->at.ts - call.start;
	if (call.start <= pipeline->timeline->began)
		call.flags |= CALL_BEGAN_EARLIER;
	if (!name || !is_slow(slowest, &call))
		return;
	AUTO(buf) struct buf text = {0};

	escape_text_str(&text, name);
	call.func = str_dup(buf_str(&text));
	buf_putc(&text, '(');
	escape_text_str(&text, call.flags & CALL_IS_SYSCALL ? blocked.file : "");
	buf_putc(&text, ')');
	call.text = buf_detach(&text);
	pass(slowest, event, &call);
}

static void on_stored(struct slowest *slowest, const struct event *event)
{
	const struct syscall_set *set = &slowest->stage.pipeline->spec->syscalls.set;
	struct explanation *call = &slowest->stored;

	if (!explanation_read(call, event))
		return;
	if ((syscall_set_is_all(set) || syscall_set_has(set, call->func)) && is_slow(slowest, call))
		pass(slowest, event, call);
	explanation_release(call);
}

static void on_event(void *self, const struct event *event)
{
	struct slowest *slowest = self;
	const struct format *format = event->payload.format;

	if (event->kind == EVENT_ENTER)
		*(uint64_t *)sink_call(self, event->task) = event->call->func;
	if (event->kind == EVENT_LOST)
		stage_pass(self, event);
	else if (!slowest->stage.pipeline->timeline && event->kind == EVENT_PLAIN && format)
		on_stored(slowest, event);
	else if (!slowest->stage.pipeline->timeline)
		return;
	else if (event->kind == EVENT_LEAVE && sink_depth(self, event->task) == 1)
		on_leave(slowest, event);
	else if (event->syscall)
		on_syscall(slowest, event);
	else if (event->kind == EVENT_PLAIN && format && format->id == OWN_TYPE_BLOCKED)
		on_blocked(slowest, event);
}

static bool start(void *self)
{
	return ((struct stage *)self)->pipeline->explains;
}

/* A question can reach past the calls that the run kept. */
static void note_omissions(const struct pipeline *pipeline)
{
	const struct explain_request *kept = &pipeline->source->metadata->explained;
	const struct explain_request *asked = &pipeline->spec->explain;
	AUTO(buf) struct buf time = {0};

	buf_duration(&time, (int64_t)kept->threshold);
	if (kept->top &&
	    (pipeline->has_selectors || asked->has_threshold || asked->top > kept->top))
		pipeline->say(DIAG_NOTE, "%s may lack any call but the %d slowest of its run",
			      pipeline->source->name, kept->top);
	if (asked->has_threshold && asked->threshold < kept->threshold)
		pipeline->say(DIAG_NOTE, "%s has only the calls that took longer than %s",
			      pipeline->source->name, buf_str(&time));
}

static void explain(void *self)
{
	const struct slowest *slowest = self;
	const struct pipeline *pipeline = slowest->stage.pipeline;
	AUTO(buf) struct buf time = {0};

	note_omissions(pipeline);
	if (!slowest->passed) {
		pipeline->say(DIAG_NOTE, pipeline->spec->explain.has_threshold
						 ? "no call took that long"
						 : "there were no calls to explain");
		if (slowest->calls && !pipeline->spec->syscalls.least_duration)
			pipeline->say(DIAG_HINT, "the slowest of %" PRIu64 " took %.3f ms",
				      slowest->calls, (double)slowest->longest / NS_PER_MS);
	}
	if (slowest->longest_wait <= slowest->longest)
		return;
	buf_duration(&time, (int64_t)slowest->longest_wait);
	pipeline->say(
		DIAG_NOTE,
		"calls that exist to wait are left out; --syscalls=%s explains the longest, of %s",
		slowest->longest_waiter, buf_str(&time));
}

static void release(void *self)
{
	struct slowest *slowest = self;

	vec_free(&slowest->returned);
	vec_free(&slowest->unfinished);
	vec_free(&slowest->waiting);
	explanation_release(&slowest->stored);
	free(slowest->longest_waiter);
}

const struct stage_type slowest_stage = {
	.size = sizeof(struct slowest),
	.task_size = sizeof(bool),
	.call_size = sizeof(uint64_t),
	.start = start,
	.event = on_event,
	.explain = explain,
	.release = release,
};
