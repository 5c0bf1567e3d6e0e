/* A recording, written again as a trace.dat: whole, or with the picks of a first pass. */
#include <sys/stat.h>
#include <unistd.h>

#include "output/export/picker.h"
#include "output/record/recorder.h"

struct copier {
	struct recorder recorder;
	const char *version;
	bool all; /* a copy always has the records of tasks and mappings */
	bool single_buffer;
	bool has_clock[2];	     /* by whether it counts ticks: some record has such a clock */
	const struct picker *picker; /* NULL to copy everything */
	size_t marks_written;
	uint64_t last_time;
	enum {
		NOT_ASKED,
		IS_SHOWN,
		IS_HIDDEN
	} __attribute__((packed)) types[FORMAT_MAX_ID + 1];
};

static const struct word versions[] = {{"6", NULL}, {"7", NULL}, {0}};

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct copier *copier = self;
	int version = word_find(versions, copier->version ?: "7", "value", err);

	(void)spec;
	/* Without the records of tasks, only marks can tell a reader which calls to show. */
	copier->recorder.output.needs_first_pass = copier->single_buffer;
	copier->recorder.writes_v6 = version == 0;
	return version < 0 ? error_prefix(err, "--file-version") : 0;
}

static int accepts(void *self, struct error *err)
{
	const struct spec *spec = ((struct stage *)self)->pipeline->spec;
	bool is_single = ((struct copier *)self)->single_buffer;
	struct stat file;

	if ((!stages_filter(spec) && !is_single) ||
	    (!str_eq(spec->input, "-") && stat(output_source(self)->name, &file) == 0 &&
	     S_ISREG(file.st_mode)))
		return 0;
	error_fill(err, ESPIPE, STATUS_USAGE,
		   "with %s, --to-dat reads a recording twice, so it needs a file",
		   is_single ? "--single-buffer" : "filters");
	return error_hint(err, "save the recording first, and give -i its name");
}

/*
 * The filters have been applied, and would now drop the calls whose roots are cut off. The last of
 * them is kept, since it decides the order and the layout of the lines.
 */
static struct stored_filter filter_of_copy(const struct pipeline *first)
{
	const struct stored_filter *stored = &first->source->metadata->filter;
	struct stored_filter filter = {.calltree = first->calltree,
				       .has_program_calls = stored->has_program_calls};

	filter.calltree.slow &= !filter.calltree.errors;
	if (!first->spec->events.len) {
		filter.timed = stored->timed;
		filter.waits = stored->waits;
		filter.hidden = stored->hidden;
	}
	return filter;
}

static bool start(void *self)
{
	struct copier *copier = self;
	struct output *output = self;
	struct trace_metadata metadata = *output_source(self)->metadata;

	copier->picker = (const struct picker *)output->first_pass;
	if (copier->picker) {
		metadata.filter = filter_of_copy(output->first_pass->stage.pipeline);
		metadata.is_filtered_copy = true;
	}
	metadata.is_single_buffer |= copier->single_buffer;
	recorder_start(self, &metadata, output->scratch_fd, true);
	return true;
}

/* The hidden events by which --slower-than splits a call's time are kept, among the picks. */
static bool is_for_timing(struct copier *copier, const struct event *event)
{
	const struct strings *hidden = &copier->recorder.metadata.filter.hidden;
	const struct format *format = event->payload.format;

	if (!hidden->len || !format || event->at.record < copier->picker->first ||
	    event->at.record > copier->picker->last)
		return false;
	if (copier->types[format->id] == NOT_ASKED) {
		AUTO(mem) char *name = str_format("%s:%s", format->system, format->name);

		copier->types[format->id] = strings_has(hidden, name) ? IS_HIDDEN : IS_SHOWN;
	}
	return copier->types[format->id] == IS_HIDDEN;
}

/* It goes where `place` is, so that a reader meets it at the same point among all the buffers. */
static void write_mark(struct copier *copier, const struct record *place, struct own_mark mark,
		       size_t values)
{
	const struct source *source = output_source(copier);
	struct record record = {place->ts, place->cpu_buffer, (const unsigned char *)&mark, 0, 0};
	struct event event = {.kind = EVENT_RECORD,
			      .task = tasks_get(&output_model(copier)->tasks, mark.tid, mark.cpu),
			      .raw = &(struct raw_event){.record = &record}};
	const struct cpu_buffer main_buffer = {.cpu = place->cpu_buffer->cpu};

	/* A call that a task's exit has cut must still end, though the exit is left out. */
	if (copier->single_buffer && place->cpu_buffer->internal && mark.kind != MARK_HIDE)
		record.cpu_buffer = &main_buffer;
	record.size = own_mark_encode(source->machine, &mark, values);
	event.payload =
		(struct payload){own_mark_format(source->formats), record.data, record.size};
	if (event.payload.format)
		recorder_write(&copier->recorder, &event);
}

static void write_marks(struct copier *copier, const struct event *event)
{
	const struct picker *picker = copier->picker;

	for (; copier->marks_written < picker->marks.len; copier->marks_written++) {
		const struct picked_mark *next = &picker->marks.at[copier->marks_written];

		if (next->record > event->at.record)
			break;
		write_mark(copier, event->raw->record, next->mark, next->values);
	}
}

