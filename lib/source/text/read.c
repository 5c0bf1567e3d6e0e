/* Opens a text, and gives each line its CPU buffer, its task and its time. */
#include <inttypes.h>
#include <strings.h>

#include "event/unknown.h"
#include "format/own.h"
#include "source/text/times.h"

/* A text must have a line of a trace within this many bytes. Android's page has scripts first. */
#define SEARCH_LIMIT ((uint64_t)16 << 20)
#define BATCH_LINES 4096
/* How long a pipe may be silent before what it has given is shown. */
#define IDLE_MS 50
/* The same for a text with stacks, since a pause would part one from its event. */
#define STACK_IDLE_MS 1000

/* Takes over `message`. */
static void note_overrun(struct text_reader *reader, char *message)
{
	free(reader->incomplete);
	reader->recording->source.incomplete = reader->incomplete = message;
	reader->recording->catalog.metadata.is_overrun = true;
}

/* "entries-in-buffer/entries-written: 10/25", or in the latency format "latency: 0 us, #10/25". */
static void read_header(struct text_reader *reader, struct span text)
{
	uint64_t kept, written;

	reader->is_graph |= span_is(text, "tracer: function_graph");
	/* The kernel prints this only if some CPU's buffer has overrun. */
	if (span_ends(text, " buffer started ####") && !reader->incomplete)
		note_overrun(reader, str_dup("older events were overwritten"));
	if (span_starts(text, "latency: "))
		text.at = span_find(text, "#") ?: text.end;
	else if (!span_take(&text, "entries-in-buffer/entries-written: "))
		return;
	span_take(&text, "#");
	if (!span_take_decimal(&text, INT64_MAX, &kept) || !span_take(&text, "/") ||
	    !span_take_decimal(&text, INT64_MAX, &written) || written <= kept)
		return;
	reader->overwritten += written - kept;
	note_overrun(reader,
		     str_format("%" PRIu64 " older events were overwritten", reader->overwritten));
}

/*
 * The survey has not reached this switch, so the task that it ends has had a stand-in. That task
 * keeps the stand-in until its open calls have ended, or they would all be cut.
 */
static void name_first_task(struct text_reader *reader, const struct text_buffer *buffer, int tid)
{
	struct text_task *task = text_task(reader, buffer, tid);

	if (!task->buffer && !task->stand_in)
		task->stand_in = buffer->task;
	else if (!reader->late_switch)
		reader->late_switch = reader->lines.place.number;
}

static void take_switch(struct text_reader *reader, const struct line *line)
{
	struct text_buffer *buffer = text_buffer(reader, line->instance, line->cpu);

	if (!buffer || !(reader->has & HAS_CPU))
		return;
	if (buffer->task && is_unknown_tid(buffer->task->tid) && buffer->task->calls.len)
		name_first_task(reader, buffer, line->previous.tid);
	buffer->task = text_task(reader, buffer, line->task.tid);
	buffer->comm_len = MIN(span_len(line->task.comm), sizeof(buffer->comm));
	memcpy(buffer->comm, line->task.comm.at, buffer->comm_len);
}

/* Takes a frame. False for a line that is not understood. */
static bool is_understood(struct text_reader *reader, const struct line *line, struct span text)
{
	if (line->kind == LINE_HEADER || line->kind == LINE_BLANK)
		return !text_hides_tail(reader, text);
	return line->kind == LINE_FRAME ? text_add_frame(reader, line->text)
					: line->kind != LINE_UNKNOWN;
}

/* A line that is no record. */
static void take_other(struct text_reader *reader, const struct line *line, struct span text)
{
	if (!is_understood(reader, line, text))
		text_count_unknown(reader, text);
	else if (line->kind == LINE_HEADER)
		read_header(reader, line->text);
	else if (line->kind == LINE_FOLD)
		reader->recording->source.incomplete = "the text has calls folded away";
	else if (line->kind == LINE_SWITCH)
		take_switch(reader, line);
	reader->has_frames |= line->kind == LINE_FRAME;
	if (line->kind != LINE_LOST)
		return;
	struct text_buffer *buffer = text_buffer(reader, line->instance, line->cpu);

	if (buffer)
		vec_push(&reader->losses, (struct text_loss){buffer, line->count});
}

