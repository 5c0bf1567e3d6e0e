/* --slower-than and --errors, on made-up traces. */
#include "replay.h"
#include "unit.h"

enum {
	CPUS = 2,
	TID = 7,
	ASLEEP = 1,
	PREEMPTED = 0x100,
};

/* Each function is named after its type. */
enum function {
	INT = 1,
	LONG,
	POINTER,
	VOID,
	BOOL,
	ULONG,
	UNTYPED,
	FUNCTIONS
};

static const char *const names[] = {NULL,   "int",  "long",  "pointer",
				    "void", "bool", "ulong", "untyped"};
static const struct value_type types[] = {
	[INT] = {VALUE_SIGNED, 4}, [LONG] = {VALUE_SIGNED, 8}, [POINTER] = {VALUE_POINTER, 0},
	[VOID] = {VALUE_VOID, 0},  [BOOL] = {VALUE_BOOL, 1},   [ULONG] = {VALUE_UNSIGNED, 8},
};

struct scene {
	struct builder builder;
	struct origin at;
	struct replay replay;
	bool json, folds;
	struct {
		VEC(uint64_t); /* the function, then its start */
	} open;
	char *text;
};

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context;
	(void)module;
	*offset = 0;
	return addr < FUNCTIONS ? names[addr] : NULL;
}

static bool find_prototype(void *context, const char *function, const char *module,
			   struct prototype *prototype)
{
	(void)context;
	(void)module;
	for (size_t i = INT; i < UNTYPED; i++)
		if (str_eq(function, names[i]))
			*prototype = (struct prototype){.result = types[i]};
	return !str_eq(function, names[UNTYPED]);
}

static struct scene scene_new(struct calltree_filter filter)
{
	struct scene scene = {.builder.machine = {unit_random() % 2, 8, 4096, NULL},
			      .at = {.ts = 1000, .tid = TID},
			      .replay = REPLAY_INIT(CPUS, .symbols = {find_symbol, NULL},
						    .prototype = find_prototype)};

	scene.replay.spec.calltree = filter;
	scene.replay.metadata.display.show_retval = filter.errors;
	return scene;
}

static struct scene timed(struct scene scene)
{
	scene.replay.metadata.filter.timed = true;
	return scene;
}

static void scene_release(struct scene *scene)
{
	builder_release(&scene->builder);
	replay_release(&scene->replay);
	vec_free(&scene->open);
	free(scene->text);
}

#define emit(scene, ...) builder_event(&(scene)->builder, (scene)->at, __VA_ARGS__)

static void enter(struct scene *scene, enum function function)
{
	emit(scene, BUILT_ENTRY, function, scene->open.len / 2);
	vec_push(&scene->open, function);
	vec_push(&scene->open, scene->at.ts);
}

static void leave(struct scene *scene, int64_t value)
{
	const uint64_t *call = &scene->open.at[scene->open.len -= 2];

	emit(scene, BUILT_EXIT, call[0], scene->open.len / 2, call[1], scene->at.ts,
	     (uint64_t)value, 0);
}

/* As when its probe has missed it. */
static void leave_unknown(struct scene *scene)
{
	builder_values(&scene->builder, scene->at, BUILT_VALUES, NULL, 0);
	leave(scene, 0);
}

static void leaf(struct scene *scene, enum function function, uint64_t ns, int64_t value)
{
	enter(scene, function);
	scene->at.ts += ns;
	leave(scene, value);
}

/* An event of another task's, on another CPU. */
static void by_other(struct scene *scene, enum built_type type, uint64_t first, uint64_t second)
{
	builder_event(&scene->builder, ((struct origin){1, scene->at.ts, TID + 1, 0, NULL}), type,
		      first, second);
}

static struct buf said;
__attribute__((format(printf, 2, 3))) static diag_fn note_down;

static void note_down(enum diag_level level, const char *format, ...)
{
	va_list args;

	(void)level;
	va_start(args, format);
	buf_vprintf(&said, format, args);
	va_end(args);
	buf_putc(&said, '\n');
}

/* Whether the user is told this after the last play(). */
static bool is_said(struct scene *scene, const char *text)
{
	scene->replay.session.pipeline.say = note_down;
	session_explain(&scene->replay.session);
	AUTO(mem) char *all = buf_detach(&said);

	return strstr(all, text);
}

