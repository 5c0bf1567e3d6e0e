/* The running kernel's symbols. */
#pragma once

#include "base/error.h"
#include "base/symbols.h"

/* Fails, and leaves the table empty, if the kernel hides their addresses. */
int kallsyms_load(struct symbols *symbols, struct error *err);
/* Fails if kallsyms_load() would. It is fast, because it reads only the first 4 KB. */
int kallsyms_check(struct error *err);
