#include "cmd/live.h"

#include <inttypes.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/gaps.h"
#include "plan/script.h"

struct feeder {
	struct live *live;
	const struct live_user *user;
};

static int load_syscalls(struct live *live, const struct selection *what, bool dry_run,
			 struct error *err)
{
	const struct syscall_scope scope = {
		.rules = live->choice.syscalls.rules,
		.request = &what->syscalls,
		.cpus = &what->target.cpus,
		.every_task = !target_is_narrow(&what->target),
		.needs_entries = what->user_stacks,
		.buffer_size = live->choice.buffer_size,
	};
	struct error cause;

	if (dry_run) {
		note("system calls come from a BPF program, which the script leaves out");
		return 0;
	}
	if ((live->syscalls = syscall_source_load(&live->kernel, &scope, &cause)))
		return 0;
	if (choose_syscall_events(&live->choice.syscalls, &live->kernel, &what->syscalls, err) < 0)
		return error_prefix(err, "%s", cause.message);
	warn("%s, so strings, structures, the names of descriptors and 32-bit calls are missing",
	     cause.message);
	if (cause.code == EPERM)
		hint("BPF needs CAP_BPF and CAP_PERFMON, and a kernel that is not locked down");
	return 0;
}

int live_prepare(struct live *live, struct selection *what, bool dry_run, struct error *err)
{
	struct kernel *kernel = &live->kernel;

	if (selection_finish(what, err) < 0 || kernel_open(kernel, globals.tracefs, err) < 0 ||
	    (!dry_run && tracefs_check_writable(&kernel->fs, err) < 0) ||
	    choice_make(&live->choice, kernel, what, err) < 0 ||
	    (what->syscalls.on && load_syscalls(live, what, dry_run, err) < 0))
		return -1;
	vec_each(text, &live->choice.notes)
		note("%s", *text);
	live->what = what;
	live->view = (struct view_options){
		.last_cpu = *vec_last(&kernel->cpus),
		.show_times = what->graph.verbose,
		.show_flags = what->graph.verbose || what->irq_info,
		.show_lines = what->show_lines,
		.show_tasks = what->show_task_events,
		.show_mappings = what->show_mmap_events,
		.show_args = what->graph.args,
		.show_retval = what->graph.retval,
		.retval_hex = what->graph.retval_hex,
	};
	resolver_init(&live->resolver, kernel);
	live->resolver.only_traced = live->choice.filter.only_traced;
	/* A recording cannot look lines up later, so it has them whether or not they are shown. */
	programs_init(&live->resolver.programs, &kernel->machine, what->user_stacks,
		      what->show_lines || what->is_recording);
	const struct value_probes *values = &live->choice.values;

	if (value_probes_exist(values))
		value_join_init(&live->resolver.values, &kernel->machine, kernel->formats,
				&(struct probed){values->at_entry.len, values->at_return.len,
						 values->functions});
	struct name_source source = resolver_source(&live->resolver);

	live->model = model_new(&kernel->machine, kernel->formats, &source);
	live->model->shows_tasks = what->show_task_events;
	live->model->shows_mappings = what->show_mmap_events;
	return 0;
}

void live_release(struct live *live)
{
	if (live->model)
		model_free(live->model);
	resolver_release(&live->resolver);
	vec_free(&live->lanes);
	syscall_source_free(live->syscalls);
	choice_release(&live->choice);
	kernel_release(&live->kernel);
}

int live_print_script(struct live *live, const char *output)
{
	AUTO(mem) char *id = run_id_new();
	AUTO(plan) struct plan plan = {0};
	AUTO(buf) struct buf script = {0};
	struct destination to;
	struct error err;

	if (plan_make(&plan, &live->kernel, live->what, &live->choice, id, &err) < 0 ||
	    plan_script(&script, &plan, live->kernel.fs.path, &live->what->target, &err) < 0 ||
	    destination_open(&to, output, &err) < 0)
		return fail(&err);
	vec_each(text, &plan.notes)
		note("%s", *text);
	destination_begin(&to);
	buf_add(&to.out.buf, script.data, script.len);
	return destination_close(&to);
}

static void prepare(void *context)
{
	resolver_prepare(&((struct feeder *)context)->live->resolver);
}

