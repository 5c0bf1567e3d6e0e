/*
 * --stop-on and --max-events. An event is a trigger whether or not it will show, so one stage comes
 * before the filters that drop events. Calls count once they have passed them, so the other is
 * last.
 */
#include <inttypes.h>

#include "base/table.h"
#include "event/outcome.h"
#include "event/syscall.h"
#include "stage/event_choice.h"

struct stop {
	struct stage stage;
	const struct stop_request *request;
	struct event_choice choice;
	bool has_calls;
	uint64_t count;
};

/* With no time after it, even a record of the same nanosecond is too late. */
static void stop_at(struct pipeline *pipeline, uint64_t time, uint64_t after)
{
	uint64_t last = after ? time + MIN(after, UINT64_MAX - 1 - time) : time - (time > 0);

	pipeline->last_time = MIN(pipeline->last_time, last);
}

static void fire(struct stop *stop, const struct event *event)
{
	struct pipeline *pipeline = stop->stage.pipeline;

	if (pipeline->fired_at || pipeline->model->has_ended)
		return;
	pipeline->fired_at = MAX(event->at.ts, 1);
	stop_at(pipeline, event->at.ts, stop->request->after);
}

static bool start_trigger(void *self)
{
	struct stop *stop = self;

	stop->request = &stop->stage.pipeline->spec->stop;
	event_choice_init(&stop->choice, self, &stop->request->event, 1);
	return stop->request->on == STOP_ON_EVENT;
}

static void watch_events(void *self, const struct event *event)
{
	struct stop *stop = self;
	bool matches = event->is_trigger ||
		       (stop->stage.pipeline->spec->input && event->kind == EVENT_PLAIN &&
			!event->task_event && event_choice_has(&stop->choice, event));

	if (matches && !(event->excluded & (EXCLUDED_BY_TASK | EXCLUDED_BY_CPU | EXCLUDED_BY_TIME)))
		fire(stop, event);
	stage_pass(stop, event);
}

static int check_trigger(void *self, struct error *err)
{
	const struct stop *stop = self;

	if (stop->stage.pipeline->fired_at)
		return 0;
	int result = event_choice_check(&stop->choice, err);

	return result < 0 && err ? error_prefix(err, "--stop-on") : result;
}

static void release(void *self)
{
	event_choice_release(&((struct stop *)self)->choice);
}

static bool start(void *self)
{
	struct stop *stop = self;
	const struct spec *spec = stop->stage.pipeline->spec;

	stop->request = &spec->stop;
	stop->has_calls = spec_times_calls(spec);
	return spec_stops(spec);
}

static bool has_failed(const struct stop *stop, const struct event *leave)
{
	return leave->has_retval &&
	       outcome_of(result_type(stage_names(stop), leave->call->func), leave->retval,
			  stop->stage.pipeline->source->machine->long_size)
			       .kind == OUTCOME_FAILED;
}

static bool is_trigger(const struct stop *stop, const struct event *event, bool ends_root)
{
	const struct pipeline *pipeline = stop->stage.pipeline;
	const struct syscall_request *asked = &pipeline->spec->syscalls;
	const struct syscall *call = event->syscall;

	if (call && (call->state != SYSCALL_RETURNED || call->duration < asked->least_duration ||
		     !syscall_set_has(&asked->set, call->signature->name)))
		return false;
	if (stop->request->on == STOP_ON_ERROR)
		return call ? syscall_error(call)
			    : ends_root && (pipeline->calltree.errors || has_failed(stop, event));
	return stop->request->on == STOP_ON_SLOW &&
	       (call ? asked->least_duration
		     : event->explanation || (ends_root && pipeline->calltree.slow));
}

static bool counts(struct stop *stop, const struct event *event, bool ends_root)
{
	stop->has_calls |= event->kind == EVENT_ENTER;
	if (event->explanation || ends_root)
		return true;
	return !stop->has_calls && event->task && !event->task_event &&
	       (!event->syscall || event->syscall->state != SYSCALL_ENTERED);
}

static void on_event(void *self, const struct event *event)
{
	struct stop *stop = self;
	uint64_t most = (uint64_t)stop->request->max_events;
	bool ends_root = event->kind == EVENT_LEAVE && !event->exit_lost &&
			 sink_depth(stop, event->task) == 1;

	/* After the last, only the calls that are open are closed. */
	bool is_late = most && stop->count >= most && event->kind != EVENT_LOST;

	if (event->kind == EVENT_ENTER)
		*(bool *)sink_call(stop, event->task) = is_late;
	if (event->kind == EVENT_LEAVE ? *(bool *)sink_call(stop, event->task) : is_late)
		return;
	if (is_trigger(stop, event, ends_root))
		fire(stop, event);
	if (most && counts(stop, event, ends_root) && ++stop->count == most)
		stop_at(stop->stage.pipeline, event->at.ts, 0);
	stage_pass(stop, event);
}

static int check(void *self, struct error *err)
{
	const struct stop *stop = self;
	const struct pipeline *pipeline = stop->stage.pipeline;
	enum stop_kind on = stop->request->on;

	if (!err || pipeline->fired_at || pipeline->explains)
		return 0;
	if (on == STOP_ON_SLOW && !pipeline->calltree.slow &&
	    !pipeline->spec->syscalls.least_duration) {
		error_fill(err, EINVAL, STATUS_USAGE, SLOW_IS_UNDEFINED);
		return error_hint(err, SLOW_IS_UNDEFINED_HINT);
	}
	if (on != STOP_ON_ERROR || pipeline->display.show_retval || pipeline->model->syscalls.count)
		return 0;
	error_fill(err, EINVAL, STATUS_FAILURE, "--stop-on error: %s has no return values",
		   pipeline->source->name);
	return error_hint(err, "record with --graph-opts retval or --syscalls");
}

static void explain(void *self)
{
	const struct stop *stop = self;
	const struct pipeline *pipeline = stop->stage.pipeline;
	AUTO(buf) struct buf time = {0};

	buf_seconds(&time, pipeline->fired_at);
	if (pipeline->fired_at)
		pipeline->say(DIAG_NOTE, "--stop-on fired at %s", str_trim(buf_str(&time)));
	else if (stop->request->on && pipeline->source->status != STATUS_NOT_FOUND)
		pipeline->say(DIAG_NOTE, "--stop-on did not fire%s",
			      pipeline->model->lost && stop->request->on != STOP_ON_EVENT
				      ? ", but its call may be among the lost events"
				      : "");
}

const struct stage_type trigger_stage = {
	.size = sizeof(struct stop),
	.start = start_trigger,
	.event = watch_events,
	.check = check_trigger,
	.release = release,
};

const struct stage_type stop_stage = {
	.size = sizeof(struct stop),
	.call_size = sizeof(bool),
	.start = start,
	.event = on_event,
	.check = check,
	.explain = explain,
};
