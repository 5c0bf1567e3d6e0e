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

static int load_syscalls(struct live *live, const struct spec *spec, bool dry_run,
			 struct error *err)
{
	const struct syscall_scope scope = {
		.rules = live->resolved.syscalls.rules,
		.request = &spec->syscalls,
		.cpus = &spec->target.cpus,
		.every_task = !target_is_narrow(&spec->target),
		.needs_entries = spec->user_stacks,
		.buffer_size = live->resolved.buffer_size,
	};
	struct error cause;

	if (dry_run) {
		note("system calls come from a BPF program, which the script leaves out");
		return 0;
	}
	if ((live->syscalls = syscall_source_load(&live->kernel, &scope, &cause)))
		return 0;
	if (resolve_syscall_events(&live->resolved.syscalls, &live->kernel, &spec->syscalls, err) <
	    0)
		return error_prefix(err, "%s", cause.message);
	warn("%s, so strings, structures, the names of descriptors and 32-bit calls are missing",
	     cause.message);
	if (cause.code == EPERM)
		hint("BPF needs CAP_BPF and CAP_PERFMON, and a kernel that is not locked down");
	return 0;
}

int live_prepare(struct live *live, struct spec *spec, bool dry_run, struct error *err)
{
	struct kernel *kernel = &live->kernel;

	if (spec_finish(spec, err) < 0 || kernel_open(kernel, globals.tracefs, err) < 0 ||
	    (!dry_run && tracefs_check_writable(&kernel->fs, err) < 0) ||
	    resolved_spec_make(&live->resolved, kernel, spec, err) < 0 ||
	    (spec->syscalls.on && load_syscalls(live, spec, dry_run, err) < 0))
		return -1;
	vec_each(text, &live->resolved.notes)
		note("%s", *text);
	live->spec = spec;
	live->view = (struct view_options){
		.last_cpu = *vec_last(&kernel->cpus),
		.show_times = spec->graph.verbose,
		.show_flags = spec->graph.verbose || spec->irq_info,
		.show_lines = spec->show_lines,
		.show_tasks = spec->show_task_events,
		.show_mappings = spec->show_mmap_events,
		.show_args = spec->graph.args,
		.show_retval = spec->graph.retval,
		.retval_hex = spec->graph.retval_hex,
	};
	resolver_init(&live->resolver, kernel);
	live->resolver.only_traced = live->resolved.filter.only_traced;
	/* A recording cannot look lines up later, so it has them whether or not they are shown. */
	programs_init(&live->resolver.programs, &kernel->machine, spec->user_stacks,
		      spec->show_lines || spec->is_recording);
	const struct value_probes *values = &live->resolved.values;

	if (value_probes_exist(values))
		value_join_init(&live->resolver.values, &kernel->machine, kernel->formats,
				&(struct probed){values->at_entry.len, values->at_return.len,
						 values->functions});
	struct name_source source = resolver_source(&live->resolver);

	live->model = model_new(&kernel->machine, kernel->formats, &source);
	live->model->shows_tasks = spec->show_task_events;
	live->model->shows_mappings = spec->show_mmap_events;
	return 0;
}

void live_release(struct live *live)
{
	if (live->model)
		model_free(live->model);
	resolver_release(&live->resolver);
	vec_free(&live->cpu_buffers);
	syscall_source_free(live->syscalls);
	resolved_spec_release(&live->resolved);
	kernel_release(&live->kernel);
}

