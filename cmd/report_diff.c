#include "cmd/report_diff.h"

#include "cmd/cli/destination.h"
#include "cmd/cmd.h"
#include "cmd/report_explain.h"
#include "cmd/report_why.h"
#include "output/view/diff.h"

/* One of the two recordings, and the sink that merges its paths. */
struct side {
	struct sink sink;
	struct player player;
	struct paths paths;
	const struct path_tree *tree;
};

#define SIDE_INIT ((struct side){.player = PLAYER_INIT})

static void side_release(struct side *side)
{
	player_release(&side->player);
	paths_release(&side->paths);
}

static void on_event(struct sink *sink, const struct event *event)
{
	paths_take(&((struct side *)sink)->paths, event);
}

static int side_open(struct side *side, const char *path, const struct query *query,
		     const char *output, struct error *err)
{
	if (player_open(&side->player, path, err) < 0 ||
	    player_check_output(&side->player, output, err) < 0 ||
	    player_check_values(&side->player, query, err) < 0)
		return -1;
	player_tell_notes(&side->player);
	return 0;
}

static void side_play(struct side *side, struct labels *labels, const struct query *query,
		      bool by_task)
{
	side->sink = sink_nowhere();
	side->sink.event = on_event;
	paths_init(&side->paths, labels, &side->player.model->names, by_task);
	player_ask_why(&side->player, query, false);
	player_connect(&side->player, query, &side->sink);
	player_play_all(&side->player);
}

/* A name that only one recording has is just what a diff is for. */
static int check_query(const struct side *before, const struct side *after)
{
	struct sink *first = before->player.narrow, *second = after->player.narrow;
	struct error err;

	if (first && narrow_has_failed(first))
		return player_check_query(&before->player);
	if (first && (narrow_has_failed(second) || narrow_check(first, &err) < 0))
		return player_check_query(&after->player);
	return 0;
}

/* A side in which nothing happened has an empty tree, so that all of the other's is new or gone. */
static int choose_tree(struct side *side, const struct side *other, enum path_source source,
		       struct error *err)
{
	bool of_stacks = source == PATHS_OF_STACKS;
	const struct path_tree *others = of_stacks ? &other->paths.stacks : &other->paths.calls;

	side->tree = paths_finish(&side->paths, source, err);
	if (!side->tree && others->all.len && !player_has_passed(&side->player))
		side->tree = of_stacks ? &side->paths.stacks : &side->paths.calls;
	return side->tree ? 0 : error_prefix(err, "%s", side->player.recording.name);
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

static void add_gaps(struct strings *all, const struct side *side)
{
	AUTO(mem) char *gaps = player_gaps(&side->player);

	if (gaps)
		strings_addf(all, "in %s, %s", side->player.recording.name, gaps);
}

static int print(const struct side *before, const struct side *after,
		 const struct view_choice *view, const char *output)
{
	AUTO(strings) struct strings all = {0};
	struct destination to;
	struct error err;

	add_gaps(&all, before);
	add_gaps(&all, after);
	AUTO(mem) char *gaps = all.len ? strings_join(&all, "; ") : NULL;

	if (destination_open_paged(&to, output, &err) < 0)
		return fail(&err);
	diff_print(&to.out, &view->asked, after->paths.labeller.labels, before->tree, after->tree,
		   gaps);
	int status = destination_close(&to);

	if (gaps)
		warn("the diff is incomplete: %s", gaps);
	status = player_check_damage(&before->player) ?: status;
	return player_check_damage(&after->player) ?: status;
}

int report_diff(const char *before_path, const char *after_path, const struct query *query,
		const struct view_choice *view, const char *output)
{
	AUTO(labels) struct labels labels = {0};
	AUTO(side) struct side before = SIDE_INIT;
	AUTO(side) struct side after = SIDE_INIT;
	enum path_source source = view->asked.source;
	struct error err;

	if (side_open(&before, before_path, query, output, &err) < 0 ||
	    side_open(&after, after_path, query, output, &err) < 0)
		return fail(&err);
	side_play(&before, &labels, query, view->asked.by_task);
	side_play(&after, &labels, query, view->asked.by_task);
	int refusal = check_query(&before, &after);

	if (refusal)
		return refusal;
	if (source == PATHS_EITHER)
		source = common_source(&before.paths, &after.paths);
	if (choose_tree(&before, &after, source, &err) == 0 &&
	    choose_tree(&after, &before, source, &err) == 0)
		return print(&before, &after, view, output);
	player_check_damage(&before.player);
	player_check_damage(&after.player);
	return fail(&err);
}
