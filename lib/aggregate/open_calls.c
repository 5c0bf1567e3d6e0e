#include "aggregate/open_calls.h"

/* Beyond this many for one task, calls are counted where their records are. */
#define MAX_HELD_CALLS 16384

struct held_call {
	const struct label *entered;
	struct ended_call ended;
	uint32_t size;	   /* how many it is, with the calls under it */
	int depth;	   /* the kernel's, less 1 if it came during an exit */
	bool is_interrupt; /* so it may belong to another caller */
};

/* Each call comes right after the calls under it. */
struct held_calls {
	VEC(struct held_call);
};

static uint64_t less(uint64_t a, uint64_t b)
{
	return a - MIN(a, b);
}

static void count_entry(struct open_calls *calls, struct open_call *call)
{
	if (calls->counter)
		calls->counter->enter(calls->aggregate, call, open_call_caller(calls, call));
}

static void count_held(struct open_calls *calls, const struct held_calls *held, size_t from,
		       size_t to, struct open_call *caller)
{
	for (; calls->counter && to > from; to -= held->at[to - 1].size) {
		const struct held_call *last = &held->at[to - 1];
		struct open_call call = {.label = last->entered, .replay_caller = caller};

		count_entry(calls, &call);
		count_held(calls, held, to - last->size, to - 1, &call);
		calls->counter->leave(calls->aggregate, &call, &last->ended);
	}
}

/* Counts those calls under `caller`, and forgets them. */
static void release_held(struct open_calls *calls, struct held_calls *held, size_t from, size_t to,
			 struct open_call *caller)
{
	if (from == to)
		return;
	count_held(calls, held, from, to, caller);
	memmove(held->at + from, held->at + to, (held->len - to) * sizeof(*held->at));
	if (!(held->len -= to - from))
		vec_free(held);
}

/* Counts all that is held in `call` and its callers, up to `end`. */
static void stop_holding(struct open_calls *calls, struct open_call *call, size_t end)
{
	struct open_call *caller = open_call_caller(calls, call);

	if (caller)
		stop_holding(calls, caller, call->first_held);
	if (call->is_held)
		count_entry(calls, call);
	count_held(calls, call->held, call->first_held, end, call);
	call->is_held = false;
	call->first_held = 0;
}

/* The kernel raises the depth before it reads the clock, so such an interrupt is a level deeper. */
static bool came_during_entry(const struct held_call *held, const struct call *call)
{
	return held->is_interrupt && held->depth == call->depth + 1;
}

static __attribute__((noinline)) void enter_after_held(struct open_calls *calls,
						       const struct event *enter,
						       struct open_call *call,
						       struct open_call *caller)
{
	struct held_calls *held = call->held;

	if (!held) {
		map_put(&calls->held, (uintptr_t)enter->task, held = mem_zalloc(sizeof(*held)));
		for (struct open_call *each = call; each; each = open_call_caller(calls, each))
			each->held = held;
	}
	if (held->len >= MAX_HELD_CALLS) {
		stop_holding(calls, caller, held->len);
		vec_free(held);
	}
	call->is_held = call->is_interrupt || caller->is_held;
	if (!call->is_held) {
		size_t end = held->len;

		while (end > caller->first_held &&
		       came_during_entry(&held->at[end - 1], enter->call))
			end -= held->at[end - 1].size;
		release_held(calls, held, caller->first_held, end, caller);
		count_entry(calls, call);
	}
	call->first_held = (uint32_t)held->len;
}

void open_calls_enter(struct open_calls *calls, const struct event *enter)
{
	struct open_call *call = sink_call(calls->sink, enter->task);

	*call = (struct open_call){.label = label_of_address(calls->labeller, enter->call->func),
				   .context = (uint8_t)context_level(enter->call->start.flags),
				   .has_sink_caller = sink_depth(calls->sink, enter->task) > 1};
	struct open_call *caller = open_call_caller(calls, call);

	if (caller) {
		call->held = caller->held;
		call->is_interrupt =
			call->label->is_interrupt_edge || call->context > caller->context;
	}
	if (caller && (call->is_interrupt || caller->is_held || (call->held && call->held->len)))
		enter_after_held(calls, enter, call, caller);
	else
		count_entry(calls, call);
}

/* A goroutine's duration covers its first piece, whose callees have been counted. */
static __attribute__((noinline)) uint64_t time_of_piece(struct open_calls *calls,
							const struct event *leave, uint64_t below)
{
	uint64_t record = leave->call->start.record;

	if (leave->exit_lost && below && record && !map_get(&calls->pieces, record))
		map_put(&calls->pieces, record,
			memcpy(mem_zalloc(sizeof(below)), &below, sizeof(below)));
	if (leave->exit_lost)
		return 0;
	AUTO(mem) uint64_t *counted = map_get(&calls->pieces, record);

	map_remove(&calls->pieces, record);
	return less(leave->duration, counted ? *counted : 0);
}

