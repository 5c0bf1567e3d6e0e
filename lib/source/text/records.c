/* The records of the tracers: calls, functions and markers. formats.c describes them. */
#include "event/event.h"
#include "source/text/reader.h"

struct entry_record {
	struct text_common common;
	uint64_t func;
	int32_t depth, unused;
	uint64_t values[1 + MAX_ARGS]; /* the caller if it is known, and the arguments */
};

struct exit_record {
	struct text_common common;
	uint64_t func;
	int32_t depth, overrun;
	uint64_t began, ended, retval;
};

struct function_record {
	struct text_common common;
	uint64_t ip, parent_ip, args[MAX_ARGS];
};

static int innermost_depth(const struct text_task *task)
{
	return task->calls.len ? vec_last(&task->calls)->depth : -1;
}

static void put_entry(struct text_reader *reader, const struct line *line,
		      const struct text_place *place, struct text_call call)
{
	struct text_task *task = place->task;
	uint64_t caller = text_address(reader, line->caller);
	struct entry_record record;
	const size_t size = offsetof(struct entry_record, values);
	size_t count = caller != 0;
	/*
	 * An interrupt that lands just before an exit has the depth of the call that is returning.
	 * The model knows it by its flags, and without those only its name can tell.
	 */
	bool interrupts = innermost_depth(task) == call.depth &&
			  (line->has & HAS_FLAGS ? context_level(line->flags) > 0
						 : call.function->is_interrupt);

	record.common = text_common(caller ? TYPE_ENTER_FROM : TYPE_ENTER, line, place);
	if (interrupts && !(line->has & HAS_FLAGS))
		record.common.flags = FLAG_HARDIRQ;
	record.func = call.function->addr;
	record.depth = call.depth;
	record.unused = 0;
	record.values[0] = caller;
	if (span_len(line->text) || reader->has & HAS_RETVAL)
		count += text_arguments(reader, call.function, line, record.values + count);
	if (count)
		text_put(reader, place->buffer, place->ts, &record,
			 size + count * sizeof(uint64_t));
	else
		text_put_short(reader, place->buffer, place->ts, &record.common, size, size);
	while (innermost_depth(task) >= call.depth + interrupts ||
	       task->calls.len >= MAX_CALL_DEPTH)
		task->calls.len--;
	if (line->kind == LINE_ENTER)
		vec_push(&task->calls, call);
}

static void put_exit(struct text_reader *reader, const struct line *line,
		     const struct text_place *place, struct text_call call)
{
	uint64_t duration = line->has & HAS_DURATION ? line->duration : 0;
	bool has_retval = line->has & HAS_RETVAL;
	/* A leaf's line has the time of its entry. */
	bool adds_duration = line->kind == LINE_LEAF && !(line->has & HAS_CUT) &&
			     (line->has & (HAS_TIME | HAS_TICKS)) == HAS_TIME;
	uint64_t ts = MIN(place->ts + (adds_duration ? duration : 0), INT64_MAX);
	uint64_t began = ts - MIN(ts, duration);
	const struct exit_record record = {
		text_common(has_retval ? TYPE_LEAVE_WITH : TYPE_LEAVE, line, place),
		call.function ? call.function->addr : 0,
		call.depth,
		0,
		began,
		began + duration,
		has_retval ? line->retval : 0};

	if (has_retval && call.function && !call.function->has_prototype)
		text_arguments(reader, call.function, line, (uint64_t[MAX_ARGS]){0});
	text_put_short(reader, place->buffer, ts, &record.common,
		       has_retval ? sizeof(record) : offsetof(struct exit_record, retval),
		       sizeof(record));
	place->task->ts = ts;
}

/* Ends the task's call at that depth, and returns its function if its entry was seen. */
static struct text_symbol *pop_call(struct text_task *task, int depth)
{
	while (innermost_depth(task) > depth)
		task->calls.len--;
	return innermost_depth(task) == depth ? task->calls.at[--task->calls.len].function : NULL;
}

FLATTEN void text_put_call(struct text_reader *reader, const struct line *line,
			   const struct text_place *place)
{
	struct text_buffer *buffer = place->buffer;
	struct text_task *task = place->task;
	struct text_call call = {span_len(line->name) ? text_symbol(reader, line->name) : NULL,
				 line->depth};

	if (reader->is_flat)
		call.depth = MAX((int)task->calls.len - (line->kind == LINE_LEAVE), 0);
	struct text_symbol *unlisted = NULL,
			   **entered = (size_t)call.depth < ARRAY_SIZE(buffer->entered)
					       ? &buffer->entered[call.depth]
					       : &unlisted;

	if (line->kind == LINE_LEAVE) {
		struct text_symbol *open = pop_call(task, call.depth);

		call.function = call.function ?: open ?: span_len(line->name) ? NULL : *entered;
	} else if (call.function && !(line->has & HAS_CUT && line->has & HAS_DURATION)) {
		put_entry(reader, line, place, call);
	}
	*entered = line->kind == LINE_ENTER ? call.function : NULL;
	/* kft closes a call whose exit it did not see, with no duration. */
	if (line->kind != LINE_ENTER &&
	    (line->has & HAS_DURATION || !((reader->has & HAS_DURATION) | (line->has & HAS_CUT))))
		put_exit(reader, line, place, call);
}

void text_put_function(struct text_reader *reader, const struct line *line,
		       const struct text_place *place)
{
	struct text_symbol *function = text_symbol(reader, line->name);
	struct function_record record = {text_common(TYPE_FUNCTION, line, place),
					 function ? function->addr : 0,
					 text_address(reader, line->caller),
					 {0}};
	size_t count = function && span_len(line->text)
			       ? text_arguments(reader, function, line, record.args)
			       : 0;

	text_put(reader, place->buffer, place->ts, &record,
		 offsetof(struct function_record, args) + count * sizeof(uint64_t));
}

void text_put_print(struct text_reader *reader, const struct line *line,
		    const struct text_place *place)
{
	const struct text_common common = text_common(TYPE_PRINT, line, place);
	uint64_t ip = text_address(reader, line->name);
	struct buf *record = &reader->record;

	record->len = 0;
	buf_add(record, &common, sizeof(common));
	buf_add(record, &ip, sizeof(ip));
	buf_add(record, line->text.at, span_len(line->text));
	/* The kernel ends every marker so. */
	buf_add(record, "\n", sizeof("\n"));
	text_put(reader, place->buffer, place->ts, record->data, record->len);
}
