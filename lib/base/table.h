/* A table, declared once by its columns and printed as aligned text, JSON Lines or CSV. */
#pragma once

#include "base/object.h"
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
	COLUMN_TIME, /* nanoseconds; the text format adds a unit */
};

/* A missing number or time. It is printed like a NULL text cell. */
#define NO_NUMBER INT64_MIN

struct column {
	const char *key;   /* the JSON key and CSV header; NULL ends the array */
	const char *title; /* the text header; if the first is NULL, no header is printed */
	enum column_type type;
};

/* The column's type selects the member. */
union cell {
	const char *text; /* NULL is "-" in text, null in JSON and empty in CSV */
	int64_t number;
	bool flag;
};

struct key_value {
	struct datum datum;
	const char *name; /* of a number, or NULL. Text and CSV show it, and JSON has both. */
};

/* Set the first three members, and leave the rest zero. */
struct table {
	const struct column *columns;
	enum table_format format;
	struct writer *out;
	size_t text_columns; /* optional: the text format prints only this many columns */
	/* Optional: what each row starts with. The text format has no interval. */
	const uint64_t *interval;
	const struct strings *keys;
	const struct key_value *values; /* one for each key, for the row that is being added */
	bool started;
	struct strings held; /* text cells, kept until table_finish() knows the widths */
};

/* "850 ns", "1.204 us", "12.500 ms" or "3.000 s", rounded. */
void buf_duration(struct buf *out, int64_t ns);
/* A timestamp as "   12.345678": padded, and rounded to a microsecond. */
void buf_seconds(struct buf *out, uint64_t ts);
/* As "12.345678901", which --time takes exactly. */
void buf_exact_seconds(struct buf *out, uint64_t ts);

void table_print_key(struct buf *out, enum table_format format, struct key_value key);

/* Adds a row, with a cell for each column. Returns -1 once a write has failed. */
int table_add(struct table *table, const union cell *cells);
/* Appends any buffered rows to the output. The caller flushes it. */
void table_finish(struct table *table);
void table_release(struct table *table);
