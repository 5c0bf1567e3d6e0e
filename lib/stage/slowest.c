/*
 * For `explain`: passes on the slow root calls, each with its explanation, and nothing else.
 * Without a threshold, a call is slow if it is among the slowest so far, so the output keeps the
 * last few.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "event/explanation_records.h"
#include "event/syscall.h"
#include "stage/rules.h"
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

struct caller {
	bool was_found;	      /* in a system call at the start, which has not returned */
	unsigned int blocked; /* its last blocked_state */
};

enum {
	IS_WANTED = 1 << 0,
	IS_UNWANTED = 1 << 1,
};

struct slowest {
	struct stage stage;
	struct rules rules; /* -T and -G, and -N and -g */
	bool has_roots;
	uint64_t stored_at; /* the time of the records of `stored` */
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
	call->ns_tid = event->task->ns_tid;
	memcpy(call->comm, event->comm, sizeof(call->comm));
	if (call->flags & CALL_IN_INTERRUPT) {
		call->tid = 0;
		strcpy(call->comm, "<interrupt>");
	}
	if (timeline && call->flags & CALL_IN_INTERRUPT)
		vec_push(&call->parts,
			 (struct part){PART_INTERRUPT, .count = 1, .duration = call->duration});
	else if (timeline)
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

static bool is_asleep(const struct timeline *timeline, int tid)
{
	const struct life *life = map_get(&timeline->lives, (uint32_t)tid);

	return life && life->len && vec_last(life)->kind == PART_ASLEEP;
}

static void note_wait(struct slowest *slowest, const char *name, uint64_t duration)
{
	if (duration <= slowest->longest_wait)
		return;
	slowest->longest_wait = duration;
	free(slowest->longest_waiter);
	slowest->longest_waiter = str_dup(name);
}

static void on_syscall(struct slowest *slowest, const struct event *event)
{
	const struct timeline *timeline = slowest->stage.pipeline->timeline;
	const struct syscall *syscall = event->syscall;
	const char *name = syscall->signature->name;
	struct caller *caller = sink_task(slowest, event->task);
	bool was_found = caller->was_found;
	bool is_unfinished = syscall->state == SYSCALL_ENTERED && syscall->is_at_end;
	struct explanation call = {syscall->start.ts, .flags = CALL_IS_SYSCALL};
	struct writer text = {.fd = -1};

	if (syscall->state != SYSCALL_CUT)
		caller->was_found = syscall->is_found && !syscall->is_at_end;
	/* Any other call without a start had its entry missed, or denied by seccomp. */
	if ((syscall->state != SYSCALL_RETURNED && !is_unfinished) ||
	    (syscall->start_unknown && !was_found))
		return;
	if (syscall->start_unknown) {
		call.start = earliest_known(timeline, event->task->tid);
		call.flags |= CALL_BEGAN_EARLIER;
	}
	call.duration = event->at.ts - MIN(call.start, event->at.ts);
	if (is_unfinished) {
		bool waits = is_asleep(timeline, event->task->tid)
				     ? is_idle(slowest, name, caller->blocked)
				     : is_waiting_call(slowest, syscall);

		call.flags |= CALL_UNFINISHED | (waits ? CALL_WAITS : 0);
	} else if (is_waiting_call(slowest, syscall)) {
		note_wait(slowest, name, call.duration);
		return;
	}
	if (!is_slow(slowest, &call))
		return;
	syscall_print_call(&text, syscall);
	if (!is_unfinished)
		syscall_print_ending(&text, syscall);
	call.func = str_dup(name);
	call.text = buf_detach(&text.buf);
	pass(slowest, event, &call);
}

static void on_leave(struct slowest *slowest, const struct event *event)
{
	const struct pipeline *pipeline = slowest->stage.pipeline;
	const struct call *root = event->call;
	uint64_t end = event->exit_lost ? pipeline->timeline->now : event->at.ts;
	/* An exit knows its call's duration even if the entry was lost. */
	uint64_t start =
		root->entry_lost ? end - MIN(event->duration, end) : MIN(root->start.ts, end);
	struct explanation call = {
		start, end - start,
		.flags = (event->exit_lost ? CALL_UNFINISHED : 0) |
			 (context_level(event->at.flags) ? CALL_IN_INTERRUPT : 0)};

	/* Only the end of the trace cuts a call that is still under way. */
	if (event->exit_lost && (!pipeline->model->has_ended || root->entry_lost ||
				 event->task->death || context_level(root->start.flags)))
		return;
	if (event->exit_lost)
		call.flags &= ~CALL_IN_INTERRUPT;
	if (!is_slow(slowest, &call))
		return;
	call.func = str_dup(names_get(stage_names(slowest), root->func)->text);
	call.text = str_format("%s()", call.func);
	pass(slowest, event, &call);
}

/* The outermost function on the stack that -T selects; or NULL. */
static const char *root_on_stack(struct slowest *slowest, const struct stack *stack)
{
	for (size_t i = stack ? stack->depth : 0; i--;) {
		const struct name *name = names_get(stage_names(slowest), stack->frames[i]);

		if (rules_match(&slowest->rules, name->text, name->module) == IS_WANTED)
			return name->text;
	}
	return NULL;
}

/* What a task that is asleep at the end is blocked in, if nothing else is going to tell. */
static const char *name_of_blocked(struct slowest *slowest, const struct event *event,
				   const struct own_blocked *blocked, unsigned int *flags)
{
	const struct pipeline *pipeline = slowest->stage.pipeline;
	const struct syscall_set *set = &pipeline->spec->syscalls.set;

	if (slowest->has_roots)
		return sink_depth(slowest, event->task) ? NULL
							: root_on_stack(slowest, event->stack);
	if (!*blocked->call) {
		*flags |= CALL_IS_NONE;
		return !set->wanted.len && (blocked->state & BLOCKED_UNINTERRUPTIBLE ||
					    pipeline->source->metadata->filter.only_traced)
			       ? "[outside a system call]"
			       : NULL;
	}
	*flags |= CALL_IS_SYSCALL |
		  (is_idle(slowest, blocked->call, blocked->state) ? CALL_WAITS : 0);
	return !(blocked->state & BLOCKED_ENTRY_FOLLOWS) && syscall_set_has(set, blocked->call)
		       ? blocked->call
		       : NULL;
}

/* The call's entry is not known, so its time is at least that of the last sleep. */
static void on_blocked(struct slowest *slowest, const struct event *event)
{
	const struct timeline *timeline = slowest->stage.pipeline->timeline;
	struct explanation call = {.flags = CALL_UNFINISHED | CALL_BEGAN_EARLIER};
	struct own_blocked blocked;

	own_blocked_read(&event->payload, &blocked);
	((struct caller *)sink_task(slowest, event->task))->blocked = blocked.state;
	if (!(blocked.state & BLOCKED_AT_END) || !is_asleep(timeline, event->task->tid))
		return;
	const struct life *life = map_get(&timeline->lives, (uint32_t)event->task->tid);
	const char *name = name_of_blocked(slowest, event, &blocked, &call.flags);

	/* It may have run while events were lost. */
	call.start =
		MAX(vec_last(life)->start, timeline->gaps.len ? vec_last(&timeline->gaps)->to : 0);
	call.duration = event->at.ts - MIN(call.start, event->at.ts);
	if (!name || !is_slow(slowest, &call))
		return;
	AUTO(buf) struct buf text = {0};

	escape_text_str(&text, name);
	call.func = str_dup(buf_str(&text));
	if (!(call.flags & CALL_IS_NONE)) {
		buf_putc(&text, '(');
		escape_text_str(&text, call.flags & CALL_IS_SYSCALL ? blocked.file : "");
		buf_putc(&text, ')');
	}
	call.text = buf_detach(&text);
	pass(slowest, event, &call);
}

static bool is_selected(struct slowest *slowest, const struct explanation *call)
{
	AUTO(mem)
	char *name = str_format("%s%s", call->flags & CALL_IS_SYSCALL ? "sys_" : "", call->func);
	unsigned int marks = rules_match(&slowest->rules, name, NULL);

	return marks == (slowest->has_roots ? IS_WANTED : 0);
}

static void on_stored(struct slowest *slowest, const struct event *event)
{
	struct explanation *call = &slowest->stored;

	/* In a damaged recording, the call that these parts were for may be missing. */
	if (event->at.ts != slowest->stored_at || event->task->tid != call->tid)
		parts_release(&call->parts);
	slowest->stored_at = event->at.ts;
	call->tid = event->task->tid;
	if (!explanation_read(call, event))
		return;
	if (is_selected(slowest, call) && is_slow(slowest, call))
		pass(slowest, event, call);
	explanation_release(call);
}

static void on_event(void *self, const struct event *event)
{
	struct slowest *slowest = self;
	const struct format *format = event->payload.format;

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
	struct slowest *slowest = self;
	const struct strings *lists = slowest->stage.pipeline->spec->functions;

	if (!slowest->stage.pipeline->explains)
		return false;
	slowest->rules.syscalls = true;
	slowest->has_roots = lists[LIST_TRACE].len || lists[LIST_GRAPH].len;
	for (size_t list = 0; list < LIST_COUNT; list++)
		rules_add_all(&slowest->rules, &lists[list],
			      list == LIST_TRACE || list == LIST_GRAPH ? IS_WANTED : IS_UNWANTED);
	return true;
}

/* A question can reach past the calls that the run kept. */
static void note_omissions(const struct pipeline *pipeline)
{
	const struct explain_request *kept = &pipeline->source->metadata->explained;
	const struct explain_request *asked = &pipeline->spec->explain;
	AUTO(buf) struct buf time = {0};

	buf_duration(&time, (int64_t)kept->threshold);
	if (kept->top && (pipeline->has_selectors || spec_filters_functions(pipeline->spec) ||
			  asked->has_threshold || asked->top > kept->top))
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

	rules_release(&slowest->rules);
	vec_free(&slowest->returned);
	vec_free(&slowest->unfinished);
	vec_free(&slowest->waiting);
	explanation_release(&slowest->stored);
	free(slowest->longest_waiter);
}

const struct stage_type slowest_stage = {
	.size = sizeof(struct slowest),
	.task_size = sizeof(struct caller),
	.call_size = 1, /* for sink_depth() */
	.start = start,
	.event = on_event,
	.explain = explain,
	.release = release,
};
