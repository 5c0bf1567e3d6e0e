/* The filters of a recording, from pages to the events that a view would get. */
#include "replay.h"
#include "stage/rules.h"
#include "unit.h"

enum {
	CPUS = 2,
	TASK_CPU_BUFFER = CPUS,
	SHELL = 100,
	FUNCTIONS = 6,
	THREAD = 0x10000
};

struct story {
	struct builder builder;
	struct origin at;
	struct replay replay;
};

#define STORY_INIT                                                \
	((struct story){.builder.machine = {false, 8, 512, NULL}, \
			.at = {.tid = SHELL},                     \
			.replay = REPLAY_INIT(CPUS, .symbols = {find_symbol, NULL})})

static void story_release(struct story *story)
{
	replay_release(&story->replay);
	builder_release(&story->builder);
}

/* A function's address is the letter that names it. */
static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	static const char *const names[FUNCTIONS] = {"a", "b", "c", "d", "e", "f"};

	(void)context;
	(void)module;
	*offset = 0;
	return addr - 'a' < FUNCTIONS ? names[addr - 'a'] : NULL;
}

/* Writes "a{" and "}" for a call, with ~ at an end that is cut; a task's id for any other event. */
struct scribe {
	struct output output;
	int open;
};

static void write_down(void *self, const struct event *event)
{
	struct scribe *scribe = self;
	const struct call *call = event->call;

	if (event->kind == EVENT_ENTER) {
		CHECK(++scribe->open > 0);
		buf_printf(&scribe->output.out->buf, "%s%c{", call->entry_lost ? "~" : "",
			   (int)call->func ?: '?');
	} else if (event->kind == EVENT_LEAVE) {
		CHECK(scribe->open-- > 0);
		buf_puts(&scribe->output.out->buf, event->exit_lost ? "~}" : "}");
	} else if (event->kind == EVENT_FUNCTION) {
		buf_putc(&scribe->output.out->buf, (char)call->func);
	} else {
		buf_printf(&scribe->output.out->buf, event->task ? "(%d)" : "!",
			   event->task ? event->task->tid : 0);
	}
}

static void finish(void *self)
{
	CHECK_INT(((struct scribe *)self)->open, 0);
}

static const char *told(struct story *story)
{
	static const struct output_type scribe = {
		.stage = {.size = sizeof(struct scribe), .event = write_down}, .finish = finish};

	return replay_to(&story->replay, &story->builder, &scribe);
}

/*
 * "a{b{}}" is calls, "." an event, a capital a function record, a digit a move to that CPU, "!" a
 * loss, and "-" makes the next record the lost one. Each record is a nanosecond after the last.
 */
static void act(struct story *story, const char *script)
{
	struct builder *builder = &story->builder;
	uint64_t funcs[64] = {0}, began[64] = {0}, depth = 0;

	for (const char *at = script; *at; at++) {
		if (*at == '0' || *at == '1')
			story->at.cpu_buffer = (size_t)(*at - '0');
		if (*at == '!')
			builder_page(builder, story->at.cpu_buffer, story->at.ts + 1, 1);
		if (!strchr("{}.ABCDEF", *at))
			continue;
		story->at.ts++;
		if (*at == '{') {
			funcs[depth] = (uint64_t)at[-1];
			began[depth++] = story->at.ts;
			if (at - script < 2 || at[-2] != '-')
				builder_event(builder, story->at, BUILT_ENTRY, funcs[depth - 1],
					      depth - 1);
		} else if (*at == '}') {
			depth--;
			builder_event(builder, story->at, BUILT_EXIT, funcs[depth], depth,
				      began[depth], story->at.ts, 0, 0);
		} else if (*at == '.') {
			builder_event(builder, story->at, BUILT_TICK, story->at.ts);
		} else {
			builder_event(builder, story->at, BUILT_FUNCTION,
				      (uint64_t)(*at - 'A' + 'a'), 'f');
		}
	}
}

static void grow_tree(struct buf *script, int depth)
{
	for (uint64_t calls = depth < 6 ? unit_random() % 4 : 0; calls; calls--) {
		buf_printf(script, "%c{", (char)('a' + unit_random() % FUNCTIONS));
		grow_tree(script, depth + 1);
		buf_putc(script, '}');
	}
}

static bool lists(const struct strings *list, char function)
{
	return strings_has(list, (char[]){function, '\0'});
}

