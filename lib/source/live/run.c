#include "source/live/run.h"

#include <sys/resource.h>
#include <unistd.h>

#include "source/live/capture.h"

#include "kernel/events.h"
#include "kernel/kallsyms.h"
#include "run/apply.h"
#include "run/guardian.h"
#include "run/joins.h"
#include "run/neighbours.h"
#include "run/undo.h"
#include "run/watch.h"
#include "run/write.h"
#include "source/live/blocked.h"
#include "source/live/sampling.h"

/* An idle buffer is read this often, which bounds how late a live line can be. */
#define IDLE_WAIT (100 * NS_PER_MS)
/* After TERM or HUP, how long the output may stay blocked before kft leaves without it. */
#define STUCK_PATIENCE (3 * NS_PER_S)
/* A process that never stops making threads is left to the kernel's following of forks. */
#define MAX_RESCANS 8
/* `explain` promises to stay small, and would rather lose events than queue them or hurry. */
#define EXPLAIN_SPOOL ((size_t)4 << 20)

struct run {
	const struct run_request *request;
	const struct target *target;
	const struct tracefs *fs;
	struct plan plan;
	struct journal journal;
	struct workload workload;
	struct watch watch;
	struct task_snapshot snapshot;
	struct capture capture;
	struct spool *spool;
	struct joins *joins; /* or NULL */
	int lock;
	int guardian;
	uint64_t misses; /* the probes' count as tracing started */
	uint64_t explained_loss;
	bool on;
	bool disturbed;
};

static void warn(const struct run *run, const struct error *problem)
{
	run->request->say(DIAG_WARNING, "%s", problem->message);
	if (*problem->hint)
		run->request->say(DIAG_HINT, "%s", problem->hint);
}

static struct applier applier_of(struct run *run)
{
	return (struct applier){run->request->kernel, &run->plan, &run->journal, &run->snapshot,
				run->guardian};
}

/* A signal cuts the set-up short, which is no failure. */
static int apply_phase(struct run *run, enum phase phase, struct error *err)
{
	struct applier applier = applier_of(run);

	vec_each(step, &run->plan)
		if (step->phase == phase &&
		    (phase == PHASE_STOP || !watch_signalled(&run->watch)) &&
		    apply_step(&applier, step, err) < 0)
			return -1;
	return 0;
}

static void clean_up_after_others(const struct run *run)
{
	AUTO(strings) struct strings cleaned = {0};
	struct error problem;

	if (undo_dead_runs(run->fs, &cleaned, &problem) < 0)
		warn(run, &problem);
	vec_each(dead, &cleaned)
		run->request->say(DIAG_NOTE, "undid what was left by %s", *dead);
}

/* Everything that can be refused, and all that must stand before the first change. */
static int get_ready(struct run *run, struct error *err)
{
	const struct run_request *request = run->request;
	AUTO(mem) char *id = run_id_new();
	struct rlimit files;

	if (run->target->command && workload_fork(&run->workload, run->target->command,
						  request->consumer->keeps_stdout, err) < 0)
		return -1;
	/* The command is forked by now, so it keeps what kft was given. */
	signal(SIGCHLD, SIG_DFL);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	if ((run->lock = tracefs_lock(run->fs, err)) < 0)
		return -1;
	clean_up_after_others(run);
	if (plan_make(&run->plan, request->kernel, request->spec, request->resolved, id, err) < 0 ||
	    neighbours_check(run->fs, &run->plan, err) < 0)
		return -1;
	vec_each(note, &run->plan.notes)
		request->say(DIAG_NOTE, "%s", *note);
	if (watch_begin(&run->watch, request->spec, request->consumer->output_fd, err) < 0 ||
	    journal_create(&run->journal, run->fs, id, err) < 0 ||
	    (run->guardian = guardian_start(run->fs, &run->journal, err)) < 0)
		return -1;
	return (run->spool = spool_start(request->consume, request->context, err)) ? 0 : -1;
}

