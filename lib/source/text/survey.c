/*
 * Looks ahead for what must be known before the first event: the columns, the types of fields, and
 * which task each CPU of a graph begins with. At first it covers only the start, so that opening a
 * text takes no longer for its size. text_survey_fully() lets it go as far in a file as the reading
 * needs, which for a graph with no events is not far.
 */
#include <unistd.h>

#include "source/text/reader.h"

/* After this many records, it reads only the lines that have a "=": fields and task switches. */
#define HEAD_RECORDS 2048
#define FILE_SURVEY_SIZE ((size_t)1 << 20)
#define PIPE_SURVEY_SIZE ((size_t)4 << 20)
#define PIPE_SURVEY_MS 300

struct survey {
	struct input input; /* its own place in the file */
	struct lines lines;
	uint64_t records;
	bool is_full; /* it may go to the end of what it can read */
	bool has_arguments, has_exits, has_depth;
	bool follows_frame; /* so the next line may be the entry that a stack is of */
	bool nests;	    /* a call's line has followed an entry's, in the same task */
	struct line entry;  /* the last line, if it was an entry; its spans are stale */
};

/* A CPU's first switch is the only line that names the task before it. */
static void note_switch(struct text_reader *reader, const struct line *line)
{
	struct text_buffer *buffer = text_buffer(reader, line->instance, line->cpu);

	reader->has_switches = true;
	if (!buffer || buffer->task)
		return;
	buffer->task = text_task(reader, buffer, line->previous.tid);
	buffer->comm_len = MIN(span_len(line->previous.comm), sizeof(buffer->comm));
	memcpy(buffer->comm, line->previous.comm.at, buffer->comm_len);
}

static void note_call(struct survey *survey, const struct line *line)
{
	const struct line *entry = &survey->entry;

	survey->has_exits |= line->kind != LINE_ENTER && !(line->has & HAS_CUT);
	survey->has_depth |= line->depth || !(line->has & HAS_INDENTATION);
	survey->nests |= entry->kind == LINE_ENTER && line->kind != LINE_LEAVE &&
			 entry->cpu == line->cpu &&
			 (!(line->has & HAS_TASK) || entry->task.tid == line->task.tid);
}

static void note_line(struct text_reader *reader, struct survey *survey, const struct line *line)
{
	struct display_options *display = &reader->recording->catalog.metadata.display;

	if (line->kind == LINE_HEADER && span_is(line->text, "tracer: function_graph"))
		reader->is_graph = true;
	if (line->kind == LINE_SWITCH)
		note_switch(reader, line);
	if (line_is_call(line) && survey->records < HEAD_RECORDS)
		note_call(survey, line);
	survey->follows_frame = line->kind == LINE_FRAME;
	reader->has_frames |= survey->follows_frame;
	display->show_lines |= survey->follows_frame && span_find(line->text, " at ");
	survey->entry.kind = LINE_UNKNOWN;
	if (!line_is_record(line))
		return;
	survey->entry = *line;
	survey->records++;
	survey->has_arguments |= line->kind <= LINE_FUNCTION && span_len(line->text);
	reader->has |= line->has;
	/* A line with so few columns may be prose. */
	if (line_is_call(line) && line->has & HAS_DURATION_COLUMN)
		reader->has_untimed_calls |= !(line->has & HAS_TIME);
	display->last_cpu = MAX(display->last_cpu, line->cpu);
	if (span_len(line->instance))
		text_buffer(reader, line->instance, line->cpu);
	if (line->kind >= LINE_EVENT)
		text_learn_event(reader, line, !survey->lines.is_unended);
}

/* Takes a line. False at the end, or at a fault, which will stop the reading too. */
static bool step(struct text_reader *reader, struct survey *survey)
{
	bool skims = survey->records >= HEAD_RECORDS;
	struct line line = {0};
	struct error ignored;
	struct span text;

	if (skims && !survey->follows_frame)
		lines_skip_to(&survey->lines, '=');
	if (reader->excess || lines_next(&survey->lines, &text, &ignored) <= 0)
		return false;
	if (skims && !survey->follows_frame && survey->has_arguments &&
	    (span_ends(text, ");") || span_ends(text, ") {")))
		return true;
	line_parse(&line, text, reader->is_graph);
	note_line(reader, survey, &line);
	return true;
}

static bool may_go_on(const struct text_reader *reader, const struct survey *survey)
{
	return survey->is_full || survey->lines.is_bounded ||
	       survey->lines.place.at < reader->lines.place.at + FILE_SURVEY_SIZE;
}

static bool head_is_done(const struct text_reader *reader, const struct survey *survey)
{
	/* A graph's default columns have no tasks, unless it has a switch somewhere. */
	return !survey->lines.is_bounded && survey->records >= HEAD_RECORDS && !reader->kinds.len &&
	       (reader->has & HAS_TASK || reader->has_switches);
}

