/* kft record */
#include <inttypes.h>
#include <unistd.h>

#include "cmd/cli/scanner.h"
#include "cmd/cmd.h"
#include "cmd/live.h"
#include "cmd/live_view.h"
#include "cmd/why.h"
#include "kernel/procfs.h"
#include "output/record/record_file.h"
#include "run/workload.h"

/* How long events may wait in kft: a crash loses no more, and a pipe's reader is no later. */
#define FILE_SYNC_INTERVAL (500 * NS_PER_MS)
#define PIPE_SYNC_INTERVAL (100 * NS_PER_MS)
#define PROGRESS_INTERVAL (250 * NS_PER_MS)

struct recording_run {
	struct record_file file;
	struct recorder recorder;
	bool overwrite;
	bool begun;
	uint64_t synced_at;
	uint64_t shown_at;
};

static char *describe(const struct recording_run *record, uint64_t size)
{
	const struct trace_metadata *metadata = &record->recorder.metadata;
	bool large = size >= 1000000;

	return str_format("%" PRIu64 " events, %.1f %s, %" PRIu64 " %s", metadata->events,
			  (double)size / (large ? 1e6 : 1e3), large ? "MB" : "kB", metadata->lost,
			  record->overwrite ? "overwritten" : "lost");
}

static int publish(struct recording_run *record, struct error *err)
{
	int64_t size = (int64_t)record->recorder.stream.size;

	if (record->file.part &&
	    (size = record_file_publish(&record->file, &record->recorder, err)) < 0)
		return error_hint(err, "the events are all in %s, which 'kft report' reads",
				  record->file.part);
	AUTO(mem) char *totals = describe(record, (uint64_t)size);

	note("wrote %s: %s", str_eq(record->file.path, "-") ? "the stream" : record->file.path,
	     totals);
	return 0;
}

static void sync_to(struct recording_run *record, const struct batch *batch)
{
	struct stream_writer *stream = &record->recorder.stream;

	if (batch->until == UINT64_MAX)
		recorder_end(&record->recorder);
	else if (!record->file.part || stream->waiting || !stream->size)
		recorder_sync(&record->recorder, batch->until);
	else
		return;
	if (!stream->error && record_file_sync(&record->file) < 0)
		stream->error = errno;
	record->synced_at = batch->time;
}

static int write_batch(void *context, const struct batch *batch, bool names_changed)
{
	struct recording_run *record = context;
	uint64_t interval = record->file.part ? FILE_SYNC_INTERVAL : PIPE_SYNC_INTERVAL;
	bool last = batch->until == UINT64_MAX;
	struct error err;

	record->begun = true;
	if (names_changed)
		recorder_recheck_names(&record->recorder);
	/* A flight recorder has a batch only when it is asked for one. */
	if (last || record->overwrite || batch->time - record->synced_at >= interval)
		sync_to(record, batch);
	if (record->recorder.stream.error)
		return -1;
	if (record->overwrite && !last && publish(record, &err) < 0)
		warn("%s", err.message);
	if (!record->overwrite && batch->time - record->shown_at >= PROGRESS_INTERVAL) {
		AUTO(mem) char *totals = describe(record, record->recorder.stream.size);

		progress("recording: %s", totals);
		record->shown_at = batch->time;
	}
	return 0;
}

static void start_recorder(struct recording_run *record, const struct live *live,
			   const struct view_choice *view)
{
	AUTO(mem) char *command = procfs_own_command();
	AUTO(mem) char *kernel = describe_kernel();
	struct trace_metadata metadata = {.command = command,
					  .kernel = kernel,
					  .filter = live->resolved.filter,
					  .why = live->resolved.why,
					  .view = live->view,
					  .between = view->asked.between,
					  .overwrite = record->overwrite};

	resolved_spec_probe_definitions(&live->resolved, &live->kernel.fs, &metadata.probes);
	recorder_init(&record->recorder, live->model, &metadata, live->resolved.strings,
		      record->file.fd, record->file.part);
	strings_release(&metadata.probes);
}

static int write_failed(const struct recording_run *record, struct error *err)
{
	errno = record->recorder.stream.error;
	error_fill_errno(err, "cannot write %s", record->file.part ?: record->file.path);
	if (record->file.part)
		error_add_hint(
			err,
			"tracing has stopped; 'kft report' reads what was written before that");
	return fail(err);
}

