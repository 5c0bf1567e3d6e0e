/* Event filters in the kernel's syntax, such as `pid == 1 && comm ~ "ba*"`. */
#pragma once

#include "base/vec.h"
#include "format/format.h"

#define EXPR_MAX_LENGTH 4094 /* the kernel takes less than a page, with the newline */
#define EXPR_MAX_STRING 255  /* the kernel's limit on a quoted value */
#define EXPR_MAX_DEPTH 64    /* of parentheses and ! */

enum expr_op {
	EXPR_OR,
	EXPR_AND,
	EXPR_NOT,
	EXPR_EQ,
	EXPR_NE,
	EXPR_LT,
	EXPR_LE,
	EXPR_GT,
	EXPR_GE,
	EXPR_BITS, /* & */
	EXPR_GLOB, /* ~ */
};

/* The left side of a comparison. */
enum expr_subject {
	EXPR_FIELD,
	EXPR_CPU,
	EXPR_COMM,
	EXPR_OPERAND, /* of --where */
};

/* The type of its right side. */
enum expr_value {
	EXPR_NUMBER,
	EXPR_STRING,
	EXPR_USER_STRING, /* FIELD.ustring */
	EXPR_FUNCTION,	  /* FIELD.function: a name or an address, as text */
	EXPR_CPUS,	  /* CPUS{...}: the list, as text */
};

#define EXPR_LAST_CPU UINT32_MAX /* N, which depends on the machine */

/* FIRST-LAST:USED/GROUP, which selects the first `used` CPUs of every `group`. */
struct cpu_range {
	unsigned long first, last, used, group;
};

struct expr {
	enum expr_op op;
	struct expr *operands; /* of ||, && and !: the first, and the others by `next` */
	struct expr *next;

	enum expr_subject subject;
	const struct field *field;  /* for EXPR_FIELD; it belongs to the format */
	size_t operand, comparison; /* for EXPR_OPERAND: its index, and this node's number */
	bool is_negative;
	enum expr_value value;
	uint64_t number;
	char *text; /* for a number, the enum's name or IPv4 address that was typed, or NULL */
	struct {
		VEC(struct cpu_range);
	} cpus;
};

/*
 * Wrong syntax is a usage error. A field that the event lacks gives ENOENT, with the nearest names.
 * A decimal number is compared with the value that kft prints; see filter_number.h.
 * A number can also be written as a name; see filter_name.h.
 * The grammar is the newest kernel's: Linux 6.1 has neither .function nor CPUS{}.
 */
struct expr *expr_parse(const char *text, const struct format *format, struct error *err);
#define MAX_OPERANDS 16
#define MAX_COMPARISONS 64

/* The distinct left sides of a condition, in the order in which they come. */
struct operands {
	struct strings texts;
	bool is_text[MAX_OPERANDS]; /* it is compared with a string */
	size_t count;
	struct expr *comparisons[MAX_COMPARISONS];
};

/* The same grammar, with a probe's arguments in place of fields. */
struct expr *expr_parse_operands(const char *text, struct operands *operands, struct error *err);
/* The length of the probe argument at `text`. It has spaces only in a cast, or just after one. */
size_t operand_length(const char *text);
void operands_release(struct operands *operands);
void expr_free(struct expr *expr);

/*
 * Checks `text` as expr_parse() does, so that a bad filter is refused before tracefs is touched.
 * Returns the one line to write to the event's filter file; the caller frees that.
 */
char *expr_check(const char *text, const struct format *format, struct error *err);
