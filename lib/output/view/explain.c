/* The explain view: the slowest calls, merged by cause, with where their time went. */
#include <inttypes.h>

#include "base/escape.h"
#include "output/view/aggregate.h"
#include "output/view/columns.h"
#include "output/view/explain_json.h"
#include "output/view/parts_text.h"

#define DEFAULT_TOP 5
/* With the notes that may follow, this fits a screen of 40 lines. */
#define MAX_LINES 37
/* With a threshold, further causes are only counted. */
#define MAX_CAUSES 1024

/* Calls that have the same cause. */
struct cause {
	struct explanation slowest;
	uint64_t count, shortest, total;
};

struct explanations {
	VEC(struct explanation);
};

/* In the order in which they are shown. */
enum call_class {
	CLASS_UNFINISHED,
	CLASS_RETURNED,
	CLASS_WAITING, /* only if there is nothing else */
	CLASSES
};

struct explain {
	struct output output;
	bool keeps_all; /* that are slower than a threshold */
	struct explanations top[CLASSES];
	struct {
		VEC(struct cause *);
	} causes;
	struct dict by_cause;
	uint64_t unmerged;
};

static enum call_class class_of(const struct explanation *call)
{
	return call->flags & CALL_WAITS	       ? CLASS_WAITING
	       : call->flags & CALL_UNFINISHED ? CLASS_UNFINISHED
					       : CLASS_RETURNED;
}

static void add_to_cause(struct explain *view, const struct explanation *call)
{
	AUTO(buf) struct buf key = {0};

	buf_printf(&key, "%d %s %s", class_of(call), call->comm, call->func);
	parts_print_cause(&key, view->output.names, &call->parts);
	struct cause *cause = dict_get(&view->by_cause, buf_str(&key));

	if (!cause && view->causes.len == MAX_CAUSES) {
		view->unmerged++;
		return;
	}
	if (!cause) {
		dict_put(&view->by_cause, buf_str(&key), cause = mem_zalloc(sizeof(*cause)));
		vec_push(&view->causes, cause);
	}
	if (!cause->count || call->duration > cause->slowest.duration) {
		explanation_release(&cause->slowest);
		cause->slowest = explanation_copy(call);
	}
	cause->shortest = cause->count++ ? MIN(cause->shortest, call->duration) : call->duration;
	cause->total += call->duration;
}

static void show(struct explain *view, const struct explanation *call)
{
	if (view->output.format == TABLE_JSON)
		explanation_print_json(&view->output, call);
	else
		add_to_cause(view, call);
}

static void on_event(void *self, const struct event *event)
{
	struct explain *view = self;
	const struct explanation *call = event->explanation;

	if (!call)
		return;
	struct explanations *top = &view->top[class_of(call)];

	if (view->keeps_all && class_of(call) != CLASS_WAITING) {
		show(view, call);
		view->output.written++;
		return;
	}
	vec_push(top, explanation_copy(call));
	for (size_t i = top->len - 1; i && top->at[i - 1].duration < call->duration; i--) {
		struct explanation newest = top->at[i];

		top->at[i] = top->at[i - 1];
		top->at[i - 1] = newest;
	}
	if (top->len > view->output.stage.pipeline->explains)
		explanation_release(&top->at[--top->len]);
}

static const char *verb_for(const struct explanation *call)
{
	const struct part *longest = call->parts.len ? call->parts.at : NULL;

	if (!(call->flags & CALL_UNFINISHED))
		return " took ";
	if (call->flags & CALL_IS_NONE)
		return " blocked for ";
	return longest && longest->kind == PART_ASLEEP && longest->count == 1 &&
			       longest->duration > call->duration - call->duration / 10
		       ? " has not returned: blocked for "
		       : " has not returned: it has taken ";
}

static void add_heading(struct strings *lines, const struct cause *cause)
{
	const struct explanation *call = &cause->slowest;
	AUTO(buf) struct buf line = {0};

	escape_text_str(&line, call->comm);
	if (!(call->flags & CALL_IN_INTERRUPT)) {
		buf_putc(&line, '-');
		column_tid(&line, (struct shown_tid){call->tid, call->ns_tid});
	}
	buf_puts(&line, ": ");
	print_call(&line, call->text);
	buf_puts(&line, verb_for(call));
	buf_puts(&line, call->flags & CALL_BEGAN_EARLIER ? "at least " : "");
	buf_duration(&line, (int64_t)call->duration);
	buf_puts(&line, call->flags & CALL_UNFINISHED ? " so far" : "");
	if (cause->count > 1) {
		buf_printf(&line, " (%" PRIu64 " calls like this, ", cause->count);
		buf_duration(&line, (int64_t)cause->shortest);
		buf_puts(&line, " to ");
		buf_duration(&line, (int64_t)call->duration);
		buf_putc(&line, ')');
	}
	strings_add(lines, buf_str(&line));
}