/* Whether a line that looks like a record is one in this text. */
static bool belongs(struct text_reader *reader, const struct line *line)
{
	if (line->has & HAS_INDENTATION && !(line->has & HAS_CALL_EVENT) &&
	    reader->has & ~line->has & (HAS_DURATION_COLUMN | HAS_CPU))
		return false;
	return !reader->lines.is_unended || line->kind < LINE_EVENT ||
	       text_learn_event(reader, line, false);
}

static struct text_buffer *buffer_of(struct text_reader *reader, const struct line *line)
{
	if (span_len(line->instance) || (size_t)line->cpu >= ARRAY_SIZE(reader->main_buffers))
		return text_buffer(reader, line->instance, line->cpu);
	struct text_buffer **cached = &reader->main_buffers[line->cpu];

	return *cached ?: (*cached = text_buffer(reader, line->instance, line->cpu));
}

/* A line that names no task is given that of its CPU's last switch. */
static bool find_place(struct text_reader *reader, struct line *line, struct text_place *place)
{
	struct text_buffer *buffer = place->buffer = buffer_of(reader, line);

	if (!buffer)
		return false;
	if (!buffer->task && !(line->has & HAS_TASK) && line->has & HAS_CPU)
		text_survey_more(reader, buffer);
	if (!buffer->task || (line->has & HAS_TASK && buffer->task->tid != line->task.tid))
		buffer->task =
			text_task(reader, buffer,
				  line->has & HAS_TASK ? line->task.tid : unknown_tid(line->cpu));
	if (!(line->has & HAS_TASK)) {
		line->task.comm = (struct span){buffer->comm, buffer->comm + buffer->comm_len};
		line->has |= HAS_SHORT_COMM;
	}
	place->task = buffer->task;
	if (place->task->stand_in && !place->task->stand_in->calls.len)
		place->task->stand_in = NULL;
	place->task = place->task->stand_in ?: place->task;
	/* With no times at all, a count keeps the lines in order. */
	place->ts = line->has & HAS_TIME ? line->ts : reader->ts + !(reader->has & HAS_TIME);
	return true;
}

static void put_record(struct text_reader *reader, const struct line *line,
		       const struct text_place *place)
{
	if (line_is_call(line))
		text_put_call(reader, line, place);
	else if (line->kind == LINE_FUNCTION)
		text_put_function(reader, line, place);
	else if (line->kind == LINE_PRINT)
		text_put_print(reader, line, place);
	else if (line->kind == LINE_STACK || line->kind == LINE_USER_STACK)
		text_begin_stack(reader, line, place);
	else if (line->kind != LINE_EVENT && reader->recording->source.wants_syscalls)
		text_put_syscall(reader, line, place);
	else
		text_put_event(reader, line, place);
}

static void take_record(struct text_reader *reader, const struct line *line,
			struct text_place *place, bool changes_task)
{
	struct text_task *task = place->task;
	uint64_t least = settle_time(reader, line, place);

	if (reader->buffer)
		reader->recording->source.unread_lines +=
			reader->unknown_lines - reader->unknown_before;
	reader->unknown_before = reader->unknown_lines;
	reader->has |= line->has & (HAS_INDENTATION | HAS_CALL_EVENT);
	reader->buffer = place->buffer;
	reader->was_call = line_is_call(line);
	if (place->buffer->stack.addresses.len)
		text_put_held_stack(reader, line, place, least);
	if (changes_task)
		text_describe_task(reader, line, place);
	/* The model cuts the calls of the tasks that were last on a CPU with a loss. */
	if (task->buffer && task->losses != task->buffer->losses)
		task->calls.len = 0;
	task->buffer = place->buffer;
	task->losses = place->buffer->losses;
	task->ts = place->ts;
	if (task == place->buffer->task)
		place->buffer->comm_len = 0;
	put_record(reader, line, place);
	note_time(reader, line, place);
}