/* Callees can still outlast their caller, since the clocks of two CPUs may differ. */
static void set_times(struct ended_call *ended, uint64_t time, uint64_t below)
{
	ended->total = MAX(time, below);
	ended->self = ended->total - below;
}

/*
 * Gives the caller the last interrupts in `call`, if its time has room for its callees only without
 * them. Returns where those that stay end.
 */
static size_t give_up_late(struct open_call *call, struct open_call *caller, int depth,
			   uint64_t time)
{
	const struct held_calls *held = call->held;
	size_t end = held->len;
	uint64_t below = call->below;

	for (; end > call->first_held; end -= held->at[end - 1].size) {
		const struct held_call *last = &held->at[end - 1];
		bool begins_next = end < held->len && str_starts(last->entered->text, "irq_enter");

		if (!last->is_interrupt || (below <= time && !begins_next))
			break;
		below = less(below, last->ended.total);
	}
	if (below > time)
		return held->len;
	for (size_t late = held->len; late > end; late -= held->at[late - 1].size)
		held->at[late - 1].depth = depth;
	if (caller)
		caller->below = sum_of(caller->below, call->below - below);
	call->below = below;
	return end;
}

/* Takes from the caller the interrupts that `time` includes. Returns where they begin. */
static size_t take_early(struct open_call *call, struct open_call *caller, const struct call *entry,
			 uint64_t time)
{
	size_t start = call->first_held;

	for (; caller && start > caller->first_held; start -= call->held->at[start - 1].size) {
		const struct held_call *last = &call->held->at[start - 1];

		if (!came_during_entry(last, entry) || last->ended.total > less(time, call->below))
			break;
		call->below += last->ended.total;
		caller->below = less(caller->below, last->ended.total);
	}
	return start;
}

static __attribute__((noinline)) void leave_after_held(struct open_calls *calls,
						       const struct event *leave,
						       struct ended_call *ended, uint64_t time)
{
	struct open_call *call = sink_call(calls->sink, leave->task);
	struct open_call *caller = open_call_caller(calls, call);
	struct held_calls *held = call->held;
	size_t end =
		ended->is_whole ? give_up_late(call, caller, leave->call->depth, time) : held->len;
	size_t start = take_early(call, caller, leave->call, time);

	set_times(ended, time, call->below);
	if (call->is_held) {
		vec_push(held, (struct held_call){0});
		memmove(held->at + end + 1, held->at + end,
			(held->len - 1 - end) * sizeof(*held->at));
		held->at[end] = (struct held_call){call->label, *ended, (uint32_t)(end + 1 - start),
						   leave->call->depth, call->is_interrupt};
		return;
	}
	release_held(calls, held, start, end, call);
	/* An interrupt that stays before this call is no longer the caller's last callee. */
	if (caller && start > caller->first_held)
		held->at[start - 1].is_interrupt = false;
}

static void release_task(struct open_calls *calls, struct held_calls *held, const struct task *task)
{
	release_held(calls, held, 0, held->len, NULL);
	map_remove(&calls->held, (uintptr_t)task);
	free(held);
}

uint64_t open_calls_leave(struct open_calls *calls, const struct event *leave, uint32_t by)
{
	struct open_call *call = sink_call(calls->sink, leave->task);
	struct open_call *caller = open_call_caller(calls, call);
	struct ended_call ended = {call->label, leave->duration, .by = by,
				   .is_whole = call_is_whole(leave), .is_cut = call_is_cut(leave)};
	uint64_t time = ended.is_whole ? leave->duration : 0;

	if (leave->call->entry_lost)
		ended.label = label_of_address(calls->labeller, leave->call->func);
	if (leave->call->in_goroutine)
		time = time_of_piece(calls, leave, call->below);
	time = MIN(time, INT64_MAX);
	if (call->is_held || (call->held && call->held->len))
		leave_after_held(calls, leave, &ended, time);
	else
		set_times(&ended, time, call->below);
	if (calls->counter && !call->is_held)
		calls->counter->leave(calls->aggregate, call, &ended);
	if (caller)
		caller->below = sum_of(caller->below, ended.total);
	else if (call->held)
		release_task(calls, call->held, leave->task);
	return ended.self;
}

void open_calls_release(struct open_calls *calls)
{
	map_each(slot, &calls->held)
		vec_free((struct held_calls *)slot->value);
	map_release_values(&calls->held);
	map_release_values(&calls->pieces);
}
