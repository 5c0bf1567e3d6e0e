/*
 * Loads the BPF program that records system calls, and reads its ring buffer. Both disappear when
 * kft exits, so they need no journal entry. All functions but the first do nothing if given NULL.
 */
#pragma once

#include "format/own.h"
#include "kernel/cgroups.h"
#include "kernel/kernel.h"
#include "source/live/spool.h"
#include "syscall/fetch.h"
#include "syscall/request.h"

struct syscall_source;

struct syscall_scope {
	const struct syscall_rule *rules;
	const struct syscall_request *request;
	const struct ints *cpus; /* empty for all */
	bool every_task;
	const struct cgroup_tree *cgroup; /* if it has a path, its tasks are followed */
	bool needs_entries; /* write every entry at once, even for filtered-out calls */
	bool repeats_paths; /* name a descriptor in every call, as earlier records may be dropped */
	uint64_t buffer_size; /* for each CPU */
};

/* Loads the program without attaching it. On failure, the error message holds only the cause. */
struct syscall_source *syscall_source_load(const struct kernel *kernel,
					   const struct syscall_scope *scope, struct error *err);
void syscall_source_free(struct syscall_source *source);

/* With `from_exec`, the task that will run the command is traced only from its exec. */
int syscall_source_add_task(struct syscall_source *source, const struct own_task *task,
			    bool from_exec, struct error *err);
/* Attaches the program, which then follows forks. Add kft's own tasks first. */
int syscall_source_attach(struct syscall_source *source, struct error *err);
/* Switching on also records the calls that are in progress. */
void syscall_source_switch(struct syscall_source *source, bool on);

/* After the last drain: how many of the lost events are runs of the program that the kernel
 * skipped. */
uint64_t syscall_source_misses(const struct syscall_source *source);

/* Returns an fd that is readable when the ring needs draining, or -1 for a NULL source. */
int syscall_source_fd(const struct syscall_source *source);
/*
 * Adds the records written up to `now` to the batch, and a CPU buffer for each newly seen CPU.
 * `*cpu_buffers` is the number of CPU buffers across all batches.
 */
void syscall_source_drain(struct syscall_source *source, struct batch *batch, size_t *cpu_buffers,
			  uint64_t now);

bool syscall_source_can_find(const struct syscall_source *source);
/* If it can, it writes an entry for each call that is in progress. */
void syscall_source_find_unfinished(struct syscall_source *source);
/* From now on, quicker calls may be left out. Any thread may call it. */
void syscall_source_raise_floor(struct syscall_source *source, uint64_t least_duration);
