/* The aggregates, on made-up traces whose figures are worked out here in another way. */
#include "aggregate/log_histogram.h"
#include "output/view/aggregate.h"
#include "output/view/columns.h"
#include "output/view/diff.h"
#include "replay.h"
#include "unit.h"

enum {
	CPUS = 3,
	TASK_CPU_BUFFER = CPUS,
	TASKS = 4,
	FUNCTIONS = 6,
	DEEPEST = 7,
	FIRST_TID = 100
};

/* Columns of a profile. */
enum {
	PROFILE_COUNT = 1,
	PROFILE_TOTAL,
	PROFILE_SELF,
	PROFILE_MIN = 5,
	PROFILE_MAX,
	PROFILE_P99 = 8,
};

/* Function n is at n * 0x100. */
static const char *const names[FUNCTIONS + 1] = {NULL, "a", "b", "c", "d", "e", "=f;g"};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context;
	(void)module;
	*offset = addr % 0x100;
	return addr / 0x100 < ARRAY_SIZE(names) ? names[addr / 0x100] : NULL;
}

struct scene {
	struct builder builder;
	struct origin at;
	struct replay replay;
};

static struct scene scene_new(void)
{
	struct scene scene = {.builder.machine = {unit_random() % 2, 8, 512, NULL},
			      .at = {.tid = FIRST_TID},
			      .replay = REPLAY_INIT(CPUS, .symbols = {find_symbol, NULL})};

	scene.replay.spec.format = TABLE_CSV;
	return scene;
}

static void scene_release(struct scene *scene)
{
	replay_release(&scene->replay);
	builder_release(&scene->builder);
}

/* What the view prints after its first line, or else why it refuses. */
static char *play(struct scene *scene, const struct output_type *type)
{
	char *text = replay_to(&scene->replay, &scene->builder, type);

	return strchr(text, '\n') ? strchr(text, '\n') + 1 : text;
}

static void enter(struct scene *scene, uint64_t ts, int function, int depth)
{
	scene->at.ts = ts;
	builder_event(&scene->builder, scene->at, BUILT_ENTRY, function * 0x100, depth);
}

static void leave(struct scene *scene, uint64_t ts, int function, int depth, uint64_t began)
{
	scene->at.ts = ts;
	builder_event(&scene->builder, scene->at, BUILT_EXIT, function * 0x100, depth, began, ts);
}

static void call(struct scene *scene, int function, uint64_t ns)
{
	uint64_t began = scene->at.ts + 1;

	enter(scene, began, function, 0);
	leave(scene, began + ns, function, 0, began);
}

TEST(profile_counts_recursion_once_and_an_interrupt_as_a_callee)
{
	AUTO(scene) struct scene scene = scene_new();

	enter(&scene, 100, 1, 0);
	enter(&scene, 110, 2, 1);
	scene.at.flags = FLAG_HARDIRQ;
	enter(&scene, 120, 1, 2);
	leave(&scene, 150, 1, 2, 120);
	scene.at = (struct origin){.cpu_buffer = 2, .tid = FIRST_TID};
	leave(&scene, 160, 2, 1, 110);
	leave(&scene, 200, 1, 0, 100);
	CHECK_STR(play(&scene, &profile_output), "a,2,100,80,65,30,100,30,100,,0,false\n"
						 "b,1,50,20,50,50,50,50,50,,0,false\n");
	CHECK_STR(play(&scene, &tree_output), "a,0,1,100,50,ns,kernel,,0,false,a\n"
					      "b,1,1,50,20,ns,kernel,,0,false,\"a;b\"\n"
					      "a,2,1,30,30,ns,kernel,,0,false,\"a;b;a\"\n");
	CHECK_STR(play(&scene, &latency_output), "a,0,1000,2,,0,false\nb,0,1000,1,,0,false\n");
}

