/* What a trace is known to lack, whether it is live or from a file. */
#pragma once

#include "model/model.h"

/*
 * Warns of each kind of gap. `lost_hint` says what to do about lost events. With `overwrite`, for a
 * flight recorder, those were meant, and get only a note.
 */
void warn_of_gaps(const struct model *model, bool overwrite, const char *lost_hint);