/* Text has each line from after its last bar. */
static const char *play(struct scene *scene)
{
	struct buf cut = {0};

	scene->replay.spec.format = scene->json ? TABLE_JSON : TABLE_TEXT;
	for (char *rest = replay_to(&scene->replay, &scene->builder, &trace_output), *line;
	     *(line = strsep(&rest, "\n"));)
		buf_printf(&cut, "%s\n", strrchr(line, '|') ? strrchr(line, '|') + 3 : line);
	free(scene->text);
	return scene->text = buf_detach(&cut);
}

TEST(only_slow_roots_show_with_all_that_they_called)
{
	AUTO(scene)
	struct scene scene = scene_new((struct calltree_filter){.slow = true, .slower_than = 100});

	leaf(&scene, INT, 100, 0);
	emit(&scene, BUILT_TICK, 1);
	enter(&scene, LONG);
	leaf(&scene, VOID, 1, 0);
	emit(&scene, BUILT_TICK, 2);
	by_other(&scene, BUILT_TICK, 3, 0);
	leaf(&scene, BOOL, 100, 0);
	leave(&scene, 0);
	leaf(&scene, INT, 3, 0);
	play(&scene);
	CHECK(str_starts(scene.text, "long() {\n  void();\n"));
	CHECK(str_ends(scene.text, "n=2\n  bool();\n} /* long */\n"));
	CHECK(!strstr(scene.text, "n=1") && !strstr(scene.text, "n=3"));
	CHECK(is_said(&scene, "times are not split"));
	scene.replay.spec.calltree.slower_than = 101;
	CHECK_STR(play(&scene), "");
	CHECK(is_said(&scene, "the slowest of 3 took"));
}

TEST(repeats_fold_but_a_slow_one_among_them_shows)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.slow = true});

	enter(&scene, LONG);
	for (int i = 0; i < 9; i++) {
		enter(&scene, INT);
		for (int j = 0; j < 3; j++)
			leaf(&scene, BOOL, 1, 0);
		leave(&scene, 0);
		leaf(&scene, VOID, i == 7 ? 1000 : 2, 0);
	}
	leave(&scene, 0);
	CHECK_STR(play(&scene), "long() {\n"
				"  int() {\n    bool();\n    /* 2 more times */\n  } /* int */\n"
				"  void();\n"
				"  /* the last 2 calls, 6 more times */\n"
				"  int() {\n    bool();\n    /* 2 more times */\n  } /* int */\n"
				"  void();\n"
				"  int() {\n    bool();\n    /* 2 more times */\n  } /* int */\n"
				"  void();\n"
				"} /* long */\n");
}

TEST(repeats_fold_whatever_the_rest_of_the_result_register_holds)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.slow = true});

	scene.replay.metadata.display.show_retval = true;
	enter(&scene, LONG);
	for (int64_t i = 0; i < 5; i++)
		leaf(&scene, VOID, 1, i);
	for (int64_t i = 0; i < 5; i++)
		leaf(&scene, INT, 1, i << 32 | (i < 4 ? 7 : 8));
	leaf(&scene, VOID, 1000, 0);
	leave(&scene, 0);
	CHECK_STR(play(&scene), "long() {\n  void();\n  /* 4 more times */\n"
				"  int(); /* ret=7 */\n  /* 3 more times */\n  int(); /* ret=8 */\n"
				"  void();\n} /* long ret=0 */\n");
}

TEST(a_long_tree_folds_to_the_calls_that_hold_its_time)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.slow = true});

	enter(&scene, LONG);
	for (int i = 0; i < 50; i++) {
		enter(&scene, INT);
		leaf(&scene, i == 20 ? VOID : BOOL, i == 20 ? 10000 : 1, 0);
		leave(&scene, 0);
	}
	leave(&scene, 0);
	CHECK(strstr(play(&scene), "bool"));
	replay_set(&scene.replay, "fold", NULL);
	CHECK_STR(play(&scene), "long() {\n  int() {\n    void();\n  } /* int */\n} /* long */\n"
				"/* 98 quicker calls folded; --no-fold shows all */\n");
}

/* A view that writes calls as nested brackets, and writes out what was folded. */
struct unfolder {
	struct output view;
	struct {
		VEC(struct sibling {
			size_t at;
			int level;
		});
	} starts;
	uint64_t time_under_roots;
};

