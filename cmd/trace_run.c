#include "cmd/trace_run.h"

#include <signal.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/live.h"
#include "cmd/report_explain.h"

struct showing {
	struct destination to;
	struct sink *view;
};

static int open_output(struct destination *to, const char *output, struct error *err)
{
	if (destination_open(to, output, err) < 0)
		return -1;
	if (!output)
		to->out =
			(struct writer){.fd = STDERR_FILENO, .color = color_wanted(STDERR_FILENO)};
	return 0;
}

static void begin(void *context)
{
	destination_begin(&((struct showing *)context)->to);
}

static int show_batch(void *context, const struct batch *batch, bool names_changed)
{
	struct showing *showing = context;

	(void)batch;
	(void)names_changed;
	return writer_flush(&showing->to.out) < 0 || syscall_view_is_full(showing->view) ? -1 : 0;
}

int trace_live(struct spec *spec, const struct syscall_view_options *view, const char *output)
{
	AUTO(live) struct live live = LIVE_INIT;
	struct showing showing;
	struct writer *out = &showing.to.out;
	struct error err;

	if (live_prepare(&live, spec, false, &err) < 0 ||
	    open_output(&showing.to, output, &err) < 0)
		return fail(&err);
	showing.view = syscall_view_new(view_of(&live.view, live.model, out), view, live.model);
	struct sink *filter = filter_new(&live.resolved.filter, live.model, showing.view);
	const struct live_user user = {
		.begin = begin,
		.after_batch = show_batch,
		.context = &showing,
		.progress = &out->flushes,
		.output_fd = out->fd,
	};

	model_connect(live.model, filter);
	bool failed = live_run(&live, &user, &err) < 0;
	bool is_full = syscall_view_is_full(showing.view);

	if (!out->error)
		live_explain(
			&live, syscall_view_count(showing.view) + failed,
			"give -m a larger buffer, write to a file with -o, or choose calls with -e");
	filter->free(filter);
	int status = destination_close(&showing.to);

	/* A command that kft has ended itself has no status of its own. */
	if (is_full && live.result.status == STATUS_SIGNAL + SIGTERM)
		live.result.status = 0;
	return failed ? fail(&err) : status ?: live.result.status;
}

static int conclude(struct player *player, const struct query *query, const struct sink *view)
{
	struct error err;

	player_tell_notes(player);
	if (!player->model->syscalls.count && !player->recording.faults) {
		error_fill(&err, ENOENT, STATUS_FAILURE, "%s has no decoded system calls",
			   player->recording.name);
		error_add_hint(
			&err,
			"'kft record --syscalls' records them, and 'kft report' shows what it has");
		return fail(&err);
	}
	int refusal = player_check_query(player);

	if (refusal)
		return refusal;
	player_explain(player, query);
	if (!syscall_view_count(view) && player_has_passed(player))
		note("no call passes the filters");
	return player_check_damage(player);
}

int trace_recorded(const char *input, const struct spec *spec,
		   const struct syscall_view_options *view, const char *output)
{
	struct query query = QUERY_INIT;
	AUTO(player) struct player player = PLAYER_INIT;
	struct destination to;
	struct error err;

	if (player_open(&player, input, &err) < 0 ||
	    player_check_output(&player, output, &err) < 0 || open_output(&to, output, &err) < 0)
		return fail(&err);
	struct view_options *options = &player.recording.catalog.metadata.view;
	struct sink *shown =
		syscall_view_new(view_of(options, player.model, &to.out), view, player.model);
	bool may_wait = player.recording.input.size == UINT64_MAX;

	options->show_lines |= spec->show_lines;
	query.pids = spec->target.pids;
	query.tids = spec->target.tids;
	query.cpus = spec->target.cpus;
	player_tell_notes(&player);
	player_connect(&player, &query, shown);
	destination_begin(&to);
	while (!to.out.error && !syscall_view_is_full(shown) &&
	       recording_play(&player.recording, player.model))
		if (may_wait)
			writer_flush(&to.out);
	bool cut_short = writer_flush(&to.out) < 0;
	int status = destination_close(&to);

	return cut_short ? status : conclude(&player, &query, shown);
}
