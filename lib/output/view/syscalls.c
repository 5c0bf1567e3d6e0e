/* The view of kft trace: a line for each system call as it ends, in the layout of perf trace. */
#include "base/escape.h"
#include "output/view/columns.h"
#include "output/view/signal_line.h"
#include "output/view/syscall_summary.h"
#include "output/view/trace_json.h"
#include "output/view/user_frames.h"
#include "syscall/print.h"

/* A call that has blocked this long, in the trace's own time, shows before it ends. */
#define PATIENCE (200 * NS_PER_MS)
#define TIME_WIDTH 6
#define DURATION_WIDTH 2
#define NO_DURATION " (         ): "

struct waiting {
	int tid;
	uint64_t ts;
};

struct syscall_view {
	struct output view;
	const struct syscall_request *request;
	bool absolute_times;
	bool only_summary, with_summary, with_calls;
	bool with_signals, without_signals;
	const char *summary_mode;
	int most; /* calls to show, or 0 */
	struct syscall_summary summary;
	bool shows_blocked;
	bool has_origin;
	uint64_t origin;
	uint64_t count;
	struct map chosen; /* by type: the view itself, or `unchosen` */
	char unchosen;
	struct {
		VEC(struct waiting);
	} waiting;
	size_t waited; /* how many of those are done with */
};

static void print_ms(struct buf *out, uint64_t ns, int width)
{
	buf_u64_padded(out, ns / NS_PER_MS, width, ' ');
	buf_putc(out, '.');
	buf_u64_padded(out, ns % NS_PER_MS / NS_PER_US, 3, '0');
}

static void print_time(const struct syscall_view *self, uint64_t ts)
{
	print_ms(&self->view.out->buf, ts - MIN(ts, self->origin), TIME_WIDTH);
}

/* Up to the closing parenthesis. */
static void print_call(struct syscall_view *self, const char *comm, const struct task *task,
		       const struct syscall *call, bool is_continued)
{
	struct writer *output = self->view.out;
	struct buf *out = &output->buf;

	print_time(self, call->start.ts);
	if (syscall_has_duration(call)) {
		buf_puts(out, " (");
		writer_color(output, call->duration >= NS_PER_MS ? COLOR_YELLOW : "");
		print_ms(out, call->duration, DURATION_WIDTH);
		buf_puts(out, " ms");
		writer_color(output, COLOR_OFF);
		buf_puts(out, "): ");
	} else {
		buf_puts(out, NO_DURATION);
	}
	escape_text_str(out, comm);
	buf_putc(out, '/');
	column_tid(out, shown_tid_of(&self->view, task));
	buf_puts(out, is_continued ? " ... [continued]: " : " ");
	syscall_print_call(output, call);
}

static void print_line(struct syscall_view *self, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct writer *output = self->view.out;
	bool was_announced = *(uint64_t *)sink_task(self, event->task) == call->start.record;

	print_call(self, event->comm, event->task, call, was_announced || call->start_unknown);
	syscall_print_ending(output, call);
	buf_putc(&output->buf, '\n');
	if (call->stack)
		print_user_frames(&self->view, call->stack);
	writer_step(output);
}

static void announce_until(struct syscall_view *self, uint64_t until)
{
	for (; self->waited < self->waiting.len; self->waited++) {
		const struct waiting *next = &self->waiting.at[self->waited];

		if (until < PATIENCE || next->ts > until - PATIENCE)
			break;
		const struct syscall *call =
			syscalls_open(&output_model(self)->syscalls, next->tid);
		const struct task *task = tasks_find(&output_model(self)->tasks, next->tid);

		if (!call || !task || call->start.ts != next->ts)
			continue;
		print_call(self, task->comm, task, call, false);
		buf_puts(&self->view.out->buf,
			 call->is_found ? " ... [in progress at attach]\n" : " ...\n");
		*(uint64_t *)sink_task(self, task) = call->start.record;
	}
	if (!self->waited || self->waited < self->waiting.len / 2)
		return;
	self->waiting.len -= self->waited;
	memmove(self->waiting.at, self->waiting.at + self->waited,
		self->waiting.len * sizeof(*self->waiting.at));
	self->waited = 0;
}

