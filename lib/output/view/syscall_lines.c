/* One line for each call, as it ends, in the layout of perf trace. */
#include "base/escape.h"
#include "output/view/syscall_summary.h"
#include "output/view/syscall_views.h"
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
	struct view view;
	const struct syscall_view_options *options;
	struct model *model;
	struct sink *json; /* or NULL */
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
	size_t waited;	      /* how many of those are done with */
	struct map announced; /* by tid */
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
static void print_call(struct syscall_view *self, const struct task *task,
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
	escape_text_str(out, task->comm);
	buf_putc(out, '/');
	buf_i64(out, task->tid);
	buf_puts(out, is_continued ? " ... [continued]: " : " ");
	syscall_print_call(output, call);
}

static void print_line(struct syscall_view *self, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct writer *output = self->view.out;
	bool was_announced = map_get(&self->announced, (uint32_t)event->task->tid);

	if (was_announced)
		map_remove(&self->announced, (uint32_t)event->task->tid);
	print_call(self, event->task, call, was_announced || call->start_unknown);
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
		const struct syscall *call = syscalls_open(&self->model->syscalls, next->tid);
		const struct task *task = tasks_find(&self->model->tasks, next->tid);

		if (!call || !task || call->start.ts != next->ts)
			continue;
		print_call(self, task, call, false);
		buf_puts(&self->view.out->buf, " ...\n");
		map_put(&self->announced, (uint32_t)next->tid, self);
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
		chosen = syscall_set_has(&self->options->request->set, call->signature->name)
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
	if (self->json) {
		self->json->event(self->json, event);
	} else if (self->options->with_calls) {
		writer_color(output, COLOR_RED);
		buf_puts(&output->buf, "[LOST ");
		if (event->lost)
			buf_printf(&output->buf, "%llu ", (unsigned long long)event->lost);
		buf_puts(&output->buf, "EVENTS]");
		writer_color(output, COLOR_OFF);
		buf_putc(&output->buf, '\n');
	}
}

static void take_end(struct syscall_view *self, const struct event *event)
{
	const struct syscall *call = event->syscall;

	if (self->waiting.len > self->waited && vec_last(&self->waiting)->tid == event->task->tid)
		self->waiting.len--;
	if (!passes(self->options->request, call))
		return;
	self->count++;
	if (self->options->with_summary)
		syscall_summary_add(&self->summary, event, self->options->sums_threads);
	if (self->options->with_calls && self->json)
		self->json->event(self->json, event);
	else if (self->options->with_calls)
		print_line(self, event);
}

static void sum_up(struct syscall_view *self)
{
	if (self->options->with_summary)
		syscall_summary_print(&self->summary, self->view.out, self->options);
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct syscall_view *self = (struct syscall_view *)sink;
	const struct syscall *call = event->syscall;

	if (syscall_view_is_full(sink))
		return;
	if (event->kind == EVENT_LOST)
		take_loss(self, event);
	if (!call || !is_chosen(self, call))
		return;
	if (!self->has_origin)
		self->origin = self->options->absolute_times ? 0 : call->start.ts;
	self->has_origin = true;
	if (call->state != SYSCALL_ENTERED)
		take_end(self, event);
	else if (self->shows_blocked)
		vec_push(&self->waiting, (struct waiting){event->task->tid, call->start.ts});
	if (syscall_view_is_full(sink))
		sum_up(self);
}

static void on_settle(struct sink *sink, uint64_t until)
{
	struct syscall_view *self = (struct syscall_view *)sink;

	if (syscall_view_is_full(sink))
		return;
	if (until == UINT64_MAX)
		sum_up(self);
	else
		announce_until(self, until);
}

static void on_free(struct sink *sink)
{
	struct syscall_view *self = (struct syscall_view *)sink;

	if (self->json)
		self->json->free(self->json);
	syscall_summary_release(&self->summary);
	map_release(&self->chosen);
	map_release(&self->announced);
	vec_free(&self->waiting);
	free(self);
}

struct sink *syscall_view_new(struct view view, const struct syscall_view_options *options,
			      struct model *model)
{
	struct syscall_view *self = mem_zalloc(sizeof(*self));
	const struct syscall_request *request = options->request;

	*self = (struct syscall_view){
		.view = view,
		.options = options,
		.model = model,
		.json = options->json ? trace_json_new(view) : NULL,
		.shows_blocked = options->with_calls && !options->json && !request->only_failures &&
				 !request->least_duration,
	};
	self->view.sink = (struct sink){on_event, on_settle, on_free};
	return &self->view.sink;
}

uint64_t syscall_view_count(const struct sink *view)
{
	return ((const struct syscall_view *)view)->count;
}

bool syscall_view_is_full(const struct sink *view)
{
	const struct syscall_view *self = (const struct syscall_view *)view;

	return self->options->most && self->count >= self->options->most;
}
