#include "cmd/browse/list.h"

/* A line is searched whole, whatever the screen cuts from it. */
#define SEARCHED_WIDTH 1024

ptrdiff_t lines_of_key(int key, size_t height)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		return -1;
	case PRESS_DOWN:
	case 'j':
		return 1;
	case PRESS_PAGE_UP:
	case 'b':
		return -(ptrdiff_t)height;
	case PRESS_PAGE_DOWN:
	case ' ':
		return (ptrdiff_t)height;
	case PRESS_HOME:
	case 'g':
		return -PTRDIFF_MAX;
	case PRESS_END:
	case 'G':
		return PTRDIFF_MAX;
	default:
		return 0;
	}
}

static size_t moved(size_t line, ptrdiff_t lines, size_t len)
{
	return lines < 0 ? line - MIN(line, (size_t)-lines)
			 : MIN(line + (size_t)lines, len - (len > 0));
}

bool list_key(void *self, int key)
{
	struct list *list = self;
	ptrdiff_t lines = lines_of_key(key, list->pane.browser->height);

	list->at = moved(list->at, lines, list->len);
	if (lines < -1 || lines > 1)
		list->top = moved(list->top, lines, list->len);
	return lines;
}

void list_draw(void *self)
{
	struct list *list = self;
	struct browser *browser = list->pane.browser;

	list->top = MIN(list->top, MIN(list->at, list->len - MIN(list->len, browser->height)));
	list->top = MAX(list->top, list->at + 1 - MIN(list->at + 1, browser->height));
	for (size_t i = list->top; i < MIN(list->len, list->top + browser->height); i++) {
		AUTO(buf) struct buf line = {0};
		enum style style = list->pane.type->print(self, i, &line, browser->width);

		screen_add(browser, buf_str(&line), style, i == list->at);
	}
}

void list_search(void *self, bool forward)
{
	struct list *list = self;
	struct browser *browser = list->pane.browser;

	for (size_t step = 1; step <= list->len; step++) {
		size_t line = (list->at + (forward ? step : list->len - step)) % list->len;
		AUTO(buf) struct buf text = {0};

		list->pane.type->print(self, line, &text, SEARCHED_WIDTH);
		if (browser_matches(browser, buf_str(&text))) {
			list->at = line;
			return;
		}
	}
	browser_say(browser, "no line has '%s'", browser->searched);
}
