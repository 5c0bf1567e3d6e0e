/* Lays out the screen: a title, a pane, what its cursor is on, its command, and a line of keys. */
#include <inttypes.h>

#include "base/escape.h"
#include "cmd/browse/browser.h"

#define DETAIL_LINES 2
#define MAX_COMMAND_LINES 3
#define HELP_KEY "? help"

static void add_line(struct browser *browser, const char *text, enum style style)
{
	AUTO(buf) struct buf line = {0};

	fit_text(&line, text, 0, browser->width + MARGIN);
	terminal_line(browser->line++, buf_str(&line), style);
}

void screen_add(struct browser *browser, const char *text, enum style style, bool has_cursor)
{
	AUTO(mem) char *line = str_format("%-*s%s", MARGIN, has_cursor ? ">" : "", text);

	add_line(browser, line, has_cursor ? STYLE_BAR : style);
}

/* `left` gives way. */
static void add_ends(struct browser *browser, const char *left, const char *right, enum style style)
{
	AUTO(buf) struct buf line = {0};

	fit_text(&line, left, 0, browser->width + MARGIN - text_width(right) - 1);
	buf_printf(&line, " %s", right);
	add_line(browser, buf_str(&line), style);
}

static void add_title(struct browser *browser, const char *title)
{
	const struct reading *reading = browser->reading;
	AUTO(mem) char *gaps = session_gaps(&reading->session);
	AUTO(buf) struct buf state = {0};

	if (reading->is_done)
		buf_printf(&state, "%" PRIu64 " events", browser->index->output.stage.sink.taken);
	else
		reading_print_progress(&state, reading);
	if (reading->notes.len || reading->has_failed)
		buf_puts(&state, "  ! notes");
	add_ends(browser, title, buf_str(&state), STYLE_BAR);
	AUTO(mem) char *incomplete = gaps ? str_format("incomplete: %s", gaps) : NULL;

	if (reading->has_failed || gaps)
		add_line(browser, reading->has_failed ? reading->failure.message : incomplete,
			 STYLE_ALARM);
}

/* Lines that a shell joins again. */
static void wrap_command(struct strings *lines, const struct browser *browser, struct pane *pane)
{
	AUTO(strings) struct strings words = {0};
	AUTO(buf) struct buf line = {0};
	const char *path = browser->file.path;

	pane->type->command(pane, &words);
	if (!words.len)
		return;
	strings_addf(&words, "%s%s", path[0] == '-' && path[1] ? "./" : "", path);
	buf_puts(&line, "$ kft report");
	vec_each(word, &words) {
		AUTO(buf) struct buf quoted = {0};
		int room = browser->width + (word == vec_last(&words) ? MARGIN : 0);

		escape_shell(&quoted, *word);
		/* An option stays with its value. */
		if (**word == '-' && word + 1 < vec_last(&words) && *word[1] != '-') {
			buf_putc(&quoted, ' ');
			escape_shell(&quoted, *++word);
		}
		if (text_width(buf_str(&line)) + 1 + text_width(buf_str(&quoted)) > room &&
		    lines->len + 1 < MAX_COMMAND_LINES) {
			strings_addf(lines, "%s \\", buf_str(&line));
			line.len = 0;
			buf_puts(&line, "   ");
		}
		buf_printf(&line, " %s", buf_str(&quoted));
	}
	strings_add(lines, buf_str(&line));
}

/* Returns the column of the terminal's cursor. */
static int add_prompt(struct browser *browser)
{
	struct prompt *prompt = &browser->prompt;
	const char *label = prompt->kind == '/' ? "search: " : "filters: ";
	AUTO(mem) char *before = str_ndup(buf_str(&prompt->text), prompt->at);
	AUTO(buf) struct buf line = {0};
	int room = browser->width + MARGIN - (int)strlen(label), at = text_width(before);
	int skip = MAX(at + 2 - room, 0);

	buf_puts(&line, label);
	fit_text(&line, buf_str(&prompt->text), skip, room);
	add_line(browser, buf_str(&line), STYLE_PLAIN);
	return (int)strlen(label) + at - skip;
}

void screen_draw(struct browser *browser)
{
	struct pane *pane = *vec_last(&browser->panes);
	const struct strings *message = &browser->message;
	AUTO(buf) struct buf title = {0};
	AUTO(buf) struct buf heading = {0};
	AUTO(strings) struct strings details = {0};
	AUTO(strings) struct strings foot = {0};
	AUTO(strings) struct strings command = {0};
	int width, height;

	terminal_begin(&width, &height);
	browser->width = width - MARGIN;
	browser->line = 0;
	pane->type->describe(pane, &title, &heading, &details);
	wrap_command(&command, browser, pane);
	/* The pane keeps most of a small screen. A message comes first, and details last. */
	size_t room = (size_t)height / 3,
	       said_room = message->len ? room : room - MIN(room, command.len);

	vec_each(text, message->len ? message : &details)
		wrap_text(&foot, *text, width,
			  message->len ? said_room : MIN(foot.len + DETAIL_LINES, said_room));
	size_t said = foot.len;

	vec_each(line, &command)
		if (said + command.len <= room)
			strings_add(&foot, *line);
	add_title(browser, buf_str(&title));
	if (heading.len)
		screen_add(browser, buf_str(&heading), STYLE_HEADING, false);
	int rule = height - (int)foot.len - 2;

	browser->height = (size_t)MAX(rule - browser->line, 1);
	pane->type->draw(pane);
	browser->line = MAX(rule, browser->line);
	heading.len = 0;
	buf_fill(&heading, '-', width);
	add_line(browser, buf_str(&heading), STYLE_FAINT);
	for (size_t i = 0; i < foot.len; i++)
		add_line(browser, foot.at[i],
			 i < said && message->len ? STYLE_HEADING : STYLE_PLAIN);
	browser->line = height - 1;
	if (!browser->prompt.kind)
		add_ends(browser, pane->type->keys, HELP_KEY, STYLE_BAR);
	terminal_end(browser->prompt.kind ? add_prompt(browser) : -1, height - 1);
}
