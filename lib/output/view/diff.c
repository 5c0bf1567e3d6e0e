#include "output/view/diff.h"

#include "output/view/flame_page.h"

/* In text, this many rows of each kind of change show by default. */
#define DIFF_TEXT_ROWS 15

enum {
	BEFORE,
	AFTER,
	SIDES
};

enum change {
	APPEARED,
	VANISHED,
	CHANGED,
	CHANGE_KINDS
};

static const char *const change_names[] = {"appeared", "vanished", "changed"};

/* A function's, or a path's. */
struct row {
	const struct label *label;
	const struct path *path; /* NULL for a function */
	bool seen[SIDES];
	uint64_t cost[SIDES], count[SIDES];
};

struct rows {
	VEC(struct row);
};

struct diff {
	struct path_view view;
	struct path_view *before;
	const struct path_tree *trees[SIDES];
	bool flame;
};

static void rows_release(struct rows *rows)
{
	vec_free(rows);
}

static enum change change_of(const struct row *row)
{
	return !row->seen[BEFORE] ? APPEARED : !row->seen[AFTER] ? VANISHED : CHANGED;
}

static int64_t delta_of(const struct row *row)
{
	return (int64_t)row->cost[AFTER] - (int64_t)row->cost[BEFORE];
}

static void keep_if_changed(struct rows *rows, const struct row *row)
{
	if (row->seen[BEFORE] != row->seen[AFTER] || delta_of(row) ||
	    row->count[BEFORE] != row->count[AFTER])
		vec_push(rows, *row);
}

/* `open` counts how often each label is on the way here, since recursion counts once. */
static void add_up_functions(struct row *functions, uint32_t *open, const struct path_tree *tree,
			     const struct path *parent, int side)
{
	for (const struct path *path = parent->child; path; path = path->sibling) {
		struct row *row = &functions[path->label->id];
		bool is_outermost = !open[path->label->id]++;

		row->label = path->label;
		row->seen[side] = true;
		if (is_outermost)
			row->cost[side] = sum_of(row->cost[side], path->total);
		if (is_outermost || tree->is_timed)
			row->count[side] += path->count;
		add_up_functions(functions, open, tree, path, side);
		open[path->label->id]--;
	}
}

static void compare_functions(struct rows *rows, const struct diff *diff, size_t label_count)
{
	AUTO(mem) struct row *functions = mem_zalloc(label_count * sizeof(*functions));
	AUTO(mem) uint32_t *open = mem_zalloc(label_count * sizeof(*open));

	for (int side = BEFORE; side < SIDES; side++)
		add_up_functions(functions, open, diff->trees[side], &diff->trees[side]->root,
				 side);
	for (size_t i = 0; i < label_count; i++)
		keep_if_changed(rows, &functions[i]);
}

/* All that is under such a path is new or gone too, so it has one row with the whole cost. */
static void add_lone_path(struct rows *rows, const struct path *path, int side)
{
	struct row row = {.label = path->label, .path = path};

	row.seen[side] = true;
	row.cost[side] = path->total;
	row.count[side] = path->count;
	vec_push(rows, row);
}

/* Each unit of cost is in one row only, so the changes add up to that of the whole. */
static void compare_paths(struct rows *rows, const struct diff *diff, const struct path *before,
			  const struct path *after)
{
	for (const struct path *old = before->child; old; old = old->sibling)
		if (!path_find(diff->trees[AFTER], after, old->label))
			add_lone_path(rows, old, BEFORE);
	for (const struct path *path = after->child; path; path = path->sibling) {
		const struct path *old = path_find(diff->trees[BEFORE], before, path->label);

		if (!old) {
			add_lone_path(rows, path, AFTER);
			continue;
		}
		struct row row = {.label = path->label,
				  .path = path,
				  .seen = {true, true},
				  .cost = {old->self, path->self},
				  .count = {old->count, path->count}};

		if (delta_of(&row) ||
		    (diff->trees[AFTER]->is_timed && path->label->kind != LABEL_TASK))
			keep_if_changed(rows, &row);
		compare_paths(rows, diff, old, path);
	}
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;
	int order = descending((uint64_t)llabs(delta_of(x)), (uint64_t)llabs(delta_of(y)));

	order = order ?: label_compare(x->label, y->label);
	order = order ?: (int)change_of(x) - (int)change_of(y);
	return order || !x->path ? order : descending(y->path->id, x->path->id);
}

