#include "world.h"

#include <sys/mman.h>

#include "replay.h"

enum {
	CPUS = 3,
	TASKS = WORLD_TASKS,
	FUNCTIONS = 5,
	DEEPEST = 6,
	FIRST_TID = WORLD_FIRST_TID
};

const char *const world_functions[] = {"a", "b", "c", "d", "e"};
const char *const world_comms[] = {"cat", "sh", "ls"};

struct walker {
	size_t cpu, depth;
	bool is_off_cpu, is_thread;
	int leader; /* of a thread */
	uint64_t overrun;
	uint64_t funcs[DEEPEST], began[DEEPEST];
};

struct world {
	struct world_options options;
	struct builder builder;
	struct replay replay;
	struct walker tasks[TASKS];
	uint64_t now;
};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context, (void)module;
	*offset = addr % 0x100;
	return addr / 0x100 - 1 < FUNCTIONS ? world_functions[addr / 0x100 - 1] : NULL;
}

static bool find_prototype(void *context, const char *function, const char *module,
			   struct prototype *prototype)
{
	(void)context, (void)module;
	*prototype = (struct prototype){{*function == 'e' ? VALUE_VOID : VALUE_SIGNED, 4},
					1,
					false,
					{{"n", {VALUE_SIGNED, 4}}}};
	return true;
}

static void step_call(struct world *world, struct walker *task, struct origin at, bool is_lost)
{
	bool enters = !task->depth || (task->depth < DEEPEST && one_in(2));
	size_t depth = enters ? task->depth++ : --task->depth;

	if (enters) {
		task->funcs[depth] = 0x100 * (1 + unit_random() % FUNCTIONS);
		task->began[depth] = at.ts;
	}
	if (world->options.is_rough && one_in(100))
		return;
	if (is_lost)
		builder_page(&world->builder, at.cpu_buffer, at.ts, 1);
	else if (enters)
		builder_event(&world->builder, at, BUILT_ENTRY, task->funcs[depth], depth,
			      unit_random() % 9);
	else
		builder_event(&world->builder, at, BUILT_EXIT, task->funcs[depth], depth,
			      task->began[depth], at.ts, one_in(3) ? 0 : (uint64_t)-2,
			      task->overrun);
}

static void step_calls(struct world *world, struct walker *task, int tid, uint64_t count)
{
	for (; count; count--)
		step_call(world, task, (struct origin){task->cpu, world->now += 3000, tid, 0, NULL},
			  false);
}

/* The kernel lowers the depth before it writes an exit, so an interrupt may be one level up. */
static void step_interrupt(struct world *world, const struct walker *task, struct origin at)
{
	uint64_t func = 0x100 * (1 + unit_random() % FUNCTIONS), began = at.ts;
	size_t depth = task->depth - (task->depth && one_in(3));

	at.flags = one_in(2) ? FLAG_HARDIRQ : FLAG_SOFTIRQ;
	builder_event(&world->builder, at, BUILT_ENTRY, func, depth);
	at.ts = world->now += 700;
	builder_event(&world->builder, at, BUILT_EXIT, func, depth, began, at.ts, 0, task->overrun);
}

/* The leader dies, the thread goes on under its id, and later a new process takes the thread's. */
static void step_exec(struct world *world, struct walker *thread, int tid)
{
	struct walker *leader = &world->tasks[thread->leader - FIRST_TID];
	struct origin own = {CPUS, world->now, thread->leader, 0, any_of(world_comms)};

	thread->is_thread = false;
	if (leader == thread || leader->is_thread)
		return;
	builder_event(&world->builder, own, BUILT_DEATH, (uint64_t)own.tid);
	if (world->options.is_rough)
		step_calls(world, thread, tid, unit_random() % 12);
	*leader = *thread;
	step_calls(world, leader, own.tid, unit_random() % 4);
	own.ts = ++world->now;
	own.name = any_of(world_comms);
	builder_event(&world->builder, own, BUILT_RENAME, (uint64_t)own.tid);
	builder_event(&world->builder, own, BUILT_EXEC, (uint64_t)tid);
	builder_event(&world->builder, own, BUILT_NEWTASK, (uint64_t)tid, 0);
	thread->depth = 0;
}