TEST(cut_calls_have_no_time_but_their_callees_do)
{
	AUTO(scene) struct scene scene = scene_new();

	leave(&scene, 50, 6, 0, 10);
	enter(&scene, 100, 1, 0);
	enter(&scene, 110, 1, 1);
	leave(&scene, 140, 1, 1, 110);
	replay_set(&scene.replay, "sort", "func");
	CHECK_STR(play(&scene, &profile_output), "\"'=f;g\",0,0,0,,,,,,,1,false\n"
						 "a,1,30,30,30,30,30,30,30,,1,false\n");
	scene.replay.spec.format = TABLE_TEXT;
	scene.replay.spec.settings.len = 0;
	CHECK_STR(play(&scene, &tree_output), "    0  30 ns      -  a (1 cut)\n"
					      "    1  30 ns  30 ns    a\n"
					      "    0   0 ns      -  =f;g (1 cut)\n\n"
					      "left out: 2 cut calls, with an end not seen\n");
}

TEST(views_say_what_a_trace_without_durations_lacks)
{
	AUTO(scene) struct scene scene = scene_new();

	builder_event(&scene.builder, scene.at, BUILT_FUNCTION, 0x100, 0x200);
	CHECK_STR(play(&scene, &profile_output), "the trace has no calls with durations");
	CHECK_STR(play(&scene, &latency_output), "the trace has no calls with durations");
	scene.replay.spec.format = TABLE_TEXT;
	CHECK_STR(play(&scene, &flame_output), "the trace has neither a graph of calls nor stacks");
}

TEST(stacks_merge_from_the_outermost_caller)
{
	AUTO(scene) struct scene scene = scene_new();

	for (uint64_t i = 0; i < 5; i++) {
		scene.at.ts++;
		builder_event(&scene.builder, scene.at, i < 4 ? BUILT_FUNCTION : BUILT_TICK, 0x100,
			      0);
		/* Two places in one function are one frame. */
		builder_event(&scene.builder, scene.at, BUILT_STACK, 4, 0x104,
			      i ? 0x210 + i : 0x610, 0x410, 0x510);
	}
	scene.replay.spec.format = TABLE_TEXT;
	CHECK_STR(play(&scene, &tree_output), "    5  e > d\n"
					      "    4    b > a\n"
					      "    1      test:tick\n"
					      "    1    =f;g > a\n");
	replay_set(&scene.replay, "folded", NULL);
	play(&scene, &flame_output);
	CHECK_STR(scene.replay.out.buf.data, "<...>;e;d;b;a 3\n<...>;e;d;b;a;test:tick 1\n"
					     "<...>;e;d;=f:g;a 1\n");
}

TEST(latency_buckets_hold_their_lower_edge_and_not_their_upper)
{
	static const uint64_t times[] = {999, 1000, 511999, 512000, 999999, 1000000, 100000000};
	AUTO(scene) struct scene scene = scene_new();

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		call(&scene, 1, times[i]);
	replay_set(&scene.replay, "hide-empty", NULL);
	CHECK_STR(play(&scene, &latency_output),
		  "a,0,1000,1,,0,false\na,1000,2000,1,,0,false\na,256000,512000,1,,0,false\n"
		  "a,512000,1000000,2,,0,false\na,1000000,2000000,1,,0,false\n"
		  "a,64000000,128000000,1,,0,false\n");
	scene.replay.spec.settings.len = 0;
	replay_set(&scene.replay, "bucket-range", "400");
	replay_set(&scene.replay, "min-latency", "1");
	replay_set(&scene.replay, "max-latency", "1ms");
	CHECK_STR(play(&scene, &latency_output),
		  "a,0,1000,1,,0,false\na,1000,401000,1,,0,false\na,401000,801000,2,,0,false\n"
		  "a,801000,1000000,1,,0,false\na,1000000,,2,,0,false\n");
}

static void mark(struct scene *scene, uint64_t ts, int tid, uint8_t flags, enum built_type type)
{
	builder_event(&scene->builder, ((struct origin){0, ts, tid, flags, NULL}), type, 0);
}

