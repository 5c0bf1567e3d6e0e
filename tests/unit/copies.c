/*
 * For any recording and filters, these give the same events: `report FILTERS`, `convert FILTERS`
 * followed by `report`, and libkft with those filters.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "api/kft.h"
#include "base/file.h"
#include "session/filters.h"
#include "world.h"

/* Pairs of an option's name and its value, which is empty for a flag. */
static void choose_filters(struct strings *words, uint64_t last)
{
	uint64_t from = unit_random() % last;
	uint64_t to = from + unit_random() % last;
	AUTO(mem) char *time = str_format("%" PRIu64 "ns,%" PRIu64 "ns", from, to);
	AUTO(mem)
	char *tid = str_format("%d", WORLD_FIRST_TID + (int)(unit_random() % WORLD_TASKS));
	const char *const choices[][2] = {
		{"graph-funcs", any_of(world_functions)},
		{"nograph-funcs", any_of(world_functions)},
		{"trace-funcs", "[abc]"},
		{"notrace-funcs", any_of(world_functions)},
		{"depth", "2"},
		{"event", one_in(2) ? "tick" : "sched:*"},
		{"pid", tid},
		{"tid", tid},
		{"cpu", one_in(2) ? "0" : "1,2"},
		{"comm", any_of(world_comms)},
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
		uint64_t last = world_record(fd, (struct world_options){one_in(2), .steps = 300});
		ptrdiff_t size = check_copy(fd, copy, last);

		if (size < 0 || (size && check_copy(copy, copy_of_copy, last) < 0))
			return;
		compared += size > 1000;
	}
	CHECK(compared > 200);
}
