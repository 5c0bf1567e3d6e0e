/* The browser's index, held to a plain tree in memory and to the view `profile`. */
#include "output/index/index.h"

#include <sys/mman.h>

#include "output/index/cursor.h"
#include "world.h"

#define WRITERS 5

struct node {
	uint64_t number, root, duration;
	struct node *parent;
	struct open_row *open;
	bool is_closed;
	struct {
		VEC(struct node *);
	} children;
};

struct plain_tree {
	struct row_tree rows;
	VEC(struct node *); /* the top is first */
};

static struct node *add_node(struct plain_tree *tree, struct node *parent, bool opens)
{
	struct node *node = mem_zalloc(sizeof(*node));
	AUTO(mem) char *text = str_format("row %zu", tree->len);
	struct row row = {.start = ~(uint64_t)tree->len, .func = tree->len};

	*node = (struct node){.number = tree->len,
			      .root = parent->parent ? parent->root : parent->children.len,
			      .parent = parent};
	vec_push(tree, node);
	vec_push(&parent->children, node);
	row.text = row_tree_add_text(&tree->rows, text, strlen(text));
	if (opens)
		node->open = row_tree_open(&tree->rows, parent->open, &row);
	else
		row_tree_add(&tree->rows, parent->open, &row);
	return node;
}

static void close_node(struct plain_tree *tree, struct node *node)
{
	node->is_closed = true;
	node->open->row.duration = node->duration = unit_random() >> unit_random() % 64;
	node->open->row.flags |= ROW_TIMED;
	row_tree_close(&tree->rows, node->open);
}

/* The cursor is on `node`, and is left on the last row under it. */
static bool check_subtree(struct cursor *cursor, const struct node *node)
{
	const struct row row = *cursor_row(cursor);
	AUTO(mem) char *text = str_format("row %llu", (unsigned long long)node->number);
	const struct node *slowest = row.slowest ? node->children.at[row.slowest - 1] : NULL;

	if (!CHECK_INT(row.start, ~node->number) || !CHECK_INT(row.count, node->children.len) ||
	    !CHECK_INT(row.duration, node->duration) ||
	    !CHECK_INT(!!(row.flags & ROW_OPEN), node->open && !node->is_closed) ||
	    !CHECK_STR(row_tree_text(cursor->rows, &row), text))
		return false;
	vec_each(child, &node->children)
		if (!CHECK(!(*child)->is_closed ||
			   (slowest && slowest->duration >= (*child)->duration)) ||
		    !CHECK(cursor_next(cursor, NULL)) || !check_subtree(cursor, *child))
			return false;
	return true;
}

static void check_tree(struct plain_tree *tree)
{
	AUTO(cursor) struct cursor cursor = {.rows = &tree->rows};
	const struct node *top = tree->at[0];
	size_t lines = 1;

	CHECK(cursor_refresh(&cursor));
	vec_each(root, &top->children)
		if (!check_subtree(&cursor, *root) ||
		    !CHECK_INT(cursor_next(&cursor, NULL), root < vec_last(&top->children)))
			return;
	while (cursor_previous(&cursor, NULL))
		lines++;
	CHECK_INT(lines, tree->len - 1);
	for (int i = 0; i < 200; i++) {
		const struct node *node = tree->at[1 + unit_random() % (tree->len - 1)];

		cursor_find(&cursor, node->root, node->number);
		CHECK_INT(cursor_row(&cursor)->func, node->number);
	}
}

static size_t scan(struct plain_tree *tree, uint64_t *at)
{
	size_t count = 0;

	for (struct row_group group; row_tree_scan(&tree->rows, at, &group); count += group.len) {
		for (size_t i = 0; i < group.len; i++) {
			const struct node *node = tree->at[group.at[i].func];

			CHECK_INT(group.parent_func, node->parent->number);
			CHECK_INT(group.root + (group.are_roots ? i : 0), node->root);
		}
	}
	return count;
}

/* Writer 0 keeps a root open while many chunks fill, and writer 1 makes long lists. */
static struct node *write_one(struct plain_tree *tree, struct node *at, size_t writer)
{
	if (!at->parent || !one_in(writer == 1 ? 300 : 3)) {
		bool opens = !at->parent || one_in(writer == 1 ? 400 : 3);
		struct node *node = add_node(tree, at, opens);

		return opens ? node : at;
	}
	close_node(tree, at);
	return at->parent;
}

