/* The single calls of a function, slowest first. */
#include <inttypes.h>

#include "cmd/browse/list.h"

#define FIRST_LIMIT 1000
#define MOST_LIMIT 100000
#define GROUPS_PER_STEP 4096
#define START_WIDTH 14
#define TASK_WIDTH 20

struct calls_list {
	struct list list;
	const struct label *func, *caller;
	struct buf func_name, caller_name;
	struct slowest_calls calls;
	uint64_t scanned;
	bool is_scanning;
	uint64_t chosen; /* the row id of the call that the cursor was moved to; or 0 */
};

static bool work(void *self)
{
	struct calls_list *pane = self;
	struct call_choice choice = {buf_str(&pane->func_name),
				     pane->caller ? buf_str(&pane->caller_name) : NULL, true};
	size_t groups = 0;

	while (groups < GROUPS_PER_STEP && index_scan_calls(pane->list.pane.browser->index,
							    &pane->scanned, choice, &pane->calls))
		groups++;
	pane->is_scanning = groups == GROUPS_PER_STEP;
	return groups;
}

static void update(void *self)
{
	struct calls_list *pane = self;

	slowest_calls_sort(&pane->calls);
	pane->list.len = pane->calls.len;
	vec_each(call, &pane->calls)
		if (call->place[1] == pane->chosen)
			pane->list.at = (size_t)(call - pane->calls.at);
	if (!pane->is_scanning)
		pane->list.at = MIN(pane->list.at, pane->list.len - (pane->list.len > 0));
}

static enum style print_line(void *self, size_t line, struct buf *out, int width)
{
	const struct calls_list *pane = self;
	const struct single_call *call = &pane->calls.at[line];
	bool has_times =
		!(pane->list.pane.browser->index->output.display->lacks & LACKS_CALL_TIMES);
	AUTO(buf) struct buf start = {0};
	AUTO(buf) struct buf task = {0};

	buf_seconds(&start, call->start);
	print_task(&task, call->comm, (struct shown_tid){call->tid, 0});
	print_time_cell(out, single_call_duration(call));
	print_time_cell(out, single_call_self(call));
	buf_printf(out, " %*s  ", START_WIDTH, has_times ? buf_str(&start) : "-");
	int rest = width - (int)out->len - TASK_WIDTH - 1;

	fit_name(out, buf_str(&task),
		 width > pane->list.pane.browser->width ? 2 * TASK_WIDTH : TASK_WIDTH);
	buf_putc(out, ' ');
	fit_name(out, call->caller->text, rest);
	return STYLE_PLAIN;
}

static bool find_in_trace(const struct calls_list *pane, struct cursor *cursor)
{
	cursor->rows = &pane->list.pane.browser->index->rows;
	if (pane->list.at >= pane->list.len || !cursor_refresh(cursor))
		return false;
	const struct single_call *call = &pane->calls.at[pane->list.at];

	cursor_find(cursor, call->place[0], call->place[1]);
	return true;
}

static void describe(void *self, struct buf *title, struct buf *heading, struct strings *details)
{
	struct calls_list *pane = self;
	const struct browser *browser = pane->list.pane.browser;
	AUTO(cursor) struct cursor cursor = {0};

	if (pane->calls.offered > pane->calls.len)
		buf_printf(title, "The %zu slowest of ", pane->calls.len);
	buf_printf(title, "%" PRIu64 " call%s%s of %s", pane->calls.offered,
		   plural(pane->calls.offered),
		   pane->is_scanning || !browser->reading->is_done ? " so far" : "",
		   buf_str(&pane->func_name));
	if (pane->caller)
		buf_printf(title, " from %s", buf_str(&pane->caller_name));
	if (pane->calls.cut)
		buf_printf(title, ", %" PRIu64 " cut", pane->calls.cut);
	buf_printf(heading, "%*s%*s %*s  %-*s CALLER", CELL_WIDTH, "*DURATION", CELL_WIDTH, "SELF",
		   START_WIDTH, "START", TASK_WIDTH, "TASK");
	if (find_in_trace(pane, &cursor))
		describe_row(browser, &cursor, cursor_row(&cursor)->text, details);
}

static void command(void *self, struct strings *words)
{
	const struct calls_list *pane = self;

	strings_add(words, profile_output.name);
	reading_copy_options(pane->list.pane.browser->reading, "", words);
	command_add_label(words, "--calls-of", pane->func);
	if (pane->caller)
		command_add_label(words, "--called-by", pane->caller);
	strings_add(words, "--top");
	strings_addf(words, "%zu", pane->calls.limit);
}

static struct subject subject(void *self)
{
	const struct calls_list *pane = self;
	AUTO(cursor) struct cursor cursor = {0};

	return find_in_trace(pane, &cursor) ? subject_at(pane->list.pane.browser, &cursor)
					    : (struct subject){.func = pane->func};
}

/* As slower calls are found, the cursor stays on its call, unless it is on the first line. */
static void note_choice(struct calls_list *pane)
{
	size_t at = pane->list.at;

	pane->chosen = at && at < pane->list.len ? pane->calls.at[at].place[1] : 0;
}

static void search(void *self, bool forward)
{
	list_search(self, forward);
	note_choice(self);
}

/* Moving past the last line lists ten times as many. */
static bool on_key(void *self, int key)
{
	struct calls_list *pane = self;
	AUTO(cursor) struct cursor cursor = {0};

	if (key == PRESS_ENTER || key == PRESS_RIGHT) {
		if (find_in_trace(pane, &cursor))
			trace_pane_open(pane->list.pane.browser, &cursor);
		return true;
	}
	if (lines_of_key(key, 1) <= 0 || pane->list.at + 1 < pane->calls.limit ||
	    pane->calls.offered <= pane->calls.limit || pane->is_scanning) {
		bool has_moved = list_key(self, key);

		note_choice(pane);
		return has_moved;
	}
	if (pane->calls.limit == MOST_LIMIT) {
		browser_say(pane->list.pane.browser,
			    "no more are listed here; --top lists any number");
		return true;
	}
	slowest_calls_release(&pane->calls);
	pane->calls.limit *= 10;
	pane->scanned = 0;
	pane->is_scanning = pane->list.pane.is_stale = true;
	return true;
}

static void release(void *self)
{
	struct calls_list *pane = self;

	slowest_calls_release(&pane->calls);
	buf_release(&pane->func_name);
	buf_release(&pane->caller_name);
}

void calls_pane_open(struct browser *browser, const struct label *func, const struct label *caller)
{
	static const struct pane_type calls_pane = {
		.size = sizeof(struct calls_list),
		.keys = "Enter its place in the trace  e explain  / search  Esc back",
		.describe = describe,
		.draw = list_draw,
		.command = command,
		.key = on_key,
		.search = search,
		.print = print_line,
		.update = update,
		.work = work,
		.subject = subject,
		.release = release,
	};
	struct calls_list *pane = pane_open(browser, &calls_pane);

	pane->func = func;
	pane->caller = caller;
	pane->calls.limit = FIRST_LIMIT;
	pane->is_scanning = true;
	label_print(&pane->func_name, func);
	if (caller)
		label_print(&pane->caller_name, caller);
}
