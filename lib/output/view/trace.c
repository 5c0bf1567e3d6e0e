/* The trace view: calls as a graph, and a line for every other event. */
#include "output/view/event_text.h"
#include "output/view/graph.h"
#include "output/view/trace_json.h"

struct trace_text {
	struct output view;
	bool fold, no_fold;
	struct graph graph;
	struct event_text events;
};

static void on_event(void *self, const struct event *event)
{
	struct trace_text *text = self;

	graph_event(&text->graph, event);
	event_text_print(&text->events, event);
	writer_step(text->view.out);
}

static void advance(void *self, uint64_t until)
{
	graph_advance(&((struct trace_text *)self)->graph, until);
}

static void release(void *self)
{
	struct trace_text *text = self;

	graph_release(&text->graph);
	event_text_release(&text->events);
}

static bool start(void *self)
{
	struct trace_text *text = self;

	graph_init(&text->graph, &text->view);
	text->events.view = &text->view;
	if (text->view.out->fd >= 0)
		writer_share(text->view.out, output_source(self)->pool);
	if (text->view.format == TABLE_JSON) {
		text->view.stage.sink.event = trace_json_event;
		return true;
	}
	text->view.stage.pipeline->folds_repeats = true;
	text->view.stage.pipeline->folds_quick_calls =
		!text->no_fold && (text->fold || text->view.out->is_terminal);
	return true;
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	const struct trace_text *text = self;

	if (text->fold && text->view.format == TABLE_JSON) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "--fold shortens text, and JSON has every call");
		return error_hint(err, "leave out --fold or --json");
	}
	if (!text->fold || spec->calltree.slow || spec->input)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "--fold shortens the trees of slow calls");
	return error_hint(err, "add --slower-than TIME");
}

static const struct option_spec options[] = {
	OPT_MEMBER_FLAG(0, "fold", struct trace_text, fold,
			"only the longest calls of a slow tree, as on a terminal"),
	OPT_MEMBER_FLAG(0, "no-fold", struct trace_text, no_fold,
			"whole trees, even on a terminal"),
	OPT_END(),
};

const struct output_type trace_output = {
	.stage = {.size = sizeof(struct trace_text),
		  .options = options,
		  .start = start,
		  .event = on_event,
		  .advance = advance,
		  .release = release},
	.name = "trace",
	.help = "events in time order, calls nested",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.streams = true,
	.prepare = prepare,
};
