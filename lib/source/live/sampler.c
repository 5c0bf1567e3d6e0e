#include "source/live/sampler.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel/procfs.h"
#include "plan/budget.h"
#include "source/live/proc_maps.h"

/* If a ring has less free space than this, a record may have been dropped. */
#define MAX_TASK_RECORD 8192
#define MAX_SAMPLE (SAMPLED_STACK_SIZE + 16384)

static int open_into(struct perf_event_attr attr, struct perf_target target,
		     const struct perf_ring *ring, struct ints *fds, struct error *err)
{
	if (attr.type == PERF_TYPE_TRACEPOINT) {
		attr.sample_period = 1;
		/* Without PERF_SAMPLE_PERIOD, an event that counts N per hit would give N samples.
		 */
		attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	}
	int fd = perf_open(&attr, target, ring->cpu, err);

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
	struct perf_ring ring;

	if (perf_ring_open(&ring, &attr, cpu, size, err) < 0) {
		perf_ring_release(&ring);
		return -1;
	}
	vec_push(rings, ring);
	return 0;
}

static int follow_cpu(struct sampler *sampler, int cpu, struct error *err)
{
	/*
	 * No `build_id`: kernels such as 6.1 then set its flag in the records of other perf
	 * sessions, which read a device and an inode as a build ID.
	 */
	const struct perf_event_attr attr = {
		.mmap = 1, .mmap2 = 1, .comm = 1, .comm_exec = 1, .task = 1};
	const struct format *points[] = {sampler->for_stacks ? sampler->points.exec : NULL,
					 procfs_ids_are_global() ? NULL : sampler->points.newtask};

	if (add_ring(&sampler->task_rings, attr, cpu, PERF_TASK_RING_SIZE, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(points); i++)
		if (points[i] &&
		    open_into((struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT,
						       .config = (uint64_t)points[i]->id},
			      (struct perf_target){.id = -1}, vec_last(&sampler->task_rings),
			      &sampler->point_fds, err) < 0)
			return -1;
	return 0;
}

int sampler_follow_tasks(struct sampler *sampler, const struct kernel *kernel, bool for_stacks,
			 struct error *err)
{
	sampler->for_stacks = for_stacks;
	sampler->points = (struct task_points){
		formats_by_name(kernel->formats, "sched", "sched_process_exec"),
		formats_by_name(kernel->formats, "task", "task_newtask")};
	vec_each(cpu, &kernel->cpus)
		if (follow_cpu(sampler, *cpu, err) < 0)
			return -1;
	return 0;
}

int sampler_add_cpu(struct sampler *sampler, int cpu, uint64_t since, struct error *err)
{
	if (!sampler->task_rings.len)
		return 0;
	if (follow_cpu(sampler, cpu, err) < 0)
		return -1;
	vec_push(&sampler->early,
		 sample_copy(&(struct sample){.type = SAMPLE_TASKS_LOST,
					      .ts = since + 1,
					      .cpu = cpu,
					      .lost_until = event_clock_now(sampler->clock)}));
	return 0;
}

bool sampler_add_task(struct sampler *sampler, struct sample like, bool mappings)
{
	like.type = SAMPLE_TASK;
	like.ts = event_clock_now(sampler->clock);
	like.from_proc = true;
	struct sample *task = sample_copy(&like);

	vec_push(&sampler->early, task);
	task->has_mappings = mappings && proc_maps_read(&sampler->early, &like);
	return task->has_mappings;
}

bool sampler_limit_to_cgroup(struct sampler *sampler, const char *dir, int any_cpu)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
	struct error ignored;
	AUTO(fd) int cgroup = open(dir, O_RDONLY | O_CLOEXEC);
	AUTO(fd)
	int trial = perf_open(&attr, (struct perf_target){cgroup, true}, any_cpu, &ignored);

	sampler->cgroup_dir = trial >= 0 ? dir : NULL;
	return sampler->cgroup_dir;
}

int sampler_open_rings(struct sampler *sampler, const struct ints *cpus, size_t size,
		       struct error *err)
{
	vec_each(cpu, cpus)
		if (add_ring(&sampler->stack_rings, (struct perf_event_attr){0}, *cpu,
			     MAX(size, PERF_MIN_STACK_RING), err) < 0)
			return -1;
	return 0;
}

static int open_for_tasks(struct sampler *sampler, struct perf_event_attr attr,
			  const struct perf_rings *rings, const char *filter,
			  const struct ints *tids, struct error *err)
{
	AUTO(fd)
	int cgroup = sampler->cgroup_dir ? open(sampler->cgroup_dir, O_RDONLY | O_CLOEXEC) : -1;

	if (sampler->cgroup_dir && cgroup < 0)
		return error_errno(err, "cannot open %s", sampler->cgroup_dir);
	for (size_t i = 0; i < MAX(tids->len, 1); i++) {
		const struct perf_target target = {tids->len ? tids->at[i] : cgroup, cgroup >= 0};

		vec_each(ring, rings) {
			int opened = open_into(attr, target, ring, &sampler->stack_fds, err);

			/* A thread may have ended since it was listed. */
			if (opened < 0 && err->code != ESRCH)
				return -1;
			/* The filter is only an optimization: unmatched samples are dropped. */
			if (opened == 0 && filter)
				ioctl(*vec_last(&sampler->stack_fds), PERF_EVENT_IOC_SET_FILTER,
				      filter);
		}
	}
	return 0;
}

