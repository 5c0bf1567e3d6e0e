/* --time. */
#include "stage/stage.h"

struct time_range {
	struct stage stage;
	uint64_t from, to;
	uint64_t first, last; /* the times of all the events that it was given */
};

static bool start(void *self)
{
	struct time_range *range = self;

	range->from = range->stage.pipeline->spec->from;
	range->to = range->stage.pipeline->spec->to;
	range->first = UINT64_MAX;
	return range->from || range->to != UINT64_MAX;
}

static bool selects(void *self, const struct event *event)
{
	struct time_range *range = self;

	range->first = MIN(range->first, event->at.ts);
	range->last = MAX(range->last, event->at.ts);
	return event->at.ts >= range->from && event->at.ts <= range->to;
}

static bool hint(void *self)
{
	const struct time_range *range = self;
	const struct pipeline *pipeline = range->stage.pipeline;
	AUTO(buf) struct buf first = {0};
	AUTO(buf) struct buf last = {0};

	if (range->from <= range->last && range->to >= range->first)
		return false;
	buf_seconds(&first, range->first);
	buf_seconds(&last, range->last);
	if (pipeline->spec->input)
		pipeline->say(DIAG_HINT, "its events are at --time %s,%s",
			      str_trim(buf_str(&first)), str_trim(buf_str(&last)));
	else
		pipeline->say(
			DIAG_HINT,
			"--time takes the clock's own seconds; -D and --timeout count from now");
	return true;
}

const struct stage_type time_range_stage = {
	.size = sizeof(struct time_range),
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_TIME,
	.hint = hint,
};
