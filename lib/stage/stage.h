/* A stage takes events from the model or from the stage before it, and passes some of them on. */
#pragma once

#include "base/option.h"
#include "model/model.h"

/* What the stages of one session share. */
struct pipeline {
	const struct spec *spec;
	struct source *source;
	struct model *model;
	diag_fn *say;

	/* The spec's and the recording's together. The output starts first, and may change these.
	 */
	struct display_options display;
	struct calltree_filter calltree;
	bool judges_trees;  /* or else no filter of whole trees applies */
	bool keeps_history; /* task and mapping records pass from any CPU, and before --time */
	bool folds_repeats; /* in slow trees; this suits only an output with a line for each call */
	bool folds_quick_calls; /* likewise */
	bool wants_off_cpu;	/* an event for each time that a task was off a CPU */
	size_t explains;	/* the output takes explanations of this many calls; or 0 */
	bool numbers_records;	/* so the source must not skip any */

	const struct timeline *timeline; /* NULL unless stage/history.c keeps one */
	const struct payload
		*root_hit;	/* while stage/where.c plays a tree: its entry probe, or NULL */
	bool has_selectors;	/* some stage marks events as excluded */
	bool has_switches;	/* the trace is known to have sched_switch */
	bool has_applied_where; /* to the values that the recording's own --where took */
	bool wants_hits;    /* --where reads the probes that -G or -T has excluded, and drops them
			       itself */
	uint64_t fired_at;  /* when --stop-on did; or 0 */
	uint64_t last_time; /* a stage lowers this to end the trace, with its open calls cut */
	bool is_done;	    /* a stage sets this to end the run early */
	uint64_t traced;    /* events that are left by the filters of the run that traced them */
	uint64_t selected;  /* those of them that the selectors leave */
	uint64_t lost_values;
	uint64_t omitted_calls;		    /* from trees that were too large to hold */
	size_t held_limit, held_tree_limit; /* 0 for those of stage/calltree_buffer.h */
};

/* Each hook gets the stage's own struct, which starts as zeros. All hooks are optional. */
struct stage_type {
	size_t size;		     /* of that struct, whose first member is a struct stage */
	size_t task_size, call_size; /* of its private data: see event/sink.h */
	const struct option_spec *options; /* OPT_MEMBER() rows; they are set before `start` */
	bool only_recordings;		   /* in a live run, the kernel does its work */
	bool forks; /* a copy of it can take any whole tree of calls: see session/forks.h */

	bool (*start)(void *self); /* false leaves the stage out of the chain */
	void (*event)(void *self, const struct event *event);
	/*
	 * A selector has these two in place of `event`. It is asked about every event that has a
	 * task, and one that it does not select is excluded for that reason. See stage/cut.c.
	 */
	bool (*selects)(void *self, const struct event *event);
	enum exclusion reason;
	/* No event that is earlier than `time` will be read. It is UINT64_MAX after the last. */
	void (*advance)(void *self, uint64_t time);
	/*
	 * Fails if the events so far do not fit what was asked, such as a name that matches
	 * nothing. It returns 1 if they fit but later ones may not. `err` is NULL until the trace
	 * has ended.
	 */
	int (*check)(void *self, struct error *err);
	void (*explain)(void *self); /* says, after the run, what the user should know */
	bool (*hint)(void *self);    /* if nothing was selected: true if it has said why */
	void (*release)(void *self); /* it is called whether or not the stage has started */
};

struct stage {
	struct sink sink;
	const struct stage_type *type;
	struct pipeline *pipeline;
	struct sink *next;
	bool has_failed; /* it has ended the run, and `check` says why */
};

/* In the order of the chain. NULL ends them. */
extern const struct stage_type *const stage_types[];

/* Makes a stage, and gives it those of the spec's settings that it has a row for. */
void *stage_new(const struct stage_type *type, struct pipeline *pipeline, struct error *err);
void stage_free(struct stage *stage);

/* Adds the options of a stage to a command's table, unless it has them. They go to `spec`. */
void stage_add_options(const struct stage_type *type, struct options *table, struct spec *spec);
/* Whether the spec has a setting that a stage declares. */
bool stages_have_settings(const struct spec *spec);
/* Whether the spec filters a recording in any way. */
bool stages_filter(const struct spec *spec);

/* An `event` hook that drops everything. */
void stage_ignore(void *self, const struct event *event);

static inline bool pipeline_has_stopped(const struct pipeline *pipeline)
{
	return pipeline->last_time != UINT64_MAX && pipeline->model->has_ended;
}

static inline void stage_pass(const void *self, const struct event *event)
{
	sink_take(((const struct stage *)self)->next, event);
}

static inline struct names *stage_names(const void *self)
{
	return &((const struct stage *)self)->pipeline->source->names;
}
