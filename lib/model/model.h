/* Turns a source's records into events. It knows nothing of filters or views. */
#pragma once

#include "model/program_calls.h"
#include "model/syscalls.h"
#include "model/tasks.h"
#include "source/source.h"

/* Frames past this many are dropped; the kernel records fewer. */
#define MAX_STACK_DEPTH 1024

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

/* What the marks of a filtered copy have said about the next record. */
struct pending_marks {
	bool hides, holds, has_split;
	struct time_split split;
};

struct model {
	struct source *source;
	struct tasks tasks;
	struct calls calls;
	struct syscalls syscalls;
	uint64_t records; /* so far, not counting the stacks that trail events */
	uint64_t lost;	  /* events that were asked for */
	uint64_t uncounted_losses;
	uint64_t lost_stacks;
	uint64_t lost_tasks; /* records of tasks, which kft had enabled for itself */
	bool has_ended;	     /* so the calls that are being cut were open at the end */

	/* Private. */
	bool is_raw, follows_marks;
	struct sink *raw_sink;
	struct {
		VEC(struct layout *);
	} layouts; /* by type; NULL for one that no record has had */
	struct kept_user_stack kept;
	struct kept_values values;
	struct pending_marks marks;
	struct program_calls program_calls;
	int stack_type, user_stack_type;
	struct stack *stack, *user_stack; /* with room for the deepest */
};

/* With `is_raw`, it follows tasks and makes no events. */
struct model *model_new(struct source *source, bool is_raw);
/*
 * Call it before the first record. `slots` is the number of sinks in the chain from `first`. Unless
 * it is NULL, `records` gets an EVENT_RECORD for each record, before that has had any effect.
 */
void model_connect(struct model *model, struct sink *first, size_t slots, struct sink *records);
void model_free(struct model *model);

/* Call it whenever the source may have gained formats. */
void model_find_formats(struct model *model);
/* Takes the record that the source's merge has just given. */
void model_take(struct model *model, const struct record *record);
/* Cuts the calls that are still open. */
void model_end(struct model *model);
