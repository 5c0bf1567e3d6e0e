/*
 * Reads a trace's text. Its lines become ordinary records in ordinary pages, with formats and
 * symbols made to fit, so nothing after the source knows the difference.
 */
#pragma once

#include "source/recording.h"
#include "source/text/fields.h"
#include "source/text/line.h"
#include "source/text/lines.h"

#define TEXT_PAGE_SIZE (UINT32_C(64) << 10)
#define PAGE_HEAD_SIZE 16
/* These bound the memory that a text can ask for. */
#define MAX_TEXT_SYMBOLS (1U << 19)
#define MAX_TEXT_TASKS (1U << 19)
#define MAX_TEXT_FORMATS 8192
#define MAX_TEXT_BUFFERS MAX_CPUS
#define SYMBOL_CACHE_SIZE 4096U

/* The tracers' formats. Those of events are numbered from TYPE_FIRST_EVENT. */
enum text_record_type {
	TYPE_FUNCTION = 1,
	TYPE_STACK,
	TYPE_USER_STACK,
	TYPE_PRINT,
	TYPE_ENTER,
	TYPE_ENTER_FROM, /* with its caller */
	TYPE_LEAVE,
	TYPE_LEAVE_WITH, /* with its return value */
	TYPE_RENAME,
	TYPE_STACK_PROBE, /* it brings the stack of the entry after it */
	TYPE_FIRST_EVENT,
};

struct text_symbol {
	uint64_t addr;
	bool has_prototype;
	bool is_interrupt; /* its name is like those of an interrupt's outermost functions */
};

struct text_call {
	struct text_symbol *function;
	int depth;
};

struct text_task {
	int tid, pid;
	char comm[16];
	size_t comm_len;
	struct text_buffer *buffer; /* of its last record */
	uint64_t losses;	    /* of that buffer, at that time */
	uint64_t ts;
	/* Its last record in a graph, with the text's count of reversals then. */
	const struct text_buffer *call_buffer;
	uint64_t call_ts, reversals;
	struct text_task *stand_in; /* that has its open calls; or NULL */
	struct {
		VEC(struct text_call);
	} calls; /* those that are open, outermost first */
};

/* The records of a stack whose frames are still coming, or which waits for its call's entry. */
struct text_stack {
	struct buf addresses; /* empty if there is no such stack */
	struct buf unwound;   /* empty if it has no unwound frames */
	uint64_t ts;
	bool is_named; /* its line is laid out as an event's */
	bool has_high_address;
};

/* One CPU of one instance. */
struct text_buffer {
	struct cpu_buffer cpu_buffer;
	size_t number; /* in the merge, once `is_merged` */
	bool is_merged, is_listed;
	struct buf page;
	uint64_t start, ts; /* of the first and the last record in `page` */
	struct {
		size_t at, size, end; /* its data, and the length of `page` with it */
		size_t len_before;
		uint64_t ts_before;
	} last;			    /* the record of the last text_put() */
	uint64_t latest, reversals; /* of its records since the text's time last went back */
	struct text_stack stack;
	uint64_t losses;
	struct text_task *task; /* the one that is running, for lines that name none */
	char comm[16];		/* its name, if the model has yet to hear it */
	size_t comm_len;
	struct text_symbol *entered[64]; /* by depth; the kernel prints a bare "}" for these */
};

struct text_loss {
	struct text_buffer *buffer;
	uint64_t count;
};

struct text_reader {
	struct recording *recording;
	struct lines lines;
	const char *excess; /* what the text has too many of; it ends the reading */

	/* From the survey. */
	struct survey *survey; /* NULL once it has ended */
	unsigned int has;      /* all that any record's line has */
	bool has_untimed_calls, has_switches, has_frames;
	bool is_graph; /* by its header */
	bool is_flat;  /* its graph has lost its indentation */

