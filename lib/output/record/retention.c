#include "output/record/retention.h"

/* A file is in time order, so a match waits this long for the trees that were open beside it. */
#define MATCH_DELAY NS_PER_S
/* Trees that have ended are forgotten this often. */
#define SETTLE_INTERVAL (250 * NS_PER_MS)

void retention_start(struct retention *retention, struct recorder *recorder)
{
	const struct pipeline *pipeline = recorder->output.stage.pipeline;
	const struct spec *spec = pipeline->spec;
	size_t history = (size_t)pipeline->source->history_size;
	bool stops_on_call = spec->stop.on == STOP_ON_SLOW || spec->stop.on == STOP_ON_ERROR;

	*retention = (struct retention){
		recorder,
		history > 0,
		spec->only_matches,
		spec->only_matches || (history && stops_on_call),
		.newest.limit = history,
		.matches = {pipeline->model, &retention->backlog, .drops_oversized = history > 0}};
}

/* The trees that it holds may have begun before the events that are now written. */
static void write_newest(struct retention *retention)
{
	newest_write(&retention->newest, &retention->backlog, retention->recorder);
	matches_release(&retention->matches);
	retention->matches.bytes = 0;
}

/* From the trigger on, every event is written. */
static void check_trigger(struct retention *retention)
{
	if (!retention->only_newest || !retention->recorder->output.stage.pipeline->fired_at)
		return;
	write_newest(retention);
	retention->only_newest = retention->holds_trees = false;
}

static void take_record(struct retention *retention, const struct event *event)
{
	struct buf *packed = &retention->packed;

	if (!retention->only_newest && !retention->only_matches) {
		recorder_write(retention->recorder, event);
		return;
	}
	packed->len = 0;
	recorder_pack(retention->recorder, event, packed);
	if (retention->only_newest)
		newest_add(&retention->newest, packed);
	else if (!event->task || event->is_trigger)
		backlog_add(&retention->backlog, packed);
	if (retention->holds_trees && event->task && !event->raw->record->cpu_buffer->internal)
		matches_take(&retention->matches, event, packed);
}

void retention_take(struct retention *retention, const struct event *event)
{
	bool is_match =
		retention->only_matches || retention->recorder->output.stage.pipeline->fired_at;
	bool ends_call = event->syscall || (event->kind == EVENT_LEAVE &&
					    sink_depth(retention->recorder, event->task) == 1);

	if (retention->holds_trees && is_match && ends_call)
		matches_keep(&retention->matches, event);
	if (event->kind != EVENT_RECORD)
		return;
	check_trigger(retention);
	if (recorder_wants(retention->recorder, event))
		take_record(retention, event);
}

uint64_t retention_advance(struct retention *retention, uint64_t watermark, bool is_snapshot)
{
	bool is_last = watermark == UINT64_MAX;
	uint64_t due = is_last ? watermark : watermark - MIN(watermark, MATCH_DELAY);
	bool writes = retention->only_matches && retention->backlog.events.len &&
		      retention->backlog.oldest <= due;

	check_trigger(retention);
	if (!is_last && retention->holds_trees &&
	    (writes || due - retention->settled_until >= SETTLE_INTERVAL))
		matches_settle(&retention->matches, retention->settled_until = due, writes);
	if (writes)
		backlog_write(&retention->backlog, retention->recorder,
			      retention->written_until = due, &(struct cpu_counts){0});
	if (retention->only_newest && (is_last || is_snapshot))
		write_newest(retention);
	else if (!is_last && (retention->only_newest || retention->only_matches))
		return retention->written_until;
	return retention->written_until = watermark;
}

void retention_release(struct retention *retention)
{
	newest_release(&retention->newest);
	matches_release(&retention->matches);
	buf_release(&retention->backlog.events);
	buf_release(&retention->packed);
}
