/* Finds the fields in the text of an event. */
#pragma once

#include "source/text/span.h"

#define MAX_FIELDS 64
#define MAX_NAME_LEN 128

/* Up to TEXT_STRING, a type can hold the values of those before it; see kinds.c for the sign. */
enum text_type {
	TEXT_NONE,
	TEXT_SMALL, /* from 0 to INT64_MAX */
	TEXT_NEGATIVE,
	TEXT_LARGE,
	TEXT_ADDRESS,
	TEXT_STRING,
	TEXT_SYMBOL, /* the function of a probe */
};

/* What a value shows of the base that its field is printed in. */
enum text_base {
	BASE_CERTAIN, /* it has a prefix, is the same in any base, or is no number */
	BASE_GUESSED, /* it was read as decimal, and could be hex */
	BASE_HEX,     /* it is hex with no "0x" */
};

struct named_value {
	struct span name, value;
	enum text_type type;
	enum text_base base;
	uint64_t number;
};

struct values {
	size_t len;
	struct named_value at[MAX_FIELDS];
};

struct line;

/* Takes the next NAME=VALUE, without its type. A value ends where the next name starts. */
bool fields_next(struct span *text, struct named_value *field);
/* The fields of a LINE_EVENT or a system call's line. What has no name is the field "text". */
void fields_parse(struct values *values, const struct line *line);
/* Reads its value again, if that can be hex with no "0x". */
void fields_read_as_hex(struct named_value *field);
/* Whether the kernel is known to print that field so. */
bool field_is_hex(struct span event, struct span field);
/* The text does not name an event's system. This knows the usual ones, or gives NULL. */
const char *event_system(struct span name);
