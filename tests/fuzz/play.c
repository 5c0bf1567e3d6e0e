/* What the targets for recordings share: every way in which kft reads one. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "output/export/dat.h"
#include "output/view/aggregate.h"
#include "output/view/syscall_views.h"
#include "session/player.h"

/* A few bytes can stand for millions of events, which is slow and finds nothing. */
#define MOST_STRETCHES 2

struct reading {
	struct player player;
	struct query query;
	struct writer out;
	struct view view;
	size_t variant;
};

static bool play(struct reading *reading, struct sink *sink)
{
	struct player *player = &reading->player;

	if (sink) {
		player_ask_why(player, &reading->query, reading->variant % 2);
		player_connect(player, &reading->query, sink);
	}
	for (int left = MOST_STRETCHES; left; left--)
		if (!recording_play(&player->recording, player->model))
			return true;
	return false;
}

static void as_text(struct reading *reading)
{
	play(reading, trace_text_new(reading->view));
	require_text(reading->out.buf.data, reading->out.buf.len);
}

static void as_json(struct reading *reading)
{
	play(reading, trace_json_new(reading->view));
	require_json(reading->out.buf.data, reading->out.buf.len);
}

static void narrowed(struct reading *reading)
{
	reading->query.depth = 2;
	reading->query.from = 1000;
	reading->query.to = reading->variant & 1 ? UINT64_MAX : 6 * NS_PER_S;
	if (!(reading->variant & 2))
		recording_share(&reading->player.recording);
	reading->query.why.slow = reading->variant & 2;
	reading->query.why.errors = reading->variant & 4;
	as_text(reading);
}

static void as_calls(struct reading *reading)
{
	static const struct syscall_request all = {.on = true};
	static struct syscall_view_options options = {&all, .with_calls = true,
						      .with_summary = true, .with_errors = true};

	options.json = reading->variant % 2;
	play(reading, syscall_view_new(reading->view, &options, reading->player.model));
	(options.json ? require_json : require_text)(reading->out.buf.data, reading->out.buf.len);
}

static void as_table(struct reading *reading)
{
	static const struct aggregate_kind *const kinds[] = {
		&summary_kind, &profile_kind, &tree_kind, &latency_kind, &flame_kind};
	static struct view_request asked = {.source = PATHS_EITHER, .sort = PROFILE_TOTAL};
	static bool is_made;
	struct error err;

	REQUIRE(is_made || buckets_make(&asked.buckets, &err) == 0);
	is_made = true;
	struct sink *view = aggregate_new(kinds[reading->variant % ARRAY_SIZE(kinds)],
					  reading->view, &asked, reading->player.model->formats);

	if (play(reading, view) && aggregate_check(view, &err) == 0)
		aggregate_print(
			view,
			&(struct trace_facts){
				.command = reading->player.recording.catalog.metadata.command});
	require_text(reading->out.buf.data, reading->out.buf.len);
}

static void finish(struct exporter *exporter, bool has_ended)
{
	struct error err;

	if (has_ended && !exporter->out.error &&
	    (!exporter->check || exporter->check(exporter, &err) == 0))
		exporter->finish(exporter);
}

static void as_export(struct reading *reading)
{
	AUTO(fd) int fd = memfd_create("export", 0);
	struct export_job job = {&reading->player.recording, reading->player.model, fd, false,
				 true};
	struct exporter *exporter =
		(reading->variant % 2 ? export_chrome_new : export_pprof_new)(&job);

	finish(exporter, play(reading, &exporter->sink));
}

static void as_ctf(struct reading *reading)
{
	char folder[] = "/tmp/kft-fuzz-XXXXXX";
	AUTO(fd) int fd = open(mkdtemp(folder), O_RDONLY | O_DIRECTORY);
	struct exporter *exporter = export_ctf_new(&(struct export_job){
		&reading->player.recording, reading->player.model, fd, false, true});
	AUTO(strings) struct strings names = {0};

	finish(exporter, play(reading, &exporter->sink));
	dir_list(fd, ".", &names);
	vec_each(name, &names)
		unlinkat(fd, *name, 0);
	REQUIRE(rmdir(folder) == 0);
}

static void as_copy(struct reading *reading)
{
	AUTO(fd) int fd = memfd_create("copy", 0);
	AUTO(fd) int scratch = memfd_create("scratch", 0);
	struct export_job job = {&reading->player.recording, reading->player.model, fd, false,
				 true};
	struct exporter *copier = export_dat_new(
		&job, &(struct dat_job){6 + (int)(reading->variant % 2), scratch, NULL, true});

	finish(copier, play(reading, NULL));
	copier->sink.free(&copier->sink);
}

void play_recording(const void *bytes, size_t size, size_t pick)
{
	static void (*const ways[])(struct reading *) = {as_text,  as_json,   as_calls, narrowed,
							 as_table, as_export, as_ctf,	as_copy};
	struct reading reading = {PLAYER_INIT, QUERY_INIT, .out.fd = -1,
				  .variant = pick / ARRAY_SIZE(ways)};
	struct player *player = &reading.player;
	AUTO(fd) int fd = memfd_create("recording", 0);
	AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);
	struct error err = {0};

	REQUIRE(fd_write_all(fd, bytes, size) == 0);
	if (player_open(player, path, &err) == 0) {
		player->model->shows_tasks = player->model->shows_mappings = true;
		reading.view = view_of(&player->recording.catalog.metadata.view, player->model,
				       &reading.out);
		ways[pick % ARRAY_SIZE(ways)](&reading);
	} else {
		require_cause(&err);
	}
	player_release(player);
	writer_release(&reading.out);
}
