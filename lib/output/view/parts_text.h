/* The parts of a call's time, as lines of text. */
#pragma once

#include "event/explanation.h"
#include "event/names.h"

/* Adds the lines for the parts that have at least `least` nanoseconds. */
void parts_print(struct strings *lines, struct names *names, const struct parts *parts,
		 uint64_t least);
/* Text that is the same for two calls whose longest parts have the same causes. */
void parts_print_cause(struct buf *out, struct names *names, const struct parts *parts);
