/* kft report */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/destination.h"
#include "cmd/gaps.h"
#include "cmd/options.h"
#include "cmd/pager.h"
#include "cmd/report_header.h"

struct report {
	const char *input;
	const char *output;
	bool json;
	bool header;

	struct recording recording;
	struct model *model; /* NULL for --header */
	size_t notes_told;
	uint64_t shown;
};

static void report_release(struct report *report)
{
	if (report->model)
		model_free(report->model);
	recording_release(&report->recording);
}

static void tell_notes(struct report *report)
{
	const struct strings *notes = &report->recording.notes;

	while (report->notes_told < notes->len)
		note("%s", notes->at[report->notes_told++]);
}

static void print_events(struct report *report, struct output *out)
{
	struct recording *recording = &report->recording;
	const struct about *about = &recording->catalog.about;
	struct model *model = report->model = recording_model(recording);
	struct view view = {.options = &about->view, .names = &model->names, .out = out};
	struct sink *filter = filter_new(
		&about->filter, model, report->json ? trace_json_new(view) : trace_text_new(view));
	bool may_wait = recording->input.size == UINT64_MAX;

	model_connect(model, filter);
	while (!out->error && recording_play(recording, model))
		if (may_wait)
			output_flush(out);
	report->shown = filter_passed(filter);
	filter->free(filter);
}

static void explain_silence(const struct report *report)
{
	const struct about *about = &report->recording.catalog.about;

	note("%s has no events", report->recording.name);
	if (about->filter.threshold)
		hint("perhaps no call took as long as the threshold: record with a lower one");
	else
		hint("nothing that was selected happened while it was recorded: --header shows the command");
}

static void explain(const struct report *report)
{
	const struct about *about = &report->recording.catalog.about;
	const struct model *model = report->model;

	warn_of_gaps(model, about->overwrite,
		     "record again with a larger buffer (-m), or trace less");
	if (about->modules_moved)
		warn(MODULES_MOVED_WARNING);
	if (!report->shown && !model->lost && !report->recording.faults)
		explain_silence(report);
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

static int check_output(const struct report *report, struct error *err)
{
	bool is_file = report->output && !str_eq(report->output, "-");
	struct stat in, out;

	if (fstat(report->recording.input.fd, &in) < 0 || !S_ISREG(in.st_mode) ||
	    (is_file ? stat(report->output, &out) : fstat(STDOUT_FILENO, &out)) < 0 ||
	    in.st_dev != out.st_dev || in.st_ino != out.st_ino)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the output would overwrite the recording");
	return error_hint(err, "give -o another file; -i names the one to read");
}

/* Diagnostics wait until the pager has ended, so that it does not hide them. */
static int write_report(struct report *report)
{
	struct destination to = {0};
	struct error err;

	if (report->output && destination_open(&to, report->output, &err) < 0)
		return fail(&err);
	if (report->output)
		destination_begin(&to);
	else
		to.out = pager_open();
	if (report->header)
		report_header(&report->recording, report->json, &to.out);
	else
		print_events(report, &to.out);
	bool cut_short = output_flush(&to.out) < 0;
	int status = report->output ? destination_close(&to) : pager_close(&to.out);

	if (cut_short)
		return status;
	tell_notes(report);
	if (report->model)
		explain(report);
	return report->recording.faults ? fail_for_damage(&report->recording) : status;
}

static int take_input(struct report *report, const struct arguments *rest, struct error *err)
{
	if (report->input && rest->argc) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' and '%s' are two files to read",
			   report->input, rest->argv[0]);
		return error_hint(err, "give one; a view, such as 'trace', comes first");
	}
	report->input = report->input ?: rest->argc ? rest->argv[0] : "trace.dat";
	return recording_open(&report->recording, report->input, err);
}

int cmd_report(int argc, char **argv)
{
	static const struct word views[] = {{"trace", "events in time order, calls nested"}, {0}};
	AUTO(report) struct report report = {.recording = RECORDING_INIT};
	const struct option_spec options[] = {
		OPT_FILE('i', "input", &report.input,
			 "read this file, not trace.dat; - for a pipe"),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &report.output, "write to this file"),
		OPT_FLAG(0, "json", &report.json, "print a JSON object for each event"),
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
	if (take_input(&report, &rest, &err) < 0 || check_output(&report, &err) < 0)
		return fail(&err);
	tell_notes(&report);
	return write_report(&report);
}
