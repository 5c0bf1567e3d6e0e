#include "output/view/graph.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/view/annotations.h"
#include "output/view/columns.h"
#include "output/view/parts_text.h"
#include "output/view/values.h"

/*
 * An entry waits this long, in the trace's own time, for the exit that would make it a leaf. So a
 * task that blocks shows where, and the lines do not depend on when the pages were read.
 */
#define LEAF_WAIT (10 * NS_PER_MS)
#define TASK_WIDTH 14
#define DURATION_WIDTH 14

struct waiting {
	int cpu;
	const struct task *task; /* only compared: a task is not freed while it is in a call */
	struct shown_tid tid;
	char comm[COMM_SIZE];
	int level;
	struct call call;
};

void graph_init(struct graph *graph, const struct output *view)
{
	*graph = (struct graph){.view = view, .cpu_width = 1, .task_width = TASK_WIDTH};
	for (int cpu = view->display->last_cpu; cpu >= 10; cpu /= 10)
		graph->cpu_width++;
}

void graph_release(struct graph *graph)
{
	vec_free(&graph->waiting);
	for (size_t i = 0; i < WHO_COLUMNS; i++)
		buf_release(&graph->who[i].text);
}

/* Centred. The kernel cuts a name to seven letters; here the column widens instead. */
static __attribute__((noinline)) void print_task(struct graph *graph, struct buf *out,
						 const char *comm, struct shown_tid tid)
{
	size_t start = out->len;

	escape_text_str(out, comm);
	buf_putc(out, '-');
	column_tid(out, tid);
	ptrdiff_t len = (ptrdiff_t)(out->len - start);

	for (size_t i = 0; len > graph->task_width && i < WHO_COLUMNS; i++)
		if (&graph->who[i].text != out)
			graph->who[i].text.len = 0;
	graph->task_width = MAX(graph->task_width, len);
	ptrdiff_t spare = graph->task_width - len;

	buf_fill(out, ' ', spare);
	memmove(out->data + start + spare / 2, out->data + start, (size_t)len);
	memset(out->data + start, ' ', (size_t)(spare / 2));
}

static __attribute__((noinline)) void print_long_duration(struct writer *output, uint64_t ns)
{
	static const struct {
		uint64_t above;
		char mark;
		const char *color;
	} marks[] = {
		{NS_PER_S, '$', COLOR_RED},	      {100 * NS_PER_MS, '@', COLOR_RED},
		{10 * NS_PER_MS, '*', COLOR_RED},     {NS_PER_MS, '#', COLOR_RED},
		{100 * NS_PER_US, '!', COLOR_YELLOW}, {10 * NS_PER_US, '+', COLOR_YELLOW},
	};
	struct buf *out = &output->buf;
	size_t rank = 0;

	while (rank < ARRAY_SIZE(marks) && ns <= marks[rank].above)
		rank++;
	bool marked = rank < ARRAY_SIZE(marks);

	if (marked)
		writer_color(output, marks[rank].color);
	size_t start = out->len;

	buf_putc(out, marked ? marks[rank].mark : ' ');
	buf_putc(out, ' ');
	buf_u64(out, ns / NS_PER_US);
	/* Seven digits in all, so the decimals give way. */
	ptrdiff_t decimals = MIN(3, 9 - (ptrdiff_t)(out->len - start));

	if (decimals > 0) {
		buf_putc(out, '.');
		buf_u64_padded(out, ns % NS_PER_US, 3, '0');
		out->len -= (size_t)(3 - decimals);
	}
	buf_puts(out, " us ");
	buf_fill(out, ' ', DURATION_WIDTH - (ptrdiff_t)(out->len - start));
	if (marked)
		writer_color(output, COLOR_OFF);
}

