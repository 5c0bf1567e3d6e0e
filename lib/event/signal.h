/* The records of signals and of the ends of processes, which accompany those of system calls. */
#pragma once

#include "event/event.h"
#include "format/syscall_record.h"

int signal_formats_add(struct formats *formats, struct error *err);

static inline bool is_signal_event(const struct event *event)
{
	return event->task_event && (event->payload.format->id == SIGNAL_TYPE_DELIVERED ||
				     event->payload.format->id == SIGNAL_TYPE_PROCESS_END);
}
