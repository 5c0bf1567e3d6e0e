/* What the panes of the browser share. The browser shows the top one of a stack of them. */
#pragma once

#include "cmd/browse/fit.h"
#include "cmd/browse/prompt.h"
#include "cmd/browse/reading.h"
#include "cmd/browse/terminal.h"
#include "output/index/cursor.h"
#include "output/index/index.h"

/* The longest that the browser works without drawing. */
#define FRAME_TIME (100 * NS_PER_MS)
/* The columns before a pane's own, for the mark of the cursor. */
#define MARGIN 2

struct browser {
	struct browsed_file file;
	struct reading *reading;
	struct index *index; /* its output */
	struct {
		VEC(struct pane *);
	} panes;
	bool awaits_events; /* to choose its first pane by */
	struct folds folds;
	enum profile_column sort;
	struct prompt prompt;
	char *searched;		       /* or NULL */
	struct strings searched_parts; /* between its stars */
	struct strings message;	       /* it shows until the next key */
	/* The room for a pane's lines, as it last was. */
	int width;
	size_t height;
	int line; /* the next of the screen, while a pane draws */
};

/* What the cursor is on. */
struct subject {
	const struct label *func, *caller; /* or NULL */
	const struct indexed_task *task;   /* or NULL */
	bool is_one_call;
	uint64_t from, to, cpu; /* of that call */
};

/* Each hook gets the pane's own struct, which starts as zeros. */
struct pane_type {
	size_t size;	  /* of that struct, whose first member is a struct pane */
	const char *keys; /* for the last line */
	/* Says what it shows: a title, the heading of its columns, and lines about the cursor. */
	void (*describe)(void *self, struct buf *title, struct buf *heading,
			 struct strings *details);
	void (*draw)(void *self); /* with screen_add(), up to `browser->height` times */
	/* Adds the words after "kft report" that print it, except the file; or none. */
	void (*command)(void *self, struct strings *words);
	bool (*key)(void *self, int key); /* false leaves it to the browser */
	void (*search)(void *self, bool forward);
	void (*release)(void *self);

	/* The rest are optional. */
	/* For list.h: prints one line, with its columns in `width`. */
	enum style (*print)(void *self, size_t line, struct buf *out, int width);
	void (*update)(void *self); /* catches up with the index, or with its own work */
	bool (*work)(void *self);   /* a little of it; false if there is none for now */
	struct subject (*subject)(void *self);
};

struct pane {
	const struct pane_type *type;
	struct browser *browser;
	bool is_stale; /* it needs `update` */
};

extern const struct pane_type profile_pane, trace_pane, tasks_pane;

/* Pushes a pane, and returns its struct. */
void *pane_open(struct browser *browser, const struct pane_type *type);
void function_pane_open(struct browser *browser, const struct label *func);
void calls_pane_open(struct browser *browser, const struct label *func, const struct label *caller);
void trace_pane_open(struct browser *browser, const struct cursor *at);
/* The pane takes over the lines. */
void text_pane_open(struct browser *browser, const char *title, struct strings *lines);
/* Whether text_pane_open() made it. */
bool is_notice(const struct pane *pane);
void explain_pane_open(struct browser *browser, struct subject subject);

void browser_say(struct browser *browser, const char *format, ...) PRINTF(2, 3);
void browser_refuse(struct browser *browser, const struct error *err);
/* Reads the recording again with these filters, unless they are wrong. It closes every pane. */
int browser_filter(struct browser *browser, const struct strings *words, struct error *err);
/* Whether `text` has what was searched for. */
bool browser_matches(const struct browser *browser, const char *text);

/* For `command`, after the name of its view. */
void command_add_label(struct strings *words, const char *option, const struct label *label);
/*
 * Adds the browser's filters, less those named in `except`, or none of them if that is NULL. Then
 * it narrows them to the subject's task.
 */
void command_add_filters(struct strings *words, const struct browser *browser,
			 struct subject subject, const char *except);
void command_add_time(struct strings *words, uint64_t from, uint64_t to);
/* "cat-412" */
void print_task(struct buf *out, const char *comm, struct shown_tid id);
/* A duration in its column, after a space. */
void print_time_cell(struct buf *out, int64_t ns);
#define CELL_WIDTH 11

/* What a cursor in the trace is on. */
struct subject subject_at(const struct browser *browser, const struct cursor *cursor);
/* For `describe`: its task, time and callers, after its whole text if that is asked for. */
void describe_row(const struct browser *browser, const struct cursor *cursor, bool with_text,
		  struct strings *details);
/* Nothing, if the row has no time. */
void print_row_time(struct buf *out, const struct browser *browser, const struct row *row);

void screen_draw(struct browser *browser);
void screen_add(struct browser *browser, const char *text, enum style style, bool has_cursor);