static void note_record_line(struct text_reader *reader, const struct line *line, struct span text)
{
	reader->record_line = reader->lines.place.number;
	reader->record_len = span_len(text);
	reader->longest_record = MAX(reader->longest_record, span_len(text));
	if (!line_is_call(line) || span_len(line->text) || line->has & HAS_RETVAL)
		text_check_fields(reader, line, text);
}

static uint64_t end_batch(struct text_reader *reader, uint64_t watermark)
{
	text_end_stack(reader);
	if (watermark == UINT64_MAX)
		text_put_last_stacks(reader);
	if (watermark == UINT64_MAX || reader->losses.len >= BATCH_LINES)
		put_losses(reader, reader->latest);
	text_flush(reader);
	return watermark;
}

static bool is_idle(struct text_reader *reader)
{
	bool has_stacks = reader->has_frames || reader->stack_buffer;

	return !lines_are_ready(&reader->lines, has_stacks ? STACK_IDLE_MS : IDLE_MS);
}

/* The CPU and the task of the last line, if that was a call which the next may simply follow. */
struct usual_start {
	char text[32];
	size_t len; /* or 0 */
};

static void note_start(struct usual_start *start, const struct text_reader *reader,
		       const struct line *line, struct span text, const struct text_place *place)
{
	size_t len = line->usual_call ? (size_t)(line->usual_call - text.at) : 0;

	if (len > sizeof(start->text) || reader->has & HAS_TIME || span_len(line->instance) ||
	    place->task != place->buffer->task)
		return;
	memcpy(start->text, text.at, start->len = len);
}

/* A shortcut for most lines of a graph with no times. It does what the rest of feed() would. */
static bool take_next_call(struct text_reader *reader, const struct usual_start *start,
			   struct line *line, struct span text, struct text_place *place)
{
	if (!start->len || span_len(text) < start->len ||
	    memcmp(text.at, start->text, start->len) != 0 ||
	    !line_parse_next_call(line, (struct span){text.at + start->len, text.end}))
		return false;
	reader->ts++;
	place->task->ts = place->ts = MAX(reader->ts, place->ts);
	text_put_call(reader, line, place);
	note_time(reader, line, place);
	note_record_line(reader, line, text);
	return true;
}

static FLATTEN uint64_t feed(struct recording *recording, struct merge *merge)
{
	struct text_reader *reader = recording->reader;
	struct lines *lines = &reader->lines;
	struct usual_start start = {0};
	struct text_place place = {0};
	struct error err;
	struct span text;
	struct line line = {0};
	int found = 0;

	(void)merge;
	for (size_t records = 0; !reader->excess;) {
		const struct line_place before = lines->place;

		if ((records && recording->source.may_wait && is_idle(reader)) ||
		    reader->losses.len >= BATCH_LINES)
			return end_batch(reader, reader->latest);
		if ((found = lines_next(lines, &text, &err)) <= 0)
			break;
		if (records < BATCH_LINES && take_next_call(reader, &start, &line, text, &place)) {
			records++;
			continue;
		}
		start.len = 0;
		line_parse(&line, text, reader->is_graph);
		if (line.kind >= LINE_EVENT && reader->survey)
			text_survey_more(reader, NULL);
		if (line_is_record(&line) && !belongs(reader, &line))
			line.kind = LINE_UNKNOWN;
		if (!line_is_record(&line)) {
			take_other(reader, &line, text);
			continue;
		}
		if (reader->stack_buffer)
			text_end_stack(reader);
		if (!find_place(reader, &line, &place))
			break;
		bool changes_task =
			span_len(line.task.comm) && text_task_changes(place.task, &line);
		bool waits = records && must_wait(reader, &line, &place, changes_task);
		/* A stack stays in the batch of its event. */
		bool is_stack = line.kind == LINE_STACK || line.kind == LINE_USER_STACK;
		bool is_full = records >= (size_t)BATCH_LINES << is_stack;

		if ((waits && !is_stack) || is_full) {
			lines->place = before;
			return end_batch(reader, waits || place.ts == reader->ts ? reader->latest
										 : reader->ts);
		}
		take_record(reader, &line, &place, changes_task);
		note_record_line(reader, &line, text);
		note_start(&start, reader, &line, text, &place);
		records++;
	}
	if (found < 0)
		recording_damaged(recording, "%s", err.message);
	else if (reader->excess)
		recording_damaged(recording, "by line %" PRIu64 ", it has too many %s",
				  lines->place.number, reader->excess);
	return end_batch(reader, UINT64_MAX);
}

