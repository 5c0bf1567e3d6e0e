/* The trace, with calls that fold. */
#include <inttypes.h>

#include "cmd/browse/list.h"
#include "cmd/browse/trace_search.h"

#define TIME_WIDTH 14
#define CPU_WIDTH 4
#define TASK_WIDTH 17
/* From this width on, the time and the CPU have columns. */
#define WIDE 110
/* The indentation leaves the cursor's row this many columns. */
#define LEAST_TEXT_WIDTH 28
#define SIDEWAYS_STEP 20

struct trace_list {
	struct pane pane;
	struct cursor cursor;
	bool has_rows;
	size_t above;	/* how many lines are above the cursor's */
	size_t outdent; /* the levels that are not indented */
	int sideways;
	struct trace_search search;
};

static void update(void *self)
{
	struct trace_list *pane = self;

	pane->cursor.rows = &pane->pane.browser->index->rows;
	pane->has_rows = cursor_refresh(&pane->cursor);
}

struct columns {
	bool time, cpu, duration;
	int text; /* its width */
};

static struct columns columns_of(const struct browser *browser)
{
	int lacks = browser->index->output.display->lacks;
	struct columns has = {.duration = browser->index->has_durations};

	has.time = !(lacks & LACKS_TIMES) && (browser->width >= WIDE || !has.duration);
	has.cpu = !(lacks & LACKS_CPUS) && browser->width >= WIDE;
	has.text = browser->width - has.time * (TIME_WIDTH + 1) - has.cpu * CPU_WIDTH - TASK_WIDTH -
		   has.duration * CELL_WIDTH - 1;
	return has;
}

/* Returns the columns that are left for the row's own text. */
static int print_indent(struct buf *out, const struct trace_list *pane, const struct cursor *at)
{
	const struct browser *browser = pane->pane.browser;
	size_t level = cursor_depth(at) - 1;

	buf_fill(out, ' ', 2 * ((ptrdiff_t)level - (ptrdiff_t)pane->outdent));
	buf_puts(out, level < pane->outdent		 ? "< "
		      : !cursor_row(at)->count		 ? "  "
		      : is_unfolded(&browser->folds, at) ? "- "
							 : "+ ");
	return columns_of(browser).text - (int)out->len;
}

static void draw_row(const struct trace_list *pane, const struct cursor *at, bool is_first)
{
	struct browser *browser = pane->pane.browser;
	struct columns has = columns_of(browser);
	const struct row *row = cursor_row(at);
	/* All that is under a root is of the root's task. */
	const struct indexed_task *task = is_first || cursor_depth(at) == 1
						  ? index_task(browser->index, &at->at[1].row)
						  : NULL;
	AUTO(buf) struct buf line = {0};
	AUTO(buf) struct buf cell = {0};

	print_row_time(&cell, browser, row);
	if (has.time)
		buf_printf(&line, "%*s ", TIME_WIDTH, buf_str(&cell));
	if (has.cpu && row->flags & ROW_REMARK)
		buf_fill(&line, ' ', CPU_WIDTH);
	else if (has.cpu)
		buf_printf(&line, "%*" PRIu64 " ", CPU_WIDTH - 1, row->cpu);
	cell.len = 0;
	if (task)
		print_task(&cell, task->comm, task->id);
	fit_name(&line, buf_str(&cell), TASK_WIDTH);
	if (row->flags & ROW_TIMED)
		print_time_cell(&line, (int64_t)MIN(row->duration, INT64_MAX));
	else if (has.duration)
		buf_printf(&line, "%*s", CELL_WIDTH, row->flags & ROW_OPEN ? "..." : "");
	buf_putc(&line, ' ');
	cell.len = 0;
	print_indent(&cell, pane, at);
	index_print_row(&cell, browser->index, row);
	buf_puts(&cell, row->flags & ROW_CUT ? " /* cut */" : "");
	fit_text(&line, buf_str(&cell), pane->sideways, has.text);
	screen_add(browser, buf_str(&line),
		   row->flags & ROW_LOSS     ? STYLE_ALARM
		   : row->flags & ROW_REMARK ? STYLE_FAINT
		   : row->func		     ? STYLE_PLAIN
					     : STYLE_EVENT,
		   row->id == cursor_row(&pane->cursor)->id);
}

