/* Views: sinks that write what they make of the events to an output. */
#pragma once

#include "base/writer.h"
#include "model/model.h"

struct view_options {
	int last_cpu;			/* the highest number, for the width of its column */
	bool show_times;		/* on the lines of a graph, too */
	bool show_flags;		/* the state of interrupts and preemption */
	bool show_lines;		/* of user frames */
	bool show_tasks, show_mappings; /* for whoever sets up the model */
	bool show_args;
	bool show_retval;
	bool retval_hex;
};

/* What every view works with. The three must outlive the view. */
struct view {
	struct sink sink;
	const struct view_options *options;
	struct names *names;
	struct writer *out;
};

static inline struct view view_of(const struct view_options *options, struct model *model,
				  struct writer *out)
{
	return (struct view){.options = options, .names = &model->names, .out = out};
}

/* Events in time order, with calls nested. */
struct sink *trace_text_new(struct view view);
struct sink *trace_json_new(struct view view);