	struct dict symbols;
	struct dict_entry *symbol_cache[SYMBOL_CACHE_SIZE];
	struct dict user_frames; /* their numbers, by their lines */
	struct dict kinds;	 /* of events, by name */
	int formats;		 /* how many of events have been made */
	struct dict syscall_numbers;
	bool has_format[TYPE_FIRST_EVENT];
	struct map tasks;
	struct dict instances;
	struct map buffers;
	struct text_buffer *main_buffers[64]; /* a cache, by CPU */
	struct {
		VEC(struct text_buffer *);
	} filled; /* those with records that the merge has not got */
	struct {
		VEC(struct text_loss);
	} losses; /* they take the time of the next record */

	/* The last record's line. */
	uint64_t ts;
	const struct text_buffer *buffer;
	bool was_call;
	uint64_t latest;	       /* of all records */
	uint64_t last_call, next_call; /* a loss comes after the one time, and before the other */

	struct text_buffer *stack_buffer; /* while the frames of its stack are coming */
	struct buf frame_lines; /* of the user frame that is coming: its inlined calls are first */
	struct buf record;
	struct values values;

	uint64_t unknown_lines, first_unknown_number;
	char *first_unknown;
	uint64_t record_line; /* the number of the last record's line */
	size_t record_len, longest_record;
	uint64_t first_mangled; /* the number of a line that a mail program has changed; or 0 */
	const char *mangling;	/* how */
	uint64_t overwritten, reversals;
	uint64_t unknown_before; /* how many lines were not understood before the latest record */
	bool has_state_letters;	 /* a number's bits mean other states on other kernels */
	char *incomplete;
	uint64_t late_switch; /* the number of a line that names a task too late; or 0 */
	char *late_hex;	      /* a warning, or NULL */
};

/* Where a line's records go. */
struct text_place {
	struct text_buffer *buffer;
	struct text_task *task;
	uint64_t ts;
};

/* The start of every record. */
struct text_common {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t tid;
};

static inline struct text_common text_common(int type, const struct line *line,
					     const struct text_place *place)
{
	return (struct text_common){(uint16_t)type, line->flags, line->preempt_count,
				    place->task->tid};
}

/* survey.c: learns from the lines to come what must be known before the first event. */
void text_survey(struct text_reader *reader);
/* Before the first record: lifts its limit in a file. With `may_wait`, it waits for a slow pipe. */
void text_survey_fully(struct text_reader *reader, bool may_wait);
/* Goes on with it, as far as it may or, for a `buffer`, until that has a task. */
void text_survey_more(struct text_reader *reader, const struct text_buffer *buffer);
void text_release_survey(struct text_reader *reader);

/* doubts.c */
void text_count_unknown(struct text_reader *reader, struct span text);
/* Whether a line that looks like a header or a filler may be the end of the event above it. */
bool text_hides_tail(const struct text_reader *reader, struct span text);
/* Looks for a mail program's work in a record's line that has more than a name. */
void text_check_fields(struct text_reader *reader, const struct line *line, struct span text);
#define JOINED_LINES "joined two lines in"
/* `how` completes "a mail program seems to have ... line NUMBER". */
void text_note_mangled(struct text_reader *reader, const char *how, uint64_t number);
void text_warn(const struct recording *recording, diag_fn *say);

/* formats.c */
void text_add_format(struct text_reader *reader, const char *system, const char *name, int type,
		     const char *fields, const char *print);
void text_add_tracer_format(struct text_reader *reader, enum text_record_type type);

/* symbols.c. NULL for an empty or unknown name. */
struct text_symbol *text_symbol(struct text_reader *reader, struct span name);
/* The same, for a frame that has its real address. */
uint64_t text_symbol_at(struct text_reader *reader, struct span name, uint64_t addr);
/* The number of the frame in `frame_lines`. */
uint32_t text_user_frame(struct text_reader *reader);
/* Reads a call's arguments, and returns their number. The first call gives the prototype. */
size_t text_arguments(struct text_reader *reader, struct text_symbol *function,
		      const struct line *line, uint64_t *values);

static inline uint64_t text_address(struct text_reader *reader, struct span name)
{
	const struct text_symbol *symbol = span_len(name) ? text_symbol(reader, name) : NULL;

	return symbol ? symbol->addr : 0;
}

/* buffers.c. `name` is the instance. CPU -1 has the records of tasks. NULL if there are too many.
 */