/* What the kernel would have recorded, worked out on the tree. A level of -1 hides all. */
static void expect(const struct spec *spec, const char **at, int level, struct buf *want)
{
	while (**at && **at != '}') {
		char name = **at;
		bool root = lists(&spec->functions[LIST_GRAPH], name),
		     skip = lists(&spec->functions[LIST_NOGRAPH], name);
		bool hooked = !lists(&spec->functions[LIST_NOTRACE], name) &&
			      (!spec->functions[LIST_TRACE].len ||
			       lists(&spec->functions[LIST_TRACE], name) || root || skip);
		bool shown = hooked && !skip && level >= 0 &&
			     (level || root || !spec->functions[LIST_GRAPH].len) &&
			     (!spec->graph.depth || level < spec->graph.depth);

		*at += 2;
		if (shown)
			buf_printf(want, "%c{", name);
		expect(spec, at, hooked && skip ? -1 : level + shown, want);
		buf_puts(want, shown ? "}" : "");
		++*at;
	}
}

static void ask_at_random(struct spec *spec)
{
	struct strings *all[] = {&spec->functions[LIST_GRAPH], &spec->functions[LIST_NOGRAPH],
				 &spec->functions[LIST_TRACE], &spec->functions[LIST_NOTRACE]};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		for (uint64_t count = unit_random() % 2 * (1 + unit_random() % 2); count; count--)
			strings_addf(all[i], "%c", (char)('a' + unit_random() % FUNCTIONS));
	spec->graph.depth = (int)(unit_random() % 4);
}

TEST(a_query_keeps_the_calls_that_the_kernel_would_have_recorded)
{
	for (int round = 0; round < 400; round++) {
		AUTO(story) struct story story = STORY_INIT;
		AUTO(buf) struct buf script = {0};
		AUTO(buf) struct buf want = {0};

		grow_tree(&script, 0);
		act(&story, buf_str(&script));
		ask_at_random(&story.replay.spec);
		expect(&story.replay.spec, &(const char *){script.data}, 0, &want);
		if (!CHECK_STR(told(&story), buf_str(&want)))
			return;
	}
}

/* The scribe checks the balance. */
TEST(calls_stay_nested_under_any_query_with_moves_and_losses)
{
	for (int round = 0; round < 400; round++) {
		AUTO(story) struct story story = STORY_INIT;
		AUTO(buf) struct buf tree = {0};
		AUTO(buf) struct buf script = {0};

		grow_tree(&tree, 0);
		for (size_t i = 0; i < tree.len; i++) {
			if (tree.data[i] != '{' && unit_random() % 8 == 0)
				buf_puts(&script, (const char *[]){"0", "1", ".", "!",
								   "!-"}[unit_random() % 5]);
			buf_putc(&script, tree.data[i]);
		}
		act(&story, buf_str(&script));
		ask_at_random(&story.replay.spec);
		story.replay.metadata.filter.threshold = unit_random() % 2 * 4;
		story.replay.spec.from = unit_random() % (story.at.ts + 1);
		story.replay.spec.to = story.replay.spec.from + unit_random() % (story.at.ts + 1);
		if (unit_random() % 2)
			vec_push(&story.replay.spec.target.cpus, 1);
		told(&story);
	}
}

TEST(a_query_and_the_stored_selection_must_both_hold)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "c{}a{b{c{d{}}}}");
	strings_add(&story.replay.metadata.filter.roots, "a");
	story.replay.metadata.filter.depth = 3;
	strings_add(&story.replay.spec.functions[LIST_GRAPH], "c");
	CHECK_STR(told(&story), "c{}");
}

TEST(a_call_across_an_edge_of_the_time_is_cut)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "a{b{}c{}d{}}e{");
	story.replay.spec.from = 3;
	story.replay.spec.to = 6;
	CHECK_STR(told(&story), "~a{~b{}c{}d{~}~}");
	story.at.ts = 100;
	act(&story, "f{");
	story.at.ts = 200;
	builder_event(&story.builder, story.at, BUILT_EXIT, 'f', 0, 101, 200, 0, 0);
	story.replay.spec.from = 150;
	story.replay.spec.to = 160;
	CHECK_STR(told(&story), "~f{~}");
}

TEST(a_call_that_moves_between_cpus_is_cut_on_each)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "a{b{}1c{}}");
	vec_push(&story.replay.spec.target.cpus, 0);
	CHECK_STR(told(&story), "a{b{}~}");
	story.replay.spec.target.cpus.at[0] = 1;
	CHECK_STR(told(&story), "~a{c{}}");
}

TEST(a_lost_entry_is_no_root_until_its_exit_names_it_and_the_loss_stays)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "!-a{b{}}a{b{}}");
	CHECK_STR(told(&story), "!~?{b{}}a{b{}}");
	strings_add(&story.replay.spec.functions[LIST_GRAPH], "a");
	CHECK_STR(told(&story), "!~a{}a{b{}}");
}

