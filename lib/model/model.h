/* Turns merged records into events. It knows nothing of tracefs, nor of where the pages came from.
 */
#pragma once

#include "model/syscalls.h"
#include "model/tasks.h"
#include "source/merge.h"

/* Frames past this many are dropped; the kernel records fewer. */
#define MAX_STACK_DEPTH 1024

/*
 * Takes the records as they are, in place of a sink. `event` is NULL for a mark of loss, and its
 * call is on no task's stack. An internal record comes before it has changed any task.
 */
struct tap {
	void (*record)(struct tap *tap, const struct event *event, const struct record *record,
		       const struct record *stack);
	/* Set this to have trace-cmd's user stacks joined to their events, as a sink has them. */
	bool joins_user_stacks;
	struct record user_stack; /* then the record of `event->user_stack`, if that is a trailing
				     stack */
};

struct kept_user_stack {
	uint64_t ts;
	int tid;
	enum user_stack_end end;
	size_t depth;
	uint32_t frames[MAX_USER_DEPTH];
};

struct kept_values {
	bool is_set;
	uint64_t ts;
	int tid;
	struct call_args values;
};

struct model {
	struct formats *formats;
	struct merge *merge; /* the source adds CPU buffers and pushes pages */
	struct names names;
	struct tasks tasks;
	struct calls calls;
	struct syscalls syscalls;
	uint64_t lost; /* events that were asked for */
	uint64_t uncounted_losses;
	uint64_t records; /* so far, not counting marks of loss and the stacks of events */
	uint64_t lost_stacks;
	uint64_t lost_values;		  /* of calls that the filter passed on */
	uint64_t omitted_calls;		  /* from trees that were too large to hold */
	uint64_t reached;		  /* the last time, short of the end, that it has run to */
	bool has_ended;			  /* so the calls that are being cut were open at the end */
	bool shows_tasks, shows_mappings; /* set these to get such records as events */
	uint64_t unknown;		  /* records that no format describes */
	struct tap *tap;		  /* set this, or call model_connect() */
	uint64_t lost_tasks;		  /* records of tasks, which kft had enabled for itself */

	/* Private. */
	const struct machine *machine;
	struct map layouts;
	struct kept_user_stack kept;
	struct kept_values values;
	uint64_t settled;
	int stack_type, user_stack_type;
	struct stack *stack, *user_stack; /* with room for the deepest */
};

/* `machine` and `formats` must outlive it. */
struct model *model_new(const struct machine *machine, struct formats *formats,
			const struct name_source *source);
void model_free(struct model *model);

/* Says where events go. The sink must outlive the last model_run(). */
void model_connect(struct model *model, struct sink *sink);
/* Delivers every event up to `until`. UINT64_MAX ends the trace, and cuts the calls still open. */
void model_run(struct model *model, uint64_t until);
/* The same, but it stops after `most` records, and then returns false. */
bool model_run_some(struct model *model, uint64_t until, uint64_t most);
