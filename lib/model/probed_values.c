#include "model/probed_values.h"

void probed_values_keep(struct model *model, const struct event *event)
{
	const struct payload *payload = &event->payload;
	struct kept_values *kept = &model->values;

	*kept = (struct kept_values){.is_set = true, .ts = event->at.ts, .tid = event->task->tid};
	for (size_t at = offsetof(struct own_values, values);
	     at + sizeof(uint64_t) <= payload->size && kept->values.count < MAX_ARGS;
	     at += sizeof(uint64_t))
		kept->values.values[kept->values.count++] = machine_number(
			model->source->machine, payload->data + at, sizeof(uint64_t), false);
}

void probed_values_attach(struct model *model, struct event *event, struct call *call)
{
	const struct name_source *source = &model->source->names.source;
	struct kept_values *kept = &model->values;

	if (source->values ? !source->values(source->symbols.context, &model->source->names, event,
					     &kept->values)
			   : kept->ts != event->at.ts || kept->tid != event->task->tid)
		return;
	kept->is_set = false;
	event->probed = &kept->values;
	if (event->kind == EVENT_ENTER) {
		call->args = kept->values;
		call->args_missing = !kept->values.count;
	}
}
