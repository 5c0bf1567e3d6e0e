/* What the scheduler's and the interrupts' events say about a task's time. */
#pragma once

#include "base/map.h"
#include "format/format.h"

enum meaning {
	MEANS_NOTHING,
	MEANS_SWITCH,
	MEANS_WAKING, /* a wake-up has begun, in the waker's context */
	MEANS_WAKEUP, /* it has ended, perhaps on another CPU */
	MEANS_MIGRATION,
	MEANS_FORK,
	MEANS_INTERRUPT,
	MEANS_INTERRUPT_END,
	MEANS_SAMPLE,
	MEANS_BLOCKED, /* /proc shows the task asleep */
};

struct scheduler_format {
	enum meaning meaning;
	const struct field *other; /* the task that it is about */
	const struct field *cpu;   /* where that task is to run */
	const struct field *state;
};

/* {0} is empty. */
struct scheduler_formats {
	struct map by_id;
};

const struct scheduler_format *scheduler_format(struct scheduler_formats *known,
						const struct format *format);
void scheduler_formats_release(struct scheduler_formats *known);

/* In sched_switch's prev_state, a bit above these means preempted. */
static inline bool switches_to_sleep(const struct scheduler_format *format,
				     const struct payload *payload)
{
	return payload_number(payload, format->state) & 0xff;
}

/* The states X and Z. */
static inline bool switches_to_death(const struct scheduler_format *format,
				     const struct payload *payload)
{
	return payload_number(payload, format->state) & 0x30;
}
