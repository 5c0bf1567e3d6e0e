#include "stage/target.h"

#include "model/syscalls.h"

/* Scheduler events that one task writes about another. The kernel keeps them for either's sake. */
static const struct about_other {
	const char *event;
	const char *other;
	bool is_work; /* of the task that writes it; a switch away from a task is not */
} about_others[] = {
	{"sched_switch", "next_pid", false},
	{"sched_waking", "pid", true},
	{"sched_wakeup", "pid", true},
	{"sched_wakeup_new", "pid", true},
};

static bool wants_task(const struct tasks *tasks, bool only_traced, unsigned int role)
{
	if (role & ROLE_KFT)
		return false;
	/* With a fork or an exec missing, better a stray event than one dropped in silence. */
	if (tasks->event_gaps)
		return true;
	return !(role & ROLE_BEFORE_EXEC) && (!only_traced || role & ROLE_TRACED);
}

bool target_is_early(const struct tasks *tasks, bool only_traced, const struct task *task)
{
	return task->role & ROLE_BEFORE_EXEC && !tasks->event_gaps &&
	       (task->role & ROLE_TRACED || !only_traced);
}

static const struct about_other *about_other(const struct event *event)
{
	const struct format *format = event->payload.format;

	if (event->kind != EVENT_PLAIN || !format || !str_eq(format->system, "sched"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(about_others); i++)
		if (str_eq(format->name, about_others[i].event))
			return &about_others[i];
	return NULL;
}

static int other_id(const struct event *event, const struct about_other *about)
{
	return (int)payload_number(&event->payload,
				   format_field(event->payload.format, about->other));
}

int target_other_task(const struct event *event)
{
	const struct about_other *about = about_other(event);

	return about ? other_id(event, about) : 0;
}

bool target_wants(const struct tasks *tasks, bool only_traced, const struct event *event)
{
	unsigned int role = event->task->role;

	/* An interrupt is the machine's work, whichever task it lands on. */
	if (wants_task(tasks, only_traced, role) ||
	    (!only_traced && context_level(event->at.flags)))
		return true;
	/* The call that starts the command is the command's first. */
	if (target_is_early(tasks, only_traced, event->task) && is_exec_record(event))
		return true;
	const struct about_other *about = about_other(event);

	if (!about)
		return false;
	const struct task *other = tasks_find(tasks, other_id(event, about));
	bool by_kft = role & (ROLE_KFT | ROLE_BEFORE_EXEC) && about->is_work &&
		      !context_level(event->at.flags);

	return !by_kft && wants_task(tasks, only_traced, other ? other->role : 0);
}
