/*
 * For any recording and filters, these give the same events: `report FILTERS`, `convert FILTERS`
 * followed by `report`, and libkft with those filters.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "api/kft.h"
#include "base/file.h"
#include "replay.h"
#include "session/filters.h"
#include "unit.h"

enum {
	CPUS = 3,
	TASKS = 4,
	FUNCTIONS = 5,
	DEEPEST = 6,
	FIRST_TID = 100
};

static const char *const function_names[] = {"a", "b", "c", "d", "e"};
static const char *const task_names[] = {"cat", "sh", "ls"};

struct walker {
	size_t cpu, depth;
	bool is_off_cpu, is_thread;
	int leader; /* of a thread */
	uint64_t funcs[DEEPEST], began[DEEPEST];
};

struct world {
	struct builder builder;
	struct replay replay;
	struct walker tasks[TASKS];
	uint64_t now;
};

static bool one_in(uint64_t count)
{
	return unit_random() % count == 0;
}

#define any_of(list) ((list)[unit_random() % ARRAY_SIZE(list)])

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context, (void)module;
	*offset = addr % 0x100;
	return addr / 0x100 - 1 < FUNCTIONS ? function_names[addr / 0x100 - 1] : NULL;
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
	if (is_lost)
		builder_page(&world->builder, at.cpu_buffer, at.ts, 1);
	else if (enters)
		builder_event(&world->builder, at, BUILT_ENTRY, task->funcs[depth], depth,
			      unit_random() % 9);
	else
		builder_event(&world->builder, at, BUILT_EXIT, task->funcs[depth], depth,
			      task->began[depth], at.ts, one_in(3) ? 0 : (uint64_t)-2, 0);
}

/* The leader dies, the thread goes on under its id, and later a new process takes the thread's. */
static void step_exec(struct world *world, struct walker *thread, int tid)
{
	struct walker *leader = &world->tasks[thread->leader - FIRST_TID];
	struct origin own = {CPUS, world->now, thread->leader, 0, any_of(task_names)};

	thread->is_thread = false;
	if (leader == thread || leader->is_thread)
		return;
	builder_event(&world->builder, own, BUILT_DEATH, (uint64_t)own.tid);
	*leader = *thread;
	for (uint64_t calls = unit_random() % 4; calls; calls--)
		step_call(world, leader,
			  (struct origin){leader->cpu, world->now += 3000, own.tid, 0, NULL},
			  false);
	own.ts = ++world->now;
	own.name = any_of(task_names);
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
	struct origin own = {CPUS, world->now, tid, 0, any_of(task_names)};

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
	} else {
		step_call(world, task, at, loses && one_in(30));
	}
}

static void choose_stored_filter(struct stored_filter *filter)
{
	if (one_in(3))
		strings_add(&filter->roots, any_of(function_names));
	filter->threshold = one_in(3) ? 20000 : 0;
	filter->depth = one_in(4) ? 3 : 0;
	filter->calltree = (struct calltree_filter){filter->timed = one_in(4), 100000, one_in(8)};
	if (filter->timed)
		strings_split(&filter->hidden, "sched:sched_switch,sched:sched_wakeup", ",");
}

static void export_to(struct session *session, int fd)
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