static void unfold(void *self, const struct event *event)
{
	struct unfolder *unfolder = self;
	int level = event->task ? (int)sink_depth(self, event->task) : 0;
	struct buf *out = &unfolder->view.out->buf;
	const struct repeat *repeat = event->repeat;

	if (event->kind == EVENT_ENTER) {
		vec_push(&unfolder->starts, (struct sibling){out->len, level});
		buf_printf(out, "%d(", (int)event->call->func);
	}
	if (event->kind != EVENT_LEAVE)
		return;
	buf_putc(out, ')');
	while (vec_last(&unfolder->starts)->level > level)
		unfolder->starts.len--;
	if (level == 2)
		unfolder->time_under_roots += event->duration + (repeat ? repeat->duration : 0);
	if (level == 1)
		buf_u64(out, unfolder->time_under_roots);
	if (level == 1)
		buf_putc(out, '\n');
	if (!repeat)
		return;
	size_t from = (vec_last(&unfolder->starts) - repeat->calls + 1)->at;
	AUTO(mem) char *pattern = str_ndup(out->data + from, out->len - from);

	for (uint32_t i = 0; i < repeat->times; i++)
		buf_puts(out, pattern);
}

static void release_unfolder(void *self)
{
	vec_free(&((struct unfolder *)self)->starts);
}

static char *brackets(struct scene *scene)
{
	static const struct output_type unfolder = {.stage = {.size = sizeof(struct unfolder),
							      .event = unfold,
							      .release = release_unfolder}};

	scene->replay.spec.format = TABLE_TEXT;
	replay_open(&scene->replay, &scene->builder, &unfolder);
	scene->replay.session.pipeline.folds_repeats = scene->folds;
	return str_dup(replay_run(&scene->replay));
}

/* Few functions and shallow trees, so that repeats are common. */
static void random_calls(struct scene *scene, int steps)
{
	enter(scene, LONG);
	for (; steps; steps--) {
		scene->at.ts += unit_random() % 50 ? unit_random() % 3 : 300;
		if (scene->open.len > 2 && unit_random() % 10 < scene->open.len + 2)
			leave(scene, 0);
		else
			enter(scene, unit_random() % 4 ? INT : VOID);
	}
	while (scene->open.len) {
		scene->at.ts++;
		leave(scene, 0);
	}
}

TEST(folding_loses_no_call_and_no_time)
{
	size_t folded = 0;

	for (int trial = 0; trial < 100; trial++) {
		AUTO(scene) struct scene scene = scene_new((struct calltree_filter){0});

		for (int root = 0; root < 3; root++)
			random_calls(&scene, (int)(unit_random() % 300));
		AUTO(mem) char *plain = brackets(&scene);

		scene.replay.spec.calltree.slow = scene.folds = true;
		AUTO(mem) char *unfolded = brackets(&scene);

		CHECK_STR(unfolded, plain);
		folded += strstr(play(&scene), "calls, ") != NULL;
	}
	CHECK(folded > 30);
}

TEST(a_tree_too_large_to_hold_keeps_its_slow_calls_and_counts_the_rest)
{
	for (int shared = 0; shared < 2; shared++) {
		AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.slow = true});
		size_t shown = 0, slow = 0;

		*(shared ? &scene.replay.held_limit : &scene.replay.held_tree_limit) = 100000;
		enter(&scene, LONG);
		for (int i = 0; i < 10000; i++) {
			enter(&scene, INT);
			leaf(&scene, i % 1000 ? VOID : BOOL, i % 1000 ? unit_random() % 100 : 50000,
			     0);
			leave(&scene, 0);
		}
		leave(&scene, 0);
		AUTO(mem) char *text = brackets(&scene);

		for (const char *at = text; *at; at++) {
			shown += *at == '(';
			slow += str_starts(at, "1(5())");
		}
		CHECK_INT(slow, 10);
		CHECK(shown < 2000);
		CHECK_INT(shown + scene.replay.session.pipeline.omitted_calls, 20001);
	}
}

/* Takes the task off its CPU, and later gives it one again. */
static void absence(struct scene *scene, uint64_t state, uint64_t asleep, uint64_t waiting)
{
	emit(scene, BUILT_SWITCH, state, TID + 2);
	scene->at.ts += asleep;
	if (asleep)
		by_other(scene, BUILT_WAKEUP, TID, 0);
	scene->at.ts += waiting;
	by_other(scene, BUILT_SWITCH, 0, TID);
	scene->at.ts++;
}

