/* -e and -f on a recording. */
#include "stage/event_choice.h"

struct events {
	struct stage stage;
	struct event_choice choice;
};

static bool start(void *self)
{
	struct events *events = self;
	const struct spec *spec = events->stage.pipeline->spec;

	event_choice_init(&events->choice, self, spec->events.at, spec->events.len);
	return spec->events.len;
}

static bool selects(void *self, const struct event *event)
{
	struct events *events = self;

	if (event->task_event)
		return true;
	return event->kind == EVENT_PLAIN ? event_choice_has(&events->choice, event)
					  : spec_wants_calls(events->stage.pipeline->spec);
}

static int check(void *self, struct error *err)
{
	return event_choice_check(&((struct events *)self)->choice, err);
}

static void release(void *self)
{
	event_choice_release(&((struct events *)self)->choice);
}

const struct stage_type events_stage = {
	.size = sizeof(struct events),
	.only_recordings = true,
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_NAME,
	.check = check,
	.release = release,
};