int sampler_add_event(struct sampler *sampler, int type, const char *filter,
		      const struct ints *tids, struct error *err)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = (uint64_t)type,
		.disabled = 1,
		.inherit = tids->len > 0,
		/* The machine-wide exit record comes later than the end of a task's sampling. */
		.task = tids->len > 0,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = unwinder_registers(),
		.sample_stack_user = SAMPLED_STACK_SIZE,
	};

	return open_for_tasks(sampler, attr, &sampler->stack_rings, filter, tids, err);
}

int sampler_add_timer(struct sampler *sampler, const struct timer_request *timer,
		      const struct ints *tids, struct error *err)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NS_PER_S / (uint64_t)timer->hz,
		.disabled = 1,
		.inherit = tids->len > 0,
		.exclude_idle = 1,
		.exclude_callchain_user = 1,
		.sample_type =
			PERF_SAMPLE_CALLCHAIN |
			(timer->user_stacks ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = timer->user_stacks ? unwinder_registers() : 0,
		.sample_stack_user = timer->user_stacks ? SAMPLED_STACK_SIZE : 0,
	};

	for (size_t i = sampler->timer_rings.len; i < timer->cpus->len; i++)
		if (add_ring(&sampler->timer_rings, (struct perf_event_attr){0}, timer->cpus->at[i],
			     timer->ring_size, err) < 0)
			return -1;
	return open_for_tasks(sampler, attr, &sampler->timer_rings, NULL, tids, err);
}

void sampler_switch(const struct sampler *sampler, bool on)
{
	vec_each(fd, &sampler->stack_fds)
		ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct drain {
	struct sampler *sampler;
	struct batch *batch;
	int cpu;
	bool has_stacks;
	uint64_t last_ts;
	struct sample *lender;
};

static void add_sample(struct drain *drain, struct sample *sample, size_t size)
{
	sample->cpu = drain->cpu;
	sample->order = drain->sampler->order++;
	vec_push(&drain->batch->samples, sample);
	drain->batch->bytes += size;
}

static void add_loss(struct drain *drain, uint64_t until)
{
	struct sample loss = {.type = drain->has_stacks ? SAMPLE_STACKS_LOST : SAMPLE_TASKS_LOST,
			      .ts = drain->last_ts,
			      .lost_until = until};

	add_sample(drain, sample_copy(&loss), sizeof(loss));
}

static void take(void *context, const struct perf_event_header *record)
{
	struct drain *drain = context;
	size_t size = sizeof(struct sample) + record->size;
	struct sample *sample =
		drain->has_stacks && record->type != PERF_RECORD_EXIT
			? perf_read_stack(record, drain->sampler->ip_offset, &drain->lender, &size)
			: perf_read_task(record, &drain->sampler->points);

	/* If PERF_RECORD_LOST comes first, the previous drain already reported that loss. */
	if (record->type == PERF_RECORD_LOST && drain->last_ts)
		add_loss(drain, perf_record_time(record));
	if (!sample)
		return;
	drain->last_ts = sample->ts;
	add_sample(drain, sample, size);
}

/* The kernel counts the samples that it drops, and they are reported like any lost event. */
static void take_timed(void *context, const struct perf_event_header *record)
{
	struct drain *drain = context;
	size_t size = sizeof(struct sample);
	struct sample *sample = perf_read_timed(record, &drain->lender, &size);

	if (sample)
		add_sample(drain, sample, size);
}

static void drain_ring(struct sampler *sampler, struct batch *batch, struct perf_ring *ring,
		       bool has_stacks)
{
	struct drain drain = {sampler, batch, ring->cpu, has_stacks, 0, NULL};

	/* The kernel reports a loss only with the next record, which may come late or never. */
	if (perf_ring_drain(ring, has_stacks ? MAX_SAMPLE : MAX_TASK_RECORD, take, &drain))
		add_loss(&drain, event_clock_now(sampler->clock));
}

void sampler_drain(struct sampler *sampler, struct batch *batch, bool with_stacks)
{
	vec_each(sample, &sampler->early) {
		(*sample)->order = sampler->order++;
		vec_push(&batch->samples, *sample);
	}
	vec_free(&sampler->early);
	vec_each(ring, &sampler->task_rings)
		drain_ring(sampler, batch, ring, false);
	vec_each(ring, &sampler->stack_rings)
		if (with_stacks)
			drain_ring(sampler, batch, ring, true);
	vec_each(ring, &sampler->timer_rings)
		if (with_stacks)
			perf_ring_drain(ring, 0, take_timed,
					&(struct drain){sampler, batch, .cpu = ring->cpu});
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
	close_all(&sampler->stack_fds, &sampler->timer_rings);
	close_all(&sampler->point_fds, &sampler->task_rings);
	samples_release(&sampler->early);
}
