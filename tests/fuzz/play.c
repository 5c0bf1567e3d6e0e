/* What the targets for recordings share: every way in which kft reads one. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "session/session.h"

/* A few bytes can stand for millions of events, which is slow and finds nothing. */
#define MOST_STEPS 2

static const struct way {
	const struct output_type *type;
	enum table_format format;
	const char *flag;
} ways[] = {
	{&trace_output, TABLE_TEXT, NULL},
	{&trace_output, TABLE_JSON, NULL},
	{&syscalls_output, TABLE_TEXT, "with-summary"},
	{&syscalls_output, TABLE_JSON, "with-summary"},
	{&summary_output, TABLE_TEXT, NULL},
	{&profile_output, TABLE_TEXT, NULL},
	{&tree_output, TABLE_TEXT, NULL},
	{&latency_output, TABLE_TEXT, NULL},
	{&flame_output, TABLE_TEXT, NULL},
	{&chrome_output, TABLE_TEXT, "all"},
	{&pprof_output, TABLE_TEXT, NULL},
	{&ctf_output, TABLE_TEXT, "all"},
	{&dat_output, TABLE_TEXT, NULL},
};

static void play(struct session *session, struct writer *out)
{
	struct error err;
	bool has_more = true;

	session_start(session, out);
	for (int left = MOST_STEPS; left && has_more; left--)
		has_more = session_step(session);
	if (!has_more && !out->error && output_check(session->output, &err) == 0)
		session_finish(session);
	writer_flush(out);
}

static void export(struct session *session, struct writer *out)
{
	char folder[] = "/tmp/kft-fuzz-XXXXXX";
	bool is_folder = session->output->type->is_folder;
	AUTO(fd)
	int fd = is_folder ? open(mkdtemp(folder), O_RDONLY | O_DIRECTORY)
			   : memfd_create("export", 0);
	AUTO(fd) int scratch = memfd_create("scratch", 0);
	AUTO(strings) struct strings names = {0};

	out->fd = fd;
	session->output->scratch_fd = scratch;
	play(session, out);
	if (!is_folder)
		return;
	dir_list(fd, ".", &names);
	vec_each(name, &names)
		unlinkat(fd, *name, 0);
	REQUIRE(rmdir(folder) == 0);
}

static void view(struct session *session, struct writer *out)
{
	AUTO(fd) int fd = memfd_create("view", 0);
	AUTO(buf) struct buf text = {0};

	out->fd = fd;
	play(session, out);
	REQUIRE(lseek(fd, 0, SEEK_SET) == 0 && fd_read_all(fd, &text, SIZE_MAX / 2) == 0);
	(session->output->format == TABLE_JSON ? require_json : require_text)(text.data, text.len);
}

void play_recording(const void *bytes, size_t size, size_t pick)
{
	const struct way *way = &ways[pick % ARRAY_SIZE(ways)];
	size_t variant = pick / ARRAY_SIZE(ways);
	AUTO(fd) int fd = memfd_create("recording", 0);
	AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(session) struct session session = {0};
	AUTO(writer) struct writer out = {0};
	struct error err = {0};

	REQUIRE(fd_write_all(fd, bytes, size) == 0);
	spec.input = path;
	spec.format = way->format;
	spec.show_task_events = spec.show_mmap_events = true;
	if (way->flag)
		vec_push(&spec.settings, (struct setting){way->flag, NULL});
	if (variant & 1) {
		spec.graph.depth = 2;
		spec.from = 1000;
		spec.to = variant & 2 ? UINT64_MAX : 6 * NS_PER_S;
		spec.calltree = (struct calltree_filter){variant & 4, 0, variant & 8};
	} else if (variant & 2) {
		vec_push(&spec.settings,
			 (struct setting){way->type == &dat_output ? "file-version" : "comm",
					  way->type == &dat_output ? "6" : "*"});
	}
	REQUIRE(session_init(&session, &spec, way->type, NULL, &err) == 0);
	if (session_open(&session, &err) < 0 || session_run_first_pass(&session, &err) < 0)
		require_cause(&err);
	else
		(way->type->group == OUTPUT_EXPORT ? export : view)(&session, &out);
}
