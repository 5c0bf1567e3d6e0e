#include "session/filters.h"

#include "spec/options.h"
#include "stage/stage.h"

#define OPT_RECORDED(l, n, list, text)                                     \
	OPT_VALUE(l, n, "PAT", set_patterns, &spec->functions[list], text, \
		  .complete = COMPLETE_RECORDED_FUNCTION, .flags = OPTION_LIST)

void filters_add_common(struct options *table, struct spec *spec)
{
	for (const struct stage_type *const *type = stage_types; *type; type++)
		stage_add_options(*type, table, spec);
	options_add(table, OPT_VALUE(0, "time", "FROM,TO", set_time_range, spec,
				     "between these seconds of the clock; either may be left out"));
}

void filters_add_recorded(struct options *table, struct spec *spec)
{
	const struct option_spec rows[] = {
		OPT_HEADING("Functions"),
		OPT_RECORDED('G', "graph-funcs", LIST_GRAPH, "these functions and what they call"),
		OPT_RECORDED('g', "nograph-funcs", LIST_NOGRAPH,
			     "leave out these and what they call"),
		OPT_VALUE(0, "depth", "N", set_depth, &spec->graph,
			  "levels shown; the root is level 1", .alias = "graph-depth"),
		OPT_RECORDED('T', "trace-funcs", LIST_TRACE, "only these functions"),
		OPT_RECORDED('N', "notrace-funcs", LIST_NOTRACE, "never these functions"),
		OPT_HEADING("Events"),
		OPT_VALUE('e', "event", "EVENT", set_event, spec, "only these, such as 'sched:*'",
			  .complete = COMPLETE_RECORDED_EVENT, .flags = OPTION_LIST),
		OPT_VALUE('f', "filter", "EXPR", set_event_filter, spec, "filter the -e before it"),
		CALLTREE_OPTIONS(spec),
		OPT_HEADING("Who, where and when"),
		OPT_VALUE('p', "pid", "LIST", set_ids, &spec->target.pids,
			  "processes, with their threads and children"),
		OPT_VALUE(0, "tid", "LIST", set_recorded_tids, &spec->target.tids,
			  "single threads"),
		OPT_NO_INHERIT(&spec->target),
		OPT_CGROUP(&spec->target),
		OPT_VALUE('C', "cpu", "LIST", set_cpus, &spec->target.cpus,
			  "only these CPUs, such as 0,2-3"),
		OPT_END(),
	};

	options_append(table, rows);
	filters_add_common(table, spec);
	options_add(table, STOP_OPTIONS(spec), OPT_MAX_EVENTS(spec));
}