/* Leaves out more and more of the short parts, until the lines fit. */
static void add_cause(struct strings *lines, struct names *names, const struct cause *cause,
		      size_t room)
{
	for (uint64_t share = 50; share; share /= 2) {
		strings_release(lines);
		add_heading(lines, cause);
		parts_print(lines, names, &cause->slowest.parts, cause->slowest.duration / share);
		if (lines->len <= room)
			return;
	}
}

static int slowest_first(const void *left, const void *right)
{
	const struct cause *a = *(struct cause *const *)left, *b = *(struct cause *const *)right;

	return descending(a->slowest.duration, b->slowest.duration)
		       ?: descending(b->slowest.start, a->slowest.start);
}

static void print_causes(struct explain *view)
{
	struct writer *out = view->output.out;
	/* With --top, the user has said how much to show. */
	size_t room = view->output.top ? SIZE_MAX : MAX_LINES - 2, shown = 0;

	vec_sort(&view->causes, slowest_first);
	for (; shown < view->causes.len; shown++) {
		AUTO(strings) struct strings lines = {0};
		bool is_last = shown + 1 == view->causes.len;

		add_cause(&lines, view->output.names, view->causes.at[shown],
			  MIN(is_last ? room : room * 2 / 3, MAX_LINES));
		if (shown && lines.len + 1 > room)
			break;
		room -= MIN(room, lines.len + (shown > 0));
		buf_puts(&out->buf, shown ? "\n" : "");
		vec_each(line, &lines)
			buf_printf(&out->buf, "%s\n", *line);
		writer_step(out);
	}
	for (size_t i = shown; i < view->causes.len; i++)
		view->unmerged += view->causes.at[i]->count;
	if (view->unmerged)
		buf_printf(&out->buf,
			   "\n%" PRIu64 " more call%s had other causes; --top N shows them\n",
			   view->unmerged, plural(view->unmerged));
	print_caveats(out, view->output.gaps, 0);
}

static void finish(void *self)
{
	struct explain *view = self;
	struct explanations *returned = &view->top[CLASS_RETURNED];
	struct explanations *unfinished = &view->top[CLASS_UNFINISHED];
	bool has_others = view->output.written || unfinished->len || returned->len;

	/* Some call is always under way at the end, and a quick one is no finding. */
	while (returned->len == view->output.stage.pipeline->explains && unfinished->len &&
	       vec_last(unfinished)->duration < vec_last(returned)->duration)
		explanation_release(&unfinished->at[--unfinished->len]);
	for (size_t class = 0; class < (has_others ? CLASS_WAITING : CLASSES); class ++)
		vec_each(call, &view->top[class])
			show(view, call);
	if (view->output.format == TABLE_TEXT)
		print_causes(view);
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct output *output = self;

	output->streams = output->format == TABLE_JSON;
	spec->explain.top = output->top;
	return spec_explain(spec, err);
}

static int accepts(void *self, struct error *err)
{
	const struct source *source = output_source(self);
	const struct trace_metadata *metadata = source->metadata;

	if (metadata->explained.on ||
	    (metadata->filter.waits && metadata->filter.timed && !metadata->is_filtered_copy))
		return 0;
	error_fill(err, ENODATA, STATUS_FAILURE,
		   "%s does not say where tasks slept or who woke them", source->name);
	return error_hint(err, "record with: kft record --for explain");
}

static bool start(void *self)
{
	struct explain *view = self;
	struct pipeline *pipeline = view->output.stage.pipeline;
	const struct explain_request *stored = &pipeline->source->metadata->explained;

	view->keeps_all = !view->output.top &&
			  (pipeline->spec->explain.has_threshold || (stored->on && !stored->top));
	pipeline->explains = view->keeps_all ? SIZE_MAX : (size_t)view->output.top ?: DEFAULT_TOP;
	return true;
}

static void release(void *self)
{
	struct explain *view = self;

	for (size_t class = 0; class < CLASSES; class ++) {
		vec_each(call, &view->top[class])
			explanation_release(call);
		vec_free(&view->top[class]);
	}
	vec_each(cause, &view->causes)
		explanation_release(&(*cause)->slowest);
	vec_free(&view->causes);
	dict_release_values(&view->by_cause);
}

const struct output_type explain_output = {
	.stage = {.size = sizeof(struct explain),
		  .options = (const struct option_spec[]){OPT_TOP, OPT_END()},
		  .start = start,
		  .event = on_event,
		  .release = release},
	.name = "explain",
	.help = "why the slowest calls were slow, or why calls failed",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.ignores_trees = true,
	.for_errors = &failures_output,
	.prepare = prepare,
	.accepts = accepts,
	.finish = finish,
};
