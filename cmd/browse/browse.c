/* The browser's loop, its stack of panes, and the keys that work on every pane. */
#include "cmd/browse/browse.h"

#include <signal.h>
#include <unistd.h>

#include "cmd/browse/browser.h"
#include "cmd/cmd.h"
#include "source/input.h"

/* The first pane is chosen once this many events have been read. */
#define FIRST_EVENTS 1000
#define TRIAL_RECORDS 250000

static const char *const help[] = {
	"Panes   p profile    t trace    T tasks    ! notes and warnings",
	"        c callers and callees of the function under the cursor",
	"        C its single calls, slowest first",
	"        e explain the call, function or task under the cursor",
	"        Enter open    Esc or Backspace back    q quit",
	"Moving  Up Down j k    PgUp PgDn b Space    Home End g G",
	"Tables  s S sort by the next or the previous column; * marks it",
	"        Tab between callers and callees",
	"Trace   Enter fold or unfold    Left Right fold, unfold, or go out and in",
	"        + - unfold or fold all that is below    < > scroll sideways",
	"        u parent    ] [ next or previous sibling",
	"        l slowest child    L slowest sibling",
	"Search  / part of a name, an event or a task, in either case; * is any text",
	"        n N next or previous match, in folded calls too",
	"Filter  f those of kft report, such as: -G vfs_read --comm cat",
	"",
	"The line after $ is the command that prints what the pane shows.",
};

void browser_say(struct browser *browser, const char *format, ...)
{
	struct buf text = {0};
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	vec_push(&browser->message, buf_detach(&text));
}

void browser_refuse(struct browser *browser, const struct error *err)
{
	error_describe(err, &browser->message);
}

bool browser_matches(const struct browser *browser, const char *text)
{
	vec_each(part, &browser->searched_parts) {
		if (!(text = strcasestr(text, *part)))
			return false;
		text += strlen(*part);
	}
	return true;
}

void *pane_open(struct browser *browser, const struct pane_type *type)
{
	struct pane *pane = mem_zalloc(type->size);

	*pane = (struct pane){type, browser, .is_stale = true};
	vec_push(&browser->panes, pane);
	return pane;
}

static void close_pane(struct browser *browser)
{
	struct pane *pane = browser->panes.at[--browser->panes.len];

	pane->type->release(pane);
	free(pane);
	if (browser->panes.len)
		(*vec_last(&browser->panes))->is_stale = true;
}

/* Brings back the last pane of this type as it was left, or opens one. */
static void show_pane(struct browser *browser, const struct pane_type *type)
{
	for (size_t i = browser->panes.len; i--;) {
		struct pane *pane = browser->panes.at[i];

		if (pane->type != type)
			continue;
		for (; i + 1 < browser->panes.len; i++)
			browser->panes.at[i] = browser->panes.at[i + 1];
		browser->panes.at[i] = pane;
		pane->is_stale = true;
		return;
	}
	pane_open(browser, type);
}

static struct pane *current_pane(const struct browser *browser)
{
	struct pane *pane = *vec_last(&browser->panes);

	if (pane->is_stale && pane->type->update)
		pane->type->update(pane);
	pane->is_stale = false;
	return pane;
}

/* Until now, an empty profile has stood in. */
static void open_first_pane(struct browser *browser)
{
	const struct index *index = browser->index;

	browser->awaits_events = false;
	if (output_source(index)->metadata->explained.on) {
		close_pane(browser);
		explain_pane_open(browser, (struct subject){0});
	} else if (index->rows.top->row.count &&
		   !(index->profile.has_calls && index->has_durations)) {
		close_pane(browser);
	}
	if (!browser->panes.len)
		pane_open(browser, &trace_pane);
}

static void after_step(struct browser *browser)
{
	struct reading *reading = browser->reading;
	struct error err;

	if ((errno = row_tree_error(&browser->index->rows))) {
		error_fill_errno(&err, "the rest is not read: cannot keep the index in %s",
				 temporary_folder());
		error_add_hint(&err, "set TMPDIR to a folder with room, or give filters");
		reading_fail(reading, &err);
	}
	if (reading->has_failed)
		browser_refuse(browser, &reading->failure);
	if (browser->awaits_events &&
	    (reading->is_done || browser->index->output.stage.sink.taken >= FIRST_EVENTS))
		open_first_pane(browser);
}

