#include "output/export/dat.h"

#include <unistd.h>

#include "output/record/recorder.h"

struct picker {
	struct exporter exporter;
	struct picks *picks;
};

struct copier {
	struct exporter exporter;
	struct tap tap;
	struct machine machine; /* with pages that any of the records fits in */
	struct recorder recorder;
	const struct picks *picks;
	const struct strings *hidden; /* the events to keep for timing, or NULL */
	enum {
		NOT_ASKED,
		IS_SHOWN,
		IS_HIDDEN
	} __attribute__((packed)) types[FORMAT_MAX_ID + 1];
};

void picks_release(struct picks *picks)
{
	vec_free(picks);
}

static void pick(struct picks *picks, uint64_t record)
{
	while (picks->len <= record / 64)
		vec_push(picks, 0);
	picks->at[record / 64] |= UINT64_C(1) << record % 64;
}

static bool is_picked(const struct picks *picks, uint64_t record)
{
	return record / 64 < picks->len && picks->at[record / 64] >> record % 64 & 1;
}

static void pick_event(struct sink *sink, const struct event *event)
{
	struct picks *picks = ((struct picker *)sink)->picks;
	const struct call *call = event->call;

	/* The missing end of a cut call borrows the time of some other record. */
	if (event->exit_lost || (event->kind == EVENT_ENTER && call->entry_lost))
		return;
	pick(picks, event->at.record);
	if (call && call->stack && !call->entry_lost)
		pick(picks, call->stack->record);
	if (event->task_event)
		return;
	picks->first = MIN(picks->first ?: UINT64_MAX, event->at.record);
	picks->last = MAX(picks->last, event->at.record);
}

static void free_picker(struct sink *sink)
{
	exporter_release((struct exporter *)sink);
	free(sink);
}

struct exporter *export_picker_new(const struct export_job *job, struct picks *picks)
{
	struct picker *picker = mem_zalloc(sizeof(*picker));

	*picker = (struct picker){{.sink = {.event = pick_event, .free = free_picker}}, picks};
	exporter_init(&picker->exporter, job);
	return &picker->exporter;
}

static bool is_for_timing(struct copier *copier, const struct event *event)
{
	const struct format *format = event->payload.format;

	if (!copier->hidden || !format || event->at.record < copier->picks->first ||
	    event->at.record > copier->picks->last)
		return false;
	if (copier->types[format->id] == NOT_ASKED) {
		AUTO(mem) char *name = str_format("%s:%s", format->system, format->name);

		copier->types[format->id] =
			strings_has(copier->hidden, name) ? IS_HIDDEN : IS_SHOWN;
	}
	return copier->types[format->id] == IS_HIDDEN;
}

static void copy_record(struct tap *tap, const struct event *event, const struct record *record,
			const struct record *stack)
{
	struct copier *copier = (struct copier *)((char *)tap - offsetof(struct copier, tap));
	struct recorder *recorder = &copier->recorder;

	if (event && copier->picks && !is_picked(copier->picks, event->at.record) &&
	    !is_for_timing(copier, event))
		return;
	recorder->tap.record(&recorder->tap, event, record, stack);
	copier->exporter.events = recorder->metadata.events;
	copier->exporter.out.error = recorder->stream.error;
}

static void finish(struct exporter *exporter)
{
	struct copier *copier = (struct copier *)exporter;
	struct recorder *recorder = &copier->recorder;
	const struct recording *recording = exporter->job.recording;
	struct stream_writer *stream = &recorder->stream;

	/* A stream may tell of these at any point. */
	buf_add(&stream->strings.text, recording->catalog.strings.data ?: "",
		recording->catalog.strings.len);
	if (recording->catalog.metadata.modules_moved)
		buf_puts(&stream->metadata.text, METADATA_MODULES_MOVED " 1\n");
	if (recording->ends_early)
		buf_puts(&stream->metadata.text, METADATA_INTERRUPTED " 1\n");
	recorder->metadata.until = copier->picks ? 0 : recording->catalog.metadata.until;
	recorder_end(recorder);
	exporter->out.error = stream->error;
	if (!stream->error &&
	    (recorder_write_dat(recorder, exporter->job.fd) < 0 || fsync(exporter->job.fd) < 0))
		exporter->out.error = errno;
}

static void free_copier(struct sink *sink)
{
	struct copier *copier = (struct copier *)sink;

	recorder_release(&copier->recorder);
	exporter_release(&copier->exporter);
	free(copier);
}

struct exporter *export_dat_new(const struct export_job *job, const struct dat_job *dat)
{
	const struct catalog *catalog = &job->recording->catalog;
	struct copier *copier = mem_zalloc(sizeof(*copier));
	struct trace_metadata metadata = catalog->metadata;

	copier->exporter = (struct exporter){.sink.free = free_copier, .finish = finish};
	exporter_init(&copier->exporter, job);
	copier->tap = (struct tap){.record = copy_record, .joins_user_stacks = true};
	copier->picks = dat->picks;
	metadata.events = metadata.lost = 0;
	/* Its own filters have been applied, and would now drop the calls whose roots are cut off.
	 */
	if (dat->picks) {
		metadata.filter = (struct filter_spec){.stacked = metadata.filter.stacked};
		metadata.why.slow = metadata.why.errors = false;
		if (dat->keeps_timing)
			copier->hidden = &catalog->metadata.why.hidden;
		else
			metadata.why = (struct why_spec){0};
	}
	copier->machine = catalog->machine;
	copier->machine.page_size = MAX(copier->machine.page_size, catalog->largest_page);
	job->model->machine = &copier->machine;
	recorder_init(&copier->recorder, job->model, &metadata, NULL, dat->scratch_fd, true);
	copier->recorder.writes_v6 = dat->version == 6;
	job->model->tap = &copier->tap;
	return &copier->exporter;
}
