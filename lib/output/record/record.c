#include "output/record/record.h"

#include <inttypes.h>
#include <unistd.h>

#include "event/explanation_records.h"
#include "output/output_file.h"
#include "output/record/record_file.h"
#include "output/record/retention.h"

/* How long events may wait in kft: a crash loses no more, and a pipe's reader is no later. */
#define FILE_SYNC_INTERVAL (500 * NS_PER_MS)
#define PIPE_SYNC_INTERVAL (100 * NS_PER_MS)
#define PROGRESS_INTERVAL (250 * NS_PER_MS)
/* How much of a flood is left to compress at the end, at about a second for each gigabyte. */
#define PLAIN_LIMIT (UINT64_C(4) << 30)
/* Without a threshold, a recording for `explain` has at least this many of the slowest calls. */
#define EXPLAINED_CALLS 100

struct record_run {
	struct recorder recorder;
	struct retention retention;
	struct record_file file;
	diag_fn *say;
	bool has_begun;
	uint64_t synced_at;
	uint64_t shown_at;
	const struct event *explained; /* the one being written */
	uint64_t now;
};

static char *describe(const struct record_run *record, uint64_t size)
{
	const struct trace_metadata *metadata = &record->recorder.metadata;
	bool large = size >= 1000000;

	return str_format("%" PRIu64 " events, %.1f %s, %" PRIu64 " %s", metadata->events,
			  (double)size / (large ? 1e6 : 1e3), large ? "MB" : "kB", metadata->lost,
			  metadata->overwrite ? "overwritten" : "lost");
}

static int publish(struct record_run *record, struct error *err)
{
	int64_t size = (int64_t)record->recorder.stream.size;

	if (record->file.part &&
	    (size = record_file_publish(&record->file, &record->recorder, err)) < 0)
		return error_hint(err, "the events are all in %s, which 'kft report' reads",
				  record->file.part);
	AUTO(mem) char *totals = describe(record, (uint64_t)size);

	record->say(DIAG_NOTE, "wrote %s: %s",
		    str_eq(record->file.path, "-") ? "the stream" : record->file.path, totals);
	return 0;
}

static void sync_to(struct record_run *record, uint64_t until)
{
	struct stream_writer *stream = &record->recorder.stream;

	if (until != UINT64_MAX && record->file.part && !stream->waiting && stream->size)
		return;
	recorder_sync(&record->recorder, until);
	uint64_t began = monotonic_ns();

	if (!stream->out.error && record_file_sync(&record->file) < 0)
		stream->out.error = errno;
	record->synced_at = monotonic_ns();
	/* A disk that barely keeps up is better spared than the CPU. */
	if (record->synced_at - began > FILE_SYNC_INTERVAL / 2)
		stream->plain_room = 0;
	else if (stream->is_flood && stream->plain_room)
		stream->plain_room = record_file_spare_room(&record->file, stream->plain_room);
}

static void flush(void *self, uint64_t watermark)
{
	struct record_run *record = self;
	uint64_t interval = record->file.part ? FILE_SYNC_INTERVAL : PIPE_SYNC_INTERVAL;
	uint64_t now = monotonic_ns();
	struct source *source = output_source(self);
	bool overwrites = record->recorder.metadata.overwrite, is_last = watermark == UINT64_MAX;
	bool is_snapshot = source->snapshot_time &&
			   (source->snapshot_time <= watermark || !source->history_size);
	uint64_t until = retention_advance(&record->retention, watermark, is_snapshot);
	struct error err;

	record->has_begun = true;
	if (is_snapshot)
		source->snapshot_time = 0;
	if (!record->recorder.output.takes_events)
		record->recorder.output.stage.pipeline->traced = record->recorder.metadata.events;
	if (is_last || is_snapshot || now - record->synced_at >= interval)
		sync_to(record, until);
	if (record->recorder.stream.out.error)
		return;
	if (is_snapshot && !is_last && publish(record, &err) < 0)
		record->say(DIAG_WARNING, "%s", err.message);
	if (!overwrites && now - record->shown_at >= PROGRESS_INTERVAL) {
		AUTO(mem) char *totals = describe(record, record->recorder.stream.size);

		record->say(DIAG_PROGRESS, "recording: %s", totals);
		record->shown_at = now;
	}
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct record_run *record = self;

	(void)err;
	record->file = RECORD_FILE_INIT;
	record->say = record->recorder.output.stage.pipeline->say;
	record->recorder.output.takes_events = spec->only_matches || spec_stops(spec);
	spec->is_recording = true;
	spec->syscalls.signals = true;
	return 0;
}

int record_open(struct output *output, const char *path, struct error *err)
{
	struct record_run *record = (struct record_run *)output;

	if (record_file_open(&record->file, path, err) < 0)
		return -1;
	if (record->file.note)
		record->say(DIAG_NOTE, "%s", record->file.note);
	output->keeps_stdout = record_file_is_stdout(&record->file);
	return 0;
}