static void print_duration(struct writer *output, uint64_t ns)
{
	static const char pattern[DURATION_WIDTH + 1] = "  0.000 us    ";

	if (ns >= 10 * NS_PER_US) {
		print_long_duration(output, ns);
		return;
	}
	char *at = memcpy(buf_reserve(&output->buf, DURATION_WIDTH), pattern, DURATION_WIDTH);
	unsigned int digits = (unsigned int)ns;

	at[2] = (char)('0' + digits / 1000);
	at[4] = (char)('0' + digits / 100 % 10);
	at[5] = (char)('0' + digits / 10 % 10);
	at[6] = (char)('0' + digits % 10);
	output->buf.len += DURATION_WIDTH;
}

/* Everything up to the function's name. `leave` may be NULL. */
static void print_columns(struct graph *graph, const struct event_header *at, const char *comm,
			  struct shown_tid tid, const struct event *leave, int level)
{
	const struct display_options *options = graph->view->display;
	struct buf *out = &graph->view->out->buf;

	column_instance(out, at);
	if (options->show_times) {
		column_timestamp(out, at);
		buf_puts(out, " |  ");
	}
	struct who_column *who = &graph->who[(unsigned int)at->cpu % WHO_COLUMNS];

	if (!who_column_holds(who, comm, tid, at->cpu)) {
		buf_putc(&who->text, ' ');
		if (options->lacks & LACKS_CPUS)
			buf_putc(&who->text, '?');
		else
			buf_u64_padded(&who->text, (uint64_t)at->cpu, graph->cpu_width, ' ');
		buf_puts(&who->text, ") ");
		print_task(graph, &who->text, comm, tid);
		buf_puts(&who->text, " | ");
	}
	buf_add(out, who->text.data, who->text.len);
	if (options->show_flags) {
		column_flags(out, at);
		buf_puts(out, " | ");
	}
	if (leave && !leave->exit_lost && !(options->lacks & LACKS_DURATIONS))
		print_duration(graph->view->out, leave->duration);
	else
		buf_fill(out, ' ', DURATION_WIDTH);
	buf_putc(out, '|');
	buf_fill(out, ' ', 2 * (ptrdiff_t)level);
}

static void print_function(const struct output *view, uint64_t func)
{
	struct buf *out = &view->out->buf;

	if (!func) {
		buf_puts(out, "[unknown]");
		return;
	}
	const struct name *name = names_get(view->names, func);

	buf_add(out, name->text, name->len);
	if (name->module)
		buf_printf(out, " [%s]", name->module);
}

void graph_print_call(const struct output *view, const struct call *call)
{
	print_function(view, call->func);
	buf_putc(&view->out->buf, '(');
	if (view->display->show_args && call->args.count)
		print_args(view, call, false);
	else if (call->args_missing)
		buf_putc(&view->out->buf, '?');
	buf_putc(&view->out->buf, ')');
}

/* The comment at the end of a line. `entry` and `leave` say which ends of the call it has. */
static void print_comment(const struct output *view, const struct call *call, bool entry,
			  const struct event *leave)
{
	struct buf *out = &view->out->buf;
	bool cut = leave && (leave->exit_lost || call->entry_lost);
	bool result = leave && has_result(view, leave);

	if (!entry || call->caller || cut || result) {
		writer_color(view->out, COLOR_DIM);
		buf_puts(out, " /*");
		if (!entry || call->caller) {
			buf_puts(out, entry ? " <-" : " ");
			print_function(view, entry ? call->caller : call->func);
		}
		if (cut)
			buf_puts(out, entry ? " cut" : ": cut");
		if (result) {
			buf_puts(out, " ret=");
			print_result(view, leave, false);
		}
		buf_puts(out, " */");
		writer_color(view->out, COLOR_OFF);
	}
	buf_putc(out, '\n');
}

static void forget(struct graph *graph, struct waiting *entry)
{
	if (entry < vec_last(&graph->waiting))
		memmove(entry, entry + 1,
			(size_t)(vec_last(&graph->waiting) - entry) * sizeof(*entry));
	graph->waiting.len--;
}

