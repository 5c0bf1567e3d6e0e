/* kft report */
#include <unistd.h>

#include "cmd/cli/destination.h"
#include "cmd/cmd.h"
#include "cmd/report_diff.h"
#include "cmd/report_explain.h"
#include "cmd/report_header.h"
#include "cmd/report_query.h"
#include "cmd/report_why.h"
#include "cmd/why.h"

struct report {
	const char *input;
	const char *output;
	bool header;
	bool show_times, show_lines, show_tasks, show_mappings;
	struct query *query;
	struct view_choice *view;
	struct player *player;
};

/* Returns the view's own sink. */
static struct sink *connect_view(struct report *report, struct writer *out)
{
	struct player *player = report->player;
	struct view_options *options = &player->recording.catalog.metadata.view;

	options->show_times |= report->show_times;
	options->show_lines |= report->show_lines;
	player->model->shows_tasks = options->show_tasks || report->show_tasks;
	player->model->shows_mappings = options->show_mappings || report->show_mappings;
	struct sink *view = view_new(report->view, options, player->model, out);

	player_ask_why(player, report->query, view_is_lines(report->view));
	player_connect(player, report->query, view);
	return view;
}

static void print_events(struct report *report, struct writer *out)
{
	struct player *player = report->player;
	bool may_wait = player->recording.input.size == UINT64_MAX;

	writer_share(out, recording_share(&player->recording));
	connect_view(report, out);
	while (!out->error && !(player->narrow && narrow_has_failed(player->narrow)) &&
	       recording_play(&player->recording, player->model))
		if (may_wait)
			writer_flush(out);
}

/* A file can be read twice, so a query that matches nothing is refused before any output. */
static int rehearse(const struct report *report)
{
	struct sink nowhere = sink_nowhere();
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
	return player_check_query(&trial);
}

/* Says all that there is to say once the recording has been played, and returns the exit status. */
static int conclude(const struct report *report, int status)
{
	struct player *player = report->player;

	if (player->narrow)
		narrow_notes(player->narrow, &player->recording.notes);
	player_tell_notes(player);
	int refusal = player_check_query(player);

	if (refusal)
		return refusal;
	if (!report->header)
		player_explain(player, report->query);
	return player_check_damage(player) ?: status;
}

/* Diagnostics wait until the pager has ended, so that it does not hide them. */
static int write_report(struct report *report)
{
	struct destination to;
	struct error err;

	if (destination_open_paged(&to, report->output, &err) < 0)
		return fail(&err);
	if (report->header)
		report_header(report->player, report->view->asked.format == TABLE_JSON, &to.out);
	else
		print_events(report, &to.out);
	bool cut_short = writer_flush(&to.out) < 0;
	int status = destination_close(&to);

	return cut_short ? status : conclude(report, status);
}

/* The output is opened only once there is something for it, so a refusal leaves it as it was. */
static int write_aggregate(struct report *report)
{
	struct player *player = report->player;
	const struct trace_metadata *metadata = &player->recording.catalog.metadata;
	struct destination to;
	struct sink *view = connect_view(report, &to.out);
	struct error err;

	player_play_all(player);
	int refusal = player_check_query(player);

	if (refusal)
		return refusal;
	if (aggregate_check(view, &err) < 0) {
		int status = conclude(report, 0);

		return player_has_passed(player) ? fail(&err) : status;
	}
	AUTO(mem) char *gaps = player_gaps(player);

	if (destination_open_paged(&to, report->output, &err) < 0)
		return fail(&err);
	aggregate_print(view, &(struct trace_facts){metadata->command, metadata->kernel,
						    player->model->lost, gaps});
	return conclude(report, destination_close(&to));
}

static int check_header(const struct report *report, struct error *err)
{
	if (!report->header ||
	    (!query_has_filters(report->query) && !view_is_aggregate(report->view)))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE,
		   "--header tells of the whole recording, so it takes no filters and no view");
	return error_hint(err, "leave out one or the other");
}