/* Moves the indentation no further than it takes to show the cursor's row and its parent. */
static void settle_outdent(struct trace_list *pane)
{
	int room = columns_of(pane->pane.browser).text - LEAST_TEXT_WIDTH;
	size_t level = cursor_depth(&pane->cursor) - 1, most = (size_t)MAX(room / 2, 1);

	pane->outdent = MIN(pane->outdent, level - MIN(level, most / 2 + 1));
	pane->outdent = MAX(pane->outdent, level - MIN(level, most));
}

static void draw(void *self)
{
	struct trace_list *pane = self;
	struct browser *browser = pane->pane.browser;
	AUTO(cursor) struct cursor at = {0};
	size_t above = 0, below = 0;

	if (!pane->has_rows) {
		screen_add(browser, browser->reading->is_done ? "There are no events." : "",
			   STYLE_PLAIN, false);
		return;
	}
	settle_outdent(pane);
	cursor_copy(&at, &pane->cursor);
	while (below + 1 < browser->height && cursor_next(&at, &browser->folds))
		below++;
	/* Near the end, the lines above fill the screen. */
	pane->above = MIN(MAX(pane->above, browser->height - 1 - below), browser->height - 1);
	cursor_copy(&at, &pane->cursor);
	while (above < pane->above && cursor_previous(&at, &browser->folds))
		above++;
	pane->above = above;
	for (size_t line = 0; line < browser->height; line++) {
		draw_row(pane, &at, !line);
		if (!cursor_next(&at, &browser->folds))
			break;
	}
}

static void describe(void *self, struct buf *title, struct buf *heading, struct strings *details)
{
	const struct trace_list *pane = self;
	const struct browser *browser = pane->pane.browser;
	struct columns has = columns_of(browser);
	AUTO(buf) struct buf text = {0};

	buf_puts(title, "Trace");
	if (has.time)
		buf_printf(heading, "%*s ", TIME_WIDTH, "TIME");
	buf_printf(heading, "%s%-*s%*s   %s", has.cpu ? "CPU " : "", TASK_WIDTH, "TASK",
		   has.duration ? CELL_WIDTH : 0, has.duration ? "DURATION" : "",
		   browser->index->profile.has_calls ? "CALL" : "EVENT");
	if (!pane->has_rows)
		return;
	buf_printf(title, ": %" PRIu64 " of %" PRIu64 " at the top level",
		   pane->cursor.at[1].index + 1, pane->cursor.at[0].row.count);
	int room = print_indent(&text, pane, &pane->cursor);

	text.len = 0;
	index_print_row(&text, browser->index, cursor_row(&pane->cursor));
	describe_row(browser, &pane->cursor, text_width(buf_str(&text)) > room, details);
	if (pane->search.is_on)
		strings_addf(details, "searching for '%s'; any key stops", browser->searched);
}

static struct subject subject(void *self)
{
	const struct trace_list *pane = self;

	return pane->has_rows ? subject_at(pane->pane.browser, &pane->cursor) : (struct subject){0};
}

/* That of the call under the cursor; otherwise, of everything from the cursor on. */
static void command(void *self, struct strings *words)
{
	const struct trace_list *pane = self;
	const struct browser *browser = pane->pane.browser;
	struct subject call = subject(self);
	bool has_time =
		pane->has_rows && !(browser->index->output.display->lacks & LACKS_CALL_TIMES);

	strings_add(words, trace_output.name);
	command_add_filters(words, browser, call.is_one_call ? call : (struct subject){0},
			    has_time ? "time" : "");
	if (has_time)
		command_add_time(words, call.from,
				 MIN(call.is_one_call ? call.to : UINT64_MAX,
				     browser->reading->session.spec->to));
}

/* The screen stays if it shows the new place; otherwise that comes two thirds of the way down. */
static void jump(struct trace_list *pane, const struct cursor *to)
{
	struct browser *browser = pane->pane.browser;
	uint64_t id = cursor_row(to)->id;
	AUTO(cursor) struct cursor at = {0};
	size_t line = 0;

	folds_reveal(&browser->folds, to);
	cursor_copy(&at, &pane->cursor);
	for (size_t i = 0; i < pane->above; i++)
		cursor_previous(&at, &browser->folds);
	while (line < browser->height && cursor_row(&at)->id != id)
		line = cursor_next(&at, &browser->folds) ? line + 1 : browser->height;
	pane->above = line < browser->height ? line : browser->height * 2 / 3;
	cursor_copy(&pane->cursor, to);
}