static void print_entry(struct graph *graph, struct waiting *entry)
{
	print_columns(graph, &entry->call.start, entry->comm, entry->tid, NULL, entry->level);
	graph_print_call(graph->view, &entry->call);
	buf_puts(&graph->view->out->buf, " {");
	print_comment(graph->view, &entry->call, true, NULL);
	forget(graph, entry);
}

/* A comment on a line of its own, as the kernel prints a marker. `timed` may be NULL. */
static struct buf *begin_remark(struct graph *graph, const struct event *leave,
				const struct event *timed)
{
	print_columns(graph, &leave->at, leave->comm, shown_tid_of(graph->view, leave->task), timed,
		      (int)sink_depth(graph->view, leave->task));
	buf_puts(&graph->view->out->buf, "/* ");
	return &graph->view->out->buf;
}

void graph_remarks(struct strings *lines, const struct output *view, const struct event *leave)
{
	AUTO(buf) struct buf split = {0};

	if (leave->waits)
		parts_print(lines, view->names, leave->waits, leave->waits->at->duration / 20);
	if (leave->folded)
		strings_addf(lines, "%" PRIu64 " quicker call%s folded; --no-fold shows all",
			     leave->folded, plural(leave->folded));
	if (leave->split) {
		print_split(&split, leave->split);
		strings_add(lines, buf_str(&split));
	}
}

static __attribute__((noinline)) void print_remarks(struct graph *graph, const struct event *leave)
{
	struct buf *out = &graph->view->out->buf;
	AUTO(strings) struct strings lines = {0};

	if (leave->repeat) {
		print_repeat(begin_remark(graph, leave,
					  &(struct event){.duration = leave->repeat->duration}),
			     leave->repeat);
		buf_puts(out, " */\n");
	}
	graph_remarks(&lines, graph->view, leave);
	vec_each(line, &lines)
		buf_printf(begin_remark(graph, leave, NULL), "%s */\n", *line);
}

static void print_leave(struct graph *graph, const struct event *leave, bool is_leaf)
{
	const struct call *call = leave->call;

	print_columns(graph, is_leaf ? &call->start : &leave->at, leave->comm,
		      shown_tid_of(graph->view, leave->task), leave,
		      (int)sink_depth(graph->view, leave->task));
	if (is_leaf)
		graph_print_call(graph->view, call);
	buf_putc(&graph->view->out->buf, is_leaf ? ';' : '}');
	print_comment(graph->view, call, is_leaf, leave);
	if (leave->repeat || leave->waits || leave->folded || leave->split)
		print_remarks(graph, leave);
}

void graph_advance(struct graph *graph, uint64_t until)
{
	while (graph->waiting.len && until >= LEAF_WAIT &&
	       graph->waiting.at[0].call.start.ts <= until - LEAF_WAIT)
		print_entry(graph, &graph->waiting.at[0]);
}

FLATTEN void graph_event(struct graph *graph, const struct event *event)
{
	bool is_leaf = false;

	graph_advance(graph, event->at.ts);
	for (size_t i = 0; i < graph->waiting.len;) {
		struct waiting *entry = &graph->waiting.at[i];
		bool same_task = entry->task == event->task;

		if (same_task && event->kind == EVENT_LEAVE && !event->exit_lost) {
			is_leaf = true;
			forget(graph, entry);
		} else if (same_task || entry->cpu == event->at.cpu ||
			   graph->view->display->show_times) {
			/* Where lines show their times, they stay in order across CPUs too. */
			print_entry(graph, entry);
		} else {
			i++;
		}
	}
	if (event->kind == EVENT_LEAVE)
		print_leave(graph, event, is_leaf);
	if (event->kind != EVENT_ENTER)
		return;
	vec_push(&graph->waiting,
		 (struct waiting){.cpu = event->at.cpu,
				  .task = event->task,
				  .tid = shown_tid_of(graph->view, event->task),
				  .level = (int)sink_depth(graph->view, event->task),
				  .call = *event->call});
	memcpy(vec_last(&graph->waiting)->comm, event->comm, COMM_SIZE);
}
