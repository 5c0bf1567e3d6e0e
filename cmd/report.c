/* kft report */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/destination.h"
#include "cmd/gaps.h"
#include "cmd/pager.h"
#include "cmd/report_header.h"
#include "cmd/report_play.h"
#include "cmd/report_query.h"
#include "view/columns.h"

struct report {
	const char *input;
	const char *output;
	bool json;
	bool header;
	bool show_times, show_lines, show_tasks, show_mappings;
	const struct query *query;

	struct player *player;
	size_t notes_told;
};

static void tell_notes(struct report *report)
{
	const struct strings *notes = &report->player->recording.notes;

	while (report->notes_told < notes->len)
		note("%s", notes->at[report->notes_told++]);
}

static void print_events(struct report *report, struct output *out)
{
	struct player *player = report->player;
	struct view_options *options = &player->recording.catalog.about.view;
	struct view view = {.options = options, .names = &player->model->names, .out = out};
	bool may_wait = player->recording.input.size == UINT64_MAX;

	options->show_times |= report->show_times;
	options->show_lines |= report->show_lines;
	player->model->shows_tasks = options->show_tasks || report->show_tasks;
	player->model->shows_mappings = options->show_mappings || report->show_mappings;
	player_connect(player, report->query,
		       report->json ? trace_json_new(view) : trace_text_new(view));
	while (!out->error && !(player->narrow && narrow_has_failed(player->narrow)) &&
	       recording_play(&player->recording, player->model))
		if (may_wait)
			output_flush(out);
}

static void explain_silence(const struct recording *recording)
{
	note("%s has no events", recording->name);
	if (recording->catalog.about.filter.threshold)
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

static void explain(const struct report *report)
{
	const struct player *player = report->player;
	const struct recording *recording = &player->recording;
	const struct about *about = &recording->catalog.about;

	warn_of_gaps(player->model, about->overwrite,
		     "record again with a larger buffer (-m), or trace less");
	if (about->modules_moved)
		warn(MODULES_MOVED_WARNING);
	if (player->dropped_patterns)
		warn("%s stores over %d patterns or %d globs, so its -G and -g were left to the kernel, and other calls may show",
		     recording->name, MAX_STORED_PATTERNS, MAX_STORED_GLOBS);
	if (!filter_passed(player->filter) && !player->model->lost && !recording->faults)
		explain_silence(recording);
	else if (filter_passed(player->filter) && player->narrow &&
		 !narrow_totals(player->narrow)->passed)
		explain_narrowness(report->query, narrow_totals(player->narrow));
}

static int fail_for_damage(const struct recording *recording)
{
	struct error err = recording->fault;
	uint64_t others = recording->faults - 1;

	if (others)
		error_fill(&err, err.code, err.status, "%s; and %" PRIu64 " more %s",
			   recording->fault.message, others, others == 1 ? "fault" : "faults");
	error_add_hint(&err, "all that is intact was read; if this is a copy, copy it again");
	return fail(&err);
}

/* Prints why a query cannot be answered, if so, and returns the exit status. */
static int check_query(const struct player *player)
{
	struct error err;

	if (!player->narrow || narrow_check(player->narrow, &err) == 0)
		return 0;
	if (player->recording.faults)
		warn("%s", player->recording.fault.message);
	return fail(&err);
}

/* A file can be read twice, so a query that matches nothing is refused before any output. */
static int rehearse(const struct report *report)
{
	AUTO(player) struct player trial = PLAYER_INIT;
	struct error err;

	if (query_is_empty(report->query) || str_eq(report->input, "-") ||
	    report->player->recording.input.size == UINT64_MAX)
		return 0;
	if (player_open(&trial, report->input, &err) < 0)
		return fail(&err);
	player_connect(&trial, report->query, &nowhere);
	while (!narrow_is_decided(trial.narrow) && recording_play(&trial.recording, trial.model))
		continue;
	return check_query(&trial);
}

static int check_output(const struct report *report, struct error *err)
{
	bool is_file = report->output && !str_eq(report->output, "-");
	struct stat in, out;

	if (fstat(report->player->recording.input.fd, &in) < 0 || !S_ISREG(in.st_mode) ||
	    (is_file ? stat(report->output, &out) : fstat(STDOUT_FILENO, &out)) < 0 ||
	    in.st_dev != out.st_dev || in.st_ino != out.st_ino)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the output would overwrite the recording");
	return error_hint(err, "give -o another file; -i names the one to read");
}

/* Diagnostics wait until the pager has ended, so that it does not hide them. */
static int write_report(struct report *report)
{
	struct recording *recording = &report->player->recording;
	struct destination to = {0};
	struct error err;

	if (report->output && destination_open(&to, report->output, &err) < 0)
		return fail(&err);
	if (report->output)
		destination_begin(&to);
	else
		to.out = pager_open();
	if (report->header)
		report_header(report->player, report->json, &to.out);
	else
		print_events(report, &to.out);
	bool cut_short = output_flush(&to.out) < 0;
	int status = report->output ? destination_close(&to) : pager_close(&to.out);

	if (cut_short)
		return status;
	if (report->player->narrow)
		narrow_notes(report->player->narrow, &recording->notes);
	tell_notes(report);
	int refusal = check_query(report->player);

	if (refusal)
		return refusal;
	if (!report->header)
		explain(report);
	return recording->faults ? fail_for_damage(recording) : status;
}

static int take_input(struct report *report, const struct arguments *rest, struct error *err)
{
	if (report->input && rest->argc) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' and '%s' are two files to read",
			   report->input, rest->argv[0]);
		return error_hint(err, "give one; a view, such as 'trace', comes first");
	}
	if (report->header && !query_is_empty(report->query)) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "--header tells of the whole recording, so it takes no filters");
		return error_hint(err, "leave out one or the other");
	}
	report->input = report->input ?: rest->argc ? rest->argv[0] : DEFAULT_RECORDING;
	return player_open(report->player, report->input, err);
}

int cmd_report(int argc, char **argv)
{
	static const struct word views[] = {{"trace", "events in time order, calls nested"}, {0}};
	AUTO(report_query) struct report_query asked = REPORT_QUERY_INIT;
	AUTO(player) struct player player = PLAYER_INIT;
	struct report report = {.player = &player};
	const struct option_spec options[] = {
		OPT_FILE('i', "input", &report.input,
			 "read this file, not trace.dat; - for a pipe"),
		QUERY_OPTIONS(&asked),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &report.output, "write to this file"),
		OPT_FLAG(0, "json", &report.json, "print a JSON object for each event"),
		OPT_FLAG(0, "show-times", &report.show_times,
			 "show the time on a graph's lines too"),
		SHOW_OPTIONS(&report.show_lines, &report.show_tasks, &report.show_mappings),
		OPT_FLAG(0, "header", &report.header, "print what the recording says of itself"),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "report",
		.usage = (const char *const[]){"[trace] [OPTION]... [FILE]", NULL},
		.options = options,
		.verbs = views,
		.arguments = COMPLETE_FILE,
		.max_arguments = 1,
	};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	report.query = report_query_finish(&asked);
	if (take_input(&report, &rest, &err) < 0 || check_output(&report, &err) < 0)
		return fail(&err);
	tell_notes(&report);
	return rehearse(&report) ?: write_report(&report);
}
