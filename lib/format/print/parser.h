/* Parses the arguments of a print format into terms, and folds constants. */
#pragma once

#include "format/print/scanner.h"
#include "format/print/term.h"

/* Owns the memory of terms. Initialize it with zeros. */
struct term_store {
	struct {
		VEC(void *);
	} blocks;
	size_t count; /* of terms and names */
};

struct parser {
	struct scanner scanner;
	const struct format *format;
	struct term_store *store;
	int depth;
	bool is_invalid; /* no kernel could have built this print format */
};

/* One argument. If the scanner has failed, the result is a valid dummy term. */
const struct term *parse_argument(struct parser *parser);
void term_store_release(struct term_store *store);

/* The rest is for the parsers of the kernel's helpers, in helpers.c. */

/* Terms are passed by value until they become operands, so constants use no memory. */
struct term parse_expression(struct parser *parser);
/* Parses a field name. */
struct term parse_field(struct parser *parser);
/* A call of `name`, from after its opening parenthesis. */
struct term parse_helper(struct parser *parser, struct word name);

/* `a`, `b` and `c` are copied, and the last two may be NULL. */
struct term term_new(struct parser *parser, enum term_kind kind, struct c_type type,
		     const struct term *a, const struct term *b, const struct term *c);
struct term term_constant(uint64_t value, struct c_type type);
struct term term_fail(struct parser *parser, const char *failure);
/* Makes the store own a block from malloc(). */
void *term_keep(struct parser *parser, void *block);
