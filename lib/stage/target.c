#include "stage/target.h"

#include "event/subject.h"

static bool wants_role(const struct pipeline *pipeline, unsigned int role)
{
	if (role & ROLE_KFT)
		return false;
	/* With a fork or an exec missing, a stray event is better than one dropped in silence. */
	if (pipeline->model->tasks.event_gaps)
		return true;
	return !(role & ROLE_BEFORE_EXEC) &&
	       (role & ROLE_TRACED || !pipeline->source->metadata->filter.only_traced);
}

bool target_wants_all(const struct pipeline *pipeline, const struct task *task)
{
	return wants_role(pipeline, task->role);
}

bool target_is_early(const struct pipeline *pipeline, const struct task *task)
{
	return task->role & ROLE_BEFORE_EXEC && !pipeline->model->tasks.event_gaps &&
	       !pipeline->source->metadata->is_filtered_copy &&
	       (task->role & ROLE_TRACED || !pipeline->source->metadata->filter.only_traced);
}

static const struct subject_rule *about_other(const struct event *event)
{
	const struct format *format = event->payload.format;

	return event->call || !format ? NULL : subject_rule_for(format);
}

static int other_id(const struct event *event, const struct subject_rule *about)
{
	return (int)payload_number(&event->payload,
				   format_field(event->payload.format, about->field));
}

int target_other_task(const struct event *event)
{
	const struct subject_rule *about = about_other(event);

	return about ? other_id(event, about) : 0;
}

bool target_wants(const struct pipeline *pipeline, const struct event *event)
{
	const struct trace_metadata *metadata = pipeline->source->metadata;
	unsigned int role = event->task->role;

	/* An interrupt is the machine's work, whichever task it lands on. */
	if (wants_role(pipeline, role) || metadata->is_filtered_copy ||
	    (!metadata->filter.only_traced && context_level(event->at.flags)))
		return true;
	/* A call that began in the cgroup may end outside it. The BPF program sends no other exit.
	 */
	if (metadata->filter.cgroup && is_syscall_record(event->payload.format) &&
	    event->payload.format->id == SYSCALL_TYPE_EXIT &&
	    !(role & (ROLE_KFT | ROLE_BEFORE_EXEC)) &&
	    !(syscall_record_flags(&event->payload) & RECORD_TRACEPOINT))
		return true;
	/* The call that starts the command is the command's first. */
	if (target_is_early(pipeline, event->task) && is_exec_record(event))
		return true;
	const struct subject_rule *about = about_other(event);

	if (!about)
		return false;
	const struct task *other = tasks_find(&pipeline->model->tasks, other_id(event, about));
	bool by_kft = role & (ROLE_KFT | ROLE_BEFORE_EXEC) && about->is_work &&
		      !context_level(event->at.flags);

	return !by_kft && wants_role(pipeline, other ? other->role : 0);
}

/* The recorder has done this for a recording. */
static bool start(void *self)
{
	const struct pipeline *pipeline = ((struct stage *)self)->pipeline;

	return !pipeline->spec->input || pipeline->source->metadata->filter.only_traced;
}

static bool passes(struct stage *stage, const struct event *event)
{
	const struct pipeline *pipeline = stage->pipeline;

	if (event->kind == EVENT_LEAVE)
		return *(bool *)sink_call(stage, event->task);
	if (event->kind == EVENT_ENTER)
		return *(bool *)sink_call(stage, event->task) =
			       target_wants(pipeline, event) ||
			       target_is_early(pipeline, event->task);
	return event->kind == EVENT_LOST || event->kind == EVENT_STACKED ||
	       target_wants(pipeline, event);
}

static void on_event(void *self, const struct event *event)
{
	if (passes(self, event))
		stage_pass(self, event);
}

const struct stage_type target_stage = {
	.call_size = sizeof(bool), .forks = true, .start = start, .event = on_event};