static int snapshot_tasks(struct run *run, struct error *err)
{
	const struct target *target = run->target;
	struct task_snapshot *snapshot = &run->snapshot;
	int command = run->workload.pid;
	unsigned int role = ROLE_BEFORE_EXEC;

	snapshot->ids =
		(struct ids){.kernel = run->request->kernel, .instance = run->plan.id_instance};
	snapshot->takes_cgroups = run->request->resolved->follows_cgroups;
	snapshot->cgroup = &run->request->resolved->cgroup;
	if (target_is_command(target))
		role |= ROLE_TRACED | ROLE_WITH_THREADS |
			(target->no_inherit ? 0 : ROLE_WITH_CHILDREN);
	if (task_snapshot_add(snapshot, getpid(), gettid(), ROLE_KFT, err) < 0 ||
	    task_snapshot_add(snapshot, getpid(), spool_thread_id(run->spool), ROLE_KFT, err) < 0 ||
	    task_snapshot_add(snapshot, run->guardian, run->guardian, ROLE_KFT, err) < 0 ||
	    (command && task_snapshot_add(snapshot, command, command, role, err) < 0) ||
	    task_snapshot_add_target(snapshot, target, err) < 0)
		return -1;
	/* Other tasks write scheduler events about the target, so those need their names too. */
	bool others_show = (!target_is_narrow(target) && !run->request->tallies) ||
			   run->request->resolved->events.len || run->request->resolved->waits.len;

	return others_show ? task_snapshot_add_rest(snapshot, err) : 0;
}

static int follow_in_bpf(struct run *run, size_t first, struct error *err)
{
	for (size_t i = first; i < run->snapshot.len; i++) {
		tally_source_add_task(run->request->tallies, &run->snapshot.at[i]);
		if (syscall_source_add_task(run->request->syscalls, &run->snapshot.at[i],
					    !run->target->delay, err) < 0)
			return -1;
	}
	return 0;
}

/* A thread that was born between the task snapshot and the write of the ids is in neither. */
static int catch_new_threads(struct run *run, struct error *err)
{
	struct applier applier = applier_of(run);

	for (int scan = 0; scan < MAX_RESCANS; scan++) {
		size_t known = run->snapshot.len;

		if (task_snapshot_add_target(&run->snapshot, run->target, err) < 0)
			return -1;
		if (run->snapshot.len == known)
			break;
		if (apply_more_targets(&applier, known, err) < 0 ||
		    follow_in_bpf(run, known, err) < 0 ||
		    (!run->request->spec->explain.on && !run->target->cgroup &&
		     sampling_add_targets(&run->capture, &run->plan, &run->snapshot, known, err) <
			     0))
			return -1;
	}
	return 0;
}

/* What a run that can do without perf would lack; NULL if it has no use for perf. */
static const char *loss_without_perf(const struct run_request *request)
{
	if (spec_overwrites_in_kernel(request->spec))
		return NULL;
	if (request->spec->explain.on)
		return "time on a CPU is not sampled";
	if (request->spec->is_recording)
		return "mappings and renames are not recorded";
	return resolved_spec_has_user_probes(request->resolved)
		       ? "user probes show addresses, not names"
		       : NULL;
}

static int start_sampling(struct run *run, struct error *err)
{
	const struct run_request *request = run->request;
	const struct spec *spec = request->spec;
	bool unwinds = request->resolved->unwinds;
	bool is_needed = unwinds || (spec->sample_hz && !spec->explain.on) ||
			 spec->show_task_events || spec->show_mmap_events;
	const char *without = loss_without_perf(request);
	struct error problem;

	if (!is_needed && !without)
		return 0;
	if (sampling_follow(&run->capture, &run->snapshot, unwinds,
			    target_is_narrow(run->target) && !(unwinds && spec->explain.on),
			    is_needed ? err : &problem) < 0) {
		if (is_needed)
			return -1;
		sampler_release(&run->capture.sampler);
		error_add_prefix(&problem, "%s", without);
		warn(run, &problem);
		return 0;
	}
	if (unwinds && spec->target.cgroup && !spec->explain.on &&
	    !sampler_limit_to_cgroup(&run->capture.sampler, request->resolved->cgroup.dir,
				     *request->kernel->cpus.at))
		request->say(
			DIAG_NOTE,
			"the cgroup lacks the perf_event controller, so tasks outside it pay for user stacks too");
	if (spec->user_stacks && sampling_arm(&run->capture, &run->plan, &run->snapshot, spec,
					      request->resolved->stack_buffer_size, err) < 0)
		return -1;
	if (spec->sample_hz &&
	    sampling_start_timer(&run->capture, &run->snapshot, spec, request->resolved, err) < 0)
		return -1;
	capture_watch_sampler(&run->capture);
	return 0;
}

