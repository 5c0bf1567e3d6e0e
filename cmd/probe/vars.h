/* kft probe vars: what a probe on a function can read. */
#pragma once

#include "base/table.h"

/* `text` is "FUNC[%return] [ARG]...", and `module` may be NULL. Returns the exit status. */
int probe_vars(const char *text, const char *module, enum table_format format);
