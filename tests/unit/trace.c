/* From pages to text and JSON, through the model, the stages and the trace view. */
#include "replay.h"
#include "unit.h"

enum {
	CPUS = 4,
	TASK_CPU_BUFFER = CPUS,
	TASKS = 5,
	CAT = 712,
	THREAD = 0x10000
};
enum {
	READ = 0x100,
	VERIFY = 0x200,
	LOCK = 0x300,
	IRQ = 0x400,
	TRACER = 0x500
};

struct scene {
	struct replay replay;
	struct builder builder;
	struct origin at;
	bool json;
	uint64_t batch; /* the longest, in nanoseconds; 0 for a single one */
	uint64_t until;
	char *text;
};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	static const char *const names[] = {NULL,   "vfs_read",	     "rw_verify_area",
					    "lock", "irq_enter_rcu", "ftrace_call"};

	(void)context;
	(void)module;
	*offset = addr % 0x100;
	return addr / 0x100 < ARRAY_SIZE(names) ? names[addr / 0x100] : NULL;
}

static bool find_prototype(void *context, const char *function, const char *module,
			   struct prototype *prototype)
{
	(void)context;
	(void)module;
	*prototype = (struct prototype){0};
	if (str_eq(function, "vfs_read"))
		*prototype = (struct prototype){{VALUE_SIGNED, 4},
						3,
						false,
						{{"file", {VALUE_POINTER, 8}},
						 {"count", {VALUE_UNSIGNED, 2}},
						 {"wait", {VALUE_BOOL, 1}}}};
	return prototype->count || str_eq(function, "lock");
}

static void task_event(struct scene *scene, int tid, enum built_type type, const char *name,
		       uint64_t first, uint64_t second)
{
	builder_values(&scene->builder,
		       (struct origin){TASK_CPU_BUFFER, ++scene->at.ts, tid, 0, name}, type,
		       (uint64_t[]){first, second},
		       type == BUILT_NEWTASK || type == BUILT_FOUND ? 2 : 1);
	scene->at.ts++;
}

static struct scene scene_new(void)
{
	struct scene scene = {.replay = REPLAY_INIT(CPUS, .symbols = {find_symbol, NULL},
						    .prototype = find_prototype),
			      .builder.machine = {unit_random() % 2, 8, 512, NULL},
			      .at = {.cpu_buffer = 1, .tid = CAT}};

	task_event(&scene, CAT, BUILT_FOUND, "cat", CAT, ROLE_TRACED | ROLE_WITH_THREADS);
	return scene;
}

static void scene_release(struct scene *scene)
{
	builder_release(&scene->builder);
	replay_release(&scene->replay);
	free(scene->text);
}

static uint64_t feed(struct replay *replay)
{
	struct scene *scene = (struct scene *)replay;

	if (!scene->batch || scene->until >= scene->at.ts + 20 * NS_PER_MS)
		return UINT64_MAX;
	scene->until += unit_random() % scene->batch;
	builder_push(&scene->builder, replay->source.merge, scene->until);
	return scene->until;
}

static const char *play(struct scene *scene)
{
	scene->replay.spec.format = scene->json ? TABLE_JSON : TABLE_TEXT;
	scene->replay.feed = feed;
	scene->until = 0;
	free(scene->text);
	return scene->text = str_dup(replay_to(&scene->replay, &scene->builder, &trace_output));
}

/* Each line from after the last `mark` in it. */
static const char *play_from(struct scene *scene, char mark)
{
	struct buf cut = {0};

	play(scene);
	for (char *rest = scene->text, *line; *(line = strsep(&rest, "\n"));)
		buf_printf(&cut, "%s\n", strrchr(line, mark) ? strrchr(line, mark) + 1 : line);
	free(scene->text);
	return scene->text = buf_detach(&cut);
}

#define emit(scene, ...) \
	((scene)->at.ts++, builder_event(&(scene)->builder, (scene)->at, __VA_ARGS__))

static void leaf(struct scene *scene, uint64_t func, uint64_t depth, uint64_t duration)
{
	emit(scene, BUILT_ENTRY, func, depth);
	emit(scene, BUILT_EXIT, func, depth, 0, duration);
}

