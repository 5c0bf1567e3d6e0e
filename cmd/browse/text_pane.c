/* A pane of plain lines: the keys, the warnings, or what `kft report explain` prints. */
#include "cmd/browse/list.h"

#define HANGING_INDENT 4

struct text_list {
	struct list list;
	const char *title;
	struct strings text;
	struct strings lines; /* `text`, wrapped to `width` */
	int width;
	struct reading *reading; /* that prints the text; or NULL */
};

static bool work(void *self)
{
	struct text_list *pane = self;
	struct reading *reading = pane->reading;

	if (!reading || reading->is_done)
		return false;
	reading_step(reading);
	if (!reading->is_done)
		return true;
	for (char *rest = buf_str(&reading->out.buf); rest && *rest;)
		strings_add(&pane->text, strsep(&rest, "\n"));
	if (pane->text.len && (reading->notes.len || reading->has_failed))
		strings_add(&pane->text, "");
	reading_describe(reading, &pane->text);
	pane->width = 0;
	return true;
}

/* The rest of a long line is indented further than its start. */
static void add_wrapped(struct text_list *pane, const char *text)
{
	AUTO(strings) struct strings head = {0};
	AUTO(strings) struct strings rest = {0};
	int indent = MIN((int)strspn(text, " ") + HANGING_INDENT, pane->width / 2);

	wrap_text(&head, text, pane->width, 2);
	strings_add(&pane->lines, head.at[0]);
	if (head.len > 1)
		wrap_text(&rest, head.at[1], pane->width - indent, SIZE_MAX);
	vec_each(line, &rest)
		strings_addf(&pane->lines, "%*s%s", indent, "", *line);
}

static void draw(void *self)
{
	struct text_list *pane = self;
	struct browser *browser = pane->list.pane.browser;
	AUTO(buf) struct buf progress = {0};

	if (pane->width != browser->width) {
		pane->width = browser->width;
		strings_release(&pane->lines);
		vec_each(text, &pane->text)
			add_wrapped(pane, *text);
		pane->list.len = pane->lines.len;
		pane->list.at = MIN(pane->list.at, pane->lines.len - (pane->lines.len > 0));
	}
	list_draw(self);
	if (!pane->reading || pane->reading->is_done)
		return;
	reading_print_progress(&progress, pane->reading);
	screen_add(browser, buf_str(&progress), STYLE_FAINT, false);
}

static enum style print_line(void *self, size_t line, struct buf *out, int width)
{
	(void)width;
	buf_puts(out, ((struct text_list *)self)->lines.at[line]);
	return STYLE_PLAIN;
}

static void describe(void *self, struct buf *title, struct buf *heading, struct strings *details)
{
	(void)heading, (void)details;
	buf_puts(title, ((struct text_list *)self)->title);
}

static void command(void *self, struct strings *words)
{
	const struct reading *reading = ((struct text_list *)self)->reading;

	if (!reading)
		return;
	strings_add(words, explain_output.name);
	reading_copy_options(reading, "", words);
}

static void release(void *self)
{
	struct text_list *pane = self;

	strings_release(&pane->text);
	strings_release(&pane->lines);
	reading_free(pane->reading);
}

static const struct pane_type text_pane = {
	.size = sizeof(struct text_list),
	.keys = "Esc back  / search",
	.describe = describe,
	.draw = draw,
	.command = command,
	.key = list_key,
	.search = list_search,
	.print = print_line,
	.work = work,
	.release = release,
};

void text_pane_open(struct browser *browser, const char *title, struct strings *lines)
{
	struct text_list *pane = pane_open(browser, &text_pane);

	pane->title = title;
	pane->text = *lines;
	*lines = (struct strings){0};
}

bool is_notice(const struct pane *pane)
{
	return pane->type == &text_pane && !((const struct text_list *)pane)->reading;
}

/* One call is explained whole, so the browser's filters apply only to a wider subject. */
static void add_options(struct strings *words, const struct browser *browser,
			struct subject subject)
{
	command_add_filters(words, browser, subject,
			    subject.is_one_call ? NULL
			    : subject.func	? "graph-funcs trace-funcs"
						: "");
	if (subject.func) {
		strings_add(words, "-G");
		strings_add(words, subject.func->text);
	}
	if (subject.is_one_call) {
		command_add_time(words, subject.from, subject.to);
		strings_split(words, "--top 1", " ");
	}
}

void explain_pane_open(struct browser *browser, struct subject subject)
{
	AUTO(strings) struct strings words = {0};
	struct error err;

	add_options(&words, browser, subject);
	struct reading *reading = reading_new(&browser->file, &explain_output, &words, &err);

	if (!reading) {
		browser_refuse(browser, &err);
		return;
	}
	struct text_list *pane = pane_open(browser, &text_pane);

	pane->title = subject.is_one_call ? "One call, explained" : "Calls, explained";
	pane->reading = reading;
}
