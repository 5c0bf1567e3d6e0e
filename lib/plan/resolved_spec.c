#include "plan/resolved_spec.h"

#include "elf/unwinder.h"
#include "kernel/events.h"
#include "kernel/procfs.h"
#include "plan/budget.h"

#include <unistd.h>

/* Past this many, notes on what a name stands for would bury the trace. */
#define MAX_NOTES 20

void resolved_spec_add_note(struct resolved_spec *resolved, const char *note)
{
	if (resolved->notes.len < MAX_NOTES && !strings_has(&resolved->notes, note))
		strings_add(&resolved->notes, note);
	if (resolved->notes.len == MAX_NOTES)
		strings_add(&resolved->notes,
			    "there are more such names; --dry-run shows them all");
}

bool resolved_spec_has_events(const struct resolved_spec *resolved)
{
	return resolved->events.len || resolved->probes.len || resolved->syscalls.events.len;
}

bool resolved_spec_has_unfiltered(const struct resolved_spec *resolved)
{
	vec_each(event, &resolved->events)
		if (event->is_unfiltered && !event->is_trigger)
			return true;
	return false;
}

static int check_cpus(const struct kernel *kernel, const struct target *target, struct error *err)
{
	vec_each(cpu, &target->cpus) {
		if (ints_has(&kernel->cpus, *cpu))
			continue;
		error_fill(err, ENODEV, STATUS_FAILURE, "CPU %d is not online", *cpu);
		return error_hint(err, "this machine has %zu online, up to number %d",
				  kernel->cpus.len, *vec_last(&kernel->cpus));
	}
	return 0;
}

static int check_task(int id, bool is_process, struct error *err)
{
	AUTO(fd) int handle = procfs_open(id);
	int pid = procfs_process_of(id);

	if (!procfs_is_ours()) {
		error_fill(err, ESRCH, STATUS_FAILURE,
			   "cannot find %d: /proc is that of another PID namespace", id);
		return error_hint(err,
				  "mount this namespace's own, as 'unshare --mount-proc' does");
	}
	if (pid < 0 || !procfs_is_alive(handle, is_process)) {
		error_fill(err, ESRCH, STATUS_FAILURE, "no %s %d is running",
			   is_process ? "process" : "thread", id);
		return error_hint(err, "'ps -eLf' lists processes and their threads");
	}
	if (pid == getpid()) {
		error_fill(err, EINVAL, STATUS_FAILURE, "%d is kft itself", id);
		return error_hint(err, "kft leaves its own work out: choose another process");
	}
	if (is_process && pid != id) {
		error_fill(err, EINVAL, STATUS_FAILURE, "%d is a thread of process %d", id, pid);
		return error_hint(err, "use '--tid %d' for the thread, or '-p %d' for them all", id,
				  pid);
	}
	return 0;
}

static int check_target(const struct kernel *kernel, const struct target *target, struct error *err)
{
	vec_each(pid, &target->pids)
		if (check_task(*pid, true, err) < 0)
			return -1;
	vec_each(tid, &target->tids)
		if (check_task(*tid, false, err) < 0)
			return -1;
	return check_cpus(kernel, target, err);
}

static int check_features(const struct kernel *kernel, const struct spec *spec, struct error *err)
{
	const struct graph_options *graph = &spec->graph;

	if (spec->tracer == TRACER_GRAPH &&
	    kernel_require(kernel, FEATURE_GRAPH, "use the graph tracer", err) < 0)
		return error_hint(err, "'-t function' traces calls without their durations");
	if (graph->retaddr && !kernel_has(kernel, FEATURE_GRAPH_RETADDR))
		return feature_refuse(FEATURE_GRAPH_RETADDR, "use --graph-opts retaddr", err);
	if (spec->syscalls.on && !kernel_has(kernel, FEATURE_SYSCALLS))
		return feature_refuse(FEATURE_SYSCALLS, "trace system calls", err);
	if (spec->user_stacks && !kernel_has(kernel, FEATURE_PERF))
		return feature_refuse(FEATURE_PERF, "take user stacks", err);
	if (spec->user_stacks && !unwinder_registers()) {
		error_fill(err, ENOSYS, STATUS_FAILURE,
			   "kft cannot unwind user stacks on this architecture");
		return error_hint(err, "'--call-graph k' gives kernel stacks");
	}
	if (spec->explain.on || spec->off_cpu)
		return kernel_require(kernel, FEATURE_STACKS,
				      spec->off_cpu ? "use --off-cpu" : "use explain", err);
	if (spec->kernel_stacks || spec->function_stacks)
		return kernel_require(kernel, FEATURE_STACKS, "use --call-graph", err);
	return 0;
}

