#include "model/tallies.h"

void tallies_take(struct model *model, const struct event *record)
{
	struct own_tally read = {0};

	/* Only a live run makes these. */
	if (model->source->form)
		return;
	memcpy(&read, record->payload.data, MIN(record->payload.size, sizeof(read)));
	/* The events may be of many tasks, so this one has only the keys. The kernel has chosen
	 * them. */
	const struct task task = {.tid = read.tid,
				  .pid = read.pid,
				  .role = ROLE_TRACED,
				  .slots = record->task->slots};
	const struct call call = {.func = read.func};
	struct event event = {.kind = read.func ? EVENT_FUNCTION : EVENT_PLAIN,
			      .at = record->at,
			      .task = &task,
			      .comm = read.comm,
			      .call = read.func ? &call : NULL,
			      .tally = &read.tally};

	event.at.cpu = read.cpu;
	if (!read.func)
		event.payload.format = formats_by_id(model->source->formats, read.event_type);
	sink_take(model->calls.sink, &event);
}