int live_print_script(struct live *live, const char *output)
{
	AUTO(mem) char *id = run_id_new();
	AUTO(plan) struct plan plan = {0};
	AUTO(buf) struct buf script = {0};
	struct destination to;
	struct error err;

	if (plan_make(&plan, &live->kernel, live->spec, &live->resolved, id, &err) < 0 ||
	    plan_script(&script, &plan, live->kernel.fs.path, &live->spec->target, &err) < 0 ||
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

static int take_batch(void *context, struct batch *batch)
{
	const struct feeder *feeder = context;
	const struct live_user *user = feeder->user;
	struct model *model = feeder->live->model;
	struct value_join *values = &feeder->live->resolver.values;

	if (user->begin)
		user->begin(user->context);
	vec_each(cpu_buffer, &batch->new_cpu_buffers) {
		struct merge *merge = cpu_buffer->holds_values ? values->merge : model->merge;

		vec_push(&feeder->live->cpu_buffers,
			 (struct live_cpu_buffer){merge, merge_add_cpu_buffer(merge, *cpu_buffer),
						  cpu_buffer->internal});
	}
	vec_each(item, &batch->pages) {
		const struct live_cpu_buffer *cpu_buffer =
			&feeder->live->cpu_buffers.at[item->cpu_buffer];

		if (!cpu_buffer->is_internal)
			resolved_syscalls_convert(&feeder->live->resolved.syscalls,
						  &feeder->live->kernel.machine, item->page);
		merge_push(cpu_buffer->merge, cpu_buffer->number, item->page);
		item->page = NULL;
	}
	struct programs *programs = &feeder->live->resolver.programs;
	bool names_changed = resolver_refresh(&feeder->live->resolver, batch);

	if (names_changed)
		names_release(&model->names);
	batch->until = programs_take(programs, batch, model->merge);
	/* A snapshot is wanted up to its last moment, even if a value is then missing. */
	if (values->merge && batch->until != UINT64_MAX && !feeder->live->spec->overwrite)
		batch->until -= MIN(batch->until, VALUE_WINDOW);
	model_run(model, batch->until);
	if (values->merge)
		value_join_expire(values, &model->names, batch->until);
	join_expire(&programs->join, batch->until);
	return user->after_batch(user->context, batch, names_changed);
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
		.spec = live->spec,
		.resolved = &live->resolved,
		.syscalls = live->syscalls,
		.consumer = {prepare, take_batch, &feeder, user->progress},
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

static void explain_silence(const struct spec *spec, const struct run_result *result)
{
	const struct target *target = &spec->target;
	bool filtered = false;

	vec_each(event, &spec->events)
		filtered |= event->filters.len > 0;
	note("no events were traced");
	if (!result->traced)
		hint("the run ended before tracing started%s",
		     target->delay ? ": try a shorter -D" : "");
	else if (spec->graph.threshold)
		hint("perhaps no call took as long as the threshold: try a lower one");
	else if (filtered)
		hint("perhaps no event passed its filter: try without -f");
	else if (target->cpus.len)
		hint("perhaps nothing of the kind ran on those CPUs: try without -C");
	else if (spec->syscalls.only_failures || spec->syscalls.least_duration)
		hint("no call passed the filters: try without --failure and --duration");
	else if (spec->syscalls.on)
		hint("none of those system calls was made");
	else if (spec->tracer != TRACER_NONE)
		hint("the functions were not called, or are inlined where they are used: try one that calls them");
	else
		hint("the events did not happen");
	if (result->traced && target_is_narrow(target) && !spec->syscalls.on)
		hint("work that is done in an interrupt or by a kernel thread shows only with -a");
}

void live_explain(const struct live *live, uint64_t events, const char *lost_hint)
{
	const struct model *model = live->model;
	const struct run_result *result = &live->result;

	warn_of_gaps(model, live->spec->overwrite, lost_hint);
	if (merge_damaged_pages(model->merge))
		warn("%" PRIu64 " pages from the kernel could not be read to their end",
		     merge_damaged_pages(model->merge));
	if (live->resolver.programs.lost_tasks)
		warn("lost records of mappings, so some are missing, and user stacks of that time have no names");
	/* Only a reader knows which of the calls show. */
	if (live->spec->is_recording && !live->spec->overwrite && live->resolver.values.lost_at)
		warn("the buffer of values overflowed, so calls may lack theirs; 'kft report' counts them");
	if (live->resolver.symbols_hidden)
		warn("/proc/kallsyms hides its addresses, so functions show as numbers");
	if (!events && !model->lost && !result->output_closed && !result->disturbed)
		explain_silence(live->spec, result);
}