static void conclude(struct text_reader *reader, const struct survey *survey)
{
	struct display_options *display = &reader->recording->catalog.metadata.display;
	unsigned int has = reader->has;

	/* A switch names its CPU, and so tells nothing about lines that do not. */
	has |= reader->has_switches && has & HAS_CPU ? HAS_TASK : 0;
	map_each(slot, &reader->buffers) {
		struct text_buffer *buffer = slot->value;

		buffer->task = has & HAS_CPU ? buffer->task : NULL;
		buffer->comm_len = has & HAS_CPU ? buffer->comm_len : 0;
	}
	reader->is_flat = survey->nests && !survey->has_depth;
	display->show_flags = has & HAS_FLAGS;
	display->show_args = survey->has_arguments;
	display->show_retval = has & HAS_RETVAL;
	if (survey->records)
		display->lacks = LACKS_OFFSETS | (has & HAS_FLAGS ? 0 : LACKS_FLAGS) |
				 (has & HAS_TIME ? 0 : LACKS_TIMES | LACKS_CALL_TIMES) |
				 (reader->has_untimed_calls ? LACKS_CALL_TIMES : 0) |
				 (has & HAS_TASK ? 0 : LACKS_TASKS) |
				 (has & HAS_CPU ? 0 : LACKS_CPUS) |
				 (survey->has_exits && !(has & HAS_DURATION) ? LACKS_DURATIONS : 0);
	/* The main instance's lines are padded to the labels of the others. */
	text_buffer(reader, SPAN(""), -1);
	text_label_instances(reader);
}

void text_release_survey(struct text_reader *reader)
{
	if (!reader->survey)
		return;
	buf_release(&reader->survey->input.ahead);
	buf_release(&reader->survey->lines.copy);
	mem_release(&reader->survey);
}

/* The survey and the reading share a descriptor, so each puts its offset back for the other. */
static void move_offset(const struct input *from, const struct input *to)
{
	if (from->size != UINT64_MAX)
		lseek(from->fd,
		      (off_t)(to->ahead_at + to->ahead.len - from->ahead_at - from->ahead.len),
		      SEEK_CUR);
}

void text_survey_more(struct text_reader *reader, const struct text_buffer *buffer)
{
	struct survey *survey = reader->survey;
	bool goes_on = true;

	if (!survey || (!buffer && !survey->is_full))
		return;
	move_offset(reader->lines.input, &survey->input);
	while (!(buffer && buffer->task) && may_go_on(reader, survey) &&
	       (goes_on = step(reader, survey)))
		continue;
	move_offset(&survey->input, reader->lines.input);
	if (!goes_on)
		text_release_survey(reader);
}

static void copy_input(struct survey *survey, const struct input *input)
{
	buf_release(&survey->input.ahead);
	survey->input = *input;
	survey->input.ahead = (struct buf){0};
	buf_add(&survey->input.ahead, input->ahead.data, input->ahead.len);
}

/* A pipe has `ms` to give more, or with -1 as long as it takes. False if it gave nothing. */
static bool survey_head(struct text_reader *reader, struct survey *survey, size_t size, int ms)
{
	bool has_more = survey->lines.is_bounded && lines_read_ahead(&reader->lines, size, ms);

	if (survey->lines.is_bounded)
		copy_input(survey, reader->lines.input);
	move_offset(reader->lines.input, &survey->input);
	while (!head_is_done(reader, survey) && may_go_on(reader, survey) && step(reader, survey))
		continue;
	move_offset(&survey->input, reader->lines.input);
	conclude(reader, survey);
	return has_more;
}

void text_survey(struct text_reader *reader)
{
	struct survey *survey = reader->survey = mem_zalloc(sizeof(*survey));
	const struct input *input = reader->lines.input;

	copy_input(survey, input);
	survey->lines = reader->lines;
	survey->lines.input = &survey->input;
	survey->lines.copy = (struct buf){0};
	survey->lines.is_bounded = input->size == UINT64_MAX;
	survey_head(reader, survey, PIPE_SURVEY_SIZE, PIPE_SURVEY_MS);
	/* A text may start with a loss or a switch, and only a record shows the columns. */
	while (!survey->records && input->ahead.len < PIPE_SURVEY_SIZE &&
	       survey_head(reader, survey, lines_waiting(&reader->lines) + 1, -1))
		continue;
}

void text_survey_fully(struct text_reader *reader, bool may_wait)
{
	reader->survey->is_full = true;
	survey_head(reader, reader->survey, PIPE_SURVEY_SIZE, may_wait ? -1 : 0);
}