static void forget_reading(struct browser *browser)
{
	while (browser->panes.len)
		close_pane(browser);
	folds_release(&browser->folds);
	reading_free(browser->reading);
}

int browser_filter(struct browser *browser, const struct strings *words, struct error *err)
{
	struct reading *reading = reading_new(&browser->file, &index_output, words, err);
	bool was_in_trace = false;

	if (!reading)
		return -1;
	const uint64_t *events = &reading->session.output->stage.sink.taken;

	/* A mistyped name is usually known soon, and should not cost what is on the screen. */
	while (!*events && !reading->is_done &&
	       reading->session.pipeline.model->records < TRIAL_RECORDS)
		reading_step(reading);
	if (reading->has_failed && !*events) {
		*err = reading->failure;
		reading_free(reading);
		return -1;
	}
	vec_each(pane, &browser->panes)
		if ((*pane)->type == &profile_pane || (*pane)->type == &trace_pane)
			was_in_trace = (*pane)->type == &trace_pane;
	forget_reading(browser);
	browser->reading = reading;
	browser->index = (struct index *)reading->session.output;
	browser->awaits_events = !was_in_trace;
	pane_open(browser, was_in_trace ? &trace_pane : &profile_pane);
	after_step(browser);
	return 0;
}

static void search(struct browser *browser, bool forward)
{
	struct pane *pane = current_pane(browser);

	if (browser->searched)
		pane->type->search(pane, forward);
	else
		browser_say(browser, "nothing has been searched for; / starts a search");
}

static void accept_prompt(struct browser *browser)
{
	struct prompt *prompt = &browser->prompt;
	AUTO(strings) struct strings words = {0};
	AUTO(mem) char *copy = str_dup(buf_str(&prompt->text));
	const char *text = str_trim(copy);
	struct error err;

	/* Wrong filters stay in the prompt, to be corrected. */
	if (prompt->kind == 'f' && (prompt_get_words(prompt, &words, &err) < 0 ||
				    browser_filter(browser, &words, &err) < 0)) {
		browser_refuse(browser, &err);
		return;
	}
	if (prompt->kind == '/' && *text) {
		free(browser->searched);
		browser->searched = str_dup(text);
		strings_release(&browser->searched_parts);
		strings_split(&browser->searched_parts, text, "*");
	}
	if (prompt->kind == '/')
		search(browser, true);
	prompt->kind = 0;
}

static void open_prompt(struct browser *browser, char kind)
{
	AUTO(strings) struct strings words = {0};

	if (kind == 'f') {
		reading_copy_options(browser->reading, "", &words);
		browser_say(browser,
			    "such as: -G FUNC  -T FUNC  -e EVENT  -p PID  --comm NAME  -C CPU");
		browser_say(browser, "--slower-than 1ms  --time FROM,TO  --depth N; Ctrl-U clears");
	}
	prompt_set_words(&browser->prompt, &words);
	browser->prompt.kind = kind;
}

static void open_text(struct browser *browser, bool is_help)
{
	AUTO(strings) struct strings lines = {0};

	if (is_notice(*vec_last(&browser->panes)))
		close_pane(browser);
	for (size_t i = 0; is_help && i < ARRAY_SIZE(help); i++)
		strings_add(&lines, help[i]);
	if (!is_help)
		reading_describe(browser->reading, &lines);
	if (lines.len)
		text_pane_open(browser, is_help ? "Keys" : "Notes and warnings", &lines);
	else
		browser_say(browser, "there are no notes");
}

static void open_subject(struct browser *browser, struct pane *pane, int key)
{
	struct subject subject =
		pane->type->subject ? pane->type->subject(pane) : (struct subject){0};

	if (key == 'e')
		explain_pane_open(browser, subject);
	else if (!subject.func)
		browser_say(browser, "the cursor is not on a function");
	else if (browser->index->output.display->lacks & LACKS_DURATIONS)
		browser_say(browser, "the trace has no durations");
	else if (key == 'c')
		function_pane_open(browser, subject.func);
	else
		calls_pane_open(browser, subject.func, subject.caller);
}