static bool is_html(struct span start)
{
	span_take(&start, "\xef\xbb\xbf");
	while (span_len(start) && (unsigned char)*start.at <= ' ')
		start.at++;
	return span_len(start) >= 9 &&
	       (!strncasecmp(start.at, "<!doctype", 9) || !strncasecmp(start.at, "<html", 5));
}

/* Returns 1 when the next line is a trace's, 0 if none is, or -1. */
static int find_start(struct text_reader *reader, struct error *err)
{
	struct lines *lines = &reader->lines;
	bool has_header = false;
	struct line line = {0};
	struct span text;

	while (lines->place.at < SEARCH_LIMIT) {
		const struct line_place before = lines->place;
		int found = lines_next(lines, &text, err);

		if (found <= 0)
			return found ?: has_header;
		line_parse(&line, text, reader->is_graph);
		/* A graph with no durations has a header, since "1) f();" may be prose. */
		if (line.has & HAS_INDENTATION && !has_header &&
		    !(line.has & (HAS_DURATION_COLUMN | HAS_TIME | HAS_TASK)))
			line.kind = LINE_UNKNOWN;
		if (line_is_record(&line) || line.kind == LINE_LOST || line.kind == LINE_SWITCH) {
			lines->place = before;
			return 1;
		}
		has_header |= line.kind == LINE_HEADER && span_starts(line.text, "tracer: ");
		take_other(reader, &line, text);
	}
	return 0;
}

static int open_text(struct recording *recording, struct error *err)
{
	const struct machine machine = {HOST_BIG_ENDIAN, sizeof(uint64_t), TEXT_PAGE_SIZE, NULL};
	struct text_reader *reader = recording->reader = mem_zalloc(sizeof(*reader));
	struct input *input = &recording->input;
	const struct span start = {input->ahead.data, input->ahead.data + input->ahead.len};

	/* The files of tracefs have no size, and change as they are read. */
	input->size = input->size ?: UINT64_MAX;
	reader->recording = recording;
	reader->lines.input = input;
	/* Some serial consoles end a line with a carriage return alone. */
	reader->lines.newline =
		span_find(start, "\n") || !span_find((struct span){start.at, start.end - 1}, "\r")
			? '\n'
			: '\r';
	reader->lines.is_html = reader->lines.place.is_hidden = is_html(start);
	if (catalog_init(&recording->catalog, &machine, err) < 0 ||
	    own_formats_add(recording->catalog.formats, err) < 0)
		return -1;
	int found = find_start(reader, err);

	if (found > 0)
		text_survey(reader);
	if (found)
		return MIN(found, 0);
	error_fill(err, EBADMSG, STATUS_FAILURE,
		   "it is text, not a recording, and no line%s is a trace's",
		   reader->lines.place.at < SEARCH_LIMIT ? "" : " in its first 16 MB");
	return error_hint(err, RECORDING_FORMS_HINT);
}

static void survey(struct recording *recording, bool may_wait)
{
	text_survey_fully(recording->reader, may_wait);
}

static void close_text(struct recording *recording)
{
	struct text_reader *reader = recording->reader;

	text_release_survey(reader);
	text_release_kinds(reader);
	text_release_tasks(reader);
	text_release_buffers(reader);
	dict_release_values(&reader->symbols);
	dict_release_values(&reader->user_frames);
	dict_release_values(&reader->syscall_numbers);
	vec_free(&reader->losses);
	buf_release(&reader->lines.copy);
	buf_release(&reader->frame_lines);
	buf_release(&reader->record);
	free(reader->first_unknown);
	free(reader->incomplete);
	free(reader->late_hex);
	mem_release(&recording->reader);
}

const struct recording_form text_form = {
	.open = open_text, .survey = survey, .feed = feed, .close = close_text, .warn = text_warn};
