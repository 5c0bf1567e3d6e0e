#include "cmd/report_explain.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/gaps.h"
#include "cmd/report_why.h"
#include "cmd/views.h"
#include "output/view/columns.h"

#define PROGRESS_INTERVAL (500 * NS_PER_MS)

void player_tell_notes(struct player *player)
{
	vec_each(text, &player->recording.notes)
		note("%s", *text);
	strings_release(&player->recording.notes);
}

int player_check_query(const struct player *player)
{
	struct error err;

	if (player_check_durations(player, &err) == 0 &&
	    (!player->narrow || narrow_check(player->narrow, &err) == 0))
		return 0;
	if (player->recording.faults)
		warn("%s", player->recording.fault.message);
	return fail(&err);
}

static bool passed_query(const struct player *player)
{
	return player->narrow ? narrow_totals(player->narrow)->passed
			      : filter_passed(player->filter);
}

bool player_has_passed(const struct player *player)
{
	return why_has_passed(&player->why, passed_query(player));
}

static void explain_silence(const struct recording *recording)
{
	note("%s has no events", recording->name);
	if (recording->catalog.metadata.filter.threshold)
		hint("perhaps no call took as long as the threshold: record with a lower one");
	else
		hint("nothing that was selected happened while it was recorded: --header shows the command");
}

static void explain_narrowness(const struct query *query, const struct narrowed *totals)
{
	AUTO(buf) struct buf first = {0};
	AUTO(buf) struct buf last = {0};

	column_time(&first, totals->first);
	column_time(&last, totals->last);
	note("no event passes the filters");
	if (query->from > totals->last || query->to < totals->first)
		hint("its events are at --time %s,%s", str_trim(buf_str(&first)),
		     str_trim(buf_str(&last)));
	else
		hint("they must all hold at once: try with fewer");
}

void player_explain(const struct player *player, const struct query *query)
{
	const struct recording *recording = &player->recording;
	const struct trace_metadata *metadata = &recording->catalog.metadata;

	warn_of_gaps(player->model, metadata->overwrite,
		     "record again with a larger buffer (-m), or trace less");
	if (metadata->modules_moved)
		warn(MODULES_MOVED_WARNING);
	if (player->dropped_patterns)
		warn("%s stores over %d patterns or %d globs, so its -G and -g were left to the kernel, and other calls may show",
		     recording->name, MAX_STORED_PATTERNS, MAX_STORED_GLOBS);
	if (!filter_passed(player->filter) && !player->model->lost && !recording->faults)
		explain_silence(recording);
	else if (filter_passed(player->filter) && player->narrow &&
		 !narrow_totals(player->narrow)->passed)
		explain_narrowness(query, narrow_totals(player->narrow));
	else if (passed_query(player))
		player_explain_why(player);
}

int player_check_damage(const struct player *player)
{
	const struct recording *recording = &player->recording;
	struct error err = recording->fault;
	uint64_t others = recording->faults - 1;

	if (!recording->faults)
		return 0;
	if (others)
		error_fill(&err, err.code, err.status, "%s; and %" PRIu64 " more %s",
			   recording->fault.message, others, others == 1 ? "fault" : "faults");
	error_add_hint(&err, "all that is intact was read; if this is a copy, copy it again");
	return fail(&err);
}

int player_check_output(const struct player *player, const char *output, struct error *err)
{
	bool is_file = output && !str_eq(output, "-");
	struct stat in, out;

	if (fstat(player->recording.input.fd, &in) < 0 || !S_ISREG(in.st_mode) ||
	    (is_file ? stat(output, &out) : fstat(STDOUT_FILENO, &out)) < 0 ||
	    in.st_dev != out.st_dev || in.st_ino != out.st_ino)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the output would overwrite the recording");
	return error_hint(err, "give -o another file; -i names the one to read");
}

void player_play_all(struct player *player)
{
	uint64_t shown_at = monotonic_ns();

	recording_share(&player->recording);
	while (!(player->narrow && narrow_has_failed(player->narrow)) &&
	       recording_play(&player->recording, player->model)) {
		if (monotonic_ns() - shown_at < PROGRESS_INTERVAL)
			continue;
		shown_at = monotonic_ns();
		progress("reading: %" PRIu64 " events", filter_passed(player->filter));
	}
	progress_end();
}

char *player_gaps(const struct player *player)
{
	const struct recording *recording = &player->recording;

	return describe_gaps(player->model, recording->catalog.metadata.overwrite,
			     recording->faults ? "the recording is damaged or cut short" : NULL);
}
