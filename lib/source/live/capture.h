/* Drains the kernel's ring buffers into the spool. To keep up, it does no formatting. */
#pragma once

#include <poll.h>

#include "source/live/return_sampler.h"
#include "source/live/ring.h"
#include "source/live/sampler.h"
#include "source/live/syscall_source.h"
#include "source/live/tally_source.h"

struct captured_buffer {
	const char *instance;
	struct cpu_buffer kind;
};

struct capture {
	const struct kernel *kernel;
	struct spool *spool;
	size_t spool_limit, largest_spool;
	uint64_t memory_checked;
	bool hurries, never_hurries; /* whether the session's thread has a raised priority */
	int session_nice;
	struct {
		VEC(struct ring);
	} rings;
	struct {
		VEC(struct pollfd);
	} polls; /* the caller's fd, the BPF rings, then one per ring */
	struct sampler sampler;
	struct return_sampler returns;
	struct syscall_source *syscalls; /* owned by the caller; may be NULL */
	struct tally_source *tallies;	 /* likewise */
	size_t cpu_buffers;
	struct batch *batch;	/* the one being filled */
	struct page_writer own; /* fills the batch's last page of kft's own records */
	struct {
		VEC(struct captured_buffer);
	} buffers;
	struct ints cpus; /* the CPUs that have rings */
	uint64_t cpus_checked;
	struct event_clock clock;
	bool has_triggered;
	uint64_t until;
	uint64_t missing; /* after the finish: events that the kernel counted and never gave */
};

void capture_init(struct capture *capture, const struct kernel *kernel, struct spool *spool,
		  struct syscall_source *syscalls, struct tally_source *tallies);
/* `instance` is "" for the top-level buffer. It must outlive the capture, and use the mono clock.
 */
int capture_add_buffer(struct capture *capture, const char *instance, struct cpu_buffer kind,
		       struct error *err);
/* Samples return values at the graph's return hook, unless `address` is 0. */
int capture_add_returns(struct capture *capture, uint64_t address, size_t size, struct error *err);
/* Adds a synthesized record that describes the state before tracing began. */
void capture_add_own(struct capture *capture, const void *record, uint32_t size);
/* Reports events that never reached a ring buffer. The marker comes at the end of the trace. */
void capture_add_loss(struct capture *capture, uint64_t lost);
void capture_release(struct capture *capture);

/* Returns the current time on the trace clock. */
uint64_t capture_time(const struct capture *capture);
/* Polls the sampler's rings too. Call it after they have all been opened. */
void capture_watch_sampler(struct capture *capture);

/* Sleeps until a buffer needs draining, `also_fd` is readable, or `longest` ns have passed. */
void capture_wait(struct capture *capture, int also_fd, uint64_t longest);
int capture_batch(struct capture *capture, struct error *err);
/* Queues a batch whose watermark covers every event up to now. */
int capture_snapshot(struct capture *capture, struct error *err);
/* Queues the last batch, after tracing is off. Drains everything, even if the spool is full. */
int capture_finish(struct capture *capture, struct error *err);
