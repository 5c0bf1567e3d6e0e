/*
 * Keeps the order of the lines. The merge sorts records by time, and a text's times often tie, are
 * missing or go back. A batch can end to keep two lines in order, but a copy has only the times. So
 * wherever the pairing of calls depends on the order, their times differ by at least a nanosecond.
 */
#pragma once

#include "source/text/reader.h"

/* Times are rounded to microseconds, so a leaf may seem to end this long after the next line. */
#define ROUNDING (2 * NS_PER_US)

/*
 * The merge sorts by time and then by CPU. Where that would change the order of the lines, and the
 * order matters, it must first give all that it has.
 */
static inline bool must_wait(const struct text_reader *reader, const struct line *line,
			     const struct text_place *place, bool changes_task)
{
	if (place->ts < reader->ts || place->ts + ROUNDING < place->buffer->ts)
		return true;
	if (place->ts > reader->ts && !changes_task)
		return false;
	if (changes_task && place->task->comm_len && place->ts <= MAX(reader->ts, place->task->ts))
		return true;
	return place->ts == reader->ts && place->buffer != reader->buffer &&
	       (!reader->was_call || !line_is_call(line) || !(line->has & HAS_TIME) ||
		place->task->buffer != place->buffer);
}

/* An event among calls must stay in its call. */
static inline bool is_in_graph(const struct text_reader *reader, const struct line *line)
{
	return line_is_call(line) || reader->has & HAS_INDENTATION;
}

/* The merge gives a record no sooner than those before it in its buffer. */
static inline uint64_t merge_time(const struct text_reader *reader, struct text_buffer *buffer)
{
	if (buffer->reversals != reader->reversals)
		buffer->latest = 0;
	buffer->reversals = reader->reversals;
	return buffer->latest = MAX(buffer->latest, buffer->ts);
}

/* A loss cuts calls, so it comes after those above its line, and before those below. */
static inline void put_losses(struct text_reader *reader, uint64_t ts)
{
	vec_each(loss, &reader->losses) {
		if (reader->last_call)
			ts = MAX(ts, reader->last_call + 1);
		text_put_loss(reader, *loss, ts);
		reader->next_call = MAX(reader->next_call, MAX(ts, loss->buffer->latest) + 1);
	}
	reader->losses.len = 0;
}

/* Gives the line its final time, and puts the losses before it. Returns the earliest it could have.
 */
static inline uint64_t settle_time(struct text_reader *reader, const struct line *line,
				   struct text_place *place)
{
	const struct text_task *task = place->task;
	uint64_t floor = MAX(place->buffer->ts, task->ts), before = reader->ts;

	reader->ts = place->ts;
	if (place->ts < before) {
		reader->reversals++;
		before = reader->last_call = reader->next_call = 0;
	} else if (place->ts < floor && floor <= place->ts + ROUNDING) {
		place->ts = floor;
	}
	if (reader->losses.len)
		put_losses(reader, place->ts - (is_in_graph(reader, line) && place->ts > before));
	if (!is_in_graph(reader, line))
		return place->ts;
	uint64_t least = reader->next_call;

	if (task->call_buffer != place->buffer && task->call_buffer &&
	    task->reversals == reader->reversals)
		least = MAX(least, task->call_ts + 1);
	place->ts = MIN(MAX(place->ts, least), INT64_MAX);
	return MIN(least, place->ts);
}

static inline void note_time(struct text_reader *reader, const struct line *line,
			     const struct text_place *place)
{
	struct text_task *task = place->task;
	uint64_t start =
		MAX(place->ts,
		    place->buffer->reversals == reader->reversals ? place->buffer->latest : 0);
	uint64_t end = merge_time(reader, place->buffer);

	if (!is_in_graph(reader, line))
		return;
	reader->last_call = MAX(reader->last_call, start);
	task->call_buffer = place->buffer;
	task->call_ts = end;
	task->reversals = reader->reversals;
}
