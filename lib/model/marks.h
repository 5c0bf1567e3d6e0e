/*
 * Replays a filtered copy. The records that were filtered out are gone, so the model cannot infer
 * which calls were cut or shown late. The copy's marks say so: see format/own.h.
 */
#pragma once

#include "model/model.h"

void marks_take(struct model *model, const struct event *event);
/* In place of calls_enter() and calls_leave(). */
void marks_enter(struct model *model, struct task *task, const struct call *call);
void marks_leave(struct model *model, struct task *task, struct event *leave, uint64_t func);
