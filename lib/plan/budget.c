#include "plan/budget.h"

#include "kernel/procfs.h"
#include "plan/probes.h"

#define KB ((uint64_t)1 << 10)
#define MB ((uint64_t)1 << 20)

/* The default sizes for each CPU. They shrink to keep each kind's total within ALL_CPUS_BUFFER. */
#define TRACE_BUFFER (8 * MB)
#define EXPLAIN_BUFFER (2 * MB)
#define STACK_BUFFER (32 * MB)
#define TASK_BUFFER (1408 * KB)
#define ALL_CPUS_BUFFER (256 * MB)
#define MIN_BUFFER (64 * KB)
/* A new instance has this much for each CPU until it is resized, unless the kernel was told more.
 */
#define NEW_INSTANCE_BUFFER (1408 * KB)
/* Before Linux 6.7, an instance has an inode for every file of every event. */
#define INSTANCE_FILES (12 * MB)
#define INSTANCE_PAGES_PER_CPU 12
#define RETURN_SLOT_SIZE 128
#define BPF_SCRATCH_PER_CPU (64 * KB)
/* The smallest spool, and the tables that kft builds while it traces. */
#define OWN_MEMORY (6 * MB)

/*
 * Shares of the free memory, in eighths. The spool takes a quarter of what is free while tracing,
 * so even the larger one leaves some.
 */
#define DEFAULT_SHARE 3
#define MAX_SHARE 5

struct cost {
	uint64_t kernel;  /* no cgroup is charged for it */
	uint64_t process; /* kft's cgroup is */
	uint64_t slots;	  /* the part of `kernel` that is return slots */
};

/* From Linux 6.7, each possible CPU has a ring with room for a pointer to every slot. */
uint64_t return_slots_cost(const struct kernel *kernel, uint64_t slots)
{
	uint64_t ring = 1;

	while (ring < slots)
		ring *= 2;
	return slots * RETURN_SLOT_SIZE +
	       (ring * sizeof(uint64_t) + 4 * KB) * kernel->possible_cpus.len;
}

/* A line such as "r4096:GROUP/NAME ..." has its maxactive after the first letter. */
static uint64_t slots_in_plan(const struct plan *plan, const struct kernel *kernel)
{
	uint64_t bytes = 0;

	vec_each(step, plan) {
		uint64_t slots = str_eq(step->path, "dynamic_events")
					 ? strtoull(step->value + 1, NULL, 10)
					 : 0;

		bytes += slots ? return_slots_cost(kernel, slots) : 0;
	}
	return bytes;
}

static uint64_t instances_cost(const struct kernel *kernel, size_t count)
{
	AUTO(mem) char *top = file_read(kernel->fs.fd, "buffer_size_kb");
	const char *unexpanded = top ? strchr(top, ':') : NULL;
	uint64_t initial =
		unexpanded ? strtoull(unexpanded + 1, NULL, 10) * KB : NEW_INSTANCE_BUFFER;
	uint64_t pages = (uint64_t)INSTANCE_PAGES_PER_CPU * kernel->machine.page_size;

	/* One is at its initial size at a time. Some kernels also expand the top-level buffer. */
	return count * (INSTANCE_FILES + pages * kernel->cpus.len) +
	       (count ? initial * (unexpanded ? 2 : 1) * kernel->cpus.len : 0);
}

static size_t instances_in_plan(const struct plan *plan)
{
	size_t count = 0;

	vec_each(step, plan)
		count += step->action == ACTION_MKDIR;
	return count;
}

static size_t count_trace_buffers(const struct resolved_spec *resolved, const struct kernel *kernel,
				  const struct spec *spec)
{
	/* System calls come from events if the BPF program cannot be loaded. */
	bool has_events = resolved_spec_has_events(resolved) || spec->syscalls.on;
	bool is_split =
		spec->tracer == TRACER_GRAPH && !kernel_has(kernel, FEATURE_GRAPH_INSTANCES);
	bool marks_apart = resolved->markers.on && (has_events || spec->tracer != TRACER_NONE);

	return 1 + marks_apart + (has_events && is_split) + (resolved->waits.len > 0) +
	       (value_probes_exist(&resolved->values) || resolved->values.return_hook) +
	       resolved_spec_has_unfiltered(resolved) + (spec->stop.on == STOP_ON_EVENT);
}