static int follow_joins(struct run *run, struct error *err)
{
	const struct ints own = {(int[]){getpid(), run->guardian}, 2, 0};

	if (!run->plan.joins_pipe)
		return 0;
	run->joins = joins_start(run->fs, &run->plan, &run->request->resolved->cgroup, &own, err);
	return run->joins ? 0 : -1;
}

static void describe_tasks(struct run *run)
{
	struct own_cgroup record;

	for (size_t i = 0; i < run->snapshot.len; i++) {
		const struct own_task *task = &run->snapshot.at[i];
		const struct local_task *local = &run->snapshot.locals.at[i];

		capture_add_own(&run->capture, task, sizeof(*task));
		if (local->cgroup || local->ns_tid)
			capture_add_own(&run->capture, &record,
					own_cgroup_encode(&run->request->kernel->machine, &record,
							  task->tid, local->ns_tid, local->cgroup));
	}
}

static int set_up(struct run *run, struct error *err)
{
	capture_init(&run->capture, run->request->kernel, run->spool, run->request->syscalls,
		     run->request->tallies);
	run->capture.never_hurries = run->request->spec->explain.on;
	if (run->request->spec->explain.on)
		run->capture.largest_spool = EXPLAIN_SPOOL;
	if (apply_phase(run, PHASE_PREPARE, err) < 0)
		return -1;
	if (!run->watch.signal && (snapshot_tasks(run, err) < 0 || start_sampling(run, err) < 0 ||
				   apply_phase(run, PHASE_ARM, err) < 0))
		return -1;
	if (run->watch.signal)
		return 0;
	if (follow_in_bpf(run, 0, err) < 0 ||
	    syscall_source_attach(run->request->syscalls, err) < 0 ||
	    catch_new_threads(run, err) < 0 || follow_joins(run, err) < 0)
		return -1;
	vec_each(event, &run->plan.made)
		if (event->shown_group &&
		    !probe_format_load(run->request->kernel, event->name, event->shown_group,
				       event->decodings, err))
			return -1;
	describe_tasks(run);
	/* Only now: the kernel will not change the tracer of a buffer that has a reader. */
	vec_each(buffer, &run->plan.buffers)
		if (capture_add_buffer(
			    &run->capture, buffer->instance,
			    (struct cpu_buffer){.internal = buffer->internal,
						.holds_values = buffer->holds_values,
						.holds_triggers = buffer->holds_triggers},
			    err) < 0)
			return -1;
	neighbours_watch(run->fs, &run->plan);
	fd_release(&run->lock);
	return 0;
}

static bool is_over(struct run *run)
{
	return watch_signalled(&run->watch) || workload_has_ended(&run->workload) ||
	       spool_refused(run->spool) || watch_output_closed(&run->watch) ||
	       watch_target_gone(&run->watch);
}

static int drain_once(struct run *run, uint64_t longest_wait, struct error *err)
{
	bool in_kernel = spec_overwrites_in_kernel(run->request->spec);

	if (!in_kernel && !run->watch.wants_snapshot) {
		capture_wait(&run->capture, run->watch.signal_fd, longest_wait);
		return capture_batch(&run->capture, err);
	}
	/* One snapshot at a time: the next waits until the last has been written. */
	if (in_kernel && (!run->watch.wants_snapshot || spool_bytes(run->spool))) {
		watch_sleep(&run->watch, longest_wait);
		return 0;
	}
	run->watch.wants_snapshot = false;
	return capture_snapshot(&run->capture, err);
}

