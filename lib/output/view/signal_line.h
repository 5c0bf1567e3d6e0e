/* The words of kft trace for a signal and for the end of a process. */
#pragma once

#include "base/writer.h"
#include "event/signal.h"

/* Such as `sleep/42 killed by SIGKILL, sent by bash-7`, for an event that is_signal_event(). */
void print_signal_line(struct writer *output, const struct event *event);
