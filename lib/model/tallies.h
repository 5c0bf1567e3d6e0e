/* Turns the record of a tally into one event, which stands for all that the kernel has counted. */
#pragma once

#include "model/model.h"

void tallies_take(struct model *model, const struct event *record);
