/* The profile, and the same table for one function with its callers and callees. */
#include <ctype.h>
#include <inttypes.h>

#include "cmd/browse/list.h"

#define LEAST_NAME_WIDTH 32
#define USUAL_NAME_WIDTH 60

enum section {
	SECTION_FUNCTIONS,
	SECTION_CALLERS,
	SECTION_CALLEES,
};

struct profile_line {
	enum section section;
	struct profile_row row; /* a heading has no label */
};

struct profile_list {
	struct list list;
	const struct label *func; /* NULL for the whole profile */
	struct {
		VEC(struct profile_line);
	} lines;
	uint64_t cut;
	enum profile_column sorted;
};

static int compare_rows(const void *a, const void *b, void *sort)
{
	return profile_row_compare(a, b, *(enum profile_column *)sort);
}

static void add_section(struct profile_list *pane, enum section section, struct call_choice choice)
{
	AUTO(profile_rows) struct profile_rows rows = {0};

	profile_rows_choose(&rows, &pane->list.pane.browser->index->profile, choice);
	if (rows.len)
		qsort_r(rows.at, rows.len, sizeof(*rows.at), compare_rows, &pane->sorted);
	if (section == SECTION_FUNCTIONS)
		pane->cut = rows.cut;
	else
		vec_push(&pane->lines, (struct profile_line){.section = section});
	vec_each(row, &rows)
		if (section != SECTION_FUNCTIONS || !pane->func || row->label == pane->func)
			vec_push(&pane->lines, (struct profile_line){section, *row});
}

static const struct profile_line *line_at_cursor(const struct profile_list *pane)
{
	static const struct profile_line none;

	return pane->lines.len ? &pane->lines.at[pane->list.at] : &none;
}

/* As rows change places, the cursor stays on its function, unless it is on the first line. */
static void update(void *self)
{
	struct profile_list *pane = self;
	const struct browser *browser = pane->list.pane.browser;
	struct profile_line was = *line_at_cursor(pane);
	AUTO(buf) struct buf name = {0};

	pane->lines.len = 0;
	pane->sorted = browser->sort;
	if (browser->index->has_durations)
		add_section(pane, SECTION_FUNCTIONS, (struct call_choice){0});
	if (pane->func) {
		label_print(&name, pane->func);
		add_section(pane, SECTION_CALLERS,
			    (struct call_choice){.func = buf_str(&name), .is_exact = true});
		add_section(pane, SECTION_CALLEES,
			    (struct call_choice){.caller = buf_str(&name), .is_exact = true});
	}
	pane->list.len = pane->lines.len;
	vec_each(line, &pane->lines)
		if (pane->list.at && line->section == was.section &&
		    line->row.label == was.row.label)
			pane->list.at = (size_t)(line - pane->lines.at);
}

/* A bit for each column that fits. The sorted one always does. */
static unsigned int columns_for(const struct profile_list *pane, int width, int *name_width)
{
	static const enum profile_column by_need[] = {PROFILE_TOTAL, PROFILE_SELF, PROFILE_COUNT,
						      PROFILE_MAX,   PROFILE_AVG,  PROFILE_P99,
						      PROFILE_P50,   PROFILE_MIN};
	unsigned int shown = pane->sorted == PROFILE_FUNC ? 0 : 1U << pane->sorted;

	for (size_t i = 0; i < ARRAY_SIZE(by_need); i++)
		if (width - (__builtin_popcount(shown) + 1) * CELL_WIDTH >= LEAST_NAME_WIDTH)
			shown |= 1U << by_need[i];
	*name_width = width - __builtin_popcount(shown) * CELL_WIDTH;
	if (width == pane->list.pane.browser->width)
		*name_width = MIN(*name_width, USUAL_NAME_WIDTH);
	return shown;
}

static enum style print_line(void *self, size_t number, struct buf *out, int width)
{
	const struct profile_list *pane = self;
	const struct profile_line *line = &pane->lines.at[number];
	AUTO(buf) struct buf name = {0};
	int name_width;
	unsigned int shown = columns_for(pane, width, &name_width);

	if (!line->row.label) {
		bool has_rows = line < vec_last(&pane->lines) && line[1].section == line->section;

		buf_puts(out, line->section == SECTION_CALLERS ? "is called by"
			      : has_rows		       ? "calls"
							       : "calls nothing that was traced");
		return STYLE_HEADING;
	}
	buf_puts(&name, line->section == SECTION_FUNCTIONS ? "" : "  ");
	label_print(&name, line->row.label);
	fit_name(out, buf_str(&name), name_width);
	if (shown & 1U << PROFILE_COUNT)
		buf_printf(out, "%*" PRId64, CELL_WIDTH, line->row.figures[PROFILE_COUNT]);
	for (size_t i = PROFILE_TOTAL; i < PROFILE_COLUMNS; i++)
		if (shown & 1U << i)
			print_time_cell(out, line->row.figures[i]);
	return STYLE_PLAIN;
}

static void print_heading(const struct profile_list *pane, struct buf *out)
{
	int name_width;
	unsigned int shown = columns_for(pane, pane->list.pane.browser->width, &name_width);

	fit_text(out, pane->sorted == PROFILE_FUNC ? "*FUNCTION" : "FUNCTION", 0, name_width);
	for (size_t i = PROFILE_COUNT; i < PROFILE_COLUMNS; i++) {
		AUTO(mem)
		char *title = str_format("%s%s", i == pane->sorted ? "*" : "",
					 profile_column_words[i].name);

		for (char *letter = title; *letter; letter++)
			*letter = (char)toupper(*letter);
		if (shown & 1U << i)
			buf_printf(out, "%*s", CELL_WIDTH, title);
	}
}