TEST(latency_pairs_events_by_task_and_context_and_never_across_a_gap)
{
	AUTO(scene) struct scene scene = scene_new();

	mark(&scene, 5, 7, 0, BUILT_TICK); /* no start */
	mark(&scene, 10, 7, 0, BUILT_WAKING);
	mark(&scene, 20, 7, 0, BUILT_WAKING); /* replaces it */
	mark(&scene, 21, 8, 0, BUILT_WAKING);
	mark(&scene, 22, 7, FLAG_HARDIRQ, BUILT_WAKING);
	mark(&scene, 23, 7, FLAG_HARDIRQ, BUILT_TICK); /* 1 */
	mark(&scene, 25, 8, FLAG_SOFTIRQ, BUILT_TICK); /* 4 */
	mark(&scene, 36, 7, 0, BUILT_TICK);	       /* 16 */
	mark(&scene, 40, 8, 0, BUILT_WAKING);
	builder_event(&scene.builder, ((struct origin){TASK_CPU_BUFFER, 41, 8, 0, "old"}),
		      BUILT_DEATH, 8);
	builder_event(&scene.builder, ((struct origin){TASK_CPU_BUFFER, 42, 7, 0, "new"}),
		      BUILT_NEWTASK, 8, 0);
	mark(&scene, 43, 8, 0, BUILT_TICK); /* another task, with the same id */
	mark(&scene, 50, 7, 0, BUILT_WAKING);
	builder_page(&scene.builder, 0, 60, 2);
	mark(&scene, 60, 7, 0, BUILT_TICK);
	strings_split(&scene.replay.metadata.between, "sched_waking,test:*", ",");
	replay_set(&scene.replay, "use-nsec", NULL);
	replay_set(&scene.replay, "hide-empty", NULL);
	CHECK_STR(play(&scene, &latency_output), "sched:sched_waking,1,2,1,test:tick,3,true\n"
						 "sched:sched_waking,4,8,1,test:tick,3,true\n"
						 "sched:sched_waking,16,32,1,test:tick,3,true\n");
}

