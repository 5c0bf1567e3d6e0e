/* A reader's query, from pages to the events that a view would get. */
#include "stage/narrow.h"

#include "builder.h"
#include "stage/filter.h"
#include "stage/rules.h"
#include "unit.h"

enum {
	CPUS = 2,
	TASK_CPU_BUFFER = CPUS,
	SHELL = 100,
	FUNCTIONS = 6,
	THREAD = 0x10000
};

/* Writes "a{" and "}" for a call, with ~ at an end that is cut; a task's id for any other event. */
struct scribe {
	struct sink sink;
	struct buf text;
	int open;
};

struct story {
	struct builder builder;
	struct origin at;
	struct query query;
	struct filter_spec stored;
	struct scribe scribe;
	struct error err;
	int checked;
};

#define STORY_INIT       \
	((struct story){ \
		.builder.machine = {false, 8, 512}, .at = {.tid = SHELL}, .query = QUERY_INIT})

static void story_release(struct story *story)
{
	struct strings *lists[] = {&story->query.roots, &story->query.skips, &story->query.only,
				   &story->query.never, &story->query.comms};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		strings_release(lists[i]);
	vec_each(event, &story->query.events) {
		strings_release(&event->patterns);
		strings_release(&event->filters);
	}
	vec_free(&story->query.events);
	ints_release(&story->query.pids);
	ints_release(&story->query.tids);
	ints_release(&story->query.cpus);
	filter_spec_release(&story->stored);
	builder_release(&story->builder);
	buf_release(&story->scribe.text);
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

static void write_down(struct sink *sink, const struct event *event)
{
	struct scribe *scribe = (struct scribe *)sink;
	const struct call *call = event->call;

	if (event->kind == EVENT_ENTER) {
		CHECK_INT(call->level, ++scribe->open);
		buf_printf(&scribe->text, "%s%c{", call->entry_lost ? "~" : "",
			   (int)call->func ?: '?');
	} else if (event->kind == EVENT_LEAVE) {
		CHECK_INT(call->level, scribe->open--);
		buf_puts(&scribe->text, event->exit_lost ? "~}" : "}");
	} else if (event->kind == EVENT_FUNCTION) {
		buf_putc(&scribe->text, (char)call->func);
	} else {
		buf_printf(&scribe->text, event->task ? "(%d)" : "!",
			   event->task ? event->task->tid : 0);
	}
}

static void settle(struct sink *sink, uint64_t until)
{
	if (until == UINT64_MAX)
		CHECK_INT(((struct scribe *)sink)->open, 0);
}

static void keep(struct sink *sink)
{
	(void)sink;
}

static const char *told(struct story *story)
{
	struct formats *formats = builder_formats(&story->builder);
	struct model *model = model_new(&story->builder.machine, formats,
					&(struct name_source){.symbols = {find_symbol, NULL}});
	struct sink *narrow = narrow_new(&story->query, model, CPUS - 1, &story->scribe.sink);
	struct sink *filter = filter_new(&story->stored, model, narrow);

	story->scribe.sink = (struct sink){write_down, settle, keep};
	story->scribe.text.len = 0;
	model_connect(model, filter);
	for (int cpu_buffer = 0; cpu_buffer <= TASK_CPU_BUFFER; cpu_buffer++)
		merge_add_cpu_buffer(
			model->merge,
			(struct cpu_buffer){.cpu = cpu_buffer % CPUS,
					    .internal = cpu_buffer == TASK_CPU_BUFFER});
	builder_rewind(&story->builder);
	builder_push(&story->builder, model->merge, UINT64_MAX);
	model_run(model, UINT64_MAX);
	story->checked = narrow_check(narrow, &story->err);
	filter->free(filter);
	model_free(model);
	formats_free(formats);
	return buf_str(&story->scribe.text);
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

static void ask_event(struct story *story, const char *pattern, const char *filter)
{
	vec_push(&story->query.events, (struct event_query){0});
	strings_add(&vec_last(&story->query.events)->patterns, pattern);
	if (filter)
		strings_add(&vec_last(&story->query.events)->filters, filter);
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
static void expect(const struct query *query, const char **at, int level, struct buf *want)
{
	while (**at && **at != '}') {
		char name = **at;
		bool root = lists(&query->roots, name), skip = lists(&query->skips, name);
		bool hooked = !lists(&query->never, name) &&
			      (!query->only.len || lists(&query->only, name) || root || skip);
		bool shown = hooked && !skip && level >= 0 &&
			     (level || root || !query->roots.len) &&
			     (!query->depth || level < query->depth);

		*at += 2;
		if (shown)
			buf_printf(want, "%c{", name);
		expect(query, at, hooked && skip ? -1 : level + shown, want);
		buf_puts(want, shown ? "}" : "");
		++*at;
	}
}

static void ask_at_random(struct query *query)
{
	struct strings *all[] = {&query->roots, &query->skips, &query->only, &query->never};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		for (uint64_t count = unit_random() % 2 * (1 + unit_random() % 2); count; count--)
			strings_addf(all[i], "%c", (char)('a' + unit_random() % FUNCTIONS));
	query->depth = (int)(unit_random() % 4);
}

TEST(a_query_keeps_the_calls_that_the_kernel_would_have_recorded)
{
	for (int batch = 0; batch < 400; batch++) {
		AUTO(story) struct story story = STORY_INIT;
		AUTO(buf) struct buf script = {0};
		AUTO(buf) struct buf want = {0};

		grow_tree(&script, 0);
		act(&story, buf_str(&script));
		ask_at_random(&story.query);
		expect(&story.query, &(const char *){script.data}, 0, &want);
		if (!CHECK_STR(told(&story), buf_str(&want)))
			return;
	}
}

/* The scribe checks the levels and the balance. */
TEST(calls_stay_nested_under_any_query_with_moves_and_losses)
{
	for (int batch = 0; batch < 400; batch++) {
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
		ask_at_random(&story.query);
		story.stored.threshold = unit_random() % 2 * 4;
		story.query.from = unit_random() % (story.at.ts + 1);
		story.query.to = story.query.from + unit_random() % (story.at.ts + 1);
		if (unit_random() % 2)
			vec_push(&story.query.cpus, 1);
		told(&story);
	}
}

TEST(a_query_and_the_stored_selection_must_both_hold)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "c{}a{b{c{d{}}}}");
	strings_add(&story.stored.roots, "a");
	story.stored.depth = 3;
	strings_add(&story.query.roots, "c");
	CHECK_STR(told(&story), "c{}");
}

TEST(a_call_across_an_edge_of_the_time_is_cut)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "a{b{}c{}d{}}e{");
	story.query.from = 3;
	story.query.to = 6;
	CHECK_STR(told(&story), "~a{~b{}c{}d{~}~}");
	story.at.ts = 100;
	act(&story, "f{");
	story.at.ts = 200;
	builder_event(&story.builder, story.at, BUILT_EXIT, 'f', 0, 101, 200, 0, 0);
	story.query.from = 150;
	story.query.to = 160;
	CHECK_STR(told(&story), "~f{~}");
}

