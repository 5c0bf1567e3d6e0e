/*
 * A tracepoint's print format keeps an enum's constants as names unless its author listed them in
 * TRACE_DEFINE_ENUM. The kernel's own text has their values all the same, and so does BTF.
 */
#pragma once

#include "kernel/btf.h"

/* Replaces those constants in a format file. It loads no BTF if there are none. Takes over `text`.
 */
char *enums_resolve(char *text, const char *tracepoint, struct kernel_types *types);
