/* What a trace is known to lack, whether it is live or from a file. */
#pragma once

#include "model/model.h"

/* Warns of each kind of gap. `lost_hint` says what to do about lost events; it may be NULL. */
void warn_of_gaps(const struct model *model, const char *lost_hint);
