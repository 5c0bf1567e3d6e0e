/* explain, on the trace of a simulated scheduler that keeps its own account of a task's time. */
#include <json-c/json.h>

#include "replay.h"
#include "unit.h"

enum {
	TASKS = 5,
	FIRST_TID = 10, /* it makes the call */
	IN_HARDIRQ = 0x08,
};

enum state {
	RUNNING,
	ASLEEP,
	RUNNABLE,
	INTERRUPT,
	UNKNOWN,
	STATES
};

static const char *const state_names[] = {"running", "asleep", "runnable", "interrupt", "unknown"};

struct account {
	uint64_t in[STATES];
	uint64_t woken_by[TASKS + 1]; /* time asleep; the last is for interrupts */
	uint64_t behind[TASKS];
};

struct machine_state {
	struct builder builder;
	uint64_t now, asleep_since;
	int current;
	enum state states[TASKS];
	struct account truth;
};

static void emit(struct machine_state *sim, uint8_t flags, enum built_type type, uint64_t first,
		 uint64_t second)
{
	builder_event(&sim->builder,
		      ((struct origin){0, sim->now, FIRST_TID + sim->current, flags, NULL}), type,
		      first, second);
}

static void pass_time(struct machine_state *sim)
{
	uint64_t time = 1 + unit_random() % 1000;

	sim->now += time;
	sim->truth.in[sim->states[0]] += time;
	if (sim->states[0] == RUNNABLE)
		sim->truth.behind[sim->current] += time;
}

static void wake(struct machine_state *sim, int task, bool by_interrupt)
{
	if (by_interrupt) {
		emit(sim, IN_HARDIRQ, BUILT_IRQ, 1, 0);
		sim->states[sim->current] = INTERRUPT;
		pass_time(sim);
	}
	emit(sim, by_interrupt ? IN_HARDIRQ : 0, BUILT_WAKING, FIRST_TID + task, 0);
	sim->states[task] = RUNNABLE;
	if (!task)
		sim->truth.woken_by[by_interrupt ? TASKS : sim->current] +=
			sim->now - sim->asleep_since;
	if (by_interrupt) {
		pass_time(sim);
		emit(sim, IN_HARDIRQ, BUILT_IRQ_END, 1, 0);
		sim->states[sim->current] = RUNNING;
	}
}

static void step(struct machine_state *sim)
{
	int task = (int)(unit_random() % TASKS);
	bool sleeps = unit_random() % 2;

	pass_time(sim);
	if (sim->states[task] == ASLEEP)
		wake(sim, task, unit_random() % 2);
	if (sim->states[task] != RUNNABLE || unit_random() % 2)
		return;
	pass_time(sim);
	emit(sim, 0, BUILT_SWITCH, sleeps ? 1 : 0x100, FIRST_TID + task);
	sim->states[sim->current] = sleeps ? ASLEEP : RUNNABLE;
	sim->asleep_since = sim->current ? sim->asleep_since : sim->now;
	sim->states[sim->current = task] = RUNNING;
}

/* With `loses`, the events of a third of the steps are left out. Returns the time that they took.
 */
static uint64_t simulate(struct machine_state *sim, size_t steps, bool loses)
{
	uint64_t lost = 0;

	*sim = (struct machine_state){.builder.machine = {false, 8, 4096, NULL}, .now = 1000};
	for (int task = 1; task < TASKS; task++)
		sim->states[task] = RUNNABLE;
	emit(sim, 0, BUILT_ENTRY, 1, 0);
	for (size_t i = 0; i < steps || sim->current; i++) {
		if (loses && i == steps / 2) {
			struct builder kept = sim->builder;

			sim->builder = (struct builder){.machine = kept.machine};
			for (lost = sim->now; i < steps * 5 / 6; i++)
				step(sim);
			lost = sim->now - lost;
			builder_release(&sim->builder);
			sim->builder = kept;
			builder_page(&sim->builder, 0, sim->now, 1);
		}
		step(sim);
	}
	pass_time(sim);
	builder_event(&sim->builder, ((struct origin){0, sim->now, FIRST_TID, 0, NULL}), BUILT_EXIT,
		      1, 0, 1000, sim->now, 0, 0);
	return lost;
}

static uint64_t number(json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

/* Checks that the parts add up to `duration`, and so do those of each waker. */
static struct account add_up(json_object *owner, uint64_t duration)
{
	json_object *parts = json_object_object_get(owner, "parts");
	struct account account = {0};

	for (size_t i = 0; i < json_object_array_length(parts); i++) {
		json_object *part = json_object_array_get_idx(parts, i);
		json_object *waker = json_object_object_get(part, "waker");
		json_object *behind = json_object_object_get(part, "behind");
		const char *state = json_object_get_string(json_object_object_get(part, "state"));
		uint64_t time = number(part, "duration");

		duration -= time;
		for (int k = 0; k < STATES; k++)
			account.in[k] += str_eq(state, state_names[k]) ? time : 0;
		if (waker)
			account.woken_by[(number(waker, "tid") ?: FIRST_TID + TASKS) - FIRST_TID] +=
				time;
		if (json_object_object_get(waker, "parts"))
			add_up(waker, time);
		for (size_t k = 0; behind && k < json_object_array_length(behind); k++)
			account.behind[number(json_object_array_get_idx(behind, k), "tid") -
				       FIRST_TID] +=
				number(json_object_array_get_idx(behind, k), "duration");
	}
	CHECK_INT(duration, 0);
	return account;
}

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context, (void)addr, (void)module;
	*offset = 0;
	return "root";
}

static struct account explain(struct machine_state *sim, size_t limit)
{
	AUTO(replay) struct replay replay = REPLAY_INIT(1, .symbols = {find_symbol, NULL});
	struct account account = {0};

	replay.spec.format = TABLE_JSON;
	replay.metadata.filter = (struct stored_filter){.timed = true, .waits = WAITS_OF_ALL};
	replay.held_limit = limit;
	json_object *call = json_tokener_parse(replay_to(&replay, &sim->builder, &explain_output));

	if (CHECK(call) && CHECK_INT(number(call, "duration"), sim->now - 1000))
		account = add_up(call, sim->now - 1000);
	json_object_put(call);
	builder_release(&sim->builder);
	return account;
}

TEST(a_calls_parts_are_the_schedulers_own_account)
{
	for (int round = 0; round < 200; round++) {
		struct machine_state sim;

		simulate(&sim, unit_random() % 300, false);
		struct account got = explain(&sim, 0);

		if (!CHECK(!memcmp(&got, &sim.truth, sizeof(got))))
			return;
	}
}

TEST(time_that_was_lost_or_forgotten_is_unknown_and_the_rest_is_never_overstated)
{
	for (int round = 0; round < 100; round++) {
		struct machine_state sim;
		bool loses = round % 2;
		uint64_t lost = simulate(&sim, 1000, loses);
		struct account got = explain(&sim, loses ? 0 : 4096);

		CHECK(got.in[UNKNOWN] >= MAX(lost, 1));
		for (int state = 0; state < UNKNOWN; state++)
			CHECK(got.in[state] <= sim.truth.in[state]);
		for (int task = 0; task <= TASKS; task++)
			CHECK(got.woken_by[task] <= sim.truth.woken_by[task]);
		for (int task = 0; task < TASKS; task++)
			CHECK(got.behind[task] <= sim.truth.behind[task]);
	}
}
