/* Gives a graph record the values that a probe read: live, or from the record before it. */
#pragma once

#include "model/model.h"

/* For a kft:values record. */
void probed_values_keep(struct model *model, const struct event *event);
/* For an EVENT_ENTER or EVENT_LEAVE. Sets `probed` if a probe was to give values. */
void probed_values_attach(struct model *model, struct event *event, struct call *call);