static int finish(struct recording_run *record, const struct live *live,
		  const struct error *failure)
{
	int error = record->recorder.stream.error;
	struct error err;

	progress_end();
	if (error == EPIPE)
		return failure ? fail(failure) : live->result.status;
	/* A run that failed, or never began, must not push an earlier recording aside. */
	if (!record->begun || (failure && !record->recorder.metadata.events)) {
		record_file_remove_part(&record->file);
		return failure ? fail(failure) : live->result.status;
	}
	if (!record->overwrite || !live->model->lost)
		live_explain(live, record->recorder.metadata.events,
			     "give -m a larger buffer, or trace less");
	if (record->recorder.metadata.modules_moved)
		warn(MODULES_MOVED_WARNING);
	int status = error			 ? write_failed(record, &err)
		     : publish(record, &err) < 0 ? fail(&err)
						 : 0;

	if (!status)
		record_file_remove_part(&record->file);
	return failure ? fail(failure) : status ?: live->result.status;
}

static int record_selection(struct spec *spec, struct view_choice *view, const char *output,
			    bool dry_run)
{
	AUTO(live) struct live live = LIVE_INIT;
	struct recording_run record = {.file = RECORD_FILE_INIT, .overwrite = spec->overwrite};
	struct error err;

	if (view_shape_selection(view, spec, &err) < 0 ||
	    live_prepare(&live, spec, dry_run, &err) < 0)
		return fail(&err);
	if (dry_run)
		return live_print_script(&live, NULL);
	if (record_file_open(&record.file, output, &err) < 0) {
		record_file_release(&record.file);
		return fail(&err);
	}
	if (record.file.note)
		note("%s", record.file.note);
	view_name_events(view, spec, &live.resolved);
	start_recorder(&record, &live, view);
	const struct live_user user = {
		.after_batch = write_batch,
		.context = &record,
		.progress = &record.recorder.stream.flushes,
		.output_fd = record.file.fd,
		.keeps_stdout = record_file_is_stdout(&record.file),
	};
	int status = finish(&record, &live, live_run(&live, &user, &err) < 0 ? &err : NULL);

	recorder_release(&record.recorder);
	record_file_release(&record.file);
	return status;
}

static int refuse_bare_view(const char *view)
{
	struct error err;

	error_fill(&err, EINVAL, STATUS_USAGE, "'%s' is a view, and there is no such command",
		   view);
	error_add_hint(&err, "write: kft record --for %s [OPTION]...", view);
	return fail(&err);
}

int cmd_record(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(view_choice) struct view_choice view = VIEW_CHOICE_INIT;
	const char *output = "trace.dat";
	bool dry_run = false;
	const struct option_spec options[] = {
		TARGET_OPTIONS(&spec.target),
		SELECTION_OPTIONS(&spec),
		WHY_OPTIONS(&spec.why),
		OPT_HEADING("System calls"),
		OPT_VALUE(0, "syscalls", "LIST", set_syscalls, &spec.syscalls,
			  "decoded system calls, with the kernel's work under each",
			  .complete = COMPLETE_SYSCALL,
			  .flags = OPTION_LIST | OPTION_OPTIONAL | OPTION_JOINED),
		OPT_DATA_SIZE(&spec.syscalls),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file, not trace.dat; - for a pipe"),
		OPT_VALUE(0, "for", "VIEW", option_set_word, &view.name,
			  "record what this view needs", .complete = COMPLETE_WORDS,
			  .words = recorded_view_words),
		OPT_FLAG(0, "overwrite", &spec.overwrite,
			 "keep only the newest events, until the end or SIGUSR2"),
		OPT_FLAG(0, "dry-run", &dry_run, "print the changes to tracefs as a script"),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "record",
		.usage = (const char *const[]){"[OPTION]... [[--] COMMAND [ARGUMENT]...]", NULL},
		.options = options,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (rest.argc && word_index(recorded_view_words, rest.argv[0]) >= 0 &&
	    workload_is_missing(rest.argv[0]))
		return refuse_bare_view(rest.argv[0]);
	spec.is_recording = true;
	spec.target.command = rest.argc ? rest.argv : NULL;
	return record_selection(&spec, &view, output, dry_run);
}