TEST(rows_read_back_as_written_while_they_grow)
{
	struct plain_tree tree = {0};
	struct node *top = mem_zalloc(sizeof(*top)), *writers[WRITERS];
	uint64_t at = 0;
	size_t scanned = 0;

	row_tree_init(&tree.rows);
	top->open = tree.rows.top;
	vec_push(&tree, top);
	for (size_t i = 0; i < WRITERS; i++)
		writers[i] = top;
	for (int step = 1; step <= 120000; step++) {
		size_t writer = one_in(5000) ? 0 : 1 + unit_random() % (WRITERS - 1);

		writers[writer] = write_one(&tree, writers[writer], writer);
		if (step != 10 && step % 50000)
			continue;
		check_tree(&tree);
		scanned += scan(&tree, &at);
	}
	for (size_t i = 0; i < WRITERS; i++)
		for (; writers[i] != top; writers[i] = writers[i]->parent)
			close_node(&tree, writers[i]);
	row_tree_close(&tree.rows, top->open);
	check_tree(&tree);
	CHECK_INT(scanned + scan(&tree, &at), tree.len - 1);
	CHECK(tree.rows.chunks.blocks.len > SPILL_CACHED_BLOCKS && tree.rows.long_lists.len > 10);
	CHECK_INT(row_tree_error(&tree.rows), 0);
	row_tree_release(&tree.rows);
	vec_each(node, &tree) {
		vec_free(&(*node)->children);
		free(*node);
	}
	vec_free(&tree);
}

static void run(struct session *session, struct spec *spec, const struct output_type *type,
		struct writer *out)
{
	struct error err;

	if (!CHECK_INT(session_init(session, spec, type, NULL, &err), 0) ||
	    !CHECK_INT(session_open(session, &err), 0))
		abort();
	session_start(session, out);
	session_run(session, &err);
	if (output_check(session->output, &err) == 0)
		session_finish(session);
}

static void check_calls(struct index *index, const struct profile_row *row, const char *caller)
{
	AUTO(slowest_calls) struct slowest_calls calls = {.limit = 3};
	AUTO(cursor) struct cursor cursor = {.rows = &index->rows};
	struct call_choice choice = {row->label->text, caller, true};

	for (uint64_t at = 0; index_scan_calls(index, &at, choice, &calls);)
		continue;
	slowest_calls_sort(&calls);
	CHECK_INT(calls.offered - calls.cut, row->figures[PROFILE_COUNT]);
	CHECK_INT(calls.cut, row->cut);
	if (!calls.at->is_cut)
		CHECK_INT(calls.at->duration, row->figures[PROFILE_MAX]);
	cursor_refresh(&cursor);
	vec_each(call, &calls) {
		cursor_find(&cursor, call->place[0], call->place[1]);
		CHECK(index_function(index, cursor_row(&cursor)) == row->label);
		CHECK_INT(cursor_row(&cursor)->duration, call->duration);
	}
}

/* A table may count an interrupt under another caller than the trace shows. */
static void check_profile(const char *path, bool has_interrupts)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(session) struct session indexing = {0};
	AUTO(session) struct session profiling = {0};
	AUTO(writer) struct writer csv = {.fd = -1};
	AUTO(profile_rows) struct profile_rows rows = {0};
	AUTO(profile_rows) struct profile_rows callees = {0};

	spec.input = path;
	run(&indexing, &spec, &index_output, NULL);
	spec.format = TABLE_CSV;
	run(&profiling, &spec, &profile_output, &csv);
	struct index *index = (struct index *)indexing.output;

	profile_rows_choose(&rows, &index->profile, (struct call_choice){0});
	CHECK(rows.len > 1);
	vec_each(row, &rows) {
		AUTO(buf) struct buf line = {0};

		buf_printf(&line, "\n%s,", row->label->text);
		for (size_t i = PROFILE_COUNT; i < PROFILE_COLUMNS; i++)
			if (row->figures[i] != NO_NUMBER)
				buf_printf(&line, "%lld,", (long long)row->figures[i]);
		if (!strstr(buf_str(&csv.buf), buf_str(&line)))
			CHECK_STR(buf_str(&line), buf_str(&csv.buf));
		check_calls(index, row, NULL);
		if (has_interrupts)
			continue;
		profile_rows_choose(&callees, &index->profile,
				    (struct call_choice){.caller = row->label->text});
		vec_each(callee, &callees)
			check_calls(index, callee, row->label->text);
	}
}

TEST(the_index_has_the_calls_and_the_figures_of_the_profile)
{
	for (int round = 0; round < 30; round++) {
		AUTO(fd) int fd = memfd_create("recording", MFD_CLOEXEC);
		AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);

		world_record(fd, (struct world_options){
					 .steps = 500, .calm = round % 4, .is_rough = round % 3});
		check_profile(path, round % 3);
	}
}