TEST(the_split_is_what_the_scheduler_and_the_interrupts_did)
{
	for (int trial = 0; trial < 50; trial++) {
		AUTO(scene)
		struct scene scene = timed(scene_new((struct calltree_filter){.slow = true}));
		unsigned int asleep = 0, waiting = 0, interrupts = 0, unknown = 0;

		absence(&scene, ASLEEP, 500, 500);
		uint64_t start = scene.at.ts;

		enter(&scene, LONG);
		for (int step = 0; step < 20; step++) {
			unsigned int a = 1 + (unsigned int)(unit_random() % 999),
				     b = 1 + (unsigned int)(unit_random() % 999);
			uint64_t kind = unit_random() % 4;

			enter(&scene, INT);
			scene.at.ts += b;
			if (kind == 0) {
				emit(&scene, BUILT_IRQ, 0);
				emit(&scene, BUILT_IRQ, 1);
				scene.at.ts += a;
				emit(&scene, BUILT_IRQ_END, 1);
				scene.at.ts += b;
				emit(&scene, BUILT_IRQ_END, 0);
				interrupts += a + b;
			} else {
				absence(&scene, kind == 1 ? PREEMPTED : ASLEEP, kind == 2 ? a : 0,
					b);
				asleep += kind == 2 ? a : 0;
				*(kind == 3 ? &unknown : &waiting) += b;
			}
			leave(&scene, 0);
		}
		leave(&scene, 0);
		AUTO(mem)
		char *want = str_format(
			"\"split\":{\"on_cpu\":%u,\"asleep\":%u,\"waiting\":%u,\"interrupts\":%u,\"unknown\":%u}}}\n",
			(unsigned int)(scene.at.ts - start) - asleep - waiting - interrupts -
				unknown,
			asleep, waiting, interrupts, unknown);

		scene.json = true;
		CHECK(str_ends(play(&scene), want));
		CHECK(strstr(scene.text, "\"split\"") == strstr(scene.text, want));
	}
}

TEST(hidden_events_count_and_show_only_by_name_and_a_loss_is_told)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.slow = true});

	strings_add(&scene.replay.metadata.filter.hidden, "sched:sched_switch");
	enter(&scene, INT);
	scene.at.ts += 999;
	builder_page(&scene.builder, 1, scene.at.ts, 5);
	absence(&scene, ASLEEP, 2000000, 30000);
	leave(&scene, 0);
	CHECK_STR(
		play(&scene),
		"CPU:1 [LOST 5 EVENTS]\nint();\n/* on CPU 0.001 ms, asleep 2.000 ms, waiting for a CPU 0.030 ms; events were lost meanwhile */\n");
	replay_ask_event(&scene.replay, "sched:*", NULL);
	CHECK(strstr(play(&scene), "sched_switch:"));
}

TEST(a_call_that_is_still_asleep_at_the_end_is_slow)
{
	AUTO(scene)
	struct scene scene =
		timed(scene_new((struct calltree_filter){.slow = true, .slower_than = 5000}));

	scene.replay.metadata.until = scene.at.ts + 5000;
	enter(&scene, INT);
	scene.at.ts += 10;
	emit(&scene, BUILT_SWITCH, ASLEEP, 0);
	strings_add(&scene.replay.metadata.filter.hidden, "sched:sched_switch");
	CHECK_STR(play(&scene), "");
	scene.replay.metadata.until++;
	CHECK_STR(
		play(&scene),
		"int() {\n} /* int: cut */\n/* until the trace ended: on CPU 0.010 us, asleep 4.991 us, waiting for a CPU 0.000 us, interrupts 0.000 us */\n");
}

TEST(only_a_type_that_can_hold_an_error_is_taken_for_one)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});

	for (enum function function = INT; function < FUNCTIONS; function++) {
		leaf(&scene, function, 1, -22);
		leaf(&scene, function, 1, 0xfffffffe);
		leaf(&scene, function, 1, -1000);
		leaf(&scene, function, 1, 0);
	}
	CHECK_STR(play(&scene), "int(); /* ret=-EINVAL */\nint(); /* ret=-ENOENT */\n"
				"long(); /* ret=-EINVAL */\npointer(); /* ret=-EINVAL */\n");
	scene.json = true;
	CHECK(strstr(play(&scene), "\"retval\":-2,\"error\":\"ENOENT\"}}\n"));
	CHECK(strstr(scene.text, "\"retval\":\"0xffffffffffffffea\",\"error\":\"EINVAL\"}}\n"));
}

