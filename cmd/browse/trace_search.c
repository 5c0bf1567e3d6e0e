#include "cmd/browse/trace_search.h"

#define ROWS_PER_STEP 8192

/* Many rows have one name or one task, so `verdicts` keeps the answer. A `key` of 0 has none. */
static bool is_match(struct trace_search *search, uint64_t key, const struct row *row, bool by_task,
		     struct buf *text)
{
	static const bool verdicts[] = {false, true};
	const struct browser *browser = search->browser;
	const bool *verdict = key ? map_get(&search->verdicts, key) : NULL;

	if (verdict)
		return *verdict;
	const struct indexed_task *task = by_task ? index_task(browser->index, row) : NULL;

	text->len = 0;
	if (task)
		print_task(text, task->comm, task->id);
	else
		index_print_row(text, browser->index, row);
	verdict = &verdicts[browser_matches(browser, buf_str(text))];
	if (key)
		map_put(&search->verdicts, key, (void *)verdict);
	return *verdict;
}

/* Only a root's line has its task. */
static bool row_matches(struct trace_search *search, const struct cursor *at, struct buf *text)
{
	const struct row *row = cursor_row(at);

	return is_match(search, row->text ? 0 : row->func, row, false, text) ||
	       (cursor_depth(at) == 1 && !(row->flags & ROW_LOSS) &&
		is_match(search, ~row->task, row, true, text));
}

void trace_search_start(struct trace_search *search, struct browser *browser,
			const struct cursor *from, bool forward)
{
	trace_search_release(search);
	*search = (struct trace_search){.is_on = true,
					.browser = browser,
					.forward = forward,
					.last_id = browser->reading->is_done ? cursor_row(from)->id
									     : 0};
	cursor_copy(&search->cursor, from);
}

enum search_state trace_search_step(struct trace_search *search)
{
	struct browser *browser = search->browser;
	struct cursor *at = &search->cursor;
	AUTO(buf) struct buf text = {0};

	if (!search->is_on)
		return SEARCH_IDLE;
	cursor_refresh(at);
	for (size_t i = 0; i < ROWS_PER_STEP && search->is_on; i++) {
		bool wraps = search->forward ? !cursor_next(at, NULL) : !cursor_previous(at, NULL);

		if (wraps && !browser->reading->is_done)
			return SEARCH_IDLE;
		if (wraps && search->forward)
			cursor_first(at);
		else if (wraps)
			cursor_last(at, NULL);
		if (row_matches(search, at, &text)) {
			search->is_on = false;
			if (wraps || search->has_wrapped)
				browser_say(browser, "the search went round past the %s",
					    search->forward ? "end" : "start");
			return SEARCH_FOUND;
		}
		if (cursor_row(at)->id == search->last_id || (wraps && search->has_wrapped)) {
			search->is_on = false;
			browser_say(browser, "no call, event or task has '%s'", browser->searched);
		}
		search->has_wrapped |= wraps;
	}
	return SEARCH_BUSY;
}

void trace_search_release(struct trace_search *search)
{
	cursor_release(&search->cursor);
	map_release(&search->verdicts);
}