static int ascending(const void *a, const void *b)
{
	return -descending(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_within_a_64th)
{
	for (int round = 0; round < 300; round++) {
		AUTO(log_histogram) struct log_histogram durations = {0};
		uint64_t values[200];
		size_t count = 1 + unit_random() % ARRAY_SIZE(values);

		for (size_t i = 0; i < count; i++)
			log_histogram_add(&durations,
					  values[i] = unit_random() >> (1 + unit_random() % 63));
		qsort(values, count, sizeof(*values), ascending);
		for (unsigned int percent = 1; percent <= 100; percent++) {
			size_t rank = 0;

			while (++rank * 100 < count * percent)
				continue;
			uint64_t want = values[rank - 1],
				 got = log_histogram_percentile(&durations, percent);

			if (!CHECK(MAX(got, want) - MIN(got, want) <= want / 64))
				return;
		}
	}
}

TEST(tallies_between_the_edges_give_the_figures_of_single_durations)
{
	AUTO(log_histogram) struct log_histogram singly = {0};
	AUTO(log_histogram) struct log_histogram tallied = {0};
	uint64_t values[5000], *value = values, *end = values + ARRAY_SIZE(values);

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		log_histogram_add(&singly, values[i] = unit_random() >> (40 + unit_random() % 24));
	qsort(values, ARRAY_SIZE(values), sizeof(*values), ascending);
	for (uint64_t edge = 0; value < end;) {
		struct event_tally tally = {.min = *value};

		for (edge = log_histogram_next_step(edge); value < end && *value < edge; value++) {
			tally.count++;
			tally.sum += tally.max = *value;
		}
		if (tally.count)
			log_histogram_add_tally(&tallied, &tally);
	}
	CHECK(tallied.count == singly.count && tallied.sum == singly.sum);
	CHECK(tallied.min == singly.min && tallied.max == singly.max);
	for (unsigned int percent = 1; percent <= 100; percent++)
		CHECK(log_histogram_percentile(&tallied, percent) ==
		      log_histogram_percentile(&singly, percent));
}

/* What is known of a random trace by watching its clock, with no subtraction of durations. */
struct truth {
	uint64_t count[FUNCTIONS + 1], total[FUNCTIONS + 1], self[FUNCTIONS + 1];
	uint64_t min[FUNCTIONS + 1], max[FUNCTIONS + 1];
	uint64_t busy;
	struct {
		int depth, functions[DEEPEST];
		uint64_t began[DEEPEST];
	} tasks[TASKS];
};

static void pass_time(struct scene *scene, struct truth *truth, uint64_t step)
{
	scene->at.ts += step;
	for (int task = 0; task < TASKS; task++) {
		int depth = truth->tasks[task].depth;
		bool is_in[FUNCTIONS + 1] = {0};

		for (int i = 0; i < depth; i++)
			is_in[truth->tasks[task].functions[i]] = true;
		for (int function = 1; function <= FUNCTIONS; function++)
			truth->total[function] += is_in[function] * step;
		if (depth)
			truth->self[truth->tasks[task].functions[depth - 1]] += step;
		truth->busy += depth ? step : 0;
	}
}

/* Any record may be on any CPU and in an interrupt. With `loses`, some never reach their page. */
static void take_step(struct scene *scene, struct truth *truth, int task, bool enters, bool loses)
{
	__typeof__(truth->tasks[0]) *own = &truth->tasks[task];

	pass_time(scene, truth, 1 + unit_random() % (unit_random() % 20 ? 500 : NS_PER_MS));
	scene->at.cpu_buffer = unit_random() % CPUS;
	scene->at.tid = FIRST_TID + task;
	scene->at.flags = unit_random() % 8 ? 0 : FLAG_HARDIRQ;
	bool is_lost = loses && unit_random() % 40 == 0;
	uint64_t now = scene->at.ts;

	if (is_lost)
		builder_page(&scene->builder, scene->at.cpu_buffer, now, 1);
	if (enters) {
		own->functions[own->depth] = 1 + (int)(unit_random() % (FUNCTIONS - 1));
		own->began[own->depth] = now;
		if (!is_lost)
			enter(scene, now, own->functions[own->depth], own->depth);
		own->depth++;
		return;
	}
	int function = own->functions[--own->depth];
	uint64_t took = now - own->began[own->depth];

	if (!is_lost)
		leave(scene, now, function, own->depth, own->began[own->depth]);
	truth->min[function] = truth->count[function]++ ? MIN(truth->min[function], took) : took;
	truth->max[function] = MAX(truth->max[function], took);
}

static struct truth make_up(struct scene *scene, bool loses)
{
	struct truth truth = {0};

	for (int step = 0; step < 400; step++) {
		int task = (int)(unit_random() % TASKS), depth = truth.tasks[task].depth;

		take_step(scene, &truth, task, !depth || (depth < DEEPEST && unit_random() % 2),
			  loses);
	}
	for (int task = 0; task < TASKS; task++)
		while (truth.tasks[task].depth)
			take_step(scene, &truth, task, false, loses);
	return truth;
}

static int64_t cell(const char *row, int column)
{
	while (column--)
		row = strchr(row, ',') + 1;
	return strtoll(row, NULL, 10);
}

#define rows_each(row, text) for (const char *row = (text); *row; row = strchr(row, '\n') + 1)

TEST(profile_agrees_with_the_clock_on_random_trees)
{
	for (int round = 0; round < 50; round++) {
		AUTO(scene) struct scene scene = scene_new();
		struct truth truth = make_up(&scene, false);
		uint64_t self = 0;

		rows_each(row, play(&scene, &profile_output))
		{
			int function = 1 + *row - 'a';

			CHECK_INT(cell(row, PROFILE_COUNT), truth.count[function]);
			CHECK_INT(cell(row, PROFILE_TOTAL), truth.total[function]);
			CHECK_INT(cell(row, PROFILE_SELF), truth.self[function]);
			CHECK_INT(cell(row, PROFILE_MIN), truth.min[function]);
			CHECK_INT(cell(row, PROFILE_MAX), truth.max[function]);
			self += cell(row, PROFILE_SELF);
		}
		CHECK_INT(self, truth.busy);
		rows_each(row, play(&scene, &latency_output)) truth.count[1 + *row - 'a'] -=
			cell(row, 3);
		for (int function = 1; function <= FUNCTIONS; function++)
			CHECK_INT(truth.count[function], 0);
	}
}

/* By function; 0 is for calls whose entry was lost. */
struct sums {
	uint64_t total[FUNCTIONS + 1], self[FUNCTIONS + 1], count[FUNCTIONS + 1];
	uint64_t all;
};

static struct sums add_up_paths(struct scene *scene)
{
	struct sums sums = {0};

	play(scene, &tree_output);
	const struct path_tree *tree = ((struct path_view *)scene->replay.session.output)->tree;

	path_each(path, &tree->root)
	{
		int function = path->label->kind == LABEL_GAP ? 0 : 1 + *path->label->text - 'a';
		const struct path *outer = path->parent;

		while (outer && outer->label != path->label)
			outer = outer->parent;
		CHECK(!path->sibling || path->sibling->total <= path->total);
		sums.total[function] += outer ? 0 : path->total;
		sums.self[function] += path->self;
		sums.count[function] += path->count;
		sums.all += path->self;
	}
	CHECK_INT(sums.all, tree->root.total);
	return sums;
}

static void check_profile_has(struct scene *scene, const struct sums *sums)
{
	rows_each(row, play(scene, &profile_output))
	{
		CHECK_INT(cell(row, PROFILE_TOTAL), sums->total[1 + *row - 'a']);
		CHECK_INT(cell(row, PROFILE_SELF), sums->self[1 + *row - 'a']);
		CHECK_INT(cell(row, PROFILE_COUNT), sums->count[1 + *row - 'a']);
	}
}

/* A kernel, which reads its clock and only then writes a record. It has one task. */
struct kernel {
	struct scene *scene;
	struct truth truth;
	bool is_wild; /* its interrupts are of any length, and its clock is unsteady */
};

static void spend(struct kernel *kernel, uint64_t ns)
{
	pass_time(kernel->scene, &kernel->truth, kernel->is_wild ? 1 + unit_random() % ns : ns);
}

static void run_call(struct kernel *kernel, int depth, int context, uint64_t work);

static bool may_interrupt(struct kernel *kernel, int depth, int context)
{
	if (context == 2 || kernel->truth.tasks[0].depth >= DEEPEST - 1 || unit_random() % 4)
		return false;
	for (uint64_t calls = 1 + unit_random() % 3; calls--;)
		run_call(kernel, depth, context + 1,
			 kernel->is_wild ? 30
			 : context	 ? NS_PER_MS
					 : NS_PER_US);
	return true;
}

static void run_call(struct kernel *kernel, int depth, int context, uint64_t work)
{
	static const uint8_t flags[] = {0, FLAG_SOFTIRQ, FLAG_HARDIRQ};
	struct scene *scene = kernel->scene;
	__typeof__(kernel->truth.tasks[0]) *task = &kernel->truth.tasks[0];
	int function = 1 + (int)(unit_random() % (FUNCTIONS - 1));
	uint64_t began = scene->at.ts;

	task->functions[task->depth++] = function;
	bool came_early = (depth || kernel->is_wild) && may_interrupt(kernel, depth + 1, context);

	scene->at.flags = flags[context];
	enter(scene, scene->at.ts, function, depth);
	spend(kernel, work);
	while (task->depth < DEEPEST && unit_random() % 2) {
		run_call(kernel, depth + 1, context, 5);
		spend(kernel, 5);
		if (may_interrupt(kernel, depth + 1, context))
			spend(kernel, 5);
	}
	uint64_t ended = scene->at.ts + (kernel->is_wild ? unit_random() % 8 : 0);

	kernel->truth.count[task->functions[--task->depth]]++;
	if (!came_early || kernel->is_wild)
		may_interrupt(kernel, depth + 1, context);
	scene->at.flags = flags[context];
	if (!kernel->is_wild || unit_random() % 30)
		builder_event(&scene->builder, scene->at, BUILT_EXIT, function * 0x100, depth,
			      began, ended);
}

TEST(an_interrupt_counts_under_the_call_whose_duration_includes_it)
{
	for (int round = 0; round < 200; round++) {
		AUTO(scene) struct scene scene = scene_new();
		struct kernel kernel = {.scene = &scene, .is_wild = round % 2};

		scene.at.ts = 1;
		for (int root = 0; root < 5; root++)
			run_call(&kernel, 0, 0, 5);
		struct sums sums = add_up_paths(&scene);

		check_profile_has(&scene, &sums);
		if (kernel.is_wild)
			continue;
		CHECK_INT(sums.all, kernel.truth.busy);
		for (int function = 1; function <= FUNCTIONS; function++) {
			CHECK_INT(sums.total[function], kernel.truth.total[function]);
			CHECK_INT(sums.self[function], kernel.truth.self[function]);
			CHECK_INT(sums.count[function], kernel.truth.count[function]);
		}
		/* This filter holds each tree, and plays it again. */
		scene.replay.spec.calltree.slow = true;
		check_profile_has(&scene, &sums);
	}
}

TEST(an_interrupt_too_large_to_hold_is_counted_where_it_is)
{
	AUTO(scene) struct scene scene = scene_new();

	enter(&scene, 0, 1, 0);
	scene.at.flags = FLAG_HARDIRQ;
	enter(&scene, 1, 2, 1);
	for (uint64_t ts = 2; ts < 100002; ts += 2) {
		enter(&scene, ts, 3, 2);
		leave(&scene, ts + 1, 3, 2, ts);
	}
	leave(&scene, 100011, 2, 1, 1);
	scene.at.flags = 0;
	leave(&scene, 100020, 1, 0, 0);
	CHECK_STR(play(&scene, &tree_output),
		  "a,0,1,100020,10,ns,kernel,,0,false,a\n"
		  "b,1,1,100010,50010,ns,kernel,,0,false,\"a;b\"\n"
		  "c,2,50000,50000,50000,ns,kernel,,0,false,\"a;b;c\"\n");
}

static void take_path(void *self, const struct event *event)
{
	paths_take((struct paths *)((struct sink *)self + 1), event);
}

TEST(a_goroutines_call_counts_the_callees_of_its_first_piece_once)
{
	struct {
		struct sink sink;
		struct paths paths;
	} view = {.sink = {.event = take_path, .call_size = sizeof(struct open_call)}};
	AUTO(names) struct names symbols = {.source.symbols = {find_symbol, NULL}};
	AUTO(labels) struct labels labels = {0};
	AUTO(labeller) struct labeller labeller = {.labels = &labels, .names = &symbols};
	struct slot slot = {0};
	const struct task task = {.slots = &slot};
	const struct call first = {.start.record = 7, .func = 0x100, .in_goroutine = true};
	const struct call last = {first.start, 0x100, .in_goroutine = true, .entry_lost = true};
	const struct call callee = {.func = 0x200, .depth = 1};
	const struct event events[] = {
		{EVENT_ENTER, .task = &task, .call = &first},
		{EVENT_ENTER, .task = &task, .call = &callee},
		{EVENT_LEAVE, .task = &task, .call = &callee, .duration = 30},
		{EVENT_LEAVE, .task = &task, .call = &first, .exit_lost = true},
		{EVENT_ENTER, .task = &task, .call = &last},
		{EVENT_LEAVE, .task = &task, .call = &last, .duration = 100},
	};
	struct error err;

	paths_init(&view.paths, &view.sink, &labeller, false);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		sink_take(&view.sink, &events[i]);
	const struct path_tree *tree = paths_finish(&view.paths, PATHS_OF_CALLS, &err);

	if (CHECK(tree)) {
		CHECK_INT(tree->root.total, 100);
		CHECK_INT(tree->root.child->self, 70);
	}
	paths_release(&view.paths);
	free(slot.calls);
}

TEST(paths_add_up_and_loss_never_adds_to_a_figure)
{
	for (int round = 0; round < 100; round++) {
		AUTO(scene) struct scene scene = scene_new();
		bool loses = round % 2;
		struct truth truth = make_up(&scene, loses);
		struct sums sums = add_up_paths(&scene);

		CHECK(loses ? sums.all <= truth.busy : sums.all == truth.busy);
		check_profile_has(&scene, &sums);
		rows_each(row, play(&scene, &profile_output))
		{
			int function = 1 + *row - 'a';

			CHECK(sums.count[function] <= truth.count[function]);
			CHECK((uint64_t)cell(row, PROFILE_TOTAL) <= truth.total[function]);
			CHECK((uint64_t)cell(row, PROFILE_MAX) <= truth.max[function]);
			CHECK_INT(strchr(row, '\n')[-2] == 'u',
				  scene.replay.session.pipeline.model->lost > 0);
		}
	}
}

TEST(diff_changes_add_up_and_come_largest_first)
{
	for (int round = 0; round < 20; round++) {
		AUTO(scene) struct scene first = scene_new();
		AUTO(scene) struct scene second = scene_new();
		struct truth was = make_up(&first, false), is = make_up(&second, false);
		int64_t sum = 0, last = INT64_MAX;

		replay_open(&first.replay, &first.builder, &diff_output);
		replay_open(&second.replay, &second.builder, &diff_output);
		diff_pair(first.replay.session.output, second.replay.session.output);
		session_start(&first.replay.session, NULL);
		while (session_step(&first.replay.session))
			continue;
		rows_each(row, strchr(replay_run(&second.replay), '\n') + 1)
		{
			int function = 1 + strchr(strchr(row, ',') + 1, ',')[1] - 'a';

			if (str_starts(row, "function")) {
				CHECK_INT(cell(row, 3), is.total[function] - was.total[function]);
				CHECK_INT(cell(row, 8), is.count[function]);
				continue;
			}
			CHECK(llabs(cell(row, 3)) <= last);
			last = llabs(cell(row, 3));
			sum += cell(row, 3);
		}
		CHECK_INT(sum, is.busy - was.busy);
	}
}

TEST(figures_that_a_file_claims_never_overflow)
{
	AUTO(scene) struct scene scene = scene_new();

	for (int i = 0; i < 3; i++) {
		enter(&scene, ++scene.at.ts, 1, 0);
		builder_event(&scene.builder, scene.at, BUILT_EXIT, 0x100, 0, 0, UINT64_MAX);
	}
	const char *row = play(&scene, &profile_output);

	for (int column = PROFILE_TOTAL; column <= PROFILE_P99; column++)
		CHECK(cell(row, column) > 0);
	CHECK_INT(cell(play(&scene, &tree_output), 3), INT64_MAX);
}

TEST(the_reschedule_flag_has_the_kernels_letters)
{
	static const uint8_t flags[] = {0, 0x04, 0x20, 0x24, 0x02, 0x06, 0x22, 0x26};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		AUTO(buf) struct buf text = {0};

		column_flags(&text, &(struct event_header){.flags = flags[i]});
		CHECK_INT(text.data[1], ".npNlbLB"[i]);
	}
}