struct text_buffer *text_buffer(struct text_reader *reader, struct span name, int cpu);
void text_put(struct text_reader *reader, struct text_buffer *buffer, uint64_t ts, const void *data,
	      size_t size);
/* Whether the last record is an event of that task and time, which the merge has not got yet. */
bool text_ends_with_event(const struct text_buffer *buffer, int tid, uint64_t ts);
/* Only after that has been true. */
void text_put_before_last(struct text_reader *reader, struct text_buffer *buffer, const void *data,
			  size_t size);
void text_put_loss(struct text_reader *reader, struct text_loss loss, uint64_t ts);
/* Gives the merge every record that has been put. */
void text_flush(struct text_reader *reader);
void text_label_instances(struct text_reader *reader);
void text_release_buffers(struct text_reader *reader);

static inline bool text_has_room(const struct text_buffer *buffer, uint64_t ts, size_t size)
{
	return buffer->page.len && !((ts - buffer->ts) >> RECORD_DELTA_BITS) &&
	       buffer->page.len + size <= TEXT_PAGE_SIZE - PAGE_HEAD_SIZE;
}

static inline uint32_t text_record_head(uint32_t words, uint32_t delta)
{
	return HOST_BIG_ENDIAN ? words << RECORD_DELTA_BITS | delta
			       : delta << RECORD_TYPE_BITS | words;
}

/* text_put() for a short record of a tracer: the first `size` bytes of a struct of `most`. */
static inline void text_put_short(struct text_reader *reader, struct text_buffer *buffer,
				  uint64_t ts, const struct text_common *record, size_t size,
				  size_t most)
{
	if (!reader->has_format[record->type] ||
	    !text_has_room(buffer, ts, RECORD_HEAD_SIZE + size)) {
		text_put(reader, buffer, ts, record, size);
		return;
	}
	uint32_t head = text_record_head((uint32_t)size / 4, (uint32_t)(ts - buffer->ts));
	char *at = buf_reserve(&buffer->page, sizeof(head) + most);

	memcpy(at, &head, sizeof(head));
	memcpy(at + sizeof(head), record, most);
	buffer->page.len += sizeof(head) + size;
	buffer->ts = ts;
	reader->latest = MAX(reader->latest, ts);
}

/* tasks.c. NULL if there are too many. */
struct text_task *text_task(struct text_reader *reader, const struct text_buffer *buffer, int tid);
/* Whether the line gives its task a name or a process that the model has yet to hear of. */
bool text_task_changes(const struct text_task *task, const struct line *line);
void text_describe_task(struct text_reader *reader, const struct line *line,
			const struct text_place *place);
void text_release_tasks(struct text_reader *reader);

/*
 * kinds.c. Makes room in the format of the event for this line. Without `may_change`, it is false
 * for a line that lacks a field or a number that the earlier ones had.
 */
bool text_learn_event(struct text_reader *reader, const struct line *line, bool may_change);
void text_put_event(struct text_reader *reader, const struct line *line,
		    const struct text_place *place);
void text_release_kinds(struct text_reader *reader);

/* syscalls.c: a system call as `kft trace` records it. */
void text_put_syscall(struct text_reader *reader, const struct line *line,
		      const struct text_place *place);

/* records.c: the records of the tracers. */
void text_put_call(struct text_reader *reader, const struct line *line,
		   const struct text_place *place);
void text_put_function(struct text_reader *reader, const struct line *line,
		       const struct text_place *place);
void text_put_print(struct text_reader *reader, const struct line *line,
		    const struct text_place *place);

/* stacks.c */
void text_begin_stack(struct text_reader *reader, const struct line *line,
		      const struct text_place *place);
/* False if no stack has begun, or the frame is not understood. */
bool text_add_frame(struct text_reader *reader, struct span text);
/* A stack that may be a call's stays in its buffer, until the next line there. */
void text_end_stack(struct text_reader *reader);
/* For that line. If it is an entry with no time, it takes the stack's, or else `least`. */
void text_put_held_stack(struct text_reader *reader, const struct line *line,
			 struct text_place *place, uint64_t least);
void text_put_last_stacks(struct text_reader *reader);
