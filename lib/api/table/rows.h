/*
 * The outputs that fill libkft's tables, which Documentation/tables.md describes. Each is one file.
 * Their memory is left for the scope to free.
 */
#pragma once

#include "api/table/vector.h"
#include "output/view/trace_json.h"

struct table_column {
	const char *name; /* NULL ends a list of them */
	enum vector_type type;
	enum vector_type element; /* of a list */
};

/* Every table starts with the first two of these, and one of events with all of them. */
enum {
	AT_HOST,
	AT_FILE,
	AT_TS,
	AT_CPU,
	AT_TID,
	AT_COMM,
	AT_OWN,
};

/* clang-format off */
#define RECORDING_COLUMNS {"host", VECTOR_TEXT, 0}, {"file", VECTOR_TEXT, 0}
#define EVENT_COLUMNS RECORDING_COLUMNS, {"ts", VECTOR_INT64, 0}, {"cpu", VECTOR_INT32, 0}, \
	{"tid", VECTOR_INT32, 0}, {"comm", VECTOR_TEXT, 0}
#define TABLE_COLUMN(at, label, kind) [at] = {label, VECTOR_##kind, 0}
/* clang-format on */

/* It is the first member of each table's own struct. */
struct rows {
	struct output view;
	const char *name; /* as it was asked for */
	const char *const
		*wanted;      /* the columns' names, or NULL for all; only until it has begun */
	struct error refusal; /* its message is empty unless the table cannot be given */
	struct vector batch;
	/* By the number of the column, and NULL if that is not wanted. NULL until it has begun. */
	struct vector **at;
	const char *left_out; /* NULL, or what the columns could not hold */
};

struct table_type {
	const char *name;
	struct output_type output;
	const struct table_column *columns; /* NULL if it calls rows_begin() itself */
	/* Optional: after the last event. `gaps` is NULL, or why the trace is incomplete. */
	void (*end)(void *self, const char *gaps);
};

extern const struct table_type calls_table, syscalls_table, stacks_table, tasks_table, events_table,
	recordings_table, fields_table;

/* As a view that streams, it has a filter refused before the first row. */
#define TABLE_OUTPUT(...)                                                     \
	{                                                                     \
		.stage = {__VA_ARGS__}, .group = OUTPUT_VIEW, .streams = true \
	}

/* Any name but those of the fixed tables is that of a kind of event. */
const struct table_type *table_type_find(const char *name);
/* Sets `refusal` for a name that is neither a fixed table's nor one of `kinds`. */
void rows_refuse_name(struct rows *rows, const struct strings *kinds);
/* Makes the wanted columns, or sets `refusal`. */
void rows_begin(struct rows *rows, const struct table_column *columns);
/* Ends a row. A column that was given no value is NULL. */
void rows_end(struct rows *rows);
bool rows_are_full(const struct rows *rows);
/* Fills in `host` and `file`, before a batch is handed out. */
void rows_label(struct rows *rows);

/* The columns from AT_TS to AT_COMM. */
void rows_put_event(struct rows *rows, const struct shown_event *shown);
/* The number by which `stacks` has the event's frames, if it has any. */
void put_stack_number(struct vector *vector, const struct shown_event *shown);
/* Empties the view's buffer, for JSON that rows_put_json() then takes. */
struct buf *rows_json(struct rows *rows);
void rows_put_json(struct rows *rows, int column);
