#include "output/view/aggregate.h"

#include <inttypes.h>

static void on_settle(struct sink *sink, uint64_t until)
{
	(void)sink;
	(void)until;
}

static void on_free(struct sink *sink)
{
	struct aggregate *aggregate = (struct aggregate *)sink;

	aggregate->kind->release(aggregate);
	labeller_release(&aggregate->labeller);
	labels_release(&aggregate->labels);
	free(aggregate);
}

struct sink *aggregate_new(const struct aggregate_kind *kind, struct view view,
			   const struct view_request *asked, const struct formats *formats)
{
	struct aggregate *aggregate = mem_zalloc(kind->size);

	view.sink = (struct sink){.event = kind->event, .settle = on_settle, .free = on_free};
	*aggregate = (struct aggregate){
		.view = view,
		.kind = kind,
		.asked = asked,
		.formats = formats,
		.labeller = {.labels = &aggregate->labels, .names = view.names},
	};
	if (kind->start)
		kind->start(aggregate);
	return &aggregate->view.sink;
}

int aggregate_check(struct sink *sink, struct error *err)
{
	struct aggregate *aggregate = (struct aggregate *)sink;

	return aggregate->kind->check ? aggregate->kind->check(aggregate, err) : 0;
}

void aggregate_print(struct sink *sink, const struct trace_facts *facts)
{
	struct aggregate *aggregate = (struct aggregate *)sink;

	aggregate->kind->print(aggregate, facts);
}

void path_view_start(struct aggregate *aggregate, bool by_task)
{
	paths_init(&((struct path_view *)aggregate)->paths, &aggregate->labels,
		   aggregate->view.names, by_task);
}

void path_view_event(struct sink *sink, const struct event *event)
{
	paths_take(&((struct path_view *)sink)->paths, event);
}

int path_view_check(struct aggregate *aggregate, struct error *err)
{
	struct path_view *view = (struct path_view *)aggregate;

	view->tree = paths_finish(&view->paths, aggregate->asked->source, err);
	return view->tree ? 0 : -1;
}

void path_view_release(struct aggregate *aggregate)
{
	paths_release(&((struct path_view *)aggregate)->paths);
}

int refuse_without_durations(struct error *err)
{
	error_fill(err, ENODATA, STATUS_FAILURE, "the trace has no calls with durations");
	return error_hint(
		err, "only the graph tracer times calls: kft record --for profile -T FUNCTION");
}

void print_caveats(struct writer *out, const char *gaps, uint64_t cut)
{
	if (cut || gaps)
		buf_putc(&out->buf, '\n');
	if (cut)
		buf_printf(&out->buf, "left out: %" PRIu64 " cut call%s, with an end not seen\n",
			   cut, plural(cut));
	if (!gaps)
		return;
	writer_color(out, COLOR_RED);
	buf_printf(&out->buf, "incomplete: %s", gaps);
	writer_color(out, COLOR_OFF);
	buf_putc(&out->buf, '\n');
}