TEST(a_chain_goes_through_any_type_and_through_no_interrupt)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});

	enter(&scene, VOID);
	enter(&scene, LONG);
	enter(&scene, INT);
	leaf(&scene, INT, 1, -12);
	leave(&scene, 0);
	scene.at.flags = FLAG_HARDIRQ;
	leaf(&scene, INT, 1, -12);
	scene.at.flags = 0;
	leaf(&scene, INT, 1, -519);
	enter(&scene, ULONG);
	enter(&scene, VOID);
	leaf(&scene, UNTYPED, 1, 0xfffffff4);
	leave(&scene, -12);
	leave(&scene, -12);
	leave(&scene, -12);
	CHECK_STR(play(&scene),
		  "long() {\n  ulong() {\n    void() {\n      untyped(); /* ret=-ENOMEM */\n"
		  "    } /* void */\n  } /* ulong ret=-ENOMEM */\n} /* long ret=-ENOMEM */\n");
}

TEST(calls_without_a_value_show_only_where_no_cause_is_known)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});

	enter(&scene, LONG);
	enter(&scene, POINTER);
	leave_unknown(&scene);
	enter(&scene, INT);
	enter(&scene, VOID);
	enter(&scene, POINTER);
	leave_unknown(&scene);
	leave_unknown(&scene);
	enter(&scene, INT);
	leave_unknown(&scene);
	leave(&scene, -5);
	leave(&scene, -5);
	CHECK_STR(play(&scene), "long() {\n  int() {\n    int(); /* ret=? */\n"
				"  } /* int ret=-EIO */\n} /* long ret=-EIO */\n");
	CHECK(is_said(&scene, "trace again with -T long,int\n"));
	CHECK_INT(scene.replay.session.pipeline.lost_values, 4);
}

struct made_call {
	enum function function;
	int value;
	size_t count;
	struct made_call *children;
};

// NOLINTBEGIN(misc-no-recursion): the oracle is to be plain, and unlike the filter.
static void make_call(struct scene *scene, struct made_call *call, int depth)
{
	static const enum function functions[] = {INT, LONG, POINTER, VOID, BOOL};
	static const int values[] = {0, 1, -2, -2, -22};

	*call = (struct made_call){functions[unit_random() % 5], values[unit_random() % 5],
				   depth ? unit_random() % 4 : 0, NULL};
	call->children = mem_zalloc((call->count + 1) * sizeof(*call));
	enter(scene, call->function);
	for (size_t i = 0; i < call->count; i++)
		make_call(scene, &call->children[i], depth - 1);
	leave(scene, call->value);
}

static bool is_mute(const struct made_call *call)
{
	return call->function >= VOID || (call->function == POINTER && !call->value);
}

static bool add_chain(struct buf *out, const struct made_call *call, int error)
{
	size_t before = out->len;
	bool leads_on = !is_mute(call);

	if (!is_mute(call) && call->value != error)
		return false;
	buf_printf(out, "%d(", call->function);
	for (size_t i = 0; i < call->count; i++)
		leads_on |= add_chain(out, &call->children[i], error);
	buf_putc(out, ')');
	out->len = leads_on ? out->len : before;
	return leads_on;
}

static void add_chains(struct buf *out, const struct made_call *call)
{
	if (!is_mute(call) && call->value < 0 && add_chain(out, call, call->value))
		buf_puts(out, "0\n");
	for (size_t i = 0; is_mute(call) && i < call->count; i++)
		add_chains(out, &call->children[i]);
}

static void free_call(struct made_call *call)
{
	for (size_t i = 0; i < call->count; i++)
		free_call(&call->children[i]);
	free(call->children);
}
// NOLINTEND(misc-no-recursion)

TEST(chains_are_those_of_a_plain_walk_of_the_tree)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});
	AUTO(buf) struct buf want = {0};

	for (int root = 0; root < 1000; root++) {
		struct made_call call;

		make_call(&scene, &call, 5);
		add_chains(&want, &call);
		free_call(&call);
	}
	AUTO(mem) char *got = brackets(&scene);

	CHECK(strstr(buf_str(&want), "))))"));
	CHECK_STR(got, buf_str(&want));
}

