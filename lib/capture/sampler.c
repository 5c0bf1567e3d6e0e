#include "capture/sampler.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel/procfs.h"

#define TASK_RING_SIZE ((size_t)512 << 10)
#define LEAST_STACK_RING ((size_t)256 << 10)
/* With less room than this in a ring, a sample may not have fitted. */
#define LARGEST_SAMPLE (SAMPLED_STACK_SIZE + 8192)

static int open_into(struct perf_event_attr attr, int tid, const struct perf_ring *ring,
		     struct ints *fds, struct error *err)
{
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.sample_period = 1;
	/* Without the period, an event that counts more than 1 would give that many samples. */
	attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	int fd = perf_open(&attr, tid, ring->cpu, err);

	if (fd < 0)
		return -1;
	vec_push(fds, fd);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0
		       ? error_errno(err, "cannot join two perf events")
		       : 0;
}

static int add_ring(struct perf_rings *rings, struct perf_event_attr attr, int cpu, size_t size,
		    struct error *err)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	vec_push(rings, (struct perf_ring){.fd = -1});
	return perf_ring_open(vec_last(rings), &attr, cpu, size, err);
}

int sampler_follow_tasks(struct sampler *sampler, const struct kernel *kernel, bool for_stacks,
			 struct error *err)
{
	const struct perf_event_attr attr = {.mmap = 1,
					     .mmap2 = 1,
					     .build_id = for_stacks,
					     .comm = 1,
					     .comm_exec = 1,
					     .task = 1};
	const struct task_points points = {
		formats_by_name(kernel->formats, "sched", "sched_process_exec"),
		formats_by_name(kernel->formats, "task", "task_newtask")};
	bool needs_ids = !procfs_ids_are_global();

	sampler->kernel = kernel;
	sampler->points = points;
	vec_each(cpu, &kernel->cpus) {
		if (add_ring(&sampler->task_rings, attr, *cpu, TASK_RING_SIZE, err) < 0)
			return -1;
		const struct perf_ring *ring = vec_last(&sampler->task_rings);

		if ((for_stacks &&
		     open_into((struct perf_event_attr){.config = (uint64_t)points.exec->id}, -1,
			       ring, &sampler->point_fds, err) < 0) ||
		    (needs_ids &&
		     open_into((struct perf_event_attr){.config = (uint64_t)points.newtask->id}, -1,
			       ring, &sampler->point_fds, err) < 0))
			return -1;
	}
	return 0;
}

static void add_early(struct sampler *sampler, struct sample *sample)
{
	sample->order = sampler->order++;
	vec_push(&sampler->early, sample);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static bool read_map_line(char *line, struct mapping *mapping)
{
	char *words[5];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!(words[i] = strsep(&line, " ")))
			return false;
	char *end;

	*mapping = (struct mapping){.start = strtoull(words[0], &end, 16),
				    .file_offset = strtoull(words[2], NULL, 16),
				    .inode = strtoull(words[4], NULL, 10),
				    .path = line ? line + strspn(line, " ") : ""};
	mapping->size = strtoull(end + (*end == '-'), NULL, 16) - mapping->start;
	if (!*mapping->path)
		mapping->path = "//anon";
	return strchr(words[1], 'x');
}

void sampler_add_task(struct sampler *sampler, struct sample like, bool mappings)
{
	AUTO(mem) char *path = str_format("/proc/%d/maps", like.tid);
	AUTO(mem) char *text = mappings ? file_read(AT_FDCWD, path) : NULL;
	struct mapping mapping;

	like.type = SAMPLE_TASK;
	like.from_proc = true;
	add_early(sampler, sample_copy(&like));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (read_map_line(line, &mapping))
			add_early(sampler, sample_of_mapping(like, &mapping));
}

int sampler_open_rings(struct sampler *sampler, const struct ints *cpus, size_t size,
		       struct error *err)
{
	vec_each(cpu, cpus)
		if (add_ring(&sampler->stack_rings, (struct perf_event_attr){0}, *cpu,
			     MAX(size, LEAST_STACK_RING), err) < 0)
			return -1;
	return 0;
}

int sampler_add_event(struct sampler *sampler, int type, const char *filter,
		      const struct ints *tids, struct error *err)
{
	const struct perf_event_attr attr = {
		.config = (uint64_t)type,
		.disabled = 1,
		.inherit = tids->len > 0,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = unwinder_registers(),
		.sample_stack_user = SAMPLED_STACK_SIZE,
	};

	for (size_t i = 0; i < MAX(tids->len, 1); i++) {
		vec_each(ring, &sampler->stack_rings) {
			int opened = open_into(attr, tids->len ? tids->at[i] : -1, ring,
					       &sampler->stack_fds, err);

			/* A thread may have ended since it was listed. */
			if (opened < 0 && err->code != ESRCH)
				return -1;
			/* The filter only saves work: a sample with no event is dropped. */
			if (opened == 0 && filter)
				ioctl(*vec_last(&sampler->stack_fds), PERF_EVENT_IOC_SET_FILTER,
				      filter);
		}
	}
	return 0;
}

void sampler_switch(const struct sampler *sampler, bool on)
{
	vec_each(fd, &sampler->stack_fds)
		ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct drain {
	struct sampler *sampler;
	struct round *round;
	int cpu;
	uint64_t last_ts;
};

static void add_sample(struct drain *drain, struct sample *sample, size_t size)
{
	if (!sample)
		return;
	sample->cpu = drain->cpu;
	sample->order = drain->sampler->order++;
	drain->last_ts = sample->ts;
	vec_push(&drain->round->samples, sample);
	drain->round->bytes += size;
}

static void take_task(void *context, const struct perf_event_header *record)
{
	struct drain *drain = context;

	add_sample(drain, perf_read_task(record, &drain->sampler->points),
		   sizeof(struct sample) + record->size);
}

static void take_stack(void *context, const struct perf_event_header *record)
{
	size_t size = 0;
	struct sample *sample = perf_read_stack(record, &size);

	add_sample(context, sample, size);
}

void sampler_drain(struct sampler *sampler, struct round *round, bool with_stacks)
{
	vec_each(sample, &sampler->early)
		vec_push(&round->samples, *sample);
	vec_free(&sampler->early);
	vec_each(ring, &sampler->task_rings)
		perf_ring_drain(ring, take_task, &(struct drain){sampler, round, ring->cpu, 0});
	vec_each(ring, &sampler->stack_rings) {
		struct drain drain = {sampler, round, ring->cpu, 0};

		/* The kernel tells of a loss only with the next sample, which may never come. */
		if (with_stacks && perf_ring_drain(ring, take_stack, &drain) < LARGEST_SAMPLE)
			add_sample(&drain,
				   sample_copy(&(struct sample){.type = SAMPLE_STACKS_LOST,
								.ts = drain.last_ts}),
				   0);
	}
}

static void close_all(struct ints *fds, struct perf_rings *rings)
{
	vec_each(fd, fds)
		close(*fd);
	ints_release(fds);
	vec_each(ring, rings)
		perf_ring_release(ring);
	vec_free(rings);
}

void sampler_release(struct sampler *sampler)
{
	close_all(&sampler->stack_fds, &sampler->stack_rings);
	close_all(&sampler->point_fds, &sampler->task_rings);
	samples_release(&sampler->early);
}
