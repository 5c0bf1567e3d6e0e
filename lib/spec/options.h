/* Parses the values of the options that fill in a spec. */
#pragma once

#include "base/option.h"
#include "spec/spec.h"

/* By what the row's `target` points to. */
option_setter set_ids, set_recorded_tids, set_cpus; /* struct ints */
option_setter set_cgroup;			    /* const char * */
option_setter set_where;			    /* char *, to free */
option_setter set_delay, set_timeout, set_after;    /* nanoseconds */
option_setter set_patterns;			    /* struct strings */
option_setter set_depth, set_graph_options;	    /* struct graph_options */
option_setter set_syscalls, set_data_size;	    /* struct syscall_request */
option_setter set_slower_than;			    /* struct calltree_filter */
option_setter set_program, set_functions;	    /* struct spec; the second is for -G and -T */
option_setter set_event, set_probe, set_vmlinux, set_event_filter, set_buffer_size, set_call_graph,
	set_function_options, set_time_range, set_stop_on; /* struct spec */
option_setter set_later;   /* struct spec: keeps the text for the stage that has the option */
option_setter set_foreign; /* refuses another tool's spelling; the row's `help` is kft's */

extern const struct word tracer_words[], call_graph_words[], graph_option_words[],
	function_option_words[];

#define MAX_SAMPLE_HZ 10000
option_setter set_sample_rate;

/* clang-format off */
#define OPT_NO_INHERIT(target) \
	OPT_FLAG(0, "no-inherit", &(target)->no_inherit, "leave child processes out")
#define OPT_CGROUP(target) \
	OPT_VALUE(0, "cgroup", "NAME", set_cgroup, &(target)->cgroup, \
		  "the tasks of a cgroup, systemd unit or container")
#define CALLTREE_OPTIONS(spec) \
	OPT_HEADING("Slow, failing and matching calls"), \
	OPT_VALUE(0, "slower-than", "TIME", set_slower_than, &(spec)->calltree, \
		  "whole trees of the root calls that took longer"), \
	OPT_FLAG(0, "errors", &(spec)->calltree.errors, "the chains of calls that returned an error"), \
	OPT_VALUE(0, "where", "EXPR", set_where, &(spec)->where, \
		  "whole trees of the root calls whose arguments or $retval match", .complete = COMPLETE_OPERAND)
#define STOP_OPTIONS(spec) \
	OPT_HEADING("Stopping"), \
	OPT_VALUE(0, "stop-on", "WHAT", set_stop_on, spec, \
		  "end at this event, or at the first slow or error call", \
		  .complete = COMPLETE_EVENT, .flags = OPTION_LIST), \
	OPT_VALUE(0, "after", "TIME", set_after, &(spec)->stop.after, "go on for this long after that")
#define OPT_MAX_EVENTS(spec) \
	OPT_VALUE(0, "max-events", "N", option_set_count, &(spec)->stop.max_events, \
		  "end after N events, or N root calls")
/* clang-format on */
