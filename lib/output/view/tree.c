/* The tree view: calls merged by path, or stacks merged by caller. */
#include "output/view/aggregate.h"

#define INDENT 2

static const struct column record_columns[] = {
	{"func", NULL, COLUMN_TEXT},	{"depth", NULL, COLUMN_NUMBER},
	{"count", NULL, COLUMN_NUMBER}, {"total", NULL, COLUMN_NUMBER},
	{"self", NULL, COLUMN_NUMBER},	{"unit", NULL, COLUMN_TEXT},
	{"kind", NULL, COLUMN_TEXT},	{"module", NULL, COLUMN_TEXT},
	{"cut", NULL, COLUMN_NUMBER},	{"incomplete", NULL, COLUMN_FLAG},
	{"path", NULL, COLUMN_TEXT},	{0},
};

static void add_records(struct table *table, const struct path_tree *tree, bool incomplete)
{
	AUTO(buf) struct buf folded = {0};

	path_each(path, &tree->root)
	{
		folded.len = 0;
		path_print_folded(&folded, path);
		const union cell cells[] = {
			{.text = path->label->text},
			{.number = path->depth - 1},
			{.number = (int64_t)path->count},
			{.number = (int64_t)path->total},
			{.number = (int64_t)path->self},
			{.text = tree->is_timed ? "ns" : "stacks"},
			{.text = label_kind_name(path->label->kind)},
			{.text = path->label->module},
			{.number = (int64_t)path->cut},
			{.flag = incomplete},
			{.text = buf_str(&folded)},
		};

		if (table_add(table, cells) < 0)
			return;
	}
}

static const struct column call_columns[] = {
	{"count", "COUNT", COLUMN_NUMBER},
	{"total", "TOTAL", COLUMN_TIME},
	{"self", "SELF", COLUMN_TIME},
	{"func", "FUNCTION", COLUMN_TEXT},
	{0},
};

static void add_calls(struct table *table, const struct path_tree *tree)
{
	AUTO(buf) struct buf name = {0};

	path_each(path, &tree->root)
	{
		name.len = 0;
		buf_fill(&name, ' ', INDENT * (ptrdiff_t)(path->depth - 1));
		label_print(&name, path->label);
		if (path->cut)
			buf_printf(&name, " (%llu cut)", (unsigned long long)path->cut);
		table_add(table,
			  (union cell[]){{.number = (int64_t)path->count},
					 {.number = (int64_t)path->total},
					 {.number = path->count ? (int64_t)path->self : NO_NUMBER},
					 {.text = buf_str(&name)}});
	}
}

static const struct column stack_columns[] = {
	{"count", "COUNT", COLUMN_NUMBER},
	{"func", "CALLERS, OUTERMOST FIRST", COLUMN_TEXT},
	{0},
};

static const struct column off_cpu_columns[] = {
	{"count", "COUNT", COLUMN_NUMBER},
	{"total", "OFF CPU", COLUMN_TIME},
	{"func", "CALLERS, OUTERMOST FIRST", COLUMN_TEXT},
	{0},
};

static enum label_kind side_of(const struct path *path)
{
	return path->label->kind == LABEL_INLINED ? LABEL_USER : path->label->kind;
}

/* Frames that all the same stacks go through share a line, up to where the kernel's begin. */
static bool shares_line_with_child(const struct path *path)
{
	return path->child && path->child->total == path->total &&
	       side_of(path->child) == side_of(path);
}

static void add_stacks(struct table *table, const struct path *parent, ptrdiff_t indent)
{
	AUTO(buf) struct buf line = {0};

	for (const struct path *first = parent->child; first; first = first->sibling) {
		const struct path *path = first;

		line.len = 0;
		buf_fill(&line, ' ', indent);
		for (; shares_line_with_child(path); path = path->child) {
			label_print(&line, path->label);
			buf_puts(&line, " > ");
		}
		label_print(&line, path->label);
		union cell cells[] = {
			{.number = (int64_t)path->count}, {.number = (int64_t)path->total}, {0}};

		cells[table->columns == off_cpu_columns ? 2 : 1].text = buf_str(&line);
		table_add(table, cells);
		add_stacks(table, path, indent + INDENT);
	}
}

static void finish(void *self)
{
	const struct output *output = self;
	const struct path_tree *tree = ((struct path_view *)self)->tree;
	bool is_text = output->format == TABLE_TEXT;
	const struct column *columns = !is_text		  ? record_columns
				       : !tree->of_stacks ? call_columns
				       : tree->is_timed	  ? off_cpu_columns
							  : stack_columns;
	AUTO(table) struct table table = output_table(output, columns, 0, NULL, NULL);

	if (!is_text)
		add_records(&table, tree, output->gaps);
	else if (!tree->of_stacks)
		add_calls(&table, tree);
	else
		add_stacks(&table, &tree->root, 0);
	table_finish(&table);
	if (is_text)
		print_caveats(table.out, output->gaps, tree->cut);
}

static bool has_rows(void *self)
{
	struct error lack;

	path_view_check(self, &lack);
	return ((struct path_view *)self)->tree;
}

static void reset(void *self)
{
	paths_reset(&((struct path_view *)self)->paths);
}

static const struct option_spec options[] = {PATH_OPTIONS, OFF_CPU_OPTIONS, OPT_INTERVAL,
					     OPT_END()};

const struct output_type tree_output = {
	.stage = {PATH_VIEW_STAGE, .size = sizeof(struct path_view), .options = options,
		  .check = path_view_check},
	.name = "tree",
	.help = "calls merged by path, or stacks by caller",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.has_csv = true,
	.prepare = path_view_prepare,
	.accepts = path_view_accepts,
	.finish = finish,
	.has_rows = has_rows,
	.reset = reset,
};