static int take_round(void *context, struct round *round)
{
	const struct feeder *feeder = context;
	const struct live_user *user = feeder->user;
	struct model *model = feeder->live->model;
	struct value_join *values = &feeder->live->resolver.values;

	if (user->begin)
		user->begin(user->context);
	vec_each(lane, &round->new_lanes) {
		struct merge *merge = lane->holds_values ? values->merge : model->merge;

		vec_push(&feeder->live->lanes,
			 (struct live_lane){merge, merge_add_lane(merge, *lane), lane->internal});
	}
	vec_each(item, &round->pages) {
		const struct live_lane *lane = &feeder->live->lanes.at[item->lane];

		if (!lane->is_internal)
			syscall_choice_convert(&feeder->live->choice.syscalls,
					       &feeder->live->kernel.machine, item->page);
		merge_push(lane->merge, lane->number, item->page);
		item->page = NULL;
	}
	struct programs *programs = &feeder->live->resolver.programs;
	bool names_changed = resolver_refresh(&feeder->live->resolver, round);

	if (names_changed)
		names_release(&model->names);
	round->until = programs_take(programs, round, model->merge);
	/* A snapshot is wanted up to its last moment, even if a value is then missing. */
	if (values->merge && round->until != UINT64_MAX && !feeder->live->what->overwrite)
		round->until -= MIN(round->until, VALUE_WINDOW);
	model_run(model, round->until);
	if (values->merge)
		value_join_expire(values, &model->names, round->until);
	join_expire(&programs->join, round->until);
	return user->after_round(user->context, round, names_changed);
}

static void print_note(void *context, const char *text)
{
	(void)context;
	note("%s", text);
}

static void print_warning(void *context, const struct error *problem)
{
	(void)context;
	warn("%s", problem->message);
	if (*problem->hint)
		hint("%s", problem->hint);
}

int live_run(struct live *live, const struct live_user *user, struct error *err)
{
	struct feeder feeder = {live, user};
	const struct run_request request = {
		.kernel = &live->kernel,
		.what = live->what,
		.choice = &live->choice,
		.syscalls = live->syscalls,
		.consumer = {prepare, take_round, &feeder, user->progress},
		.output_fd = user->output_fd,
		.keeps_stdout = user->keeps_stdout,
		.note = print_note,
		.warn = print_warning,
	};
	int result = run_trace(&request, &live->result, err);

	if (!live->result.abandoned)
		return result;
	warn("nobody is reading the output, so the rest of the trace is lost");
	_exit(result < 0 ? fail(err) : STATUS_FAILURE);
}

static void explain_silence(const struct selection *what, const struct run_result *result)
{
	const struct target *target = &what->target;
	bool filtered = false;

	vec_each(event, &what->events)
		filtered |= event->filters.len > 0;
	note("no events were traced");
	if (!result->traced)
		hint("the run ended before tracing started%s",
		     target->delay ? ": try a shorter -D" : "");
	else if (what->graph.threshold)
		hint("perhaps no call took as long as the threshold: try a lower one");
	else if (filtered)
		hint("perhaps no event passed its filter: try without -f");
	else if (target->cpus.len)
		hint("perhaps nothing of the kind ran on those CPUs: try without -C");
	else if (what->syscalls.only_failures || what->syscalls.least_duration)
		hint("no call passed the filters: try without --failure and --duration");
	else if (what->syscalls.on)
		hint("none of those system calls was made");
	else if (what->tracer != TRACER_NONE)
		hint("the functions were not called, or are inlined where they are used: try one that calls them");
	else
		hint("the events did not happen");
	if (result->traced && target_is_narrow(target) && !what->syscalls.on)
		hint("work that is done in an interrupt or by a kernel thread shows only with -a");
}

void live_explain(const struct live *live, uint64_t events, const char *lost_hint)
{
	const struct model *model = live->model;
	const struct run_result *result = &live->result;

	warn_of_gaps(model, live->what->overwrite, lost_hint);
	if (merge_damaged_pages(model->merge))
		warn("%" PRIu64 " pages from the kernel could not be read to their end",
		     merge_damaged_pages(model->merge));
	if (live->resolver.programs.lost_tasks)
		warn("lost records of mappings, so some are missing, and user stacks of that time have no names");
	/* Only a reader knows which of the calls show. */
	if (live->what->is_recording && !live->what->overwrite && live->resolver.values.lost_at)
		warn("the buffer of values overflowed, so calls may lack theirs; 'kft report' counts them");
	if (live->resolver.symbols_hidden)
		warn("/proc/kallsyms hides its addresses, so functions show as numbers");
	if (!events && !model->lost && !result->output_closed && !result->disturbed)
		explain_silence(live->what, result);
}