TEST(graph_has_the_kernels_layout)
{
	AUTO(scene) struct scene scene = scene_new();

	emit(&scene, BUILT_ENTRY, READ, 0);
	leaf(&scene, VERIFY, 1, 1204);
	emit(&scene, BUILT_EXIT, READ, 0, 100, 9970);
	CHECK_STR(play(&scene), " 1)    cat-712     |               |  vfs_read() {\n"
				" 1)    cat-712     |   1.204 us    |    rw_verify_area();\n"
				" 1)    cat-712     |   9.870 us    |  } /* vfs_read */\n");
}

TEST(graph_has_the_kernels_duration_column)
{
	static const struct {
		uint64_t ns;
		const char *column;
	} cases[] = {
		{7, "  0.007 us    "},		 {10000, "  10.000 us   "},
		{10001, "+ 10.001 us   "},	 {100001, "! 100.001 us  "},
		{1234567, "# 1234.567 us "},	 {12345678, "* 12345.67 us "},
		{123456789, "@ 123456.7 us "},	 {1234567890, "$ 1234567 us  "},
		{12345678901, "$ 12345678 us "},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(scene) struct scene scene = scene_new();
		AUTO(mem)
		char *wanted = str_format(" 1)    cat-712     | %s|  lock();\n", cases[i].column);

		leaf(&scene, LOCK, 0, cases[i].ns);
		CHECK_STR(play(&scene), wanted);
	}
}

TEST(graph_marks_what_a_loss_cut)
{
	AUTO(scene) struct scene scene = scene_new();

	emit(&scene, BUILT_ENTRY, READ, 0);
	builder_page(&scene.builder, 1, ++scene.at.ts, 9);
	leaf(&scene, LOCK, 1, 5);
	emit(&scene, BUILT_EXIT, VERIFY, 0, 0, 50);
	CHECK_STR(play_from(&scene, '|'),
		  "  vfs_read() {\n  } /* vfs_read: cut */\nCPU:1 [LOST 9 EVENTS]\n"
		  "  [unknown]() {\n    lock();\n  } /* rw_verify_area: cut */\n");
}

TEST(an_interrupt_at_the_depth_of_a_returning_call_does_not_cut_it)
{
	AUTO(scene) struct scene scene = scene_new();

	emit(&scene, BUILT_ENTRY, READ, 0);
	emit(&scene, BUILT_ENTRY, VERIFY, 1);
	scene.at.flags = FLAG_HARDIRQ;
	leaf(&scene, LOCK, 1, 5);
	leaf(&scene, LOCK, 1, 5);
	scene.at.flags = 0;
	emit(&scene, BUILT_EXIT, VERIFY, 1, 0, 50);
	emit(&scene, BUILT_EXIT, READ, 0, 0, 90);
	CHECK_STR(play_from(&scene, '|'),
		  "  vfs_read() {\n    rw_verify_area() {\n      lock();\n      lock();\n"
		  "    } /* rw_verify_area */\n  } /* vfs_read */\n");
}

static void check_filter(struct stored_filter spec, const char *root, const char *skip,
			 const char *wanted)
{
	AUTO(scene) struct scene scene = scene_new();

	scene.replay.metadata.filter = spec;
	strings_split(&scene.replay.metadata.filter.roots, root, ",");
	strings_split(&scene.replay.metadata.filter.skips, skip, ",");
	emit(&scene, BUILT_ENTRY, READ, 0);
	emit(&scene, BUILT_ENTRY, VERIFY, 1);
	leaf(&scene, IRQ, 2, 10);
	scene.at.flags = FLAG_HARDIRQ;
	leaf(&scene, LOCK, 2, 20);
	scene.at.flags = 0;
	emit(&scene, BUILT_EXIT, VERIFY, 1, 0, 100);
	emit(&scene, BUILT_EXIT, READ, 0, 0, 200);
	CHECK_STR(play_from(&scene, '|'), wanted);
}

