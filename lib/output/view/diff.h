/* The diff view: what appeared, vanished or changed in cost between two traces. */
#pragma once

#include "output/output.h"

/* Joins two diff outputs before they start. It is `after` that is then checked and finished. */
void diff_pair(struct output *before, struct output *after);
