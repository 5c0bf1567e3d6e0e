#include "cmd/live_view.h"

#include "cmd/cmd.h"
#include "cmd/live.h"

static int show_round(void *context, const struct round *round, bool names_changed)
{
	struct destination *to = context;

	(void)names_changed;
	(void)round;
	return output_flush(&to->out);
}

static void begin(void *context)
{
	destination_begin(context);
}

int live_trace(struct selection *what, const struct live_options *options)
{
	AUTO(live) struct live live = LIVE_INIT;
	struct destination to;
	struct error err;

	if (live_prepare(&live, what, options->dry_run, &err) < 0)
		return fail(&err);
	if (options->dry_run)
		return live_print_script(&live, options->output);
	if (destination_open(&to, options->output, &err) < 0)
		return fail(&err);
	struct view view = {.options = &live.view, .names = &live.model->names, .out = &to.out};
	struct sink *filter =
		filter_new(&live.choice.filter, live.model,
			   options->json ? trace_json_new(view) : trace_text_new(view));

	model_connect(live.model, filter);
	bool failed = live_run(&live,
			       &(struct live_user){.begin = begin,
						   .after_round = show_round,
						   .context = &to,
						   .progress = &to.out.flushes,
						   .output_fd = to.out.fd},
			       &err) < 0;

	/* After a failure, the error is why nothing came. */
	if (!to.out.error)
		live_explain(&live, filter_passed(filter) + failed,
			     "give -m a larger buffer, write to a file with -o, or trace less");
	filter->free(filter);
	int status = failed ? fail(&err) : live.result.status;

	return destination_close(&to) ?: status;
}
