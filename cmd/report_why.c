#include "cmd/report_why.h"

#include "cmd/cmd.h"
#include "cmd/why.h"

int player_check_values(const struct player *player, const struct query *query, struct error *err)
{
	const struct recording *recording = &player->recording;

	if (!query->why.errors || recording->catalog.metadata.view.show_retval)
		return 0;
	error_fill(err, EINVAL, STATUS_FAILURE,
		   "cannot find errors: %s has no return values with their types", recording->name);
	return error_hint(err, "record with: kft record --errors -G FUNCTION");
}

int player_check_durations(const struct player *player, struct error *err)
{
	const struct recording *recording = &player->recording;
	const struct model *model = player->model;
	bool has_calls = model->calls.by_cpu_buffer.len;

	if (!player->why.spec.slow || recording->catalog.metadata.why.slow || !model->has_ended ||
	    has_calls || !filter_passed(player->filter))
		return 0;
	error_fill(err, EINVAL, STATUS_FAILURE, "cannot find slow calls: %s has no durations",
		   recording->name);
	return error_hint(err, "record with: kft record --slower-than TIME -G FUNCTION");
}

void player_explain_why(const struct player *player)
{
	why_explain(&player->why);
	if (!player->why.totals.unsplit)
		return;
	note("%s lacks the scheduler's events, so times are not split", player->recording.name);
	hint("'kft record --slower-than TIME', without -C, takes them");
}
