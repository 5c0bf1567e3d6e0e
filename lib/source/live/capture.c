#include "source/live/capture.h"

#include <sys/resource.h>
#include <unistd.h>

#include "kernel/memory.h"

/* A generous bound on the delay between an event's timestamp and its commit to the ring buffer. */
#define COMMIT_SLACK (20 * NS_PER_MS)
/* How many pages to read from one CPU before moving to the next. */
#define PAGES_PER_TURN 32
#define FINAL_RETRIES 5
#define MIN_SPOOL ((size_t)1 << 20)
/* With this backlog the session's thread gets this nice value, until the backlog is halved. */
#define HURRY_BACKLOG ((size_t)2 << 20)
#define HURRY_NICE (-15)
#define MEMORY_CHECK_INTERVAL (100 * NS_PER_MS)
#define FULL_SPOOL_WAIT (5 * NS_PER_MS)
#define OWN_CPU_BUFFER 0

uint64_t capture_time(const struct capture *capture)
{
	return event_clock_now(capture->clock);
}

static void begin_batch(struct capture *capture)
{
	capture->batch = mem_zalloc(sizeof(*capture->batch));
	/* Count the struct itself, so that empty batches cannot pile up without limit. */
	capture->batch->bytes = sizeof(*capture->batch);
	capture->own = (struct page_writer){0};
}

static void end_batch(struct capture *capture)
{
	capture->batch->time = capture_time(capture);
	capture->batch->until = capture->until;
	spool_put(capture->spool, capture->batch);
	begin_batch(capture);
}

void capture_init(struct capture *capture, const struct kernel *kernel, struct spool *spool,
		  struct syscall_source *syscalls, struct tally_source *tallies)
{
	*capture = (struct capture){.kernel = kernel,
				    .spool = spool,
				    .spool_limit = MIN_SPOOL,
				    .largest_spool = SPOOL_LIMIT,
				    .syscalls = syscalls,
				    .tallies = tallies,
				    .cpu_buffers = OWN_CPU_BUFFER + 1,
				    .clock = event_clock_find()};
	capture->sampler.clock = capture->clock;
	vec_each(cpu, &kernel->cpus)
		vec_push(&capture->cpus, *cpu);
	begin_batch(capture);
	vec_push(&capture->batch->new_cpu_buffers, (struct cpu_buffer){.internal = true});
	vec_push(&capture->polls, (struct pollfd){.fd = -1, .events = POLLIN});
	vec_push(&capture->polls,
		 (struct pollfd){.fd = syscall_source_fd(syscalls), .events = POLLIN});
	vec_push(&capture->polls,
		 (struct pollfd){.fd = tally_source_fd(tallies), .events = POLLIN});
}

static int add_ring(struct capture *capture, const char *instance, struct cpu_buffer cpu_buffer,
		    int cpu, struct error *err)
{
	struct ring ring;

	cpu_buffer.cpu = cpu;
	if (ring_open(&ring, capture->kernel, instance, cpu_buffer.cpu, err) < 0) {
		ring_release(&ring);
		return -1;
	}
	ring.cpu_buffer = capture->cpu_buffers++;
	ring.internal = cpu_buffer.internal;
	ring.holds_triggers = cpu_buffer.holds_triggers;
	ring.holds_values = cpu_buffer.holds_values;
	vec_push(&capture->rings, ring);
	vec_push(&capture->batch->new_cpu_buffers, cpu_buffer);
	vec_push(&capture->polls, (struct pollfd){.fd = ring.fd, .events = POLLIN});
	return 0;
}

int capture_add_buffer(struct capture *capture, const char *instance, struct cpu_buffer kind,
		       struct error *err)
{
	vec_each(cpu, &capture->kernel->cpus)
		if (add_ring(capture, instance, kind, *cpu, err) < 0)
			return -1;
	vec_push(&capture->buffers, (struct captured_buffer){instance, kind});
	return 0;
}

int capture_add_returns(struct capture *capture, uint64_t address, size_t size, struct error *err)
{
	if (return_sampler_open(&capture->returns, capture->kernel, address, size, err) < 0)
		return -1;
	vec_each(ring, &capture->returns.rings)
		vec_push(&capture->polls, (struct pollfd){.fd = ring->fd, .events = POLLIN});
	return 0;
}