/* What does not depend on the sizes of the buffers. */
static struct cost fixed_cost(const struct resolved_spec *resolved, const struct kernel *kernel,
			      const struct spec *spec)
{
	AUTO(plan) struct plan probes = {0};
	struct cost cost = {.process = OWN_MEMORY};

	plan_add_run_probes(&probes, spec, resolved, INSTANCE_PREFIX);
	cost.slots = slots_in_plan(&probes, kernel);
	if (resolved->values.default_slots)
		cost.slots += return_slots_cost(kernel, resolved->values.default_slots);
	/* Beside the task events, a container needs an instance for ids and one for the journal. */
	size_t instances = instances_in_plan(&probes) +
			   count_trace_buffers(resolved, kernel, spec) +
			   (procfs_in_container() ? 3 : 1) + (resolved->cgroup.path != NULL);

	cost.kernel = cost.slots + instances_cost(kernel, instances);
	/* The graph tracer gives every task a stack of return addresses. */
	if (spec->tracer == TRACER_GRAPH)
		cost.kernel += procfs_thread_count() * 4 * KB;
	if (spec->syscalls.on)
		cost.process += BPF_SCRATCH_PER_CPU * kernel->possible_cpus.len;
	return cost;
}

uint64_t timer_ring_size(const struct resolved_spec *resolved)
{
	return resolved->unwinds ? MAX(resolved->stack_buffer_size, PERF_MIN_STACK_RING)
				 : PERF_TASK_RING_SIZE;
}

/*
 * kft can hold two copies of every buffer on top of a full spool: the pass that filled the spool,
 * and the last one.
 */
static struct cost total_cost(struct cost cost, const struct resolved_spec *resolved,
			      const struct kernel *kernel, const struct spec *spec)
{
	bool has_perf = spec->user_stacks || spec->sample_hz || spec->is_recording ||
			spec->show_task_events || spec->show_mmap_events;
	uint64_t per_cpu =
		resolved->buffer_size * count_trace_buffers(resolved, kernel, spec) +
		(spec->sample_hz ? timer_ring_size(resolved) : 0) +
		(spec->user_stacks ? MAX(resolved->stack_buffer_size, PERF_MIN_STACK_RING) : 0);
	/* These are drained even when the spool is full, into an allowance of its own. */
	uint64_t for_tasks = resolved->task_buffer_size + (has_perf ? PERF_TASK_RING_SIZE : 0);
	uint64_t bpf_ring = spec->syscalls.on ? resolved->buffer_size * kernel->cpus.len : 0;

	cost.kernel += (per_cpu + for_tasks) * kernel->cpus.len;
	cost.process += 2 * per_cpu * kernel->cpus.len;
	/* Without a tracer or events, the BPF ring takes the place of the trace buffer. */
	if (spec->tracer == TRACER_NONE && !resolved_spec_has_events(resolved) &&
	    !resolved->markers.on)
		cost.kernel -= bpf_ring;
	else
		cost.process += 2 * bpf_ring;
	/* A history is copied once as it is written. */
	cost.process += bpf_ring + 2 * resolved->history_size;
	return cost;
}

static bool fits_machine(struct cost cost, struct free_memory free, unsigned int share)
{
	return cost.kernel + cost.process <= free.machine / 8 * share;
}

static bool fits(struct cost cost, struct free_memory free, unsigned int share)
{
	return fits_machine(cost, free, share) && cost.process <= free.cgroup / 8 * share;
}