static bool is_chosen(struct syscall_view *self, const struct syscall *call)
{
	uint64_t type = (uint64_t)call->entry.format->id;
	void *chosen = map_get(&self->chosen, type);

	if (!chosen) {
		chosen = syscall_set_has(&self->request->set, call->signature->name)
				 ? (void *)self
				 : &self->unchosen;
		map_put(&self->chosen, type, chosen);
	}
	return chosen == self;
}

static bool passes(const struct syscall_request *request, const struct syscall *call)
{
	return (!request->only_failures || syscall_error(call)) &&
	       call->duration >= request->least_duration;
}

static void take_loss(struct syscall_view *self, const struct event *event)
{
	struct writer *output = self->view.out;

	self->summary.is_incomplete = true;
	if (self->view.format == TABLE_JSON) {
		trace_json_event(self, event);
	} else if (self->with_calls) {
		writer_color(output, COLOR_RED);
		buf_puts(&output->buf, "[LOST ");
		if (event->lost)
			buf_printf(&output->buf, "%llu ", (unsigned long long)event->lost);
		buf_puts(&output->buf, "EVENTS]");
		writer_color(output, COLOR_OFF);
		buf_putc(&output->buf, '\n');
	}
}

static void start_clock(struct syscall_view *self, uint64_t ts)
{
	if (!self->has_origin && !self->absolute_times)
		self->origin = ts;
	self->has_origin = true;
}

static void take_signal(struct syscall_view *self, const struct event *event)
{
	struct writer *output = self->view.out;

	start_clock(self, event->at.ts);
	if (self->view.format == TABLE_JSON) {
		trace_json_event(self, event);
		return;
	}
	print_time(self, event->at.ts);
	buf_puts(&output->buf, NO_DURATION);
	print_signal_line(output, event);
	buf_putc(&output->buf, '\n');
	writer_step(output);
}

static void take_end(struct syscall_view *self, const struct event *event)
{
	const struct syscall *call = event->syscall;

	if (self->waiting.len > self->waited && vec_last(&self->waiting)->tid == event->task->tid)
		self->waiting.len--;
	if (!passes(self->request, call))
		return;
	self->count++;
	/* A call that outlasts the trace at both ends is no part of the work that it counts. */
	if (self->with_summary && !call->is_found)
		syscall_summary_add(&self->summary, event);
	if (self->with_calls && self->view.format == TABLE_JSON)
		trace_json_event(self, event);
	else if (self->with_calls)
		print_line(self, event);
}

static void on_event(void *stage, const struct event *event)
{
	struct syscall_view *self = stage;
	struct pipeline *pipeline = self->view.stage.pipeline;
	const struct syscall *call = event->syscall;

	if (pipeline->is_done)
		return;
	if (event->kind == EVENT_LOST)
		take_loss(self, event);
	if (self->with_signals && is_signal_event(event))
		take_signal(self, event);
	if (!call || !is_chosen(self, call))
		return;
	start_clock(self, call->start.ts);
	if (call->state != SYSCALL_ENTERED)
		take_end(self, event);
	else if (self->shows_blocked)
		vec_push(&self->waiting, (struct waiting){event->task->tid, call->start.ts});
	pipeline->is_done = self->most && self->count == (uint64_t)self->most;
}

static void advance(void *stage, uint64_t until)
{
	struct syscall_view *self = stage;

	if (!self->view.stage.pipeline->is_done && until != UINT64_MAX)
		announce_until(self, until);
}

static const struct word summary_modes[] = {
	{"thread", "a table for each thread"},
	{"total", "one table for all"},
	{0},
};

static int prepare(void *stage, struct spec *spec, struct error *err)
{
	struct syscall_view *self = stage;
	int mode = word_find(summary_modes, self->summary_mode ?: "thread", "value", err);
	/* As in perf, an option of the summary asks for it. */
	bool asks_summary = self->only_summary || self->summary.with_errors || self->summary_mode;

	if (mode < 0)
		return error_prefix(err, "--summary-mode");
	self->request = &spec->syscalls;
	self->summary.sums_threads = mode;
	self->with_calls = self->with_summary || !asks_summary;
	self->with_summary |= asks_summary;
	self->shows_blocked = self->with_calls && spec->format != TABLE_JSON &&
			      !spec->syscalls.only_failures && !spec->syscalls.least_duration;
	/* Scripts take each line of JSON for a call, so those get signals only if they ask. */
	self->with_signals |= self->with_calls && spec->format != TABLE_JSON;
	self->with_signals &= !self->without_signals;
	if (self->view.interval.length && !self->with_summary) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "--interval repeats the summary, and there is none");
		return error_hint(err, "add -s for the summary alone, or -S for the calls too");
	}
	self->view.interval.scrolls = self->with_calls || self->with_signals;
	spec->syscalls.signals = self->with_signals;
	spec->tracer = TRACER_NONE;
	spec->syscalls.on = true;
	spec->syscalls.without_memory = !self->with_calls;
	return 0;
}