TEST(both_filters_give_the_slow_failures_with_their_split)
{
	AUTO(scene) struct scene scene = timed(scene_new((struct calltree_filter){true, 10, true}));

	leaf(&scene, INT, 10, -2);
	leaf(&scene, INT, 11, 0);
	leaf(&scene, LONG, 11, -2);
	CHECK_STR(play(&scene), "long(); /* ret=-ENOENT */\n/* on CPU 0.011 us, asleep 0.000 us, "
				"waiting for a CPU 0.000 us, interrupts 0.000 us */\n");
}

static const char *explain(struct scene *scene)
{
	scene->replay.spec.format = scene->json ? TABLE_JSON : TABLE_TEXT;
	const char *text = replay_to(&scene->replay, &scene->builder, &failures_output);

	return strstr(text, "-7: ") ? strstr(text, "-7: ") + strlen("-7: ") : text;
}

TEST(an_error_is_explained_past_handled_ones_interrupts_and_a_false)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});

	enter(&scene, LONG);
	enter(&scene, INT);
	leaf(&scene, POINTER, 1, -EPERM);
	leave(&scene, 0);
	scene.at.flags = FLAG_HARDIRQ;
	leaf(&scene, POINTER, 1, -EPERM);
	scene.at.flags = 0;
	enter(&scene, BOOL);
	enter(&scene, INT);
	leaf(&scene, LONG, 1, -ENOENT);
	leave(&scene, -EPERM);
	leave(&scene, false);
	leaf(&scene, VOID, 1, -EPERM);
	leave(&scene, -EPERM);
	CHECK_STR(explain(&scene), "long() = -EPERM (Operation not permitted)\n"
				   "    first returned by int, after long returned ENOENT\n"
				   "    int < bool (false) < long\n");
	scene.json = true;
	CHECK(str_ends(
		explain(&scene),
		"\"origin\":\"int\",\"chain\":[{\"func\":\"int\",\"returned\":\"error\",\"after\":{\"func\":\"long\",\"error\":\"ENOENT\"}},"
		"{\"func\":\"bool\",\"returned\":\"false\"},{\"func\":\"long\",\"returned\":\"error\"}],\"complete\":true,\"incomplete\":false}\n"));
}

TEST(two_callees_with_one_error_are_both_named)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});

	enter(&scene, LONG);
	leaf(&scene, POINTER, 1, -EIO);
	leaf(&scene, INT, 1, -EIO);
	leave(&scene, -EIO);
	CHECK(str_ends(explain(&scene),
		       "    pointer < long\n    long also got this error from int\n"));
}

TEST(an_origin_is_not_claimed_where_a_value_or_an_event_was_lost)
{
	for (int loses_events = 0; loses_events < 2; loses_events++) {
		AUTO(scene)
		struct scene scene = scene_new((struct calltree_filter){.errors = true});

		enter(&scene, LONG);
		enter(&scene, INT);
		if (loses_events)
			builder_page(&scene.builder, 0, ++scene.at.ts, 5);
		enter(&scene, POINTER);
		if (loses_events)
			leave(&scene, 1);
		else
			leave_unknown(&scene);
		leave(&scene, -EIO);
		leave(&scene, -EIO);
		const char *text = explain(&scene);

		CHECK(strstr(text, "seen first in int; some calls or their values are missing\n"));
		CHECK_INT(strstr(text, "incomplete: 5 events were lost") != NULL, loses_events);
		scene.json = true;
		CHECK(strstr(explain(&scene), "\"complete\":false"));
	}
}

TEST(long_chains_are_left_to_top_so_that_the_text_fits_a_screen)
{
	AUTO(scene) struct scene scene = scene_new((struct calltree_filter){.errors = true});
	size_t lines = 0;

	for (int error = EIO; error < EIO + 5; error++) {
		for (int depth = 0; depth < 100; depth++)
			enter(&scene, POINTER);
		while (scene.open.len)
			leave(&scene, -error);
		scene.at.ts++;
	}
	const char *text = explain(&scene);

	for (const char *at = text; *at; at++)
		lines += *at == '\n';
	CHECK(lines <= 40);
	CHECK(str_ends(
		text,
		"and 3 more, which --top N shows: pointer E2BIG, pointer ENXIO, pointer EIO\n"));
	replay_set(&scene.replay, "top", "5");
	CHECK(strstr(explain(&scene), "pointer() = -EIO"));
}
