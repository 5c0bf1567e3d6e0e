/* Describes an object's members once, whether they are printed as JSON or listed for libkft. */
#pragma once

#include "base/escape.h"
#include "base/vec.h"

enum datum_kind {
	DATUM_NULL,
	DATUM_BOOL,
	DATUM_SIGNED,
	DATUM_UNSIGNED,
	DATUM_ADDRESS,
	DATUM_WORD, /* text that needs no escaping */
	DATUM_TEXT,
	DATUM_NESTED, /* an object or an array, which its owner prints */
};

struct datum {
	enum datum_kind kind;
	union {
		uint64_t number;
		const char *text;
	};
	size_t len; /* of `text` */
};

#define NUMBER_DATUM(kind, value) ((struct datum){kind, .number = (uint64_t)(value)})
#define WORD_DATUM(word) ((struct datum){DATUM_WORD, .text = (word), strlen(word)})

/* The kind is usually a constant, and then one branch is left. */
#define FOLDED static inline __attribute__((always_inline))

FOLDED void datum_print(struct buf *out, struct datum datum, bool json)
{
	bool is_quoted = json && (datum.kind == DATUM_ADDRESS || datum.kind == DATUM_WORD);

	if (is_quoted)
		buf_putc(out, '"');
	if (datum.kind == DATUM_NULL)
		buf_puts(out, json ? "null" : "?");
	else if (datum.kind == DATUM_BOOL)
		buf_puts(out, datum.number ? "true" : "false");
	else if (datum.kind == DATUM_SIGNED)
		buf_i64(out, (int64_t)datum.number);
	else if (datum.kind == DATUM_UNSIGNED)
		buf_u64(out, datum.number);
	else if (datum.kind == DATUM_ADDRESS)
		buf_hex(out, datum.number);
	else if (datum.kind == DATUM_WORD)
		buf_add(out, datum.text, datum.len);
	else if (datum.kind == DATUM_TEXT)
		(json ? escape_json : escape_text)(out, datum.text, datum.len);
	if (is_quoted)
		buf_putc(out, '"');
}

struct object_members {
	VEC(struct object_member {
		const char *name;
		struct datum datum; /* if it is nested, `number` is its offset in `out` */
	});
};

struct object {
	struct buf *out;
	struct object_members *list; /* NULL prints the members, without the braces */
	bool skips_nested;	     /* with a list */
	bool has_members;
};

/* To be printed, `name` must need no escaping. */
FOLDED void object_add(struct object *object, const char *name, struct datum datum)
{
	if (object->list) {
		vec_push(object->list, (struct object_member){name, datum});
		return;
	}
	char *at = buf_reserve(object->out, strlen(name) + 4);

	*at = ',';
	at = mempcpy(mempcpy(at + object->has_members, "\"", 1), name, strlen(name));
	object->out->len = (size_t)((char *)mempcpy(at, "\":", 2) - object->out->data);
	datum_print(object->out, datum, true);
	object->has_members = true;
}

/* Adds a nested value. If it returns true, print that value's JSON to `out` next. */
FOLDED bool object_nest(struct object *object, const char *name)
{
	object_add(object, name, NUMBER_DATUM(DATUM_NESTED, object->out->len));
	return !object->skips_nested;
}

/* Takes back the last member, which is not the first. `start` is the length of `out` before it. */
static inline void object_drop(struct object *object, size_t start)
{
	object->out->len = start;
	if (object->list)
		object->list->len--;
}