/* The whole name, and the figures that have no column. */
static void add_details(const struct profile_list *pane, struct strings *details)
{
	unsigned int shown = columns_for(pane, pane->list.pane.browser->width, &(int){0});
	const struct profile_line *line = line_at_cursor(pane);
	AUTO(buf) struct buf text = {0};

	if (!line->row.label)
		return;
	label_print(&text, line->section == SECTION_CALLERS ? pane->func : line->row.label);
	if (line->section != SECTION_FUNCTIONS) {
		buf_puts(&text, " from ");
		label_print(&text, line->section == SECTION_CALLERS ? line->row.label : pane->func);
	}
	for (size_t i = PROFILE_TOTAL; i < PROFILE_COLUMNS; i++) {
		if (shown & 1U << i || line->row.figures[i] == NO_NUMBER)
			continue;
		buf_printf(&text, ", %s ", profile_column_words[i].name);
		buf_duration(&text, line->row.figures[i]);
	}
	strings_add(details, buf_str(&text));
	if (line->row.cut)
		strings_addf(details, "left out: %" PRIu64 " cut call%s, with an end not seen",
			     line->row.cut, plural(line->row.cut));
}

static void describe(void *self, struct buf *title, struct buf *heading, struct strings *details)
{
	const struct profile_list *pane = self;

	if (pane->func) {
		buf_puts(title, "Callers and callees of ");
		label_print(title, pane->func);
	} else {
		buf_printf(title, "Profile: %zu function%s", pane->lines.len,
			   plural(pane->lines.len));
		if (pane->cut)
			buf_printf(title, ", %" PRIu64 " cut call%s", pane->cut, plural(pane->cut));
	}
	print_heading(pane, heading);
	add_details(pane, details);
}

static void draw(void *self)
{
	const struct profile_list *pane = self;
	struct browser *browser = pane->list.pane.browser;

	list_draw(self);
	if (!pane->lines.len && browser->reading->is_done && !browser->reading->has_failed)
		screen_add(browser, "No function calls were timed; t shows the trace.", STYLE_PLAIN,
			   false);
}

static void command(void *self, struct strings *words)
{
	const struct profile_list *pane = self;

	strings_add(words, profile_output.name);
	reading_copy_options(pane->list.pane.browser->reading, "", words);
	if (pane->func)
		command_add_label(words,
				  line_at_cursor(pane)->section == SECTION_CALLEES ? "--called-by"
										   : "--callers-of",
				  pane->func);
	if (pane->sorted == PROFILE_TOTAL)
		return;
	strings_add(words, "--sort");
	strings_add(words, profile_column_words[pane->sorted].name);
}

static struct subject subject(void *self)
{
	const struct profile_list *pane = self;
	const struct profile_line *line = line_at_cursor(pane);

	if (!line->row.label)
		return (struct subject){.func = pane->func};
	if (line->section == SECTION_CALLERS)
		return (struct subject){.func = pane->func, .caller = line->row.label};
	return (struct subject){.func = line->row.label,
				.caller = line->section == SECTION_CALLEES ? pane->func : NULL};
}

static void open_line(struct profile_list *pane)
{
	const struct label *label = line_at_cursor(pane)->row.label;
	struct subject calls = subject(pane);

	if (label && label != pane->func && label->kind != LABEL_GAP)
		function_pane_open(pane->list.pane.browser, label);
	else if (calls.func)
		calls_pane_open(pane->list.pane.browser, calls.func, calls.caller);
}

static void go_to_next_section(struct profile_list *pane)
{
	enum section section = line_at_cursor(pane)->section;

	for (size_t step = 0; step < pane->lines.len; step++) {
		pane->list.at = (pane->list.at + 1) % pane->lines.len;
		if (line_at_cursor(pane)->section != section && line_at_cursor(pane)->row.label)
			return;
	}
}

static bool on_key(void *self, int key)
{
	struct profile_list *pane = self;
	enum profile_column *sort = &pane->list.pane.browser->sort;

	if (key == 's' || key == 'S') {
		*sort = (*sort + (key == 's' ? 1 : PROFILE_COLUMNS - 1)) % PROFILE_COLUMNS;
		pane->list.at = 0;
		pane->list.pane.is_stale = true;
	} else if (key == PRESS_ENTER || key == PRESS_RIGHT) {
		open_line(pane);
	} else if (key == PRESS_TAB) {
		go_to_next_section(pane);
	} else {
		return list_key(self, key);
	}
	return true;
}

static void release(void *self)
{
	vec_free(&((struct profile_list *)self)->lines);
}

#define PROFILE_HOOKS                                                                  \
	.size = sizeof(struct profile_list), .describe = describe, .draw = draw,       \
	.command = command, .key = on_key, .search = list_search, .print = print_line, \
	.update = update, .subject = subject, .release = release

const struct pane_type profile_pane = {
	PROFILE_HOOKS,
	.keys = "Enter callers and callees  C single calls  s sort  t trace  / search",
};

void function_pane_open(struct browser *browser, const struct label *func)
{
	static const struct pane_type function_pane = {
		PROFILE_HOOKS,
		.keys = "Enter open  C single calls  Tab callers, callees  s sort  Esc back",
	};

	((struct profile_list *)pane_open(browser, &function_pane))->func = func;
}
