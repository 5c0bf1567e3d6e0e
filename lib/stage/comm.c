/* --comm: selects the events of the tasks that had one of these names at the time. */
#include "base/dict.h"
#include "base/escape.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "stage/stage.h"

struct comms {
	struct stage stage;
	struct strings lists;	/* the option's values */
	struct strings matched; /* each value, or name in one, that has matched a task */
	struct dict seen;	/* by name: this stage if the name is selected, or else NULL */
};

/* The answer for the task's last name. */
struct last_name {
	char comm[COMM_SIZE];
	bool is_known, is_selected;
};

static void split(struct strings *names, const char *list)
{
	strings_split(names, list, ",\r\n");
}

static int set_names(const struct option_spec *option, const char *text, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	split(&names, text);
	strings_add(option->target, text);
	if (names.len)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the name is empty");
	return error_hint(err, "give a task's name, or a glob such as 'kworker*'");
}

static bool start(void *self)
{
	return ((struct comms *)self)->lists.len;
}

/* A name matches as it is, cut short as the kernel cuts it, as the output shows it, or as a glob.
 */
static bool match(struct comms *comms, const char *name, const char *comm)
{
	AUTO(buf) struct buf shown = {0};

	escape_text_str(&shown, comm);
	if (strncmp(name, comm, COMM_SIZE - 1) != 0 && !str_eq(name, buf_str(&shown)) &&
	    !glob_matches(name, comm))
		return false;
	if (!strings_has(&comms->matched, name))
		strings_add(&comms->matched, name);
	return true;
}

static bool is_selected(struct comms *comms, const char *comm)
{
	struct dict_entry *seen = dict_find(&comms->seen, comm, strlen(comm));

	if (seen)
		return seen->value;
	seen = dict_add(&comms->seen, comm, strlen(comm));
	vec_each(list, &comms->lists) {
		AUTO(strings) struct strings names = {0};

		/* A name may itself have a comma, or end with a space. */
		if (strchr(comm, ',') || !strchr(*list, ','))
			strings_add(&names, *list);
		split(&names, *list);
		vec_each(name, &names)
			if (match(comms, *name, comm))
				seen->value = comms;
	}
	return seen->value;
}

static bool selects(void *self, const struct event *event)
{
	struct last_name *last = sink_task(self, event->task);

	if (!last->is_known || memcmp(last->comm, event->comm, COMM_SIZE) != 0) {
		*last = (struct last_name){.is_known = true, is_selected(self, event->comm)};
		memcpy(last->comm, event->comm, COMM_SIZE);
	}
	return last->is_selected;
}

static int refuse(const struct comms *comms, const char *name, struct error *err)
{
	struct suggest near = {.typed = name};

	error_fill(err, ENOENT, STATUS_FAILURE, "no task in the recording is named '%s'", name);
	vec_each(seen, &comms->seen)
		suggest_offer(&near, (*seen)->key);
	if (suggest_hint(&near, err))
		return -1;
	return error_hint(err, "give a name as the output shows it, or a glob such as 'kworker*'");
}

static int check(void *self, struct error *err)
{
	const struct comms *comms = self;

	vec_each(list, &comms->lists) {
		AUTO(strings) struct strings names = {0};

		if (!strings_has(&comms->matched, *list))
			split(&names, *list);
		vec_each(name, &names)
			if (!strings_has(&comms->matched, *name))
				return err ? refuse(comms, *name, err) : -1;
	}
	return 0;
}

static bool hint(void *self)
{
	const struct comms *comms = self;

	if (!comms->matched.len)
		comms->stage.pipeline->say(
			DIAG_HINT,
			"--comm takes a name as the output shows it: 'kft ftrace summary' lists them");
	return !comms->matched.len;
}

static void release(void *self)
{
	struct comms *comms = self;

	strings_release(&comms->lists);
	strings_release(&comms->matched);
	dict_release(&comms->seen);
}

const struct stage_type comm_stage = {
	.size = sizeof(struct comms),
	.task_size = sizeof(struct last_name),
	.options =
		(const struct option_spec[]){OPT_MEMBER(0, "comm", "NAME", set_names, struct comms,
							lists, "only tasks of this name or glob"),
					     OPT_END()},
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_TASK,
	.check = check,
	.hint = hint,
	.release = release,
};
