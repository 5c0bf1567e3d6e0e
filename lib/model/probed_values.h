/* Gives a graph's record the values that a probe took for it: live, or from the record before it.
 */
#pragma once

#include "model/model.h"

/* For a kft:values record. */
void probed_values_keep(struct model *model, const struct event *event);
/* For an EVENT_ENTER or EVENT_LEAVE with its `call`. Sets `probed` where a probe was to give some.
 */
void probed_values_attach(struct model *model, struct event *event);
