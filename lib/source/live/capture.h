/* Drains the kernel's buffers into the spool. It formats nothing, so that it outruns the kernel. */
#pragma once

#include <poll.h>

#include "source/live/ring.h"
#include "source/live/sampler.h"
#include "source/live/syscall_source.h"

struct captured_buffer {
	const char *instance;
	struct cpu_buffer kind;
};

struct capture {
	const struct kernel *kernel;
	struct spool *spool;
	struct {
		VEC(struct ring);
	} rings;
	struct {
		VEC(struct pollfd);
	} polls; /* the caller's, the system calls', then one for each ring */
	struct sampler sampler;
	struct syscall_source *syscalls; /* the caller's, or NULL */
	size_t cpu_buffers;
	struct batch *batch;	/* the one being filled */
	struct page_writer own; /* at the last page of kft's own records in it */
	struct {
		VEC(struct captured_buffer);
	} buffers;
	struct ints cpus; /* those that have rings */
	uint64_t cpus_checked;
	struct event_clock clock;
	uint64_t until;
};

void capture_init(struct capture *capture, const struct kernel *kernel, struct spool *spool,
		  struct syscall_source *syscalls);
/* `instance` is "" for the top-level buffer. It must outlive the capture, and use the mono clock.
 */
int capture_add_buffer(struct capture *capture, const char *instance, struct cpu_buffer kind,
		       struct error *err);
/* Adds one of kft's own records, from before the trace began. */
void capture_add_own(struct capture *capture, const void *record, uint32_t size);
/* Adds a mark for events that never reached a buffer. It comes at the end. */
void capture_add_loss(struct capture *capture, uint64_t lost);
void capture_release(struct capture *capture);

/* Now, by the clock of the events. */
uint64_t capture_time(const struct capture *capture);
/* Call it once the sampler has all its rings. */
void capture_watch_sampler(struct capture *capture);

/* Sleeps until a buffer needs draining, `also_fd` can be read, or the nanoseconds are up. */
void capture_wait(struct capture *capture, int also_fd, uint64_t longest);
int capture_batch(struct capture *capture, struct error *err);
/* A batch that hands on every event up to now. */
int capture_snapshot(struct capture *capture, struct error *err);
/* The last batch, once tracing is off. It takes all that is left, however full the spool is. */
int capture_finish(struct capture *capture, struct error *err);
