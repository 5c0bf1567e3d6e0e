/* The arguments of a print format: C expressions over a record, as trees of terms. */
#pragma once

#include "base/vec.h"
#include "format/print/pointer.h"

enum term_kind {
	/* Numbers */
	TERM_UNKNOWN, /* a kernel variable, or an enum that the kernel left as a name */
	TERM_CONSTANT,
	TERM_FIELD,
	TERM_ELEMENT, /* a[b] */
	TERM_LENGTH,  /* of a, in bytes */
	TERM_CAST,
	TERM_OR,
	TERM_AND,
	TERM_BIT_OR,
	TERM_BIT_XOR,
	TERM_BIT_AND,
	TERM_EQ,
	TERM_NE,
	TERM_LT,
	TERM_LE,
	TERM_GT,
	TERM_GE,
	TERM_SHIFT_LEFT,
	TERM_SHIFT_RIGHT,
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	TERM_REMAINDER,

	TERM_CHOICE, /* a ? b : c, which may be a number, bytes or text */

	/* Bytes */
	TERM_LITERAL,
	TERM_BYTES,  /* of a field */
	TERM_OFFSET, /* a + b */

	/* Text */
	TERM_FLAGS,    /* of a, with the separator b */
	TERM_SYMBOLIC, /* of a */
	TERM_HEX,      /* b bytes of a, with spaces */
	TERM_HEX_STRING,
	TERM_ARRAY, /* b elements of a, each of c bytes */
	TERM_BITMASK,
	TERM_CPUMASK,
	TERM_STACK,
};

struct name {
	uint64_t value;
	char *text; /* already escaped */
};

struct names {
	VEC(struct name);
};

struct term {
	enum term_kind kind;
	struct c_type type; /* of a number, or of an element of bytes */
	int height;
	const struct term *a, *b, *c;
	uint64_t number; /* of a constant; for TERM_BYTES, the index in a FIELD_STRINGS */
	const struct field *field;
	const char *text;
	const struct names *names;
};

/* Evaluation never fails: where a term has no value for this record, it sets `unknown`. */
struct evaluation {
	const struct print_context *context;
	bool unknown;
};

static inline bool term_is_bytes(const struct term *term)
{
	return term->kind >= TERM_LITERAL && term->kind <= TERM_OFFSET;
}

uint64_t term_number(struct evaluation *evaluation, const struct term *term);
struct bytes term_bytes(struct evaluation *evaluation, const struct term *term);
/* Follows ?: to the term that is chosen. */
const struct term *term_choose(struct evaluation *evaluation, const struct term *term);
/* Prints the term as %s does, without the padding. */
void term_print(struct buf *out, struct evaluation *evaluation, const struct term *term,
		const struct conversion *conversion);