static int drain_until(struct run *run, uint64_t deadline, bool *over, struct error *err)
{
	for (uint64_t now; !(*over = is_over(run)) && (now = monotonic_ns()) < deadline;) {
		if (drain_once(run, MIN(deadline - now, IDLE_WAIT), err) < 0)
			return -1;
	}
	return 0;
}

static int trace(struct run *run, struct error *err)
{
	const struct target *target = run->target;
	bool over = false;

	if (target->delay && target->command && workload_start(&run->workload, err) < 0)
		return -1;
	if (target->delay && drain_until(run, monotonic_ns() + target->delay, &over, err) < 0)
		return -1;
	if (over)
		return 0;
	/* This thread only copies pages, and events are lost while it waits for a CPU. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MIN);
	sampler_switch(&run->capture.sampler, true);
	if (capture_add_returns(&run->capture, run->request->resolved->values.return_hook,
				run->request->resolved->buffer_size, err) < 0 ||
	    apply_phase(run, PHASE_START, err) < 0)
		return -1;
	if (run->watch.signal)
		return 0;
	run->on = true;
	syscall_source_switch(run->request->syscalls, true);
	tally_source_switch(run->request->tallies, true);
	if (run->request->spec->explain.on || run->request->spec->off_cpu)
		blocked_find(&run->capture.sampler, &run->snapshot, 0);
	run->misses = kprobe_misses(run->fs, &run->plan.hit_events);
	if (!target->delay && target->command && workload_start(&run->workload, err) < 0)
		return -1;
	return drain_until(run, target->timeout ? monotonic_ns() + target->timeout : UINT64_MAX,
			   &over, err);
}

/* No counter shows what another tool's change to a setting has kept out of the trace. */
static void check_undisturbed(struct run *run)
{
	AUTO(strings) struct strings changed = {0};
	struct error problem;

	neighbours_changes(run->fs, &run->plan, &changed);
	run->disturbed = changed.len;
	vec_each(path, &changed) {
		error_fill(&problem, EIO, STATUS_FAILURE,
			   "something else changed %s during the run, so events may be missing",
			   *path);
		warn(run, &problem);
	}
}

/* The run's own symbols may not be loaded, and belong to the session's thread. */
static bool misses_include_faults(void)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	struct error ignored;

	return kallsyms_load(&kernel.symbols, &ignored) == 0 &&
	       !kernel_has(&kernel, FEATURE_TRUE_MISSES);
}

static void count_misses(struct run *run)
{
	uint64_t now = kprobe_misses(run->fs, &run->plan.hit_events);
	struct error problem;

	if (now <= run->misses)
		return;
	bool includes_faults = misses_include_faults();

	/* Nearly every copy of a stack ends in a fault. */
	if (includes_faults && run->request->spec->user_stacks) {
		run->request->say(
			DIAG_NOTE,
			"this kernel counts each user stack as a missed hit, so kft cannot tell if probes missed any");
		return;
	}
	capture_add_loss(&run->capture, now - run->misses);
	run->explained_loss += now - run->misses;
	error_fill(&problem, EIO, STATUS_FAILURE,
		   "probes missed %llu hits, which count as lost events",
		   (unsigned long long)(now - run->misses));
	error_add_hint(&problem,
		       "the kernel counts the misses of every task, also outside the target");
	if (includes_faults)
		error_add_hint(&problem, "this one also counts each field that it could not read");
	warn(run, &problem);
}