static void step(struct world *world, bool loses)
{
	struct builder *builder = &world->builder;
	struct walker *task = &any_of(world->tasks);
	int tid = FIRST_TID + (int)(task - world->tasks);
	uint64_t choice = unit_random() % 40;

	task->cpu = one_in(8) ? unit_random() % CPUS : task->cpu;
	world->now += 1 + unit_random() % (one_in(10) ? 5 * NS_PER_MS : 5000);
	struct origin at = {task->cpu, world->now, tid, 0, NULL};
	struct origin own = {CPUS, world->now, tid, 0, any_of(world_comms)};

	if (task->is_off_cpu) {
		at.tid = 0;
		task->is_off_cpu = one_in(2);
		builder_event(builder, at, task->is_off_cpu ? BUILT_WAKEUP : BUILT_SWITCH,
			      task->is_off_cpu ? (uint64_t)tid : 0, (uint64_t)tid);
	} else if (choice < 3) {
		builder_event(builder, at, BUILT_SWITCH, choice, 0);
		task->is_off_cpu = true;
	} else if (choice < 6) {
		builder_event(builder, at, choice < 5 ? BUILT_TICK : BUILT_FUNCTION,
			      0x100 * (1 + unit_random() % 3), 0x200);
		if (one_in(2))
			builder_event(builder, at, BUILT_STACK, 2, 0x108, 0x308);
	} else if (choice < 7) {
		builder_event(builder, own, BUILT_RENAME, (uint64_t)tid);
	} else if (choice < 8 && one_in(3)) {
		builder_event(builder, own, BUILT_DEATH, (uint64_t)tid);
		own.ts = ++world->now;
		own.tid = FIRST_TID + (int)(unit_random() % TASKS);
		task->is_thread = one_in(2);
		task->leader = own.tid;
		builder_event(builder, own, BUILT_NEWTASK, (uint64_t)tid,
			      task->is_thread ? KERNEL_CLONE_THREAD : 0);
		task->depth = 0;
	} else if (choice < 12 && task->is_thread) {
		step_exec(world, task, tid);
	} else if (choice < 16 && world->options.is_rough) {
		step_interrupt(world, task, at);
	} else if (choice < 17 && world->options.is_rough) {
		static const uint64_t roles[] = {0, ROLE_KFT, ROLE_TRACED | ROLE_BEFORE_EXEC,
						 ROLE_TRACED, ROLE_TRACED | ROLE_WITH_CHILDREN};

		if (!task->is_thread && one_in(2))
			builder_event(builder, own, BUILT_FOUND, (uint64_t)tid, any_of(roles));
	} else {
		step_call(world, task, at, loses && one_in(30));
	}
}

static void step_burst(struct world *world)
{
	struct walker *task = &any_of(world->tasks);

	task->overrun += world->options.is_rough && one_in(50);
	if (!task->is_off_cpu)
		step_calls(world, task, FIRST_TID + (int)(task - world->tasks),
			   1 + unit_random() % 4);
}

static void choose_stored_filter(struct stored_filter *filter)
{
	if (one_in(3))
		strings_add(&filter->roots, any_of(world_functions));
	filter->threshold = one_in(3) ? 20000 : 0;
	filter->depth = one_in(4) ? 3 : 0;
	filter->calltree = (struct calltree_filter){filter->timed = one_in(4), 100000, one_in(8)};
	if (filter->timed)
		strings_split(&filter->hidden, "sched:sched_switch,sched:sched_wakeup", ",");
}

void export_to(struct session *session, int fd)
{
	AUTO(fd) int scratch = memfd_create("scratch", MFD_CLOEXEC);
	AUTO(writer) struct writer out = {.fd = fd};

	session->output->scratch_fd = scratch;
	session_start(session, &out);
	while (session_step(session))
		continue;
	session_finish(session);
	CHECK_INT(out.error, 0);
}

uint64_t world_record(int fd, struct world_options options)
{
	struct world world = {.options = options,
			      .builder.machine = {options.big_endian, 8, 512, NULL},
			      .replay = REPLAY_INIT(CPUS, .symbols = {find_symbol, NULL},
						    .prototype = find_prototype)};
	bool loses = one_in(2);
	struct error err;

	for (int tid = FIRST_TID; tid < FIRST_TID + TASKS; tid++)
		builder_event(&world.builder,
			      ((struct origin){CPUS, ++world.now, 1, 0, any_of(world_comms)}),
			      BUILT_NEWTASK, (uint64_t)tid, 0);
	for (int i = 0; i < options.steps; i++) {
		for (int burst = 0; burst < options.calm; burst++)
			step_burst(&world);
		step(&world, loses);
	}
	/* No later exit repeats this overrun. */
	if (options.is_rough)
		step_interrupt(&world, &(struct walker){.overrun = 1},
			       (struct origin){0, ++world.now, FIRST_TID + TASKS, 0, NULL});
	world.replay.metadata.display = (struct display_options){
		CPUS - 1, .show_tasks = one_in(2), .show_args = true, .show_retval = true};
	world.replay.metadata.until = world.now + NS_PER_MS;
	choose_stored_filter(&world.replay.metadata.filter);
	replay_open(&world.replay, &world.builder, &dat_output);
	CHECK_INT(own_formats_add(world.replay.source.formats, &err), 0);
	export_to(&world.replay.session, fd);
	replay_release(&world.replay);
	builder_release(&world.builder);
	return world.now;
}
