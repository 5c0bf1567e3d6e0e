/* Completes what an expression or a key can name in a live run. */
#pragma once

#include "base/option.h"

/* For --where, --by and --sum: the root function's arguments, or else the last event's fields. */
completer complete_operand;
/* For -f: the last event's fields, and the names of their values. */
completer complete_filter;
