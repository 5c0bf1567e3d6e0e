/* What one line of a trace's text says. Parsing a line needs no other line. */
#pragma once

#include "format/record.h"
#include "source/text/span.h"

#define MAX_TID (1 << 30)

enum line_kind {
	LINE_UNKNOWN,
	LINE_BLANK,  /* or anything else that is a trace's, and tells nothing */
	LINE_HEADER, /* `text` follows a "#" */
	LINE_SWITCH, /* in a graph: the CPU went from the task `previous` to `task` */
	LINE_FRAME,  /* `text` is a frame of the stack above */
	LINE_LOST,   /* `count` events, or 0 if that is not known */
	LINE_FOLD,   /* kft has left out calls here */
	/* The rest are records. */
	LINE_ENTER,
	LINE_LEAF, /* an entry and its exit */
	LINE_LEAVE,
	LINE_FUNCTION,
	LINE_STACK,
	LINE_USER_STACK,
	LINE_PRINT, /* the function `name` wrote `text` */
	LINE_EVENT, /* `text` has the fields of the event `name` */
	LINE_SYSCALL_ENTER,
	LINE_SYSCALL_EXIT,
};

/* The parts that a line may have. */
enum {
	HAS_TIME = 1 << 0,
	HAS_TICKS = 1 << 1, /* its time is a counter's */
	HAS_CPU = 1 << 2,
	HAS_TASK = 1 << 3,
	HAS_SHORT_COMM = 1 << 4, /* its column cuts names to 7 or 8 bytes */
	HAS_FLAGS = 1 << 5,
	HAS_DURATION_COLUMN = 1 << 6,
	HAS_DURATION = 1 << 7,
	HAS_RETVAL = 1 << 8,
	HAS_CUT = 1 << 9,	   /* kft did not see one end of the call */
	HAS_INDENTATION = 1 << 10, /* which gave its depth */
	HAS_CALL_EVENT = 1 << 11,  /* its call is laid out as an event, as trace-cmd does */
};

struct line_task {
	int tid;
	struct span comm;
};

struct line {
	enum line_kind kind;
	unsigned int has;
	int cpu, pid, depth;
	uint8_t flags, preempt_count;
	uint64_t ts;
	struct span instance;
	struct line_task task;
	struct span name; /* of a function or an event; a function's may end in " [module]" */
	struct span text; /* a call's arguments, or as the kind says */
	struct span caller;
	const char *usual_call; /* for a call of the usual form, its duration's column; or NULL */
	/* These are set only where `kind` or `has` says so. */
	uint64_t duration, retval, count;
	struct line_task previous;
};

/* The text of a LINE_FRAME. Any of its spans may be empty. */
struct frame_line {
	struct span name, file, source;
	uint64_t addr, offset; /* the offset is in the file, for a frame with no name */
	int line;
	bool is_inlined; /* so it has no address */
};

static inline bool line_is_record(const struct line *line)
{
	return line->kind >= LINE_ENTER;
}

static inline bool line_is_call(const struct line *line)
{
	return line->kind >= LINE_ENTER && line->kind <= LINE_LEAVE;
}

/* A call with no columns looks like any C, so it counts only with `is_graph`. */
void line_parse(struct line *line, struct span text, bool is_graph);

/*
 * For a line that starts like the one in `line`, up to its `usual_call`. `text` is the rest. The
 * columns are left as they are. False if it needs line_parse().
 */
bool line_parse_next_call(struct line *line, struct span text);
/* False for a frame of another form, such as the kernel prints. */
bool frame_line_parse(struct frame_line *frame, struct span text);

/* The parts of line_parse(). Each returns false if the text is not of its form. */
bool parse_graph_line(struct line *line, struct span text, bool is_graph);
/* A graph's line from its duration column on. */
bool parse_graph_call(struct line *line, struct span text);
bool parse_event_line(struct line *line, struct span text);
/* Whether it has a task, a CPU and a time, after any other text. */
bool has_event_columns(struct span text);
/* What follows the time of an event. `is_comment` if it is in a graph. */
bool parse_event_body(struct line *line, struct span text, bool is_comment);

/* Columns that both forms have. */
bool parse_task(struct line_task *task, struct span text); /* COMM-TID */
bool take_flags(struct line *line, struct span *text);
/* NAME[+OFFSET/SIZE] [MODULE] <ADDRESS>. Returns it without the address; empty if there is none. */
struct span take_symbol(struct span *text);
