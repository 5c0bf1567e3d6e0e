/* The running kernel's symbols. */
#pragma once

#include "base/error.h"
#include "base/symbols.h"

/* Fails, and leaves the table empty, if the kernel hides their addresses. */
int kallsyms_load(struct symbols *symbols, struct error *err);
/* Fails as that would, in a thousandth of the time. */
int kallsyms_check(struct error *err);
