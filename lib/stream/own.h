/* kft's own records. They are ordinary events with format descriptions, in ordinary pages. */
#pragma once

#include "stream/format.h"

#define OWN_SYSTEM "kft"
/* Then a number: a probe of that system which is there only for the stack at a graphed call. */
#define OWN_STACK_PROBE "stack_"

/* The kernel hands out the lowest free id, and never comes near these. */
enum {
	OWN_TYPE_TASK = 0xff00
};

/* What a task is to the run. New tasks take their role from their parent. */
enum task_role {
	ROLE_TRACED = 1 << 0,
	ROLE_WITH_THREADS = 1 << 1,
	ROLE_WITH_CHILDREN = 1 << 2,
	ROLE_BEFORE_EXEC = 1 << 3, /* it is to run the command, but still runs kft's code */
	ROLE_KFT = 1 << 4,
};

/* A task that was there before the trace began, as /proc showed it. */
struct own_task {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	int32_t pid;
	uint32_t role;
	char comm[16];
};

bool own_is_stack_probe(const struct format *format);
int own_formats_add(struct formats *formats, struct error *err);
