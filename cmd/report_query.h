/* The options that filter a recording. */
#pragma once

#include "cmd/cli/complete_recording.h"
#include "cmd/cli/trace_options.h"
#include "stage/query.h"

struct report_query {
	struct spec spec; /* for the options that are those of a live trace */
	struct query query;
};

#define REPORT_QUERY_INIT ((struct report_query){SPEC_INIT, QUERY_INIT})

option_setter set_comms, set_time_range; /* struct query */

/* Call it once the options are parsed. The result lasts until the release. */
const struct query *report_query_finish(struct report_query *asked);
void report_query_release(struct report_query *asked);

/* clang-format off */
#define OPT_RECORDED(l, n, list, asked, text) \
	OPT_VALUE(l, n, "PAT", set_patterns, &(asked)->spec.functions[list], text, \
		  .completer = complete_recorded_functions, .flags = OPTION_LIST)

#define QUERY_OPTIONS(asked) \
	OPT_HEADING("Functions"), \
	OPT_RECORDED('G', "graph-funcs", LIST_GRAPH, asked, "these functions and what they call"), \
	OPT_RECORDED('g', "nograph-funcs", LIST_NOGRAPH, asked, "leave out these and what they call"), \
	OPT_VALUE(0, "depth", "N", set_depth, &(asked)->spec.graph, \
		  "levels shown; the root is level 1", .alias = "graph-depth"), \
	OPT_RECORDED('T', "trace-funcs", LIST_TRACE, asked, "only these functions"), \
	OPT_RECORDED('N', "notrace-funcs", LIST_NOTRACE, asked, "never these functions"), \
	OPT_HEADING("Events"), \
	OPT_VALUE('e', "event", "EVENT", set_event, &(asked)->spec, "only these, such as 'sched:*'", \
		  .completer = complete_recorded_events, .flags = OPTION_LIST), \
	OPT_VALUE('f', "filter", "EXPR", set_event_filter, &(asked)->spec, "filter the -e before it"), \
	OPT_HEADING("Who, where and when"), \
	OPT_VALUE('p', "pid", "LIST", set_ids, &(asked)->spec.target.pids, \
		  "processes, with their threads and children"), \
	OPT_VALUE(0, "tid", "LIST", set_ids, &(asked)->spec.target.tids, "single threads"), \
	OPT_VALUE(0, "comm", "NAME", set_comms, &(asked)->query, "tasks of this name or glob"), \
	OPT_VALUE('C', "cpu", "LIST", set_cpus, &(asked)->spec.target.cpus, \
		  "only these CPUs, such as 0,2-3"), \
	OPT_VALUE(0, "time", "FROM,TO", set_time_range, &(asked)->query, \
		  "between these seconds; either may be left out")
/* clang-format on */
