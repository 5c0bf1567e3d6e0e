#include "cmd/live.h"

#include <inttypes.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/destination.h"
#include "plan/script.h"
#include "resolve/resolver.h"
#include "run/run.h"
#include "view/view.h"

/* The consumer's side of a run: from pages to the output. */
struct viewer {
	struct destination to;
	struct view_options options;
	struct resolver resolver;
	struct model *model;
	struct sink *filter;
};

static void prepare(void *context)
{
	resolver_prepare(&((struct viewer *)context)->resolver);
}

static int take_round(void *context, struct round *round)
{
	struct viewer *viewer = context;
	struct model *model = viewer->model;

	destination_begin(&viewer->to);
	vec_each(lane, &round->new_lanes)
		merge_add_lane(model->merge, *lane);
	vec_each(item, &round->pages) {
		merge_push(model->merge, item->lane, item->page);
		item->page = NULL;
	}
	if (resolver_refresh(&viewer->resolver, round))
		names_release(&model->names);
	model_run(model, round->until);
	return output_flush(&viewer->to.out);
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

static void viewer_connect(struct viewer *viewer, const struct kernel *kernel,
			   const struct selection *what, const struct choice *choice, bool json)
{
	resolver_init(&viewer->resolver, kernel);
	struct name_source source = resolver_source(&viewer->resolver);

	viewer->options = (struct view_options){
		.last_cpu = *vec_last(&kernel->cpus),
		.show_times = what->graph.verbose,
		.show_flags = what->graph.verbose || what->irq_info,
		.show_args = what->graph.args,
		.show_retval = what->graph.retval,
		.retval_hex = what->graph.retval_hex,
	};
	viewer->model = model_new(&kernel->machine, kernel->formats, &source);
	struct view view = {.options = &viewer->options,
			    .names = &viewer->model->names,
			    .out = &viewer->to.out};

	viewer->filter = filter_new(&choice->filter, viewer->model,
				    json ? trace_json_new(view) : trace_text_new(view));
	model_connect(viewer->model, viewer->filter);
}

static void viewer_disconnect(struct viewer *viewer)
{
	viewer->filter->free(viewer->filter);
	model_free(viewer->model);
	resolver_release(&viewer->resolver);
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
	else if (what->tracer != TRACER_NONE)
		hint("the functions were not called, or are inlined where they are used: try one that calls them");
	else
		hint("the events did not happen");
	if (result->traced && target_is_narrow(target))
		hint("work that is done in an interrupt or by a kernel thread shows only with -a");
}

static void report_gaps(const struct viewer *viewer)
{
	const struct model *model = viewer->model;

	if (model->lost) {
		warn("lost %" PRIu64 " events", model->lost);
		hint("give -m a larger buffer, write to a file with -o, or trace less");
	}
	if (model->tasks.in_doubt)
		warn("lost %" PRIu64 " records of forks, execs and exits, so a task's name may be "
		     "wrong, and tasks outside the target may show",
		     model->lost_tasks);
	if (model->calls.too_deep)
		warn("%" PRIu64 " calls were nested too deep for the kernel to trace",
		     model->calls.too_deep);
	if (merge_damaged_pages(model->merge))
		warn("%" PRIu64 " pages from the kernel could not be read to their end",
		     merge_damaged_pages(model->merge));
	if (viewer->resolver.symbols_hidden)
		warn("/proc/kallsyms hides its addresses, so functions show as numbers");
}

static int run_viewer(struct viewer *viewer, const struct kernel *kernel,
		      const struct selection *what, const struct choice *choice, bool json)
{
	const struct run_request request = {kernel,
					    what,
					    choice,
					    {prepare, take_round, viewer, &viewer->to.out.flushes},
					    viewer->to.out.fd,
					    print_note,
					    print_warning};
	struct run_result result;
	struct error err;

	viewer_connect(viewer, kernel, what, choice, json);
	bool failed = run_trace(&request, &result, &err) < 0;

	if (result.abandoned) {
		warn("nobody is reading the output, so the rest of the trace is lost");
		_exit(failed ? fail(&err) : STATUS_FAILURE);
	}
	if (!viewer->to.out.error) {
		report_gaps(viewer);
		if (!failed && !result.output_closed && !result.disturbed &&
		    !filter_passed(viewer->filter) && !viewer->model->lost)
			explain_silence(what, &result);
	}
	viewer_disconnect(viewer);
	return failed ? fail(&err) : result.status;
}

static int print_script(struct destination *to, const struct kernel *kernel,
			const struct selection *what, const struct choice *choice)
{
	AUTO(mem) char *id = run_id_new();
	AUTO(plan) struct plan plan = {0};
	struct error err;

	if (plan_make(&plan, kernel, what, choice, id, &err) < 0 ||
	    plan_script(&to->out.buf, &plan, kernel->fs.path, &what->target, &err) < 0)
		return fail(&err);
	vec_each(text, &plan.notes)
		note("%s", *text);
	destination_begin(to);
	return 0;
}

int live_trace(struct selection *what, const struct live_options *options)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(choice) struct choice choice = {0};
	struct viewer viewer = {0};
	struct error err;

	if (selection_finish(what, &err) < 0 || kernel_open(&kernel, globals.tracefs, &err) < 0 ||
	    (!options->dry_run && tracefs_check_writable(&kernel.fs, &err) < 0) ||
	    choice_make(&choice, &kernel, what, &err) < 0 ||
	    destination_open(&viewer.to, options->output, &err) < 0)
		return fail(&err);
	vec_each(text, &choice.notes)
		note("%s", *text);
	int status = options->dry_run ? print_script(&viewer.to, &kernel, what, &choice)
				      : run_viewer(&viewer, &kernel, what, &choice, options->json);

	return destination_close(&viewer.to) ?: status;
}