static void warn_of_missing(struct run *run)
{
	uint64_t skipped = syscall_source_misses(run->request->syscalls) +
			   tally_source_misses(run->request->tallies);
	uint64_t excess = tally_source_excess_events(run->request->tallies);

	if (run->capture.missing)
		run->request->say(
			DIAG_WARNING,
			"the kernel recorded %llu events that never reached kft, which count as lost events",
			(unsigned long long)run->capture.missing);
	if (skipped)
		run->request->say(
			DIAG_WARNING,
			"the kernel skipped the BPF program %llu times, which count as lost events",
			(unsigned long long)skipped);
	if (excess)
		run->request->say(
			DIAG_WARNING,
			"too many calls were open at once for the BPF program, which lost %llu events",
			(unsigned long long)excess);
	if (excess || tally_source_misses(run->request->tallies))
		run->request->say(DIAG_HINT, "--every-event needs no such program");
	run->explained_loss += run->capture.missing + skipped + excess;
}

/* Keeps the first failure. */
static void also(int *result, struct error *err, int next_result, const struct error *next)
{
	if (*result == 0 && next_result < 0) {
		*result = -1;
		*err = *next;
	}
}

static int tear_down(struct run *run, int result, struct error *err)
{
	struct error next;

	if (run->on && run->request->spec->explain.on) {
		blocked_find(&run->capture.sampler, &run->snapshot,
			     BLOCKED_AT_END | (syscall_source_can_find(run->request->syscalls)
						       ? BLOCKED_ENTRY_FOLLOWS
						       : 0));
		syscall_source_find_unfinished(run->request->syscalls);
	}
	syscall_source_switch(run->request->syscalls, false);
	tally_source_switch(run->request->tallies, false);
	if (run->on) {
		check_undisturbed(run);
		count_misses(run);
		also(&result, err, apply_phase(run, PHASE_STOP, &next), &next);
	}
	also(&result, err, joins_stop(run->joins, &next), &next);
	sampler_switch(&run->capture.sampler, false);
	if (!run->watch.from_a_tty)
		workload_signal(&run->workload, run->watch.signal ? run->watch.signal : SIGTERM);
	if (run->on)
		also(&result, err, capture_finish(&run->capture, &next), &next);
	warn_of_missing(run);
	capture_release(&run->capture);
	tally_source_detach(run->request->tallies);
	if (run->journal.fd < 0)
		return result;
	/* If another kft is stuck holding the lock, the undo is still better done than not. */
	if (run->lock < 0)
		run->lock = tracefs_lock(run->fs, &next);
	if (undo_journal(run->fs, &run->journal, &next) < 0) {
		if (result < 0)
			warn(run, &next);
		also(&result, err, -1, &next);
	}
	return result;
}

int run_trace(const struct run_request *request, struct run_result *result, struct error *err)
{
	struct run run = {.request = request,
			  .target = &request->spec->target,
			  .fs = &request->kernel->fs,
			  .journal = JOURNAL_INIT,
			  .workload = WORKLOAD_INIT,
			  .watch = WATCH_INIT,
			  .lock = -1};
	int outcome = get_ready(&run, err);

	if (outcome == 0)
		outcome = set_up(&run, err);
	if (outcome == 0 && !run.watch.signal)
		outcome = trace(&run, err);
	outcome = tear_down(&run, outcome, err);
	fd_release(&run.lock);
	journal_release(&run.journal);
	if (run.guardian > 0)
		guardian_wait(run.guardian);
	/* Tracefs is as it was, so from here a signal may simply end kft. */
	watch_release(&run.watch);
	bool hurry = run.watch.signal == SIGTERM || run.watch.signal == SIGHUP;

	*result = (struct run_result){.traced = run.on,
				      .disturbed = run.disturbed,
				      .explained_loss = run.explained_loss,
				      .output_closed = watch_output_closed(&run.watch)};
	result->abandoned = run.spool && !spool_finish(run.spool, hurry ? STUCK_PATIENCE : 0,
						       request->consumer->progress);
	workload_wait(&run.workload);
	if (run.target->command)
		result->status = run.workload.started ? run.workload.status
						      : STATUS_SIGNAL + run.watch.signal;
	task_snapshot_release(&run.snapshot);
	plan_release(&run.plan);
	return outcome;
}