static void move_lines(struct trace_list *pane, ptrdiff_t lines)
{
	const struct folds *folds = &pane->pane.browser->folds;
	bool scrolls = lines < -1 || lines > 1;

	if (lines == -PTRDIFF_MAX)
		cursor_first(&pane->cursor);
	if (lines == PTRDIFF_MAX)
		cursor_last(&pane->cursor, folds);
	for (; lines > 0 && cursor_next(&pane->cursor, folds); lines--)
		pane->above += !scrolls;
	for (; lines < 0 && cursor_previous(&pane->cursor, folds); lines++)
		pane->above -= !scrolls && pane->above;
}

/* Returns false if the key is no such move. */
static bool move_in_tree(struct trace_list *pane, int key)
{
	AUTO(cursor) struct cursor to = {0};
	const struct cursor_step *step = vec_last(&pane->cursor);
	const char *lack;

	cursor_copy(&to, &pane->cursor);
	if (key == 'u')
		lack = cursor_parent(&to) ? NULL : "this is at the top level";
	else if (key == ']')
		lack = cursor_sibling(&to, step->index + 1) ? NULL : "this is the last sibling";
	else if (key == '[')
		lack = cursor_sibling(&to, step->index - 1) ? NULL : "this is the first sibling";
	else if (key == 'l')
		lack = cursor_child(&to, step->row.slowest - 1) ? NULL : "no child has a duration";
	else if (key == 'L')
		lack = cursor_sibling(&to, step[-1].row.slowest - 1) ? NULL
								     : "no sibling has a duration";
	else
		return false;
	if (lack)
		browser_say(pane->pane.browser, "%s", lack);
	else
		jump(pane, &to);
	return true;
}

static bool fold(struct trace_list *pane, int key)
{
	struct folds *folds = &pane->pane.browser->folds;
	bool has_children = cursor_row(&pane->cursor)->count;
	bool is_open = has_children && is_unfolded(folds, &pane->cursor);

	if (key == PRESS_LEFT && !is_open)
		return move_in_tree(pane, 'u');
	if (key == PRESS_RIGHT && is_open)
		move_lines(pane, 1);
	else if (key == PRESS_ENTER || key == PRESS_LEFT || key == PRESS_RIGHT)
		folds_set(folds, &pane->cursor, !is_open, false);
	else if (key == '+' || key == '-')
		folds_set(folds, &pane->cursor, key == '+', true);
	else
		return false;
	return true;
}

static bool on_key(void *self, int key)
{
	struct trace_list *pane = self;
	ptrdiff_t lines = lines_of_key(key, pane->pane.browser->height);

	if (pane->search.is_on) {
		pane->search.is_on = false;
		if (key == PRESS_ESCAPE)
			return true;
	}
	if (!pane->has_rows)
		return false;
	if (key == '<' || key == '>')
		pane->sideways = MAX(pane->sideways + (key == '>' ? 1 : -1) * SIDEWAYS_STEP, 0);
	else if (lines)
		move_lines(pane, lines);
	else
		return fold(pane, key) || move_in_tree(pane, key);
	return true;
}

static bool work(void *self)
{
	struct trace_list *pane = self;
	enum search_state state = trace_search_step(&pane->search);

	if (state == SEARCH_FOUND) {
		update(self);
		jump(pane, &pane->search.cursor);
	}
	return state != SEARCH_IDLE;
}

static void search(void *self, bool forward)
{
	struct trace_list *pane = self;
	uint64_t until = monotonic_ns() + FRAME_TIME;

	if (!pane->has_rows)
		return;
	trace_search_start(&pane->search, pane->pane.browser, &pane->cursor, forward);
	/* So that a key typed ahead does not stop a short search. */
	while (work(self) && monotonic_ns() < until)
		continue;
}

static void release(void *self)
{
	struct trace_list *pane = self;

	cursor_release(&pane->cursor);
	trace_search_release(&pane->search);
}

const struct pane_type trace_pane = {
	.size = sizeof(struct trace_list),
	.keys = "Enter fold  u parent  ] next  l slowest child  e explain  p profile",
	.describe = describe,
	.draw = draw,
	.command = command,
	.key = on_key,
	.search = search,
	.update = update,
	.work = work,
	.subject = subject,
	.release = release,
};

void trace_pane_open(struct browser *browser, const struct cursor *at)
{
	struct trace_list *pane = pane_open(browser, &trace_pane);

	folds_reveal(&browser->folds, at);
	folds_set(&browser->folds, at, true, false);
	cursor_copy(&pane->cursor, at);
	pane->above = browser->height / 3;
}
