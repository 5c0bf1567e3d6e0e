/* The tasks of the trace. */
#include <inttypes.h>

#include "cmd/browse/list.h"
#include "event/unknown.h"
#include "output/view/aggregate.h"

#define TASK_WIDTH 34

struct tasks_list {
	struct list list;
	struct {
		VEC(const struct indexed_task *);
	} tasks;
	bool by_time;
};

static uint64_t time_of(const struct indexed_task *task)
{
	return task->in_calls ?: task->in_syscalls;
}

static int busiest_first(const void *left, const void *right, void *by_time)
{
	const struct indexed_task *a = *(const struct indexed_task *const *)left,
				  *b = *(const struct indexed_task *const *)right;

	return (*(bool *)by_time ? descending(time_of(a), time_of(b)) : 0)
		       ?: descending(a->count, b->count)
				  ?: descending(b->number, a->number);
}

static const struct indexed_task *task_at_cursor(const struct tasks_list *pane)
{
	return pane->tasks.len ? pane->tasks.at[pane->list.at] : NULL;
}

static void update(void *self)
{
	struct tasks_list *pane = self;
	const struct dict *all = &pane->list.pane.browser->index->tasks;
	const struct indexed_task *was = pane->list.at ? task_at_cursor(pane) : NULL;

	while (pane->tasks.len < all->len)
		vec_push(&pane->tasks, all->at[pane->tasks.len]->value);
	pane->list.len = pane->tasks.len;
	if (pane->tasks.len)
		qsort_r((void *)pane->tasks.at, pane->tasks.len, sizeof(*pane->tasks.at),
			busiest_first, &pane->by_time);
	vec_each(task, &pane->tasks)
		if (*task == was)
			pane->list.at = (size_t)(task - pane->tasks.at);
}

static enum style print_line(void *self, size_t line, struct buf *out, int width)
{
	const struct indexed_task *task = ((struct tasks_list *)self)->tasks.at[line];
	AUTO(buf) struct buf name = {0};

	print_task(&name, task->comm, task->id);
	fit_name(out, buf_str(&name), MIN(width - 2 * CELL_WIDTH, TASK_WIDTH));
	if (!((struct tasks_list *)self)->by_time)
		buf_printf(out, "%*" PRIu64, CELL_WIDTH, task->count);
	print_time_cell(out, (int64_t)time_of(task) ?: NO_NUMBER);
	return STYLE_PLAIN;
}

static void describe(void *self, struct buf *title, struct buf *heading, struct strings *details)
{
	const struct tasks_list *pane = self;
	const struct browser *browser = pane->list.pane.browser;
	const struct indexed_task *task = task_at_cursor(pane);
	AUTO(buf) struct buf first = {0};
	AUTO(buf) struct buf last = {0};

	buf_printf(title, "Tasks: %zu", pane->tasks.len);
	fit_text(heading, "TASK", 0, MIN(browser->width - 2 * CELL_WIDTH, TASK_WIDTH));
	if (!pane->by_time)
		buf_printf(heading, "%*s", CELL_WIDTH, "*COUNT");
	buf_printf(heading, "%*s", CELL_WIDTH, pane->by_time ? "*IN CALLS" : "IN CALLS");
	if (!task || browser->index->output.display->lacks & LACKS_CALL_TIMES)
		return;
	buf_seconds(&first, task->first);
	buf_seconds(&last, task->last);
	strings_addf(details, "%" PRIu64 " calls and events, from %s to %s", task->count,
		     str_trim(buf_str(&first)), str_trim(buf_str(&last)));
}

static void command(void *self, struct strings *words)
{
	const struct tasks_list *pane = self;

	strings_add(words, "count");
	reading_copy_options(pane->list.pane.browser->reading, pane->by_time ? "depth" : "", words);
	strings_split(words, "--by comm,tid", " ");
	if (pane->by_time)
		strings_split(words, "--sum duration --depth 1", " ");
}

static struct subject subject(void *self)
{
	return (struct subject){.task = task_at_cursor(self)};
}

/* This closes the pane. */
static void choose(struct browser *browser, const struct indexed_task *task)
{
	AUTO(strings) struct strings words = {0};
	struct error err;

	if (is_unknown_tid(task->id.tid)) {
		browser_say(browser, "the trace does not say which task this is");
		return;
	}
	command_add_filters(&words, browser, (struct subject){.task = task}, "");
	if (browser_filter(browser, &words, &err) < 0)
		browser_refuse(browser, &err);
	else
		browser_say(browser, "only that task; f changes the filters");
}

static bool on_key(void *self, int key)
{
	struct tasks_list *pane = self;

	if (key == 's' || key == 'S') {
		pane->by_time = !pane->by_time && pane->list.pane.browser->index->has_durations;
		pane->list.at = 0;
		pane->list.pane.is_stale = true;
	} else if ((key == PRESS_ENTER || key == PRESS_RIGHT) && pane->tasks.len) {
		choose(pane->list.pane.browser, task_at_cursor(pane));
	} else {
		return list_key(self, key);
	}
	return true;
}

static void release(void *self)
{
	vec_free(&((struct tasks_list *)self)->tasks);
}

const struct pane_type tasks_pane = {
	.size = sizeof(struct tasks_list),
	.keys = "Enter only this task  s sort  e explain  / search  Esc back",
	.describe = describe,
	.draw = list_draw,
	.command = command,
	.key = on_key,
	.search = list_search,
	.print = print_line,
	.update = update,
	.subject = subject,
	.release = release,
};
