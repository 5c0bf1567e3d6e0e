/* What the parts of the CTF export share. Names are those of `perf data convert`. */
#pragma once

#include "output/export/ctf_record.h"
#include "output/export/ctf_streams.h"
#include "output/export/export.h"

struct ctf {
	struct exporter exporter;
	struct ctf_record record;
	struct ctf_streams streams;
	struct map layouts; /* ctf_fields.c's, by format id */
	struct map tasks;   /* ctf_tasks.c's, by tid */
	size_t kernel_maps; /* how many have been written */
};

/* A class's key is one of these or a format's id, with bits for whatever changes its fields. */
enum ctf_class {
	CLASS_FUNCTION = FORMAT_MAX_ID + 1,
	CLASS_ENTRY,
	CLASS_EXIT,
	CLASS_CUT,
	CLASS_LOST,
	CLASS_UNKNOWN,
	CLASS_SYSCALL,
	CLASS_TASK_COMM,
	CLASS_TASK_FORK,
	CLASS_TASK_EXIT,
	CLASS_KERNEL_MAP,
	CLASS_USER_MAP,

	WITH_STACK = 1 << 20,
	WITH_INSTANCE = 1 << 21,
	WITH_CALLER = 1 << 22,
	WITH_ARGS = 1 << 23,
	WITH_RESULT = 1 << 24,
	WITH_DURATION = 1 << 25,
	WITH_SHORT_ARRAYS = 1 << 26,  /* the record ends before one of them does */
	WITH_SHORT_NUMBERS = 1 << 27, /* so each is a list of one or none */
};

/* Readers add the clock's offset, and refuse a whole trace for one time past 63 bits. */
static inline uint64_t ctf_time(const struct ctf *ctf, uint64_t ts)
{
	return MIN(ts, (uint64_t)INT64_MAX - NS_PER_S - exporter_time_offset(&ctf->exporter));
}

/* Ends the record, and adds it to the CPU's stream. */
static inline void ctf_emit(struct ctf *ctf, int cpu, uint64_t ts)
{
	ctf_end(&ctf->record);
	ctf_streams_add(&ctf->streams, cpu, ts, &ctf->record.data);
	ctf->exporter.output.out->error = ctf->streams.error;
	ctf->exporter.output.written++;
}

/* ctf_fields.c, for an event that has a format. The shape is its class's bits. */
unsigned int ctf_fields_shape(struct ctf *ctf, const struct payload *payload);
void ctf_put_fields(struct ctf *ctf, const struct payload *payload, unsigned int shape);
/* The name of the function at `addr`, as the field NAME_sym. */
void ctf_put_symbol(struct ctf *ctf, const char *name, uint64_t addr);

/* ctf_tasks.c: what --all adds, before any event that has a task, or in place of kft's own. */
void ctf_put_task_records(struct ctf *ctf, const struct event *event);
/* Writes those that have not been written yet. */
void ctf_put_kernel_maps(struct ctf *ctf);
