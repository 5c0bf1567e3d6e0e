/* kft probe vars: what a probe on a function can read. */
#pragma once

#include "base/table.h"
#include "spec/spec.h"

/* `text` is "FUNC[%return] [ARG]...", and `module` may be NULL. Returns the exit status. */
int probe_vars(struct probe_request request, enum table_format format);
