/* A record as read from a source, and the buffer that it came from. */
#pragma once

#include "base/base.h"

#define MAX_CPUS 8192
#define MAX_INSTANCES 1024

/* One of the buffers in a trace-cmd file. */
struct instance {
	char *name;	   /* empty for the main one */
	char *label;	   /* what its lines start with, safe to print */
	uint16_t number;   /* 0 for the main one */
	bool counts_ticks; /* its times are not nanoseconds */
};

struct cpu_buffer {
	int cpu;
	bool internal;			 /* kft enabled its events for its own use */
	const struct instance *instance; /* NULL if kft made the trace */
	bool holds_values;    /* live only: it has the probe hits with a graph's values */
	bool holds_triggers;  /* live only: it has the events of --stop-on */
	bool holds_syscalls;  /* live only: it has nothing else */
	bool covers_all_cpus; /* live only: a loss here may be of any CPU's records */
};

/* An event's bytes. If `data` is NULL, it marks lost events instead. */
struct record {
	uint64_t ts;
	const struct cpu_buffer *cpu_buffer;
	const unsigned char *data;
	uint32_t size;
	uint64_t lost;
};

/*
 * Every record starts with these, at the same offsets in every kernel that has tracefs. Real-time
 * kernels add more, so an event's own fields need not start at COMMON_SIZE.
 */
enum {
	COMMON_TYPE = 0,
	COMMON_FLAGS = 2,
	COMMON_PREEMPT = 3,
	COMMON_PID = 4,
	COMMON_SIZE = 8
};

/* The bits of common_flags. */
enum {
	FLAG_IRQS_OFF = 0x01,
	FLAG_LAZY_RESCHED = 0x02, /* since Linux 6.13 */
	FLAG_NEED_RESCHED = 0x04,
	FLAG_HARDIRQ = 0x08,
	FLAG_SOFTIRQ = 0x10,
	FLAG_PREEMPT_RESCHED = 0x20,
	FLAG_NMI = 0x40,
	FLAG_BH_OFF = 0x80,
};

/* 0 for a task, and higher for each kind of interrupt that can preempt the previous level. */
static inline int context_level(unsigned int flags)
{
	return flags & FLAG_NMI ? 3 : flags & FLAG_HARDIRQ ? 2 : flags & FLAG_SOFTIRQ ? 1 : 0;
}
