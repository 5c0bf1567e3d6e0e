#include "plan/choice.h"

#include "kernel/events.h"
#include "kernel/procfs.h"
#include "kernel/users.h"
#include "unwind/unwinder.h"

#include <unistd.h>

/* By default the buffers get this much for each CPU, less on a machine with many. */
#define DEFAULT_BUFFER ((uint64_t)8 << 20)
#define DEFAULT_STACK_BUFFER ((uint64_t)32 << 20)
#define DEFAULT_BUFFER_LEAST ((uint64_t)1 << 20)
#define DEFAULT_BUFFERS_TOTAL ((uint64_t)256 << 20)

/* Past this many, notes on what a name stands for would bury the trace. */
#define MAX_NOTES 20

void choice_add_note(struct choice *choice, const char *note)
{
	if (choice->notes.len < MAX_NOTES && !strings_has(&choice->notes, note))
		strings_add(&choice->notes, note);
	if (choice->notes.len == MAX_NOTES)
		strings_add(&choice->notes, "there are more such names; --dry-run shows them all");
}

bool choice_has_events(const struct choice *choice)
{
	return choice->events.len || choice->probes.len || choice->syscalls.events.len;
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

static int lacks(const char *option, const char *config, struct error *err)
{
	error_fill(err, ENOSYS, STATUS_FAILURE, "cannot use %s: this kernel lacks %s", option,
		   config);
	return error_hint(err, "leave it out, or boot a kernel that has it");
}

static int check_features(const struct kernel *kernel, const struct selection *what,
			  struct error *err)
{
	const struct graph_options *graph = &what->graph;

	if (what->tracer == TRACER_GRAPH && !kernel_has_tracer(kernel, "function_graph")) {
		lacks("the graph tracer", "CONFIG_FUNCTION_GRAPH_TRACER", err);
		return error_hint(err, "'-t function' traces calls without their durations");
	}
	if (graph->retaddr && !kernel_has_option(kernel, "funcgraph-retaddr"))
		return lacks("--graph-opts retaddr", "CONFIG_FUNCTION_GRAPH_RETADDR", err);
	if (what->user_stacks && !unwinder_registers()) {
		error_fill(err, ENOSYS, STATUS_FAILURE,
			   "kft cannot unwind user stacks on this architecture");
		return error_hint(err, "'--call-graph k' gives kernel stacks");
	}
	if ((what->kernel_stacks || what->function_stacks) &&
	    !kernel_has_option(kernel, "stacktrace"))
		return lacks("--call-graph", "CONFIG_STACKTRACE", err);
	return 0;
}

/*
 * The kernel would try for any size, and may kill other processes to get it. A run can have two
 * buffers, and kft may hold a copy of each.
 */
static int choose_buffer_size(struct choice *choice, const struct kernel *kernel,
			      const struct selection *what, struct error *err)
{
	AUTO(mem) char *memory = file_read(AT_FDCWD, "/proc/meminfo");
	uint64_t available = stats_value(memory, "MemAvailable") << 10;
	uint64_t fair = MIN(DEFAULT_BUFFERS_TOTAL, available / 8) / kernel->cpus.len;

	choice->buffer_size = what->buffer_size;
	choice->stack_buffer_size =
		what->buffer_size ?: MAX(MIN(fair, DEFAULT_STACK_BUFFER), DEFAULT_BUFFER_LEAST);
	if (!what->buffer_size)
		choice->buffer_size = MAX(MIN(fair, DEFAULT_BUFFER), DEFAULT_BUFFER_LEAST);
	if (!available || what->buffer_size <= available / 6 / kernel->cpus.len)
		return 0;
	error_fill(
		err, ENOMEM, STATUS_FAILURE,
		"buffers of %llu MB for each of %zu CPUs would take over a sixth of the free memory",
		(unsigned long long)(what->buffer_size >> 20), kernel->cpus.len);
	return error_hint(err, "give -m at most %lluM",
			  (unsigned long long)(available / 6 / kernel->cpus.len >> 20));
}

int choice_make(struct choice *choice, struct kernel *kernel, const struct selection *what,
		struct error *err)
{
	*choice = (struct choice){.filter = {.only_traced = target_is_narrow(&what->target),
					     .depth = what->graph.depth,
					     .threshold = what->graph.threshold,
					     .no_interrupts = what->graph.no_interrupts},
				  .why = what->why};
	if (check_target(kernel, &what->target, err) < 0 ||
	    choose_buffer_size(choice, kernel, what, err) < 0)
		return -1;
	if (what->tracer != TRACER_NONE && tracefs_check_functions(&kernel->fs, err) < 0)
		return -1;
	if (check_features(kernel, what, err) < 0 || choose_events(choice, kernel, what, err) < 0)
		return -1;
	if (what->syscalls.on &&
	    choose_syscalls(&choice->syscalls, kernel, &what->syscalls, err) < 0)
		return -1;
	if (what->tracer == TRACER_NONE)
		return 0;
	choice->filter.hide_probes |= what->syscalls.on;
	if (choose_functions(choice, kernel, what, err) < 0 ||
	    choose_timing(choice, kernel, what, err) < 0)
		return -1;
	return choose_values(choice, kernel, what, err);
}

void choice_release(struct choice *choice)
{
	for (size_t list = 0; list < LIST_COUNT; list++) {
		strings_release(&choice->sets[list].words);
		ints_release(&choice->sets[list].lines);
		strings_release(&choice->sets[list].awaited);
	}
	vec_each(event, &choice->events) {
		free(event->name);
		free(event->filter);
		free(event->hit);
		strings_release(&event->uprobes);
	}
	vec_free(&choice->events);
	vec_each(chosen, &choice->probes) {
		probe_release(&chosen->probe);
		free(chosen->filter);
	}
	vec_free(&choice->probes);
	prober_free(choice->prober);
	mem_release(&choice->strings);
	filter_spec_release(&choice->filter);
	strings_release(&choice->why.hidden);
	value_probes_release(&choice->values);
	syscall_choice_release(&choice->syscalls);
	strings_release(&choice->notes);
}