static bool start(void *self)
{
	struct record_run *record = self;
	const struct source *source = output_source(self);

	recorder_start(self, source->metadata, record->file.fd, record->file.part);
	retention_start(&record->retention, self);
	record->recorder.output.out = &record->recorder.stream.out;
	record->recorder.stream.plain_room = record_file_spare_room(&record->file, PLAIN_LIMIT);
	/* Each of these adds to single records, or leaves some out. A text has no whole pages. */
	record->recorder.output.takes_pages =
		!source->form && !record->recorder.output.takes_events &&
		!record->retention.only_newest && !source->names.source.user_stack &&
		!source->names.source.values && !source->metadata->filter.has_program_calls;
	return true;
}

static bool on_page(void *self, const struct record *first, struct page *page)
{
	return recorder_take_page(self, first, page);
}

static void on_event(void *self, const struct event *event)
{
	retention_take(&((struct record_run *)self)->retention, event);
}

void record_discard(struct output *output)
{
	record_file_remove_part(&((struct record_run *)output)->file);
}

int record_close(struct output *output, bool failed, struct error *err)
{
	struct record_run *record = (struct record_run *)output;
	/* A run that failed, or never began, must not push an earlier recording aside. */
	bool is_kept = record->has_begun && (!failed || record->recorder.metadata.events);

	if (output->out->error == EPIPE)
		return 0;
	if (is_kept && output->out->error) {
		output_file_failed(record->file.part ?: record->file.path, output->out->error, err);
		if (!record->file.part || lseek(record->file.fd, 0, SEEK_END) <= 0)
			return -1;
		return error_hint(
			err,
			"tracing has stopped; 'kft report %s' reads what was written before that",
			record->file.part);
	}
	if (is_kept && publish(record, err) < 0)
		return -1;
	if (is_kept)
		recorder_explain_count(&record->recorder);
	if (is_kept && record->retention.matches.has_dropped_match)
		record->say(
			DIAG_WARNING,
			"the call that fired --stop-on was too large to hold, so its start may be overwritten");
	if (is_kept && record->retention.matches.unjudged)
		record->say(
			DIAG_NOTE,
			"%" PRIu64
			" trees were too long or too large to wait for, and are stored whether or not they match",
			record->retention.matches.unjudged);
	record_file_remove_part(&record->file);
	return 0;
}

static void release(void *self)
{
	recorder_release(self);
	retention_release(&((struct record_run *)self)->retention);
	record_file_release(&((struct record_run *)self)->file);
}

const struct output_type record_output = {
	.stage = {.size = sizeof(struct record_run),
		  .start = start,
		  .event = on_event,
		  .release = release},
	.name = "record",
	.takes_records = true,
	.is_binary = true,
	.prepare = prepare,
	.page = on_page,
	.flush = flush,
};

static int accepts_explained(void *self, struct error *err)
{
	return explanation_formats_add(output_source(self)->formats, err);
}

static bool start_explained(void *self)
{
	struct record_run *record = self;
	struct trace_metadata metadata = *output_source(self)->metadata;

	metadata.filter = (struct stored_filter){0};
	metadata.explained = record->recorder.output.stage.pipeline->spec->explain;
	metadata.explained.top = metadata.explained.has_threshold ? 0 : EXPLAINED_CALLS;
	recorder_start(self, &metadata, record->file.fd, record->file.part);
	record->recorder.output.out = &record->recorder.stream.out;
	record->recorder.output.stage.pipeline->explains = EXPLAINED_CALLS;
	return true;
}

static void write_own(void *self, const void *data, uint32_t size, const struct stack *stack)
{
	struct record_run *record = self;
	struct event event = *record->explained;
	const struct record own = {record->now, &(struct cpu_buffer){.cpu = event.at.cpu}, data,
				   size, 0};

	event.payload = (struct payload){
		formats_by_id(output_source(self)->formats, *(const uint16_t *)data), data, size};
	event.stack = stack;
	event.raw = &(struct raw_event){.record = &own};
	recorder_write(self, &event);
}

static void on_explained(void *self, const struct event *event)
{
	struct record_run *record = self;

	record->explained = event;
	record->now = MAX(record->now, event->at.ts);
	if (event->explanation)
		explanation_write(event->explanation, event->task->tid, write_own, self);
	else
		recorder_write(
			self,
			&(struct event){.raw = &(struct raw_event){
						.record = &(struct record){
							record->now,
							&(struct cpu_buffer){.cpu = event->at.cpu},
							.lost = event->lost}}});
}

/* `record --for explain` writes the slow calls with their parts, and none of the events behind
 * them. */
const struct output_type explained_output = {
	.stage = {.size = sizeof(struct record_run),
		  .start = start_explained,
		  .event = on_explained,
		  .release = release},
	.name = "explained",
	.ignores_trees = true,
	.is_binary = true,
	.prepare = prepare,
	.accepts = accepts_explained,
	.flush = flush,
};
