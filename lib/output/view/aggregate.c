#include "output/view/aggregate.h"

#include <inttypes.h>

#include "event/syscall.h"
#include "spec/options.h"

#define MAX_CALL_WIDTH 110

const struct word path_source_words[] = {
	{"calls", "a graph's calls, by their time"},
	{"stacks", "stacks, by their number"},
	{0},
};

int set_path_source(const struct option_spec *option, const char *text, struct error *err)
{
	int index = word_find(path_source_words, text, "value", err);

	*(enum path_source *)option->target = index ? PATHS_OF_STACKS : PATHS_OF_CALLS;
	return MIN(index, 0);
}

int path_view_prepare(void *self, struct spec *spec, struct error *err)
{
	struct path_view *view = self;
	enum path_source source = view->source;

	view->off_cpu |= view->wakers;
	spec->off_cpu |= view->off_cpu;
	if (view->off_cpu && source == PATHS_OF_CALLS) {
		error_fill(err, EINVAL, STATUS_USAGE, "--off-cpu merges stacks, not calls");
		return error_hint(err, "leave out --paths");
	}
	if ((spec->off_cpu || spec->sample_hz) && source != PATHS_OF_CALLS)
		return 0;
	spec->kernel_stacks |= source == PATHS_OF_STACKS && !spec_has_stacks(spec);
	if ((spec_has_stacks(spec) && source != PATHS_OF_CALLS) ||
	    need_durations(self, spec, err) == 0)
		return 0;
	return error_hint(err, "or add --call-graph for stacks");
}

int path_view_accepts(void *self, struct error *err)
{
	const struct source *source = output_source(self);

	if (source->metadata->explained.on) {
		error_fill(err, ENODATA, STATUS_FAILURE, "%s has only explained calls",
			   source->name);
		return error_hint(err, "'kft report explain' shows them");
	}
	if (!((struct path_view *)self)->off_cpu ||
	    (source->metadata->filter.waits && !source->metadata->is_filtered_copy))
		return 0;
	error_fill(err, ENODATA, STATUS_FAILURE, "%s does not say where tasks left a CPU",
		   source->name);
	return error_hint(err, "record with: kft record --off-cpu");
}

bool path_view_start(void *self)
{
	struct path_view *view = self;

	paths_init(&view->paths, self, &view->output.labeller, view->by_task);
	if (view->off_cpu)
		paths_weigh_off_cpu(&view->paths, view->wakers);
	view->output.stage.pipeline->wants_off_cpu = view->off_cpu;
	return true;
}

static void note_extent(struct path_view *view, const struct event *event)
{
	bool *is_seen = sink_task(view, event->task);
	uint64_t began = event->at.ts - MIN(event->duration, event->at.ts);

	view->first = view->tasks ? MIN(view->first, began) : began;
	/* Ticks are no time. */
	if (!event->at.instance || !event->at.instance->counts_ticks)
		view->last = MAX(view->last, event->at.ts);
	view->tasks += !*is_seen;
	*is_seen = true;
}

void path_view_event(void *self, const struct event *event)
{
	struct path_view *view = self;
	bool is_root = (event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE) &&
		       sink_depth(self, event->task) == 1;

	if (view->off_cpu ? event->is_off_cpu : is_root || event->stack || event->user_stack)
		note_extent(view, event);
	paths_take(&view->paths, event);
}

int path_view_check(void *self, struct error *err)
{
	struct path_view *view = self;

	view->tree = paths_finish(&view->paths, view->source, err);
	return view->tree || view->output.interval.has_printed ? 0 : -1;
}

void path_view_release(void *self)
{
	paths_release(&((struct path_view *)self)->paths);
}

bool is_counted(const struct output *view, const struct event *event)
{
	/* As in the summary of kft trace, one that outlasts the trace at both ends is left out. */
	if (event->syscall)
		return event->syscall->state != SYSCALL_ENTERED && !event->syscall->is_found;
	if (event->kind != EVENT_LEAVE)
		return event->kind == EVENT_PLAIN || event->kind == EVENT_FUNCTION;
	if (!event->call->func || !event->call->in_goroutine)
		return event->call->func;
	/* A goroutine's call in two pieces counts once: by the first if --by needs its arguments.
	 */
	return output_source(view)->metadata->filter.probed_keys.len ? !event->call->entry_lost
								     : !event->exit_lost;
}

int need_durations(void *self, struct spec *spec, struct error *err)
{
	if (spec->tracer != TRACER_FUNCTION && spec->tracer != TRACER_NONE) {
		spec->tracer = TRACER_GRAPH;
		return 0;
	}
	const char *tracer = tracer_words[spec->tracer].name;

	error_fill(err, EINVAL, STATUS_USAGE,
		   "the view '%s' needs durations, and the %s tracer takes none",
		   ((struct output *)self)->type->name, tracer);
	return error_hint(err, "leave out '-t %s'", tracer);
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

/* An argument's middle matters least: the first is the descriptor, and the result is last. */
void print_call(struct buf *out, const char *text)
{
	size_t len = strlen(text), head = MAX_CALL_WIDTH * 2 / 3, tail = len - MAX_CALL_WIDTH / 3;

	if (len <= MAX_CALL_WIDTH) {
		buf_puts(out, text);
		return;
	}
	/* Cut between characters. */
	while ((text[head] & 0xc0) == 0x80)
		head++;
	while ((text[tail] & 0xc0) == 0x80)
		tail++;
	buf_printf(out, "%.*s ... %s", (int)head, text, text + tail);
}
