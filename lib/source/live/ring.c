#include "source/live/ring.h"

#include <unistd.h>

#include "kernel/users.h"

/* The stats file has eight short lines. */
#define STATS_SIZE 512

/*
 * Compares the kernel's counts with what kft has received. The count of read events moves only when
 * the buffer is read or cleared, so any difference is a gap just before the next page.
 */
static int read_stats(struct ring *ring)
{
	char stats[STATS_SIZE];
	ssize_t len = pread(ring->stats_fd, stats, sizeof(stats) - 1, 0);

	if (len < 0)
		return -1;
	stats[len] = '\0';
	uint64_t read_events = stats_value(stats, "read events");
	uint64_t overrun = stats_value(stats, "overrun") + stats_value(stats, "commit overrun") +
			   stats_value(stats, "dropped events");

	if (read_events > ring->read_events)
		ring->missing += read_events - ring->read_events;
	/* Clearing the buffer sets every count back to 0. */
	bool was_cleared = read_events < ring->read_events || overrun < ring->overrun;

	ring->overwritten += was_cleared ? overrun : overrun - ring->overrun;
	ring->at_gap |= was_cleared || read_events != ring->read_events;
	ring->read_events = read_events;
	ring->overrun = overrun;
	/* The kernel subtracts counters that a writer is changing, so this can be negative. */
	ring->entries = (uint64_t)MAX((int64_t)stats_value(stats, "entries"), 0);
	return 0;
}

static int open_file(const struct ring *ring, const char *name, struct error *err)
{
	AUTO(mem) char *path = str_format("%s/%s", ring->dir, name);
	int fd = openat(ring->kernel->fs.fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? tracefs_error(&ring->kernel->fs, "read", path, err) : fd;
}

int ring_open(struct ring *ring, const struct kernel *kernel, const char *instance, int cpu,
	      struct error *err)
{
	AUTO(mem) char *per_cpu = str_format("per_cpu/cpu%d", cpu);

	*ring = (struct ring){
		.kernel = kernel, .dir = buffer_path(instance, per_cpu), .stats_fd = -1};
	if ((ring->fd = open_file(ring, "trace_pipe_raw", err)) < 0 ||
	    (ring->stats_fd = open_file(ring, "stats", err)) < 0 || ring_begin_batch(ring, err) < 0)
		return -1;
	/* What was read before the run is no loss. */
	ring->missing = 0;
	ring->at_gap = false;
	return 0;
}

void ring_release(struct ring *ring)
{
	fd_release(&ring->fd);
	fd_release(&ring->stats_fd);
	mem_release(&ring->dir);
	mem_release(&ring->spare);
	vec_free(&ring->uncounted);
}

/*
 * An empty buffer must not be read. The kernel sees that its reader page is used up, and then looks
 * whether the writer has left that page. If the writer fills the page between the two, as it can
 * while a virtual CPU is descheduled, the kernel drops those events and flags no loss. So a batch
 * reads only as many records as the stats promise.
 */
int ring_begin_batch(struct ring *ring, struct error *err)
{
	if (read_stats(ring) < 0)
		return tracefs_error(&ring->kernel->fs, "read the stats in", ring->dir, err);
	ring->unread = ring->entries;
	ring->drained = !ring->unread;
	return 0;
}

/* Returns the lost events not yet reported. If the stats cannot be read, the last ones stand. */
static uint64_t unreported_loss(struct ring *ring)
{
	read_stats(ring);
	return ring->overwritten + ring->missing - ring->reported;
}

/* Divides `lost` among consecutive pages that flagged a loss without a count. */
static void distribute_loss(struct ring *ring, uint64_t lost)
{
	for (; ring->uncounted.len; ring->uncounted.len--) {
		struct page *page = *vec_last(&ring->uncounted);

		page->lost = lost / ring->uncounted.len;
		ring->reported += page->lost;
		lost -= page->lost;
	}
}

static void count_page_loss(struct ring *ring, struct page *page)
{
	if (!page->lost) {
		vec_push(&ring->uncounted, page);
		return;
	}
	/* Some of these may already have been attributed to an earlier page. */
	uint64_t left = unreported_loss(ring);

	page->lost = MIN(page->lost, left);
	ring->reported += page->lost;
}

static void add_page(const struct ring *ring, struct batch *batch, struct page *page)
{
	vec_push(&batch->pages, (struct cpu_buffer_page){ring->cpu_buffer, page});
	batch->bytes += ring->kernel->machine.page_size;
}

int ring_read(struct ring *ring, struct batch *batch, uint64_t now, int most, struct error *err)
{
	const struct machine *machine = &ring->kernel->machine;

	for (; most && !ring->drained; most--) {
		/* If the next page flags no loss, this count belongs to the uncounted pages. */
		uint64_t pending = ring->uncounted.len ? unreported_loss(ring) : 0;
		struct page *page = ring->spare =
			ring->spare ? ring->spare : page_new_unset(machine);
		ssize_t got = read(ring->fd, page->data, machine->page_size);

		if (got < 0 && errno != EAGAIN && errno != EINTR)
			return tracefs_error(&ring->kernel->fs, "read the buffer in", ring->dir,
					     err);
		if (got <= 0) {
			distribute_loss(ring, pending);
			ring->drained = got == 0 || errno == EAGAIN;
			continue;
		}
		ring->spare = NULL;
		memset(page->data + got, 0, machine->page_size - (size_t)got);
		/*
		 * The kernel dates the rest of a partly read page by the deltas that it has passed,
		 * but leaves out those of discarded records. That time can be milliseconds early.
		 */
		page_set_time(machine, page, MAX(page_time(machine, page), ring->end_time));
		uint64_t records = page_count_records(machine, page, &ring->end_time);

		ring->read_events += records;
		ring->unread -=
			page_time(machine, page) > now ? ring->unread : MIN(records, ring->unread);
		page_read_loss(machine, page);
		page->follows_loss |= ring->at_gap;
		ring->at_gap = false;
		if (page->follows_loss)
			count_page_loss(ring, page);
		else
			distribute_loss(ring, pending);
		add_page(ring, batch, page);
		ring->drained = !ring->unread;
	}
	return 0;
}

void ring_assign_loss_counts(struct ring *ring)
{
	if (ring->uncounted.len)
		distribute_loss(ring, unreported_loss(ring));
}

void ring_report_final_loss(struct ring *ring, struct batch *batch, uint64_t now)
{
	uint64_t lost = unreported_loss(ring) + ring->never_written;
	uint64_t withheld = MIN(ring->unread, ring->entries);

	ring->missing += withheld;
	lost += withheld;
	if (lost || ring->at_gap)
		add_page(ring, batch, page_new_loss(&ring->kernel->machine, now, lost));
}