/* These two return false to quit. */
static bool take_common_key(struct browser *browser, struct pane *pane, int key)
{
	if (key == 'p' || key == 't' || key == 'T')
		show_pane(browser, key == 'p'	? &profile_pane
				   : key == 't' ? &trace_pane
						: &tasks_pane);
	else if (key == 'c' || key == 'C' || key == 'e')
		open_subject(browser, pane, key);
	else if (key == '/' || key == 'f')
		open_prompt(browser, (char)key);
	else if (key == 'n' || key == 'N')
		search(browser, key == 'n');
	else if (key == '?' || key == 'h' || key == '!')
		open_text(browser, key != '!');
	else if (key != PRESS_ESCAPE && key != PRESS_BACKSPACE && key != PRESS_LEFT)
		return key != 'q';
	else if (browser->panes.len > 1)
		close_pane(browser);
	else
		browser_say(browser, "this is the first pane; q quits");
	return true;
}

static bool take_key(struct browser *browser, int key)
{
	struct pane *pane = current_pane(browser);

	strings_release(&browser->message);
	browser->awaits_events = false;
	if (browser->prompt.kind && key == PRESS_ENTER)
		accept_prompt(browser);
	else if (browser->prompt.kind && key == PRESS_ESCAPE)
		browser->prompt.kind = 0;
	else if (browser->prompt.kind)
		prompt_edit(&browser->prompt, key);
	else if (!pane->type->key(pane, key))
		return take_common_key(browser, pane, key);
	return true;
}

/* The pane's own work comes first. Returns whether there is more. */
static bool work(struct browser *browser)
{
	uint64_t until = monotonic_ns() + FRAME_TIME;
	bool awaited_events = browser->awaits_events;

	do {
		struct pane *pane = *vec_last(&browser->panes);

		if (!pane->type->work || !pane->type->work(pane)) {
			if (browser->reading->is_done)
				return false;
			reading_step(browser->reading);
			after_step(browser);
		}
		(*vec_last(&browser->panes))->is_stale = true;
	} while (monotonic_ns() < until && !terminal_has_key() &&
		 browser->awaits_events == awaited_events);
	return true;
}

static void run(struct browser *browser)
{
	for (bool is_busy = true;; is_busy = work(browser)) {
		current_pane(browser);
		screen_draw(browser);
		int key = terminal_key(!is_busy);

		if (key == PRESS_QUIT || (key != PRESS_NOTHING && !take_key(browser, key)))
			return;
	}
}

/* As `kft report` does, so that it stays on the terminal. */
static int tell_notes(const struct reading *reading)
{
	AUTO(mem) char *gaps = reading->is_done ? NULL : session_gaps(&reading->session);

	vec_each(each, &reading->notes)
		diag_print(each->level, "%s", each->text);
	if (gaps)
		warn("%s", gaps);
	return reading->has_failed ? fail(&reading->failure) : 0;
}

static void browser_release(struct browser *browser)
{
	forget_reading(browser);
	vec_free(&browser->panes);
	browsed_file_release(&browser->file);
	buf_release(&browser->prompt.text);
	free(browser->searched);
	strings_release(&browser->searched_parts);
	strings_release(&browser->message);
}

int browse(const char *path, const struct strings *filters, enum profile_column sort)
{
	AUTO(browser) struct browser browser = {.file = {.path = path, .fd = -1}, .sort = sort};
	struct error err;

	if (terminal_check(&err) < 0 || browsed_file_keep(&browser.file, &err) < 0 ||
	    browser_filter(&browser, filters, &err) < 0 ||
	    terminal_open(color_wanted(STDOUT_FILENO), &err) < 0)
		return fail(&err);
	run(&browser);
	terminal_close();
	int status = tell_notes(browser.reading);

	if (terminal_was_interrupted())
		raise(SIGINT);
	return status;
}