void capture_add_own(struct capture *capture, const void *record, uint32_t size)
{
	const struct machine *machine = &capture->kernel->machine;

	if (page_put(machine, &capture->own, 0, record, size))
		return;
	struct page *page = page_new(machine, 0);

	page_begin(machine, &capture->own, page->data, 0);
	page_put(machine, &capture->own, 0, record, size);
	vec_push(&capture->batch->pages, (struct cpu_buffer_page){OWN_CPU_BUFFER, page});
}

static bool holds_events(const struct ring *ring)
{
	return !ring->internal && !ring->holds_values;
}

void capture_add_loss(struct capture *capture, uint64_t lost)
{
	vec_each(ring, &capture->rings) {
		if (holds_events(ring)) {
			ring->never_written += lost;
			return;
		}
	}
}

void capture_watch_sampler(struct capture *capture)
{
	vec_each(ring, &capture->sampler.task_rings)
		vec_push(&capture->polls, (struct pollfd){.fd = ring->fd, .events = POLLIN});
	vec_each(ring, &capture->sampler.timer_rings)
		vec_push(&capture->polls, (struct pollfd){.fd = ring->fd, .events = POLLIN});
	vec_each(ring, &capture->sampler.stack_rings)
		vec_push(&capture->polls, (struct pollfd){.fd = ring->fd, .events = POLLIN});
}

void capture_release(struct capture *capture)
{
	sampler_release(&capture->sampler);
	return_sampler_release(&capture->returns);
	vec_each(ring, &capture->rings)
		ring_release(ring);
	vec_free(&capture->rings);
	vec_free(&capture->polls);
	vec_free(&capture->buffers);
	ints_release(&capture->cpus);
	if (capture->batch)
		batch_free(capture->batch);
	capture->batch = NULL;
}

/*
 * The spool may take a quarter of the memory that is free or already its own. The traced programs
 * can use memory up at any time, so this looks again whenever there is a backlog.
 */
static void fit_spool(struct capture *capture, size_t queued)
{
	uint64_t now = monotonic_ns();

	if (queued < MIN_SPOOL || now - capture->memory_checked < MEMORY_CHECK_INTERVAL)
		return;
	struct free_memory memory = free_memory_read("");
	uint64_t share = MIN(memory.machine, memory.cgroup) / 4 + queued / 4;

	capture->spool_limit = (size_t)MIN(MAX(share, MIN_SPOOL), capture->largest_spool);
	capture->memory_checked = now;
}

/* Where the session shares a CPU with a flood, a fair share would let the backlog grow for ever. */
static void pace_session(struct capture *capture, size_t queued)
{
	bool hurries = queued >= (capture->hurries ? HURRY_BACKLOG / 2 : HURRY_BACKLOG);
	id_t thread = (id_t)spool_thread_id(capture->spool);

	if (hurries == capture->hurries || capture->never_hurries)
		return;
	if (hurries)
		capture->session_nice = getpriority(PRIO_PROCESS, thread);
	setpriority(PRIO_PROCESS, thread,
		    hurries ? MIN(HURRY_NICE, capture->session_nice) : capture->session_nice);
	capture->hurries = hurries;
}

void capture_wait(struct capture *capture, int also_fd, uint64_t longest)
{
	size_t queued = spool_bytes(capture->spool);

	fit_spool(capture, queued);
	pace_session(capture, queued);
	bool full = queued >= capture->spool_limit;
	uint64_t wait = full ? MIN(longest, FULL_SPOOL_WAIT) : longest;

	capture->polls.at[0].fd = also_fd;
	ppoll(capture->polls.at, full ? 1 : capture->polls.len,
	      &(struct timespec){(time_t)(wait / NS_PER_S), (long)(wait % NS_PER_S)}, NULL);
}

