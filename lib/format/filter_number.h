/*
 * The kernel compares a field in the type that it is stored in, which is not always the type that
 * it is printed in. For example, a system call's int argument is stored as an unsigned register,
 * whose upper half can hold anything. Such a comparison is rewritten into one that both the kernel
 * and kft's own evaluator get right.
 */
#pragma once

#include "format/filter.h"
#include "format/print/types.h"

/* How the constant of a comparison was written. */
enum notation {
	NOTATION_PLAIN,
	NOTATION_NEGATIVE,
	NOTATION_HEX, /* a bit pattern, which is compared with the field as it is stored */
};

struct c_type field_printed_type(const struct format *format, const struct field *field);

/*
 * Returns the text to use in place of a comparison of a field with a number, or NULL if it is right
 * as it is. The caller frees it. Its constants are hex, so it needs no rewriting itself.
 */
char *comparison_rewrite(const struct expr *expr, const struct format *format,
			 enum notation notation);
/* The same for a number that was written as a name, which the kernel cannot read. Never NULL. */
char *comparison_spell(const struct expr *expr, const struct format *format,
		       enum notation notation);