static const struct column record_columns[] = {
	{"kind", NULL, COLUMN_TEXT},
	{"change", NULL, COLUMN_TEXT},
	{"func", NULL, COLUMN_TEXT},
	{"delta", NULL, COLUMN_NUMBER},
	{"before", NULL, COLUMN_NUMBER},
	{"after", NULL, COLUMN_NUMBER},
	{"unit", NULL, COLUMN_TEXT},
	{"count_before", NULL, COLUMN_NUMBER},
	{"count_after", NULL, COLUMN_NUMBER},
	{"module", NULL, COLUMN_TEXT},
	{"incomplete", NULL, COLUMN_FLAG},
	{"path", NULL, COLUMN_TEXT},
	{0},
};

static void add_record(const struct diff *diff, struct table *table, const struct row *row)
{
	AUTO(buf) struct buf path = {0};

	if (row->path)
		path_print_folded(&path, row->path);
	const union cell cells[] = {
		{.text = row->path ? "path" : "function"},
		{.text = change_names[change_of(row)]},
		{.text = row->label->text},
		{.number = delta_of(row)},
		{.number = (int64_t)row->cost[BEFORE]},
		{.number = (int64_t)row->cost[AFTER]},
		{.text = diff->trees[AFTER]->is_timed ? "ns" : "stacks"},
		{.number = (int64_t)row->count[BEFORE]},
		{.number = (int64_t)row->count[AFTER]},
		{.text = row->label->module},
		{.flag = diff->view.output.gaps},
		{.text = row->path ? buf_str(&path) : NULL},
	};

	table_add(table, cells);
}

static void print_steps(struct buf *out, const struct path *path)
{
	if (path->depth > 1) {
		print_steps(out, path->parent);
		buf_puts(out, " > ");
	}
	label_print(out, path->label);
}

static void add_line(const struct diff *diff, struct table *table, const struct row *row)
{
	enum change change = change_of(row);
	int64_t delta = delta_of(row);
	const char *word = change != CHANGED ? change_names[change]
			   : delta > 0	     ? "grew"
			   : delta < 0	     ? "shrank"
					     : "changed";
	AUTO(buf) struct buf name = {0};

	if (row->path)
		print_steps(&name, row->path);
	else
		label_print(&name, row->label);
	union cell cells[] = {
		{.text = word},
		{.number = delta},
		{.number = row->seen[BEFORE] ? (int64_t)row->cost[BEFORE] : NO_NUMBER},
		{.number = row->seen[AFTER] ? (int64_t)row->cost[AFTER] : NO_NUMBER},
		{.number = (int64_t)row->count[BEFORE]},
		{.number = (int64_t)row->count[AFTER]},
		{.text = buf_str(&name)},
	};

	if (!diff->trees[AFTER]->is_timed)
		cells[4].text = name.data;
	table_add(table, cells);
}

/* Adds the largest of each kind of change, and returns how many it has left out. */
static size_t add_largest(const struct diff *diff, struct table *table, struct rows *rows)
{
	bool is_text = table->format == TABLE_TEXT;
	size_t most = (size_t)diff->view.output.top ?: is_text ? DIFF_TEXT_ROWS : SIZE_MAX;
	size_t added[CHANGE_KINDS] = {0}, left_out = 0;

	vec_sort(rows, compare_rows);
	vec_each(row, rows) {
		if (added[change_of(row)]++ < most)
			(is_text ? add_line : add_record)(diff, table, row);
		else
			left_out++;
	}
	return left_out;
}

static void print_section(const struct diff *diff, const char *title, struct rows *rows)
{
	const struct column timed[] = {
		{"change", "CHANGE", COLUMN_TEXT},
		{"delta", "BY", COLUMN_TIME},
		{"before", "BEFORE", COLUMN_TIME},
		{"after", "AFTER", COLUMN_TIME},
		{"count_before", "CALLS", COLUMN_NUMBER},
		{"count_after", "NOW", COLUMN_NUMBER},
		{"name", title, COLUMN_TEXT},
		{0},
	};
	const struct column counted[] = {
		{"change", "CHANGE", COLUMN_TEXT},   {"delta", "BY", COLUMN_NUMBER},
		{"before", "BEFORE", COLUMN_NUMBER}, {"after", "AFTER", COLUMN_NUMBER},
		{"name", title, COLUMN_TEXT},	     {0},
	};
	AUTO(table)
	struct table table = {.columns = diff->trees[AFTER]->is_timed ? timed : counted,
			      .out = diff->view.output.out};
	size_t left_out = add_largest(diff, &table, rows);

	buf_putc(&diff->view.output.out->buf, '\n');
	table_finish(&table);
	if (left_out)
		buf_printf(&diff->view.output.out->buf, "and %zu smaller, which --top N shows\n",
			   left_out);
}