int resolved_spec_make(struct resolved_spec *resolved, struct kernel *kernel,
		       const struct spec *spec, struct error *err)
{
	*resolved =
		(struct resolved_spec){.filter = {.only_traced = target_is_narrow(&spec->target),
						  .depth = spec->graph.depth,
						  .threshold = spec->graph.threshold,
						  .no_interrupts = spec->graph.no_interrupts,
						  .calltree = spec->calltree},
				       .takes_kernel_stacks = spec->kernel_stacks};
	if (check_target(kernel, &spec->target, err) < 0)
		return -1;
	if (spec->tracer != TRACER_NONE && tracefs_check_functions(&kernel->fs, err) < 0)
		return -1;
	if (check_features(kernel, spec, err) < 0 ||
	    resolve_cgroups(resolved, kernel, spec, err) < 0 ||
	    resolve_events(resolved, kernel, spec, err) < 0 ||
	    resolve_programs(resolved, kernel, spec, err) < 0 ||
	    check_return_probes(resolved, spec, err) < 0)
		return -1;
	if (spec->syscalls.on &&
	    resolve_syscalls(&resolved->syscalls, kernel, &spec->syscalls, err) < 0)
		return -1;
	resolved->filter.hide_probes |= spec->tracer != TRACER_NONE && spec->syscalls.on;
	if (spec->tracer != TRACER_NONE && (resolve_functions(resolved, kernel, spec, err) < 0 ||
					    resolve_values(resolved, kernel, spec, err) < 0))
		return -1;
	if (resolve_timing(resolved, kernel, spec, err) < 0)
		return -1;
	if (spec->dry_run && resolved_spec_has_cpu_placeholders(resolved))
		resolved_spec_add_note(
			resolved,
			"the script records 0 for $cpu; on this kernel, kft fills in each event's CPU");
	resolved->unwinds =
		spec->user_stacks || (spec->sample_hz && !spec->explain.on && unwinder_registers());
	return resolve_budget(resolved, kernel, spec, free_memory_read(""), err);
}

void resolved_spec_drop_events(struct resolved_spec *resolved)
{
	vec_each(event, &resolved->events) {
		free(event->name);
		free(event->filter);
		free(event->hit);
		strings_release(&event->uprobes);
	}
	vec_free(&resolved->events);
}

void resolved_spec_release(struct resolved_spec *resolved)
{
	for (size_t list = 0; list < LIST_COUNT; list++) {
		strings_release(&resolved->sets[list].words);
		ints_release(&resolved->sets[list].lines);
		strings_release(&resolved->sets[list].awaited);
	}
	resolved_spec_drop_events(resolved);
	vec_each(chosen, &resolved->probes) {
		probe_release(&chosen->probe);
		free(chosen->filter);
		free(chosen->trigger_filter);
	}
	vec_free(&resolved->probes);
	cgroup_tree_release(&resolved->cgroup);
	probe_release(&resolved->birth_probe);
	prober_free(resolved->prober);
	mem_release(&resolved->strings);
	mem_release(&resolved->markers.filter);
	stored_filter_release(&resolved->filter);
	value_probes_release(&resolved->values);
	resolved_syscalls_release(&resolved->syscalls);
	strings_release(&resolved->waits);
	strings_release(&resolved->notes);
}
