/*
 * The BPF program that records system calls, and its ring. All of it goes with kft, so it needs no
 * undo. Every function but the first accepts NULL, and then does nothing.
 */
#pragma once

#include "format/own.h"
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
	bool needs_entries;   /* at their own times, even of calls that the request leaves out */
	uint64_t buffer_size; /* for each CPU */
};

/* Loads it into the kernel, where it does nothing yet. An error's message is just the cause. */
struct syscall_source *syscall_source_load(const struct kernel *kernel,
					   const struct syscall_scope *scope, struct error *err);
void syscall_source_free(struct syscall_source *source);

/* With `from_exec`, a task that is to run the command is traced only from its exec. */
int syscall_source_add_task(struct syscall_source *source, const struct own_task *task,
			    bool from_exec, struct error *err);
/* From here on it follows forks. Add kft's own tasks first. */
int syscall_source_attach(struct syscall_source *source, struct error *err);
void syscall_source_switch(struct syscall_source *source, bool on);

/* It can be read when the ring needs draining. -1 for NULL. */
int syscall_source_fd(const struct syscall_source *source);
/*
 * Adds the pages of all that was written up to `now`, and a CPU buffer for each CPU as it first
 * turns up. `CPU buffers` counts those of all batches.
 */
void syscall_source_drain(struct syscall_source *source, struct batch *batch, size_t *cpu_buffers,
			  uint64_t now);
