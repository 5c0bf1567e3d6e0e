#include "source/live/return_sampler.h"

#include "kernel/return_hook.h"

struct perf_sample {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t ts;
	uint64_t abi;
	uint64_t value;
};

/* After a loss, the kernel writes a PERF_RECORD_LOST together with the next sample. */
#define MAX_WRITE (2 * sizeof(struct perf_sample))

struct drain {
	const struct machine *machine;
	struct batch *batch;
	size_t cpu_buffer;
	struct page_writer writer;
	uint64_t last_ts;
};

int return_sampler_open(struct return_sampler *sampler, const struct kernel *kernel,
			uint64_t address, size_t size, struct error *err)
{
	sampler->machine = &kernel->machine;
	for (size_t i = 0; address && i < kernel->cpus.len; i++) {
		struct perf_event_attr attr = return_hook_event(address);

		attr.disabled = 0;
		vec_push(&sampler->rings, (struct perf_ring){0});
		if (perf_ring_open(vec_last(&sampler->rings), &attr, kernel->cpus.at[i],
				   MAX(size, kernel->machine.page_size), err) < 0)
			return error_prefix(err, "cannot take return values");
	}
	return 0;
}

static void add_page(struct drain *drain, struct page *page)
{
	vec_push(&drain->batch->pages, (struct cpu_buffer_page){drain->cpu_buffer, page});
	drain->batch->bytes += drain->machine->page_size;
	drain->writer = (struct page_writer){0};
}

static void add_loss(struct drain *drain)
{
	add_page(drain, page_new_loss(drain->machine, drain->last_ts, 0));
}

static void take(void *context, const struct perf_event_header *record)
{
	struct drain *drain = context;
	const struct perf_sample *sample = (const void *)record;

	/* If PERF_RECORD_LOST comes first, the previous drain already reported that loss. */
	if (record->type == PERF_RECORD_LOST && drain->last_ts)
		add_loss(drain);
	if (record->type != PERF_RECORD_SAMPLE || record->size < sizeof(*sample))
		return;
	const struct return_sample own = {.tid = sample->tid, .value = sample->value};

	drain->last_ts = sample->ts;
	while (!page_put(drain->machine, &drain->writer, sample->ts, &own, sizeof(own))) {
		struct page *page = page_new(drain->machine, sample->ts);

		add_page(drain, page);
		page_begin(drain->machine, &drain->writer, page->data, sample->ts);
	}
}

void return_sampler_drain(struct return_sampler *sampler, struct batch *batch, size_t *cpu_buffers)
{
	if (!sampler->first_cpu_buffer) {
		sampler->first_cpu_buffer = *cpu_buffers;
		*cpu_buffers += sampler->rings.len;
		vec_each(ring, &sampler->rings)
			vec_push(&batch->new_cpu_buffers,
				 (struct cpu_buffer){.cpu = ring->cpu, .holds_values = true});
	}
	for (size_t i = 0; i < sampler->rings.len; i++) {
		struct drain drain = {.machine = sampler->machine,
				      .batch = batch,
				      .cpu_buffer = sampler->first_cpu_buffer + i};

		if (perf_ring_drain(&sampler->rings.at[i], MAX_WRITE, take, &drain))
			add_loss(&drain);
	}
}

void return_sampler_release(struct return_sampler *sampler)
{
	vec_each(ring, &sampler->rings)
		perf_ring_release(ring);
	vec_free(&sampler->rings);
}