TEST(filter_prunes_the_graph)
{
	static const char two_levels[] =
		"  vfs_read() {\n    rw_verify_area();\n  } /* vfs_read */\n";

	check_filter((struct stored_filter){.depth = 2}, "", "", two_levels);
	check_filter((struct stored_filter){.threshold = 100}, "", "", two_levels);
	check_filter((struct stored_filter){.threshold = 101}, "", "", "  vfs_read();\n");
	check_filter((struct stored_filter){.no_interrupts = true}, "", "", two_levels);
	check_filter((struct stored_filter){.no_interrupts = true}, "lock", "", "  lock();\n");
	check_filter((struct stored_filter){0}, "", "rw_*", "  vfs_read();\n");
	check_filter((struct stored_filter){0}, "lock", "vfs_read", "");
	check_filter((struct stored_filter){.depth = 2}, "rw_verify_area", "irq*",
		     "  rw_verify_area() {\n    lock();\n  } /* rw_verify_area */\n");
}

TEST(values_follow_the_prototype)
{
	AUTO(scene) struct scene scene = scene_new();

	scene.replay.metadata.display =
		(struct display_options){.show_args = true, .show_retval = true};
	emit(&scene, BUILT_ENTRY, READ, 0, 0xabc, 0x70005, 0x100, 4);
	emit(&scene, BUILT_EXIT, READ, 0, 0, 1, 0x1fffffffe);
	for (uint64_t func = VERIFY; func <= LOCK; func += 0x100) {
		emit(&scene, BUILT_ENTRY, func, 0, 1);
		emit(&scene, BUILT_EXIT, func, 0, 0, 1, 16);
	}
	CHECK_STR(play_from(&scene, '|'),
		  "  vfs_read(file=0xabc, count=5, wait=false); /* ret=-ENOENT */\n"
		  "  rw_verify_area(...); /* ret=0x10 */\n  lock();\n");
	scene.json = true;
	CHECK(strstr(play(&scene), "\"args\":{\"file\":\"0xabc\",\"count\":5,\"wait\":false}}}\n"));
	CHECK(strstr(scene.text, "\"duration\":1,\"retval\":-2,\"error\":\"ENOENT\"}}\n"));
}

TEST(stack_joins_its_event_across_an_interrupt_and_a_page)
{
	AUTO(scene) struct scene scene = scene_new();

	scene.json = true;
	emit(&scene, BUILT_FUNCTION, LOCK, READ + 8);
	scene.at.flags = FLAG_HARDIRQ;
	emit(&scene, BUILT_TICK, 1);
	emit(&scene, BUILT_STACK, 1, IRQ);
	scene.at.flags = 0;
	builder_page(&scene.builder, 1, scene.at.ts, 0);
	emit(&scene, BUILT_STACK, 2, TRACER, READ + 8, VERIFY);
	CHECK_STR(
		play(&scene),
		"{\"ts\":3,\"cpu\":1,\"tid\":712,\"pid\":712,\"comm\":\"cat\",\"event\":\"ftrace:function\","
		"\"fields\":{\"func\":\"lock\",\"caller\":\"vfs_read\"},"
		"\"kstack\":[{\"addr\":\"0x108\",\"func\":\"vfs_read\",\"offset\":8}]}\n"
		"{\"ts\":4,\"cpu\":1,\"tid\":712,\"pid\":712,\"comm\":\"cat\",\"event\":\"test:tick\","
		"\"fields\":{\"n\":1},\"kstack\":[{\"addr\":\"0x400\",\"func\":\"irq_enter_rcu\",\"offset\":0}]}\n");
}

static void tick(struct scene *scene, int tid)
{
	scene->at.tid = tid;
	emit(scene, BUILT_TICK, 0);
}

#define TICK " [001]     0.000000: tick:                 n=0\n"