/* Reads every event written before `now` that has not been overwritten. */
static int drain(struct capture *capture, uint64_t now, bool only_internal, struct error *err)
{
	int result = 0;

	sampler_drain(&capture->sampler, capture->batch, !only_internal);
	if (!only_internal)
		syscall_source_drain(capture->syscalls, capture->batch, &capture->cpu_buffers, now);
	if (!only_internal)
		tally_source_drain(capture->tallies, capture->batch, &capture->cpu_buffers,
				   now - COMMIT_SLACK, now);
	if (!only_internal)
		return_sampler_drain(&capture->returns, capture->batch, &capture->cpu_buffers);
	vec_each(ring, &capture->rings) {
		ring->drained = true;
		if (result == 0 && (ring->internal || !only_internal))
			result = ring_begin_batch(ring, err);
	}
	for (bool more = true; more && result == 0;) {
		more = false;
		vec_each(ring, &capture->rings) {
			if (result == 0)
				result = ring_read(ring, capture->batch, now, PAGES_PER_TURN, err);
			more |= !ring->drained;
		}
	}
	vec_each(ring, &capture->rings)
		ring_assign_loss_counts(ring);
	return result;
}

/* Adds CPUs that came online, before the watermark can pass their first events. */
static int add_new_cpus(struct capture *capture, uint64_t now, struct error *err)
{
	AUTO(ints) struct ints online = {0};

	if (capture->cpus.len == capture->kernel->possible_cpus.len ||
	    now - capture->cpus_checked < COMMIT_SLACK)
		return 0;
	capture->cpus_checked = now;
	if (kernel_list_cpus("online", &online, err) < 0)
		return -1;
	vec_each(cpu, &online) {
		if (ints_has(&capture->cpus, *cpu))
			continue;
		vec_push(&capture->cpus, *cpu);
		if (sampler_add_cpu(&capture->sampler, *cpu, capture->until, err) < 0)
			return -1;
		vec_each(buffer, &capture->buffers)
			if (add_ring(capture, buffer->instance, buffer->kind, *cpu, err) < 0)
				return -1;
	}
	return 0;
}

/* True once, when the first event of --stop-on is waiting in the kernel. */
static bool takes_trigger(struct capture *capture)
{
	vec_each(ring, &capture->rings)
		if (ring->holds_triggers && !capture->has_triggered &&
		    poll(&(struct pollfd){.fd = ring->fd, .events = POLLIN}, 1, 0) > 0)
			return capture->has_triggered = true;
	return false;
}

int capture_batch(struct capture *capture, struct error *err)
{
	size_t queued = spool_bytes(capture->spool);
	uint64_t now = capture_time(capture);

	fit_spool(capture, queued);
	/* What led up to a trigger is about to be overwritten, so it cannot wait for room. */
	bool full = queued >= capture->spool_limit && !takes_trigger(capture);

	/* Task records are few and essential, so they may exceed the limit by an eighth. */
	if (full && queued >= capture->spool_limit + capture->spool_limit / 8)
		return 0;
	if (add_new_cpus(capture, now, err) < 0 || drain(capture, now, full, err) < 0)
		return -1;
	if (!full)
		capture->until = now - COMMIT_SLACK;
	if (!full || capture->batch->pages.len || capture->batch->samples.len)
		end_batch(capture);
	return 0;
}

int capture_snapshot(struct capture *capture, struct error *err)
{
	capture->batch->snapshot_time = capture_time(capture);
	/* Wait, so that the batch's watermark is no earlier than the current time. */
	usleep(COMMIT_SLACK / NS_PER_US);
	return capture_batch(capture, err);
}

static bool has_unread(const struct capture *capture)
{
	vec_each(ring, &capture->rings)
		if (ring->unread)
			return true;
	return false;
}

int capture_finish(struct capture *capture, struct error *err)
{
	int added = add_new_cpus(capture, UINT64_MAX, err);
	int drained = drain(capture, capture_time(capture), false, err);

	/* The kernel counts an event a moment before it can be read. */
	for (int tries = 0; tries < FINAL_RETRIES && drained == 0 && has_unread(capture); tries++) {
		usleep(COMMIT_SLACK / NS_PER_US);
		drained = drain(capture, capture_time(capture), false, err);
	}
	vec_each(ring, &capture->rings) {
		ring_report_final_loss(ring, capture->batch, capture_time(capture));
		capture->missing += holds_events(ring) ? ring->missing : 0;
	}
	capture->until = UINT64_MAX;
	end_batch(capture);
	return MIN(added, drained);
}