TEST(events_and_functions_mix_as_they_do_live)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "A.BC.");
	strings_add(&story.replay.spec.functions[LIST_NOTRACE], "a");
	CHECK_STR(told(&story), "(100)bc(100)");
	strings_add(&story.replay.spec.functions[LIST_TRACE], "[ab]");
	CHECK_STR(told(&story), "b");
	replay_ask_event(&story.replay, "test:", "n > 2");
	CHECK_STR(told(&story), "b(100)");
	strings_release(&story.replay.spec.functions[LIST_NOTRACE]);
	strings_release(&story.replay.spec.functions[LIST_TRACE]);
	CHECK_STR(told(&story), "(100)");
	replay_ask_event(&story.replay, "tick", "n == 2");
	CHECK_STR(told(&story), "(100)(100)");
	CHECK_INT(story.replay.checked, 0);
	replay_ask_event(&story.replay, "tock", NULL);
	told(&story);
	CHECK_INT(story.replay.checked, -1);
	CHECK_STR(story.replay.err.hint, "did you mean 'tick'?");
}

static void bear(struct story *story, size_t cpu_buffer, int parent, int child, uint64_t flags)
{
	builder_event(&story->builder,
		      ((struct origin){cpu_buffer, ++story->at.ts, parent, 0, "sh"}), BUILT_NEWTASK,
		      (uint64_t)child, flags);
	story->at.tid = child;
	act(story, ".");
}

/* kft keeps births in a buffer of their own; trace-cmd has them among the events, if at all. */
TEST(an_id_takes_its_heirs_but_not_a_stranger_who_reuses_an_heirs_id)
{
	for (size_t cpu_buffer = 0; cpu_buffer <= TASK_CPU_BUFFER; cpu_buffer += TASK_CPU_BUFFER) {
		AUTO(story) struct story story = STORY_INIT;

		bear(&story, cpu_buffer, 1, SHELL, 0);
		bear(&story, cpu_buffer, SHELL, 101, THREAD);
		bear(&story, cpu_buffer, SHELL, 102, 0);
		bear(&story, cpu_buffer, 102, 103, THREAD);
		bear(&story, cpu_buffer, 101, 104, 0);
		bear(&story, cpu_buffer, 1, 102, 0);
		replay_ask_event(&story.replay, "tick", NULL);
		vec_push(&story.replay.spec.target.tids, SHELL);
		CHECK_STR(told(&story), "(100)(102)(103)");
		vec_push(&story.replay.spec.target.pids, SHELL);
		CHECK_STR(told(&story), "(100)(101)(102)(103)(104)");
	}
}

TEST(rules_match_copies_modules_and_system_calls_of_any_machine)
{
	AUTO(rules) struct rules rules = {.syscalls = true};

	rules_add(&rules, "lock", 1);
	rules_add(&rules, "lock:mod:ext-4", 2);
	rules_add(&rules, ":mod:ext*", 4);
	rules_add(&rules, "sys_read", 8);
	rules_add(&rules, "sys_getpid", 16);
	rules_add(&rules, "lock.part.0", 32);
	CHECK_INT(rules_match(&rules, "lock.part.0.isra.1", NULL), 1 | 32);
	CHECK_INT(rules_match(&rules, "lock", "ext_4"), 1 | 2 | 4);
	CHECK_INT(rules_match(&rules, "lock.cold", NULL) | rules_match(&rules, "locks", NULL), 0);
	CHECK_INT(rules_match(&rules, "__arm64_sys_read", NULL), 8);
	CHECK_INT(rules_match(&rules, "__do_sys_read", NULL), 0);
	CHECK_INT(rules_match(&rules, "__do_sys_getpid", NULL), 16);
	rules_add(&rules, "sys_f*", 64);
	CHECK_INT(rules_match(&rules, "__x64_sys_fsync", NULL), 64);
	CHECK_INT(rules_match(&rules, "__do_sys_fork", NULL), 64);
	CHECK_INT(rules_match(&rules, "sys_fillrect", NULL), 64);
	CHECK_INT(rules.globs.at[1]->others.len, 1);
}

TEST(a_stored_selection_has_many_names_but_few_globs)
{
	AUTO(stored_filter) struct stored_filter spec = {0};

	for (int i = 0; i < MAX_STORED_PATTERNS; i++)
		strings_addf(&spec.roots, i < MAX_STORED_GLOBS ? "f%d*" : "f%d", i);
	CHECK(rules_fit(&spec));
	strings_add(&spec.skips, "one_more");
	CHECK(!rules_fit(&spec));
	stored_filter_release(&spec);
	for (int i = 0; i <= MAX_STORED_GLOBS; i++)
		strings_addf(&spec.stacked, ":mod:m%d", i);
	CHECK(!rules_fit(&spec));
}
