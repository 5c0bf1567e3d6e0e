#include "cmd/convert_run.h"

#include <inttypes.h>
#include <signal.h>

#include "cmd/cmd.h"
#include "cmd/gaps.h"
#include "cmd/report_explain.h"
#include "cmd/report_why.h"
#include "output/export/dat.h"
#include "output/export/staging.h"

#define PROGRESS_INTERVAL (250 * NS_PER_MS)

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* Static, for the handler. */
static struct staging staging = {.fd = -1};

static void discard_and_die(int signal_number)
{
	/* NOLINTBEGIN(bugprone-signal-handler): both make only system calls */
	staging_discard(&staging);
	progress_end();
	/* NOLINTEND(bugprone-signal-handler) */
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void catch_endings(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (signal(endings[i], discard_and_die) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	/* The write then fails, which is handled. */
	signal(SIGXFSZ, SIG_IGN);
}

static void hold_endings(int how)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		sigaddset(&set, endings[i]);
	sigprocmask(how, &set, NULL);
}

static void play(struct player *player, const struct exporter *exporter, const char *doing)
{
	uint64_t total = player->recording.catalog.metadata.events, shown_at = monotonic_ns();

	while (!exporter->out.error && !(player->narrow && narrow_has_failed(player->narrow)) &&
	       recording_play(&player->recording, player->model)) {
		uint64_t done = player->model->records;

		if (monotonic_ns() - shown_at < PROGRESS_INTERVAL)
			continue;
		shown_at = monotonic_ns();
		/* Only a finished recording of kft's says how long it is. */
		if (total)
			progress("%s: %" PRIu64 " events, %" PRIu64 "%%", doing, done,
				 MIN(done * 100 / total, 99));
		else
			progress("%s: %" PRIu64 " events", doing, done);
	}
}

static struct export_job job_for(const struct conversion_request *request, struct player *player)
{
	return (struct export_job){&player->recording, player->model, staging.fd,
				   request->wall_time, request->all};
}

/* The player takes over the exporter. Returns the exit status of a query that has failed, or 0. */
static int play_query(struct player *player, const struct query *query, struct exporter *exporter,
		      const char *doing)
{
	player_ask_why(player, query, false);
	player_connect(player, query, &exporter->sink);
	play(player, exporter, doing);
	if (exporter->out.error)
		return 0;
	if (player->narrow)
		narrow_notes(player->narrow, &player->recording.notes);
	player_tell_notes(player);
	return player_check_query(player);
}

static int publish(const struct conversion_request *request, struct exporter *exporter)
{
	struct error err;

	if (!exporter->out.error && exporter->check && exporter->check(exporter, &err) < 0)
		return fail(&err);
	if (staging.hidden)
		progress("finishing");
	if (!exporter->out.error)
		exporter->finish(exporter);
	progress_end();
	if (exporter->out.error == EPIPE)
		return 0;
	hold_endings(SIG_BLOCK);
	int result = exporter->out.error ? staging_failed(&staging, exporter->out.error, &err)
					 : staging_commit(&staging, &err);

	hold_endings(SIG_UNBLOCK);
	if (result < 0)
		return fail(&err);
	if (!str_eq(request->output, "-"))
		note("wrote %s: %" PRIu64 " events", request->output, exporter->events);
	return 0;
}

static void explain_all(const struct recording *recording)
{
	const struct trace_metadata *metadata = &recording->catalog.metadata;

	if (!metadata->command)
		note("%s is not from kft record, so --all adds no mappings, forks or exits",
		     recording->name);
	else if (metadata->overwrite)
		note("a flight recorder keeps no mappings of programs, so --all adds none");
}

static int export_events(const struct conversion_request *request, struct player *player)
{
	struct export_job job = job_for(request, player);
	struct exporter *exporter = request->format->create(&job);

	recording_share(&player->recording);
	player->model->shows_tasks = player->model->shows_mappings = request->all;
	int status = play_query(player, request->query, exporter, "converting")
			     ?: publish(request, exporter);

	if (exporter->out.error || status)
		return status;
	if (request->all)
		explain_all(&player->recording);
	player_explain(player, request->query);
	return player_check_damage(player);
}

/* `first` has made the picks, if there are any. */
static int copy_records(const struct conversion_request *request, struct player *player,
			const struct player *first, const struct picks *picks)
{
	struct export_job job = job_for(request, player);
	struct error err;
	AUTO(fd) int scratch = staging_scratch(&staging, &err);

	if (scratch < 0)
		return fail(&err);
	struct exporter *copier =
		export_dat_new(&job, &(struct dat_job){request->version, scratch, picks,
						       !request->query->events.len});
	int status;

	play(player, copier, "converting");
	if (!copier->out.error && player->model->records != first->model->records) {
		error_fill(&err, EAGAIN, STATUS_FAILURE, "%s changed while it was read",
			   player->recording.name);
		error_add_hint(&err, "wait until it has been recorded, or convert a copy");
		status = fail(&err);
	} else {
		status = publish(request, copier);
	}
	copier->sink.free(&copier->sink);
	return status;
}

static int copy_picked(const struct conversion_request *request, struct player *first)
{
	AUTO(player) struct player second = PLAYER_INIT;
	AUTO(picks) struct picks picks = {0};
	struct export_job job = job_for(request, first);
	struct error err;

	first->model->shows_tasks = first->model->shows_mappings = true;
	first->numbers_records = true;
	int status =
		play_query(first, request->query, export_picker_new(&job, &picks), "filtering");

	if (status)
		return status;
	if (player_open(&second, first->recording.name, &err) < 0)
		return fail(&err);
	status = copy_records(request, &second, first, &picks);
	if (!status)
		player_explain(first, request->query);
	return status;
}

static int export_records(const struct conversion_request *request, struct player *player)
{
	const struct recording *recording = &player->recording;
	bool is_whole = !query_has_filters(request->query);
	int status = is_whole ? copy_records(request, player, player, NULL)
			      : copy_picked(request, player);

	if (status)
		return status;
	if (is_whole)
		warn_of_gaps(player->model, recording->catalog.metadata.overwrite,
			     "record again with a larger buffer (-m), or trace less");
	/* To finish such a recording is what was asked for. */
	if (!recording->ends_early || recording->faults > 1)
		return player_check_damage(player);
	warn("%s was interrupted, so its last events are missing", recording->name);
	return 0;
}

static int check_input(const struct conversion_request *request, const struct recording *recording,
		       struct error *err)
{
	const struct trace_metadata *metadata = &recording->catalog.metadata;
	struct stat file;

	if (request->wall_time && !metadata->is_dated && !metadata->date_offset) {
		error_fill(err, ENODATA, STATUS_FAILURE,
			   "--tod: %s does not say when it was recorded", recording->name);
		return error_hint(
			err,
			"leave out --tod, or record with 'kft record' or 'trace-cmd record --date'");
	}
	if (request->format->create || !query_has_filters(request->query) ||
	    (!str_eq(request->input, "-") && stat(recording->name, &file) == 0 &&
	     S_ISREG(file.st_mode)))
		return 0;
	error_fill(err, ESPIPE, STATUS_USAGE,
		   "with filters, --to-dat reads a recording twice, so it needs a file");
	return error_hint(err, "save the recording first, and give -i its name");
}

static int open_output(const struct conversion_request *request, const struct recording *recording,
		       struct error *err)
{
	struct staging_request wanted = {.path = request->output,
					 .is_folder = request->format->is_folder,
					 .is_recording = !request->format->create,
					 .is_binary = request->format->is_binary,
					 .force = request->force};

	fstat(recording->input.fd, &wanted.input);
	hold_endings(SIG_BLOCK);
	catch_endings();
	int result = staging_open(&staging, &wanted, err);

	hold_endings(SIG_UNBLOCK);
	return result;
}

int convert_run(const struct conversion_request *request)
{
	AUTO(player) struct player player = PLAYER_INIT;
	struct error err;
	int status;

	if (player_open(&player, request->input, &err) < 0 ||
	    check_input(request, &player.recording, &err) < 0 ||
	    player_check_values(&player, request->query, &err) < 0 ||
	    open_output(request, &player.recording, &err) < 0) {
		status = fail(&err);
	} else {
		player_tell_notes(&player);
		status = (request->format->create ? export_events : export_records)(request,
										    &player);
	}
	hold_endings(SIG_BLOCK);
	staging_release(&staging);
	hold_endings(SIG_UNBLOCK);
	return status;
}