static int refuse(const char *what, struct cost cost, struct free_memory free, struct error *err)
{
	bool in_cgroup = fits_machine(cost, free, MAX_SHARE);
	uint64_t needed = cost.process + (in_cgroup ? 0 : cost.kernel);
	uint64_t room = in_cgroup ? free.cgroup : free.machine;

	error_fill(
		err, ENOMEM, STATUS_FAILURE,
		"%s could take %llu MB, and kft uses at most %llu of the %llu MB of free memory%s",
		what, (unsigned long long)((needed + MB - 1) / MB),
		(unsigned long long)(room / 8 * MAX_SHARE / MB), (unsigned long long)(room / MB),
		in_cgroup ? " in its cgroup" : "");
	if (!in_cgroup && cost.slots > needed / 4)
		return error_hint(err, "return probes take %llu MB of that: use fewer",
				  (unsigned long long)(cost.slots / MB));
	return error_hint(err, in_cgroup ? "raise the cgroup's memory limit, or run kft outside it"
					 : "free some memory first");
}

/* `limit` bounds each default size, and `asked` is -m or 0. */
static void set_sizes(struct resolved_spec *resolved, const struct kernel *kernel,
		      const struct spec *spec, uint64_t limit, uint64_t asked)
{
	/* Then -m is the size of kft's own history, and the kernel's buffers are only in transit.
	 */
	if (spec->overwrite && !spec_overwrites_in_kernel(spec)) {
		resolved->history_size = (asked ?: MIN(limit, TRACE_BUFFER)) * kernel->cpus.len;
		asked = 0;
	}
	resolved->buffer_size =
		asked ?: MIN(limit, spec->explain.on ? EXPLAIN_BUFFER : TRACE_BUFFER);
	resolved->stack_buffer_size = asked ?: MIN(limit, STACK_BUFFER);
	resolved->task_buffer_size = MIN(MAX(limit / 4, MIN_BUFFER), TASK_BUFFER);
}

int resolve_budget(struct resolved_spec *resolved, const struct kernel *kernel,
		   const struct spec *spec, struct free_memory free, struct error *err)
{
	struct cost fixed = fixed_cost(resolved, kernel, spec);
	uint64_t limit = MAX(ALL_CPUS_BUFFER / kernel->cpus.len, MB);
	/* No machine has this much, and the sums cannot overflow. */
	uint64_t asked = MIN(spec->buffer_size, MB * MB);

	for (;; limit = MAX(limit / 2, MIN_BUFFER)) {
		set_sizes(resolved, kernel, spec, limit, 0);
		struct cost cost = total_cost(fixed, resolved, kernel, spec);

		/* Where the fixed cost is most of it, smaller buffers would only lose events. */
		if (limit == MIN_BUFFER || fits(cost, free, DEFAULT_SHARE) ||
		    (fits(cost, free, MAX_SHARE) &&
		     fits((struct cost){cost.kernel - fixed.kernel, cost.process - fixed.process,
					0},
			  free, 1)))
			break;
	}
	set_sizes(resolved, kernel, spec, limit, asked);
	struct cost cost = total_cost(fixed, resolved, kernel, spec);

	if (fits(cost, free, MAX_SHARE))
		return 0;
	refuse("this run", cost, free, err);
	for (uint64_t size = MB * MB; size >= MIN_BUFFER; size /= 2) {
		set_sizes(resolved, kernel, spec, limit, size);
		if (size < asked &&
		    fits(total_cost(fixed, resolved, kernel, spec), free, MAX_SHARE)) {
			*err->hint = '\0';
			return error_hint(err,
					  "each of %zu CPUs has its own buffers: -m %llu%c fits",
					  kernel->cpus.len,
					  (unsigned long long)(size / (size < MB ? KB : MB)),
					  size < MB ? 'K' : 'M');
		}
	}
	return -1;
}

int budget_check_probes(const struct plan *plan, const struct kernel *kernel,
			struct free_memory free, struct error *err)
{
	struct cost cost = {.slots = slots_in_plan(plan, kernel)};

	cost.kernel = cost.slots + instances_cost(kernel, instances_in_plan(plan));
	return fits(cost, free, MAX_SHARE) ? 0 : refuse("these probes", cost, free, err);
}
