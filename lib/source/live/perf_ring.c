#include "source/live/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel/features.h"

int perf_open(struct perf_event_attr *attr, struct perf_target target, int cpu, struct error *err)
{
	attr->size = sizeof(*attr);
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->sample_id_all = 1;
	attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	int fd = (int)syscall(SYS_perf_event_open, attr, target.id, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC | (target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));

	if (fd >= 0)
		return fd;
	error_fill_errno(err, "cannot open a perf event");
	if (err->code == EMFILE)
		return error_hint(
			err, "each thread needs one for each CPU and event: use --tid, -C or -a");
	if (err->code == ENOSYS)
		return feature_hint(FEATURE_PERF, err);
	if (err->code == EACCES || err->code == EPERM)
		return error_hint(err,
				  "that needs CAP_PERFMON, and a root that no container confines");
	return -1;
}

int perf_ring_open(struct perf_ring *ring, struct perf_event_attr *attr, int cpu, size_t size,
		   struct error *err)
{
	*ring = (struct perf_ring){.cpu = cpu, .size = (size_t)1 << (63 - __builtin_clzll(size))};
	attr->watermark = 1;
	attr->wakeup_watermark = (uint32_t)(ring->size / 8);
	if ((ring->fd = perf_open(attr, (struct perf_target){.id = -1}, cpu, err)) < 0)
		return -1;
	void *map = mmap(NULL, (size_t)getpagesize() + ring->size, PROT_READ | PROT_WRITE,
			 MAP_SHARED, ring->fd, 0);

	if (map == MAP_FAILED) {
		error_fill_errno(err, "cannot map a perf buffer of %zu KB", ring->size >> 10);
		return error_hint(err, "ask for smaller buffers with -m");
	}
	ring->control = map;
	return 0;
}

void perf_ring_release(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	ring->control = NULL;
	fd_release(&ring->fd);
	buf_release(&ring->whole);
}

bool perf_ring_drain(struct perf_ring *ring, size_t largest,
		     void (*take)(void *context, const struct perf_event_header *record),
		     void *context)
{
	struct perf_event_mmap_page *control = ring->control;
	const char *data = (const char *)control + control->data_offset;
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE),
		 tail = control->data_tail;

	if (tail == head)
		return false;
	while (tail < head) {
		size_t at = tail % ring->size;
		const struct perf_event_header *record = (const void *)(data + at);

		if (at + record->size > ring->size) {
			ring->whole.len = 0;
			buf_add(&ring->whole, record, ring->size - at);
			buf_add(&ring->whole, data, record->size - ring->whole.len);
			record = (const void *)ring->whole.data;
		}
		take(context, record);
		uint64_t next = tail + record->size;

		/* Store the tail before loading the head, or an overflow could be missed. */
		__atomic_store_n(&control->data_tail, next, __ATOMIC_SEQ_CST);
		uint64_t head_now = __atomic_load_n(&control->data_head, __ATOMIC_SEQ_CST);

		if (head_now - tail + largest > ring->size)
			ring->full_at = head_now;
		tail = next;
	}
	return ring->full_at == tail;
}