TEST(a_call_that_moves_between_cpus_is_cut_on_each)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "a{b{}1c{}}");
	vec_push(&story.query.cpus, 0);
	CHECK_STR(told(&story), "a{b{}~}");
	story.query.cpus.at[0] = 1;
	CHECK_STR(told(&story), "~a{c{}}");
}

TEST(a_lost_entry_is_no_root_until_its_exit_names_it_and_the_loss_stays)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "!-a{b{}}a{b{}}");
	CHECK_STR(told(&story), "!~?{b{}}a{b{}}");
	strings_add(&story.query.roots, "a");
	CHECK_STR(told(&story), "!~a{}a{b{}}");
}

TEST(events_and_functions_mix_as_they_do_live)
{
	AUTO(story) struct story story = STORY_INIT;

	act(&story, "A.BC.");
	strings_add(&story.query.never, "a");
	CHECK_STR(told(&story), "(100)bc(100)");
	strings_add(&story.query.only, "[ab]");
	CHECK_STR(told(&story), "b");
	ask_event(&story, "test:", "n > 2");
	CHECK_STR(told(&story), "b(100)");
	strings_release(&story.query.never);
	strings_release(&story.query.only);
	CHECK_STR(told(&story), "(100)");
	ask_event(&story, "tick", "n == 2");
	CHECK_STR(told(&story), "(100)(100)");
	CHECK_INT(story.checked, 0);
	ask_event(&story, "tock", NULL);
	told(&story);
	CHECK_INT(story.checked, -1);
	CHECK_STR(story.err.hint, "did you mean 'tick'?");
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
		ask_event(&story, "tick", NULL);
		vec_push(&story.query.tids, SHELL);
		CHECK_STR(told(&story), "(100)(102)(103)");
		vec_push(&story.query.pids, SHELL);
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
}

TEST(a_stored_selection_has_many_names_but_few_globs)
{
	AUTO(filter_spec) struct filter_spec spec = {0};

	for (int i = 0; i < MAX_STORED_PATTERNS; i++)
		strings_addf(&spec.roots, i < MAX_STORED_GLOBS ? "f%d*" : "f%d", i);
	CHECK(filter_spec_limit(&spec));
	strings_add(&spec.skips, "one_more");
	CHECK(!filter_spec_limit(&spec) && !spec.roots.len);
	for (int i = 0; i <= MAX_STORED_GLOBS; i++)
		strings_addf(&spec.stacked, ":mod:m%d", i);
	CHECK(!filter_spec_limit(&spec));
}