static bool is_missing(const char *path)
{
	AUTO(mem) char *part = str_format("%s.part", path);

	return access(path, F_OK) < 0 && access(part, F_OK) < 0;
}

static int check_files(const struct report *report, const struct arguments *rest, struct error *err)
{
	int count = rest->argc + (report->input != NULL);

	for (int i = 0; rest->verb < 0 && i < rest->argc; i++)
		if (is_missing(rest->argv[i]) &&
		    view_check_stray(recorded_view_words, "report", rest->argv[i], err) < 0)
			return -1;
	if (report->view->name == VIEW_DIFF && (report->input || count != 2)) {
		error_fill(err, EINVAL, STATUS_USAGE, "diff takes two recordings, and no -i");
		return error_hint(err,
				  "write: kft report diff BEFORE AFTER; 'kft record' keeps the "
				  "one before as trace.dat.old");
	}
	if (report->view->name == VIEW_DIFF && str_eq(rest->argv[0], "-") &&
	    str_eq(rest->argv[1], "-")) {
		error_fill(err, EINVAL, STATUS_USAGE, "standard input cannot be both recordings");
		return error_hint(err, "name a file for one of them");
	}
	if (report->view->name == VIEW_DIFF || count < 2)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' and '%s' are two files to read",
		   report->input ?: rest->argv[0], rest->argv[rest->argc - 1]);
	return error_hint(err, "give one, or compare them with 'kft report diff'");
}

static int run(struct report *report, const struct arguments *rest)
{
	struct player *player = report->player;
	struct error err;

	if (view_choice_finish(report->view, rest->verb, &err) < 0 ||
	    check_files(report, rest, &err) < 0 || check_header(report, &err) < 0 ||
	    view_check_output(report->view, report->output, &err) < 0)
		return fail(&err);
	if (report->view->name == VIEW_DIFF)
		return report_diff(rest->argv[0], rest->argv[1], report->query, report->view,
				   report->output);
	report->input = report->input ?: rest->argc ? rest->argv[0] : DEFAULT_RECORDING;
	if (player_open(player, report->input, &err) < 0 ||
	    player_check_output(player, report->output, &err) < 0 ||
	    view_shape_query(report->view, report->query,
			     &player->recording.catalog.metadata.between, &err) < 0)
		return fail(&err);
	player_tell_notes(player);
	if (player_check_values(player, report->query, &err) < 0)
		return fail(&err);
	if (view_is_aggregate(report->view))
		return write_aggregate(report);
	return rehearse(report) ?: write_report(report);
}

int cmd_report(int argc, char **argv)
{
	AUTO(view_choice) struct view_choice view = VIEW_CHOICE_INIT;
	AUTO(report_query) struct report_query asked = REPORT_QUERY_INIT;
	AUTO(player) struct player player = PLAYER_INIT;
	struct report report = {.player = &player, .query = &asked.query, .view = &view};
	const struct option_spec options[] = {
		OPT_FILE('i', "input", &report.input,
			 "read this file, not trace.dat; - for a pipe"),
		QUERY_OPTIONS(&asked),
		WHY_OPTIONS(&asked.query.why),
		VIEW_OPTIONS(&view),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &report.output, "write to this file"),
		TABLE_OPTIONS(&view.asked.format),
		OPT_FLAG(0, "show-times", &report.show_times,
			 "show the time on a graph's lines too"),
		SHOW_OPTIONS(&report.show_lines, &report.show_tasks, &report.show_mappings),
		OPT_FLAG(0, "header", &report.header, "print what the recording says of itself"),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "report",
		.usage = (const char *const[]){"[VIEW] [OPTION]... [FILE]",
					       "diff [OPTION]... BEFORE AFTER", NULL},
		.options = options,
		.verbs = recorded_view_words,
		.arguments = COMPLETE_FILE,
		.max_arguments = INT32_MAX,
	};
	struct arguments rest;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	report_query_finish(&asked);
	return run(&report, &rest);
}