static void print_totals(const struct diff *diff)
{
	bool is_timed = diff->trees[AFTER]->is_timed;
	struct buf *out = &diff->view.output.out->buf;

	for (int side = BEFORE; side < SIDES; side++) {
		buf_puts(out, side == AFTER ? " before, " : is_timed ? "time: " : "stacks: ");
		(is_timed ? buf_duration : buf_i64)(out, (int64_t)diff->trees[side]->root.total);
	}
	buf_puts(out, " after\n");
}

static void print_tables(const struct diff *diff)
{
	const struct output *output = &diff->view.output;
	const struct path_tree *before = diff->trees[BEFORE], *after = diff->trees[AFTER];
	AUTO(table)
	struct table table = {
		.columns = record_columns, .format = output->format, .out = output->out};
	AUTO(rows) struct rows paths = {0};
	AUTO(rows) struct rows functions = {0};

	compare_paths(&paths, diff, &before->root, &after->root);
	compare_functions(&functions, diff, output->labeller.labels->len);
	if (output->format != TABLE_TEXT) {
		add_largest(diff, &table, &paths);
		add_largest(diff, &table, &functions);
		table_finish(&table);
		return;
	}
	print_totals(diff);
	if (paths.len)
		print_section(diff, "PATH", &paths);
	if (functions.len)
		print_section(diff, "FUNCTION", &functions);
	if (!paths.len && !functions.len)
		buf_puts(&output->out->buf, "nothing changed\n");
	print_caveats(output->out, output->gaps, before->cut + after->cut);
}

static void finish(void *self)
{
	const struct diff *diff = self;

	if (diff->flame)
		flame_page_print(&diff->view, diff->before);
	else
		print_tables(diff);
}

/* A side in which nothing happened has an empty tree, so that all of the other's is new or gone. */
static const struct path_tree *tree_of(struct path_view *side, const struct path_view *other,
				       enum path_source source, struct error *err)
{
	bool of_stacks = source == PATHS_OF_STACKS;
	const struct path_tree *others = of_stacks ? &other->paths.stacks : &other->paths.calls;
	const struct path_tree *tree = paths_finish(&side->paths, source, err);

	if (!tree && others->all.len && !side->output.stage.sink.taken)
		return of_stacks ? &side->paths.stacks : &side->paths.calls;
	if (!tree)
		error_add_prefix(err, "%s", output_source(side)->name);
	return tree;
}

/* Stacks, if both have them or if there is nothing else. */
static enum path_source common_source(const struct paths *a, const struct paths *b)
{
	if (a->stacks.all.len && b->stacks.all.len)
		return PATHS_OF_STACKS;
	if (a->calls.all.len || b->calls.all.len)
		return PATHS_OF_CALLS;
	return a->stacks.all.len || b->stacks.all.len ? PATHS_OF_STACKS : PATHS_EITHER;
}

static int check(void *self, struct error *err)
{
	struct diff *diff = self;
	enum path_source source =
		diff->view.source ?: common_source(&diff->before->paths, &diff->view.paths);

	diff->trees[BEFORE] = tree_of(diff->before, &diff->view, source, err);
	if (diff->trees[BEFORE])
		diff->trees[AFTER] = tree_of(&diff->view, diff->before, source, err);
	diff->before->tree = diff->trees[BEFORE];
	diff->view.tree = diff->trees[AFTER];
	return diff->trees[AFTER] ? 0 : -1;
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct diff *diff = self;
	struct output *output = self;

	diff->view.is_compared = true;
	output->keeps_stdout = diff->flame;
	if (!diff->flame || (output->format == TABLE_TEXT && !output->top))
		return path_view_prepare(self, spec, err);
	error_fill(err, EINVAL, STATUS_USAGE, "--flame makes a web page, and --%s is for a table",
		   output->top			  ? "top"
		   : output->format == TABLE_JSON ? "json"
						  : "csv");
	return error_hint(err, "leave out one or the other");
}

void diff_pair(struct output *before, struct output *after)
{
	((struct diff *)after)->before = (struct path_view *)before;
	after->labeller.labels = &before->labels;
}

static const struct option_spec options[] = {
	OPT_TOP,
	PATH_OPTIONS,
	OPT_MEMBER_FLAG(0, "flame", struct diff, flame, "diff: a flame graph, coloured by change"),
	OPT_END(),
};

const struct output_type diff_output = {
	.stage = {PATH_VIEW_STAGE, .size = sizeof(struct diff), .options = options,
		  .only_recordings = true, .check = check},
	.name = "diff",
	.help = "what changed between two recordings",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.has_csv = true,
	.prepare = prepare,
	.finish = finish,
};
