#include "cmd/live_view.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "cmd/live.h"
#include "cmd/why.h"
#include "kernel/procfs.h"
#include "output/view/columns.h"
#include "stage/narrow.h"

void live_options_release(struct live_options *options)
{
	view_choice_release(&options->view);
	strings_release(&options->query.comms);
}

char *describe_kernel(void)
{
	struct utsname system;

	uname(&system);
	return str_format("%s %s %s %s", system.sysname, system.nodename, system.release,
			  system.machine);
}

static int show_batch(void *context, const struct batch *batch, bool names_changed)
{
	struct destination *to = context;

	(void)names_changed;
	(void)batch;
	return writer_flush(&to->out);
}

static void begin(void *context)
{
	destination_begin(context);
}

/* Times are the clock's own, as in a recording, so a range may be over before the run begins. */
static int fit_to_time(struct target *target, const struct query *query, struct error *err)
{
	AUTO(buf) struct buf text = {0};
	uint64_t now = monotonic_ns();

	if (query->to > now) {
		if (query->to != UINT64_MAX && !target->timeout && !target->command)
			target->timeout = query->to - now;
		return 0;
	}
	column_time(&text, now);
	error_fill(err, EINVAL, STATUS_USAGE, "--time: that time is past, as the clock is at %s",
		   str_trim(buf_str(&text)));
	return error_hint(err, "-D and --timeout count from now");
}

static void explain_narrowness(const struct query *query)
{
	note("no event passes the filters");
	hint("%s",
	     query->comms.len
		     ? "--comm takes a name as the output shows it: 'kft ftrace summary' lists them"
		     : "--time takes the clock's own seconds; -D and --timeout count from now");
}

/* That the command happened to do nothing of the kind is no failure of kft's. */
static void print_aggregate(const struct live *live, struct sink *view, struct destination *to,
			    bool has_events, bool failed)
{
	AUTO(mem) char *command = procfs_own_command();
	AUTO(mem) char *kernel = describe_kernel();
	AUTO(mem)
	char *gaps = describe_gaps(live->model, false,
				   failed ? "the run failed"
				   : live->result.disturbed
					   ? "another tool changed the tracer's settings"
					   : NULL);
	struct error err;

	if (aggregate_check(view, &err) < 0) {
		if (has_events)
			note("%s", err.message);
		return;
	}
	destination_begin(to);
	aggregate_print(view, &(struct trace_facts){command, kernel, live->model->lost, gaps});
	writer_flush(&to->out);
}

static int show(struct live *live, const struct live_options *options, struct destination *to)
{
	const struct query *query = &options->query;
	bool is_aggregate = view_is_aggregate(&options->view);
	struct sink *view = view_new(&options->view, &live->view, live->model, &to->out);
	AUTO(why)
	struct why why = {.spec = live->resolved.why,
			  .folds = view_is_lines(&options->view),
			  .shows_values = live->view.show_retval,
			  .until = &live->model->reached};
	struct sink *judge = why_slow(&why, live->model, why_errors(&why, live->model, view));
	struct sink *narrow = query_is_empty(query)
				      ? NULL
				      : narrow_new(query, live->model, live->view.last_cpu, judge);
	struct sink *filter = filter_new(&live->resolved.filter, live->model, narrow ?: judge);
	struct sink *first =
		why_timing(&why, live->model, live->resolved.filter.only_traced, filter);
	const struct live_user user = {
		.begin = is_aggregate ? NULL : begin,
		.after_batch = show_batch,
		.context = to,
		.progress = &to->out.flushes,
		.output_fd = to->out.fd,
		.keeps_stdout = view_is_page(&options->view) && !to->is_file,
	};
	struct error err;

	model_connect(live->model, first);
	bool failed = live_run(live, &user, &err) < 0;
	uint64_t passed = narrow ? narrow_totals(narrow)->passed : filter_passed(filter);

	if (is_aggregate && (passed || (live->result.traced && !failed)))
		print_aggregate(live, view, to, why_has_passed(&why, passed), failed);
	/* After a failure, the error is why nothing came. */
	if (!to->out.error)
		live_explain(
			live, filter_passed(filter) + failed,
			is_aggregate
				? "give -m a larger buffer, or trace less"
				: "give -m a larger buffer, write to a file with -o, or trace less");
	if (filter_passed(filter) && !passed && !failed)
		explain_narrowness(query);
	if (passed && !failed && !to->out.error)
		why_explain(&why);
	first->free(first);
	return failed ? fail(&err) : live->result.status;
}

int live_trace(struct spec *spec, struct live_options *options)
{
	AUTO(live) struct live live = LIVE_INIT;
	struct destination to;
	struct error err;

	if (view_shape_selection(&options->view, spec, &err) < 0 ||
	    fit_to_time(&spec->target, &options->query, &err) < 0 ||
	    (!options->dry_run && view_check_output(&options->view, options->output, &err) < 0) ||
	    live_prepare(&live, spec, options->dry_run, &err) < 0)
		return fail(&err);
	if (options->dry_run)
		return live_print_script(&live, options->output);
	if (destination_open(&to, options->output, &err) < 0)
		return fail(&err);
	view_name_events(&options->view, spec, &live.resolved);
	int status = show(&live, options, &to);

	return destination_close(&to) ?: status;
}