static void copy_picked(struct copier *copier, const struct event *event)
{
	const struct format *format = event->payload.format;
	enum pick pick = picker_get(copier->picker, event->at.record);

	/* Marks come before their record, but an entry that waited for a probe's stack follows it.
	 */
	if (!format || !own_is_stack_probe(format))
		write_marks(copier, event);
	if (pick == PICK_CONTEXT || pick == PICK_HELD)
		write_mark(copier, event->raw->record,
			   (struct own_mark){OWN_TYPE_MARK, .tid = event->task->tid,
					     pick == PICK_HELD ? MARK_HOLD : MARK_HIDE,
					     event->at.cpu},
			   0);
	bool is_loss = !event->task && event->at.record < output_model(copier->picker)->records;

	if (pick || is_loss || is_for_timing(copier, event))
		recorder_write(&copier->recorder, event);
	else
		copier->recorder.skipped_tasks += event->raw->record->cpu_buffer->internal;
	write_marks(copier, event);
	copier->last_time = MAX(copier->last_time, event->at.ts);
}

static void on_event(void *self, const struct event *event)
{
	struct copier *copier = self;
	const struct cpu_buffer *buffer = event->raw->record->cpu_buffer;

	copier->has_clock[buffer->instance && buffer->instance->counts_ticks] |= !buffer->internal;
	if (copier->picker)
		copy_picked(copier, event);
	else if (recorder_wants(self, event))
		recorder_write(self, event);
	copier->recorder.output.out->error = copier->recorder.stream.out.error;
}

static int check(void *self, struct error *err)
{
	const struct output *first = ((struct output *)self)->first_pass;
	const struct copier *copier = self;

	if (copier->single_buffer && copier->has_clock[false] && copier->has_clock[true]) {
		error_fill(
			err, EINVAL, STATUS_FAILURE,
			"--single-buffer: one buffer of %s counts nanoseconds, and another ticks",
			output_source(self)->name);
		return error_hint(err, "leave out --single-buffer");
	}
	if (!first || pipeline_has_stopped(first->stage.pipeline) ||
	    output_model(first)->records == output_model(self)->records)
		return 0;
	error_fill(err, EAGAIN, STATUS_FAILURE, "%s changed while it was read",
		   output_source(self)->name);
	return error_hint(err, "wait until it has been recorded, or convert a copy");
}

/* Without this format, trace-cmd's profile files each sched_switch under a made-up pid. */
static void add_wakeup_format(struct recorder *recorder)
{
	struct formats *formats = output_source(recorder)->formats;
	const struct format *wakeup = formats_by_name(formats, "sched", "sched_switch")
					      ? own_wakeup_format(formats)
					      : NULL;

	if (wakeup)
		recorder_add_format(recorder, wakeup);
}

static void finish(void *self)
{
	struct copier *copier = self;
	struct recorder *recorder = self;
	struct writer *out = recorder->output.out;

	/* The cuts at the end of the trace have no record to go with. Rising times keep their
	 * order. */
	while (copier->picker && copier->marks_written < copier->picker->marks.len) {
		const struct picked_mark *next = &copier->picker->marks.at[copier->marks_written++];
		const struct cpu_buffer buffer = {.cpu = next->mark.cpu,
						  .instance = next->instance};

		write_mark(copier,
			   &(struct record){.ts = ++copier->last_time, .cpu_buffer = &buffer},
			   next->mark, next->values);
	}
	if (copier->single_buffer)
		add_wakeup_format(recorder);
	if (output_source(self)->ends_early)
		buf_puts(&recorder->stream.metadata.text, METADATA_INTERRUPTED " 1\n");
	recorder_sync(recorder, UINT64_MAX);
	recorder->output.written = recorder->metadata.events;
	out->error = recorder->stream.out.error;
	if (!out->error && (recorder_write_dat(recorder, out->fd) < 0 || fsync(out->fd) < 0))
		out->error = errno;
}

static void explain(void *self)
{
	recorder_explain_count(self);
}

static void release(void *self)
{
	recorder_release(self);
}

static const struct option_spec options[] = {
	OPT_MEMBER_FLAG(0, "all", struct copier, all, ""),
	OPT_MEMBER(0, "file-version", "N", option_set_text, struct copier, version,
		   "of a trace.dat: 7, or 6 for old readers", .complete = COMPLETE_WORDS,
		   .words = versions),
	OPT_MEMBER_FLAG(0, "single-buffer", struct copier, single_buffer,
			"a trace.dat for 'trace-cmd report --profile'"),
	OPT_END(),
};

const struct output_type dat_output = {
	.stage = {.size = sizeof(struct copier),
		  .options = options,
		  .start = start,
		  .event = on_event,
		  .check = check,
		  .explain = explain,
		  .release = release},
	.name = "to-dat",
	.help = "a recording again: filtered, finished or older",
	.group = OUTPUT_EXPORT,
	.takes_records = true,
	.is_binary = true,
	.first_pass = &picker_output,
	.prepare = prepare,
	.accepts = accepts,
	.finish = finish,
};