TEST(target_follows_renames_execs_and_reused_ids)
{
	AUTO(scene) struct scene scene = scene_new();

	scene.replay.metadata.filter.only_traced = true;
	task_event(&scene, CAT, BUILT_NEWTASK, "cat", 713, THREAD);
	task_event(&scene, CAT, BUILT_NEWTASK, "cat", 714, 0);
	tick(&scene, 713);
	tick(&scene, 714);
	task_event(&scene, CAT, BUILT_RENAME, "worker", 713, 0);
	tick(&scene, 713);
	task_event(&scene, CAT, BUILT_DEATH, "cat", CAT, 0);
	task_event(&scene, CAT, BUILT_RENAME, "ls", 0, 0);
	task_event(&scene, CAT, BUILT_EXEC, NULL, 713, 0);
	tick(&scene, CAT);
	task_event(&scene, 1, BUILT_NEWTASK, "init", 713, 0);
	tick(&scene, 713);
	emit(&scene, BUILT_WAKING, 714);
	emit(&scene, BUILT_WAKING, CAT);
	CHECK_STR(play(&scene),
		  "             cat-713  " TICK "          worker-713  " TICK
		  "              ls-712  " TICK
		  "            init-713   [001]     0.000000: sched_waking:         pid=712\n");
}

TEST(target_never_has_kft_and_has_strangers_only_in_doubt)
{
	AUTO(scene) struct scene scene = scene_new();

	scene.replay.metadata.filter.only_traced = true;
	task_event(&scene, 5, BUILT_FOUND, "kft", 5, ROLE_KFT);
	tick(&scene, 6);
	builder_page(&scene.builder, TASK_CPU_BUFFER, ++scene.at.ts, 1);
	tick(&scene, 5);
	emit(&scene, BUILT_WAKING, CAT);
	tick(&scene, 7);
	CHECK_STR(play(&scene), "           <...>-7    " TICK);
}

TEST(tasks_that_died_long_ago_are_forgotten)
{
	AUTO(scene) struct scene scene = scene_new();

	task_event(&scene, CAT, BUILT_DEATH, "cat", CAT, 0);
	task_event(&scene, 1, BUILT_NEWTASK, "reborn", CAT, 0);
	for (int tid = 1000; tid < 1000 + 3 * GRAVEYARD_SIZE; tid++)
		task_event(&scene, tid, BUILT_DEATH, "brief", (uint64_t)tid, 0);
	tick(&scene, CAT);
	CHECK(strstr(play(&scene), " reborn-712 "));
	CHECK_INT(scene.replay.session.pipeline.model->tasks.by_id.len, GRAVEYARD_SIZE + 2);
}

TEST(task_names_stay_text)
{
	AUTO(scene) struct scene scene = scene_new();

	task_event(&scene, CAT, BUILT_RENAME, "\033[2J\n\"\\\xff", CAT, 0);
	leaf(&scene, LOCK, 0, 1);
	tick(&scene, CAT);
	CHECK(str_starts(play(&scene), " 1) \\x1b[2J\\n\"\\\\xff-712 | "));
	CHECK(strstr(scene.text, "\\x1b[2J\\n\"\\\\xff-712   [001]"));
	scene.json = true;
	CHECK(strstr(play(&scene), "\"comm\":\"\\u001b[2J\\n\\\"\\\\\\\\xff\","));
}

struct totals {
	uint64_t entries, exits, lost;
};

struct walker {
	size_t cpu_buffer, depth;
	struct {
		uint64_t func, began;
		uint8_t flags;
	} calls[8];
};

/* Makes a task's next entry or exit, and writes it unless it is to be lost. */
static void walk(struct scene *scene, struct walker *task, bool is_lost, struct totals *totals)
{
	bool enters = !task->depth || (task->depth < ARRAY_SIZE(task->calls) && unit_random() % 2);
	size_t depth = enters ? task->depth++ : --task->depth;

	if (enters) {
		task->calls[depth].func = READ * (1 + unit_random() % 3);
		task->calls[depth].began = scene->at.ts;
		task->calls[depth].flags = unit_random() % 9 == 0 ? FLAG_HARDIRQ
					   : depth		  ? task->calls[depth - 1].flags
								  : 0;
	}
	scene->at.flags = task->calls[depth].flags;
	*(is_lost ? &totals->lost : enters ? &totals->entries : &totals->exits) += 1;
	if (!is_lost && enters)
		emit(scene, BUILT_ENTRY, task->calls[depth].func, depth);
	else if (!is_lost)
		emit(scene, BUILT_EXIT, task->calls[depth].func, depth, task->calls[depth].began,
		     scene->at.ts);
}

