/* A call's arguments and return value, with the types of its prototype. */
#pragma once

#include "base/object.h"
#include "event/event.h"
#include "event/names.h"

struct datum typed_datum(uint64_t value, struct value_type type);
/* DATUM_NULL if the call has no argument of that name. */
struct datum call_argument(struct names *names, const struct call *call, const char *name);
