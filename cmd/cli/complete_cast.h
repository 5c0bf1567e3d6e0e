/* Completes inside and after a cast in a probe's argument. */
#pragma once

#include "cmd/cli/complete.h"

/* `typed` is a spec's arguments. False if it ends in neither a type's name nor a cast's member. */
bool complete_cast(struct completions *all, const char *module);