static struct totals generate(struct scene *scene, bool lossy)
{
	struct walker tasks[TASKS] = {0};
	uint64_t missing[CPUS] = {0};
	struct totals totals = {0};

	for (int i = 0; i < 600; i++) {
		struct walker *task = &tasks[unit_random() % TASKS];

		if (unit_random() % 8 == 0)
			task->cpu_buffer = unit_random() % CPUS;
		scene->at.cpu_buffer = task->cpu_buffer;
		scene->at.tid = 100 + (int)(task - tasks);
		scene->at.ts += 1 + unit_random() % (unit_random() % 10 ? 5000 : 15 * NS_PER_MS);
		bool is_lost = lossy && unit_random() % 40 < (missing[task->cpu_buffer] ? 30 : 1);

		if (!is_lost && missing[task->cpu_buffer])
			builder_page(&scene->builder, task->cpu_buffer, scene->at.ts,
				     missing[task->cpu_buffer]);
		missing[task->cpu_buffer] = is_lost ? missing[task->cpu_buffer] + 1 : 0;
		walk(scene, task, is_lost, &totals);
	}
	for (size_t cpu_buffer = 0; cpu_buffer < CPUS; cpu_buffer++)
		builder_page(&scene->builder, cpu_buffer, ++scene->at.ts, missing[cpu_buffer]);
	return totals;
}

static bool is_balanced(const char *text)
{
	AUTO(strings) struct strings lines = {0};
	size_t open[TASKS] = {0};

	strings_split(&lines, text, "\n");
	vec_each(line, &lines) {
		if (str_starts(*line, "CPU:"))
			continue;
		size_t *depth = &open[strtol(strchr(*line, '-') + 1, NULL, 10) - 100];
		const char *call = strrchr(*line, '|') + 1;

		*depth -= strchr(call, '}') != NULL;
		if (strspn(call, " ") != 2 * (*depth + 1))
			return false;
		*depth += strchr(call, '{') != NULL;
	}
	return lines.len && memcmp(open, (size_t[TASKS]){0}, sizeof(open)) == 0;
}

TEST(random_graphs_stay_balanced_and_ignore_batches)
{
	for (int i = 0; i < 48; i++) {
		AUTO(scene) struct scene scene = scene_new();

		generate(&scene, i & 1);
		scene.replay.metadata.filter =
			(struct stored_filter){.threshold = i & 2 ? NS_PER_MS : 0,
					       .no_interrupts = i & 4,
					       .depth = i % 3 * 2};
		strings_split(&scene.replay.metadata.filter.roots, i & 8 ? "vfs_read" : "", ",");
		strings_split(&scene.replay.metadata.filter.skips, i & 16 ? "lock" : "", ",");
		AUTO(mem) char *whole = str_dup(play(&scene));

		scene.batch = (1 + unit_random() % 20) * NS_PER_MS;
		if (!CHECK(is_balanced(whole)) || !CHECK(str_eq(play(&scene), whole)))
			return;
	}
}

/* With `by_value`, the sum of the numbers that follow `key`. */
static uint64_t tally(const char *text, const char *key, bool by_value)
{
	uint64_t sum = 0;

	while ((text = strstr(text, key))) {
		text += strlen(key);
		sum += by_value ? strtoull(text, NULL, 10) : 1;
	}
	return sum;
}

TEST(random_records_are_all_shown_or_counted)
{
	for (int i = 0; i < 10; i++) {
		AUTO(scene) struct scene scene = scene_new();
		struct totals totals = generate(&scene, i & 1);

		scene.json = true;
		CHECK_INT(tally(play(&scene), "funcgraph_entry", false), totals.entries);
		CHECK_INT(tally(scene.text, "funcgraph_exit", false), totals.exits);
		CHECK_INT(tally(scene.text, "\"count\":", true), totals.lost);
		CHECK(totals.lost || !strstr(scene.text, "\"cut\":true"));
	}
}