/* Returns the time of its last event. */
static uint64_t make_recording(int fd)
{
	struct world world = {.builder.machine = {one_in(2), 8, 512},
			      .replay = REPLAY_INIT(CPUS, .symbols = {find_symbol, NULL},
						    .prototype = find_prototype)};
	bool loses = one_in(2);
	struct error err;

	for (int tid = FIRST_TID; tid < FIRST_TID + TASKS; tid++)
		builder_event(&world.builder,
			      ((struct origin){CPUS, ++world.now, 1, 0, any_of(task_names)}),
			      BUILT_NEWTASK, (uint64_t)tid, 0);
	for (int i = 0; i < 300; i++)
		step(&world, loses);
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

/* Pairs of an option's name and its value, which is empty for a flag. */
static void choose_filters(struct strings *words, uint64_t last)
{
	uint64_t from = unit_random() % last;
	uint64_t to = from + unit_random() % last;
	AUTO(mem) char *time = str_format("%" PRIu64 "ns,%" PRIu64 "ns", from, to);
	AUTO(mem) char *tid = str_format("%d", FIRST_TID + (int)(unit_random() % TASKS));
	const char *const choices[][2] = {
		{"graph-funcs", any_of(function_names)},
		{"nograph-funcs", any_of(function_names)},
		{"trace-funcs", "[abc]"},
		{"notrace-funcs", any_of(function_names)},
		{"depth", "2"},
		{"event", one_in(2) ? "tick" : "sched:*"},
		{"pid", tid},
		{"tid", tid},
		{"cpu", one_in(2) ? "0" : "1,2"},
		{"comm", any_of(task_names)},
		{"time", time},
		{"slower-than", "2ms"},
		{"errors", ""},
		{"where", "$retval < 0"},
		{"max-events", one_in(2) ? "3" : "20"},
		{"stop-on", one_in(2) ? "tick" : "error"},
	};

	for (uint64_t count = 1 + unit_random() % 3; count; count--) {
		const char *const *choice = any_of(choices);

		if (str_eq(choice[0], "stop-on") && strings_has(words, "stop-on"))
			continue;
		strings_add(words, choice[0]);
		strings_add(words, choice[1]);
	}
}

struct reader {
	char *path;
	struct spec spec;
	struct session session;
};

static void reader_release(struct reader *reader)
{
	session_release(&reader->session);
	spec_release(&reader->spec);
	free(reader->path);
}

/* False if the filters are refused. */
static bool reader_open(struct reader *reader, int fd, const struct strings *filters,
			const struct output_type *type)
{
	AUTO(options) struct options options = {0};
	struct error err;

	reader->spec = SPEC_INIT;
	reader->spec.input = reader->path = str_format("/proc/self/fd/%d", fd);
	reader->spec.format = type == &trace_output ? TABLE_JSON : TABLE_TEXT;
	filters_add_recorded(&options, &reader->spec);
	for (size_t i = 0; i < filters->len; i += 2) {
		const struct option_spec *option = option_find(options.at, filters->at[i]);

		CHECK_INT(option->set(option, filters->at[i + 1], &err), 0);
	}
	return CHECK_INT(session_init(&reader->session, &reader->spec, type, NULL, &err), 0) &&
	       CHECK_INT(session_open(&reader->session, &err), 0) &&
	       session_run_first_pass(&reader->session, &err) == 0;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NULL if the filters are refused. */
static char *library_lines(const char *path, const struct strings *filters)
{
	struct kft_recording *recording = kft_open(path, 0);
	AUTO(buf) struct buf lines = {0};

	for (size_t i = 0; i < filters->len; i += 2)
		kft_filter(recording, filters->at[i],
			   *filters->at[i + 1] ? filters->at[i + 1] : NULL);
	for (struct kft_event *event; (event = kft_next(recording));)
		buf_printf(&lines, "%s\n", kft_event_json(event));
	bool is_refused = kft_error(recording);

	kft_close(recording);
	return is_refused ? NULL : buf_detach(&lines);
}

/*
 * NULL if the filters are refused. It checks that libkft agrees. --errors gives a chain as its root
 * ends, and a copy lacks the roots that succeeded, so its chains may come in another order. Those
 * lines are sorted, and so are those of --where, whose copy has its trees in time order.
 */
static char *report(int fd, const struct strings *filters, bool sorts)
{
	AUTO(reader) struct reader reader = {0};
	AUTO(writer) struct writer out = {.fd = -1};
	AUTO(strings) struct strings lines = {0};
	struct error err;
	bool is_accepted = reader_open(&reader, fd, filters, &trace_output);
	AUTO(mem) char *from_library = library_lines(reader.path, filters);

	if (is_accepted) {
		session_start(&reader.session, &out);
		session_run(&reader.session, &err);
		session_finish(&reader.session);
		is_accepted = session_check(&reader.session, &err) == 0;
	}
	CHECK_STR(from_library, is_accepted ? buf_str(&out.buf) : NULL);
	if (!is_accepted)
		return NULL;
	CHECK_INT(session_check_damage(&reader.session, &err), 0);
	strings_split(&lines, buf_str(&out.buf), "\n");
	if (sorts || reader.session.pipeline.calltree.errors)
		vec_sort(&lines, compare_lines);
	return strings_join(&lines, "\n");
}

/* Returns how many bytes of events it has compared, or -1 after a difference. */
static ptrdiff_t check_copy(int fd, int copy, uint64_t last)
{
	AUTO(strings) struct strings filters = {0};
	AUTO(reader) struct reader converter = {0};

	choose_filters(&filters, last);
	bool sorts = strings_has(&filters, "where");
	AUTO(mem) char *filtered = report(fd, &filters, sorts);

	if (!filtered || !strstr(filtered, "ftrace:") ||
	    !CHECK(reader_open(&converter, fd, &filters, &dat_output)))
		return 0;
	export_to(&converter.session, copy);
	AUTO(mem) char *copied = report(copy, &(struct strings){0}, sorts);
	AUTO(mem) char *asked = strings_join(&filters, " ");
	size_t same = 0;

	if (str_eq(copied, filtered))
		return (ptrdiff_t)strlen(filtered);
	while (copied[same] == filtered[same])
		same++;
	while (same && copied[same - 1] != '\n')
		same--;
	AUTO(mem) char *got = str_format("%s: %.400s", asked, copied + same);
	AUTO(mem) char *wanted = str_format("%s: %.400s", asked, filtered + same);

	CHECK_STR(got, wanted);
	return -1;
}

TEST(a_filtered_copy_and_libkft_have_the_events_of_a_filtered_report)
{
	size_t compared = 0;

	for (int round = 0; round < 400; round++) {
		AUTO(fd) int fd = memfd_create("recording", MFD_CLOEXEC);
		AUTO(fd) int copy = memfd_create("copy", MFD_CLOEXEC);
		AUTO(fd) int copy_of_copy = memfd_create("copy", MFD_CLOEXEC);
		uint64_t last = make_recording(fd);
		ptrdiff_t size = check_copy(fd, copy, last);

		if (size < 0 || (size && check_copy(copy, copy_of_copy, last) < 0))
			return;
		compared += size > 1000;
	}
	CHECK(compared > 200);
}
