/* A table, declared once by its columns and printed as aligned text, JSON Lines or CSV. */
#pragma once

#include "base/vec.h"
#include "base/writer.h"

enum table_format {
	TABLE_TEXT,
	TABLE_JSON,
	TABLE_CSV,
};

enum column_type {
	COLUMN_TEXT,
	COLUMN_NUMBER,
	COLUMN_FLAG,
	COLUMN_TIME, /* a number of nanoseconds, which text gives with a unit */
};

/* A number or a time that there is none of. It shows as a NULL text does. */
#define NO_NUMBER INT64_MIN

struct column {
	const char *key;   /* in JSON and the CSV header; NULL ends the columns */
	const char *title; /* in text, which has no line of titles if the first is NULL */
	enum column_type type;
};

/* The member that the column's type names. */
union cell {
	const char *text; /* NULL is "-" in text, null in JSON and empty in CSV */
	int64_t number;
	bool flag;
};

/* Set the first three members, and leave the rest zero. */
struct table {
	const struct column *columns;
	enum table_format format;
	struct writer *out;
	size_t text_columns; /* optional: text has only this many of the first columns */
	bool started;
	struct strings held; /* text waits for table_finish(), which knows the widths */
};

/* "850 ns", "1.204 us", "12.500 ms" or "3.000 s", rounded. */
void buf_duration(struct buf *out, int64_t ns);

/* Adds a row, with a cell for each column. Returns -1 once a write has failed. */
int table_add(struct table *table, const union cell *cells);
/* Puts the rest in the output, which the caller flushes. */
void table_finish(struct table *table);
void table_release(struct table *table);