static bool start(void *stage)
{
	struct syscall_view *self = stage;

	self->view.stage.pipeline->display.show_tasks |= self->with_signals;
	return true;
}

static int check(void *stage, struct error *err)
{
	const struct source *source = output_source(stage);

	if (!source->form || source->faults || output_model(stage)->syscalls.count ||
	    ((struct syscall_view *)stage)->has_origin)
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "%s has no decoded system calls", source->name);
	return error_hint(
		err, "'kft record --syscalls' records them, and 'kft report' shows what it has");
}

static void finish(void *stage)
{
	struct syscall_view *self = stage;

	self->summary.is_incomplete |= interval_has_loss(&self->view);
	self->summary.interval = interval_of(&self->view.interval);
	if (self->with_summary)
		syscall_summary_print(&self->summary, self->view.out,
				      self->view.format == TABLE_JSON);
}

static bool has_rows(void *stage)
{
	return ((struct syscall_view *)stage)->summary.all.len;
}

static void reset(void *stage)
{
	struct syscall_view *self = stage;

	syscall_summary_release(&self->summary);
	self->summary.is_incomplete = false;
}

static void explain(void *stage)
{
	const struct syscall_view *self = stage;
	const struct source *source = output_source(stage);
	diag_fn *say = self->view.stage.pipeline->say;

	if (self->count || !self->view.stage.sink.taken)
		return;
	if (source->form)
		say(DIAG_NOTE, "no call passes the filters");
	else if (!source->incomplete && !output_model(stage)->lost)
		source->type->explain_silence(source, say);
}

static void release(void *stage)
{
	struct syscall_view *self = stage;

	syscall_summary_release(&self->summary);
	map_release(&self->chosen);
	vec_free(&self->waiting);
}

static const struct option_spec options[] = {
	OPT_MEMBER(0, "max-events", "N", option_set_count, struct syscall_view, most,
		   "stop after this many calls"),
	OPT_MEMBER_FLAG('T', "time", struct syscall_view, absolute_times,
			"show the clock's time, not that since the first call"),
	OPT_MEMBER_FLAG(0, "signals", struct syscall_view, with_signals,
			"show signals and exits with --json or -s too"),
	OPT_MEMBER_FLAG(0, "no-signals", struct syscall_view, without_signals,
			"do not show signals, or how processes end"),
	OPT_MEMBER_FLAG('s', "summary", struct syscall_view, only_summary,
			"show only a summary of the calls"),
	OPT_MEMBER_FLAG('S', "with-summary", struct syscall_view, with_summary,
			"show the calls, and then the summary"),
	OPT_MEMBER_FLAG(0, "errno-summary", struct syscall_view, summary.with_errors,
			"count each error in the summary"),
	OPT_MEMBER(0, "summary-mode", "MODE", option_set_text, struct syscall_view, summary_mode,
		   "thread or total", .complete = COMPLETE_WORDS, .words = summary_modes),
	OPT_INTERVAL,
	OPT_END(),
};

const struct output_type syscalls_output = {
	.wants_syscalls = true,
	.stage = {.size = sizeof(struct syscall_view),
		  .task_size = sizeof(uint64_t), /* the record of its last announced call */
		  .options = options,
		  .start = start,
		  .event = on_event,
		  .advance = advance,
		  .check = check,
		  .explain = explain,
		  .release = release},
	.name = "syscalls",
	.has_json = true,
	.streams = true,
	.ignores_trees = true,
	.prepare = prepare,
	.finish = finish,
	.has_rows = has_rows,
	.reset = reset,
};
