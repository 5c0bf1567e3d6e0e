#include "source/live/ring.h"

#include <unistd.h>

#include "kernel/users.h"

int ring_open(struct ring *ring, const struct kernel *kernel, const char *instance, int cpu,
	      struct error *err)
{
	AUTO(mem) char *per_cpu = str_format("per_cpu/cpu%d", cpu);

	*ring = (struct ring){.kernel = kernel, .dir = buffer_path(instance, per_cpu)};
	AUTO(mem) char *path = str_format("%s/trace_pipe_raw", ring->dir);

	ring->fd = openat(kernel->fs.fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return ring->fd < 0 ? tracefs_error(&kernel->fs, "read", path, err) : 0;
}

void ring_release(struct ring *ring)
{
	fd_release(&ring->fd);
	mem_release(&ring->dir);
	mem_release(&ring->spare);
	vec_free(&ring->uncounted);
}

/* Returns the lost events not yet reported, from the kernel's exact per-CPU stats. */
static uint64_t unreported_loss(const struct ring *ring)
{
	AUTO(mem) char *path = str_format("%s/stats", ring->dir);
	AUTO(mem) char *stats = file_read(ring->kernel->fs.fd, path);
	uint64_t lost = stats_value(stats, "overrun") + stats_value(stats, "commit overrun") +
			stats_value(stats, "dropped events");

	return lost > ring->reported ? lost - ring->reported : 0;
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
		struct page *page = ring->spare = ring->spare ? ring->spare : page_new(machine, 0);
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
		page_read_loss(machine, page);
		if (page->follows_loss)
			count_page_loss(ring, page);
		else
			distribute_loss(ring, pending);
		add_page(ring, batch, page);
		ring->drained = page_time(machine, page) > now;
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

	if (lost)
		add_page(ring, batch, page_new_loss(&ring->kernel->machine, now, lost));
}
