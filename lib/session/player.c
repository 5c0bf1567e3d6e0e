#include "session/player.h"

static void ignore_event(struct sink *sink, const struct event *event)
{
	(void)sink;
	(void)event;
}

static void ignore_time(struct sink *sink, uint64_t until)
{
	(void)sink;
	(void)until;
}

static void free_nothing(struct sink *sink)
{
	(void)sink;
}

struct sink sink_nowhere(void)
{
	return (struct sink){ignore_event, ignore_time, free_nothing};
}

int player_open(struct player *player, const char *path, struct error *err)
{
	if (recording_open(&player->recording, path, err) < 0)
		return -1;
	player->model = recording_model(&player->recording);
	return 0;
}

void player_ask_why(struct player *player, const struct query *query, bool folds)
{
	const struct trace_metadata *metadata = &player->recording.catalog.metadata;
	const struct why_spec *asked = &query->why;
	struct why *why = &player->why;

	*why = (struct why){.spec = metadata->why,
			    .folds = folds,
			    .shows_values = metadata->view.show_retval,
			    .query = query,
			    .until = &metadata->until};
	/* A query for events alone has no calls to judge. */
	if (!query_wants_calls(query))
		why->spec.slow = why->spec.errors = false;
	if (asked->slow)
		why->spec.slower_than = asked->slower_than;
	why->spec.slow |= asked->slow;
	why->spec.errors |= asked->errors;
}

void player_connect(struct player *player, const struct query *query, struct sink *view)
{
	struct trace_metadata *metadata = &player->recording.catalog.metadata;

	view = why_slow(&player->why, player->model, why_errors(&player->why, player->model, view));
	if (!query_is_empty(query))
		player->narrow = narrow_new(query, player->model, metadata->view.last_cpu, view);
	/* Otherwise a name in the query might be one that is met only at another time. */
	if (player->narrow && narrow_is_decided(player->narrow) && !player->numbers_records)
		recording_seek(&player->recording, query->from, query->to);
	player->dropped_patterns = !filter_spec_limit(&metadata->filter);
	player->filter = filter_new(&metadata->filter, player->model, player->narrow ?: view);
	player->first = why_timing(&player->why, player->model, false, player->filter);
	model_connect(player->model, player->first);
}

void player_release(struct player *player)
{
	if (player->first)
		player->first->free(player->first);
	why_release(&player->why);
	if (player->model)
		model_free(player->model);
	recording_release(&player->recording);
}

bool player_skim(struct player *player, struct sink *sink, uint64_t deadline)
{
	model_connect(player->model, sink);
	while (recording_play(&player->recording, player->model))
		if (monotonic_ns() >= deadline)
			return false;
	return true;
}
