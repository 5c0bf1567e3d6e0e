/* The options that say what to trace, for every command that traces. */
#pragma once

#include "cmd/cli/complete_operand.h"
#include "cmd/cli/complete_probe.h"
#include "cmd/cli/complete_program.h"
#include "cmd/cli/options.h"
#include "spec/options.h"

/* clang-format off */
#define OPT_PATTERNS(l, n, to, text) \
	OPT_VALUE(l, n, "PAT", set_patterns, to, text, .complete = COMPLETE_FUNCTION, .flags = OPTION_LIST)
#define OPT_FUNCTIONS(l, n, spec, text) \
	OPT_VALUE(l, n, "PAT", set_functions, spec, text, .completer = complete_traced_functions, \
		  .flags = OPTION_LIST)
#define OPT_FOREIGN(l, n, instead) \
	OPT_VALUE(l, n, "VALUE", set_foreign, NULL, instead, .flags = OPTION_HIDDEN | OPTION_OPTIONAL)

#define SHOW_OPTIONS(spec) \
	OPT_FLAG(0, "show-lines", &(spec)->show_lines, "show the source file and line of user frames"), \
	OPT_FLAG(0, "show-task-events", &(spec)->show_task_events, "show forks, execs, renames and exits"), \
	OPT_FLAG(0, "show-mmap-events", &(spec)->show_mmap_events, "show executable mappings")

#define OPT_NO_INLINE(spec) \
	OPT_FLAG(0, "no-inline", &(spec)->no_inline, "leave inlined functions out of user stacks")
#define OPT_DRY_RUN(spec) \
	OPT_FLAG(0, "dry-run", &(spec)->dry_run, "print the changes to tracefs as a script")
#define OPT_DATA_SIZE(request) \
	OPT_VALUE(0, "data-size", "SIZE", set_data_size, request, \
		  "bytes shown of each buffer of a system call; 32 by default")
#define OPT_SYSCALLS(request, text) \
	OPT_VALUE(0, "syscalls", "LIST", set_syscalls, request, text, .complete = COMPLETE_SYSCALL, \
		  .flags = OPTION_LIST | OPTION_OPTIONAL | OPTION_JOINED)
#define OPT_BUFFER_SIZE(spec) \
	OPT_VALUE('m', "buffer-size", "SIZE", set_buffer_size, spec, \
		  "the kernel's buffer for each CPU, such as 16M")

#define TARGET_OPTIONS(target) TARGET_OPTIONS_WITH(target, 0)
#define TARGET_OPTIONS_WITH(target, tid_letter) \
	OPT_HEADING("Target"), \
	OPT_VALUE('p', "pid", "LIST", set_ids, &(target)->pids, \
		  "running processes, with all their threads", \
		  .complete = COMPLETE_PID, .flags = OPTION_LIST), \
	OPT_VALUE(tid_letter, "tid", "LIST", set_ids, &(target)->tids, "single threads", \
		  .complete = COMPLETE_TID, .flags = OPTION_LIST), \
	OPT_CGROUP(target), \
	OPT_FLAG('a', "all-cpus", &(target)->all, "the whole system; the default with no target"), \
	OPT_VALUE('C', "cpu", "LIST", set_cpus, &(target)->cpus, "only these CPUs, such as 0,2-3", \
		  .complete = COMPLETE_CPU, .flags = OPTION_LIST), \
	OPT_NO_INHERIT(target), \
	OPT_VALUE(0, "inherit", NULL, option_set_false, &(target)->no_inherit, \
		  "trace child processes too; the default"), \
	OPT_VALUE('D', "delay", "MS", set_delay, &(target)->delay, "start tracing this late"), \
	OPT_VALUE(0, "timeout", "TIME", set_timeout, &(target)->timeout, "stop after this long")

#define OPT_UNSAFE_RETURNS(to) \
	OPT_FLAG(0, "unsafe-returns", to, "allow a return probe where an exception may pass")
#define PROGRAM_OPTIONS(spec) \
	OPT_HEADING("Programs and debug information"), \
	OPT_VALUE(0, "vmlinux", "FILE", set_vmlinux, spec, \
		  "the kernel or module with debug information, for --probe", .complete = COMPLETE_FILE), \
	OPT_VALUE('x', "exec", "BINARY", set_program, spec, \
		  "the -G, -T and --probe after it are this program's", .complete = COMPLETE_FILE), \
	OPT_UNSAFE_RETURNS(&(spec)->programs.unsafe_returns)

#define SELECTION_OPTIONS(spec) \
	OPT_HEADING("Functions"), \
	OPT_FUNCTIONS('G', "graph-funcs", spec, "graph these functions and what they call"), \
	OPT_PATTERNS('g', "nograph-funcs", &(spec)->functions[LIST_NOGRAPH], \
		     "leave out these and what they call"), \
	OPT_VALUE(0, "depth", "N", set_depth, &(spec)->graph, "levels shown; the root is level 1", \
		  .alias = "graph-depth"), \
	OPT_FUNCTIONS('T', "trace-funcs", spec, "only these functions"), \
	OPT_PATTERNS('N', "notrace-funcs", &(spec)->functions[LIST_NOTRACE], "never these functions"), \
	OPT_VALUE('t', "tracer", "NAME", option_set_word, &(spec)->tracer, \
		  "function, function_graph or nop", .complete = COMPLETE_WORDS, .words = tracer_words), \
	OPT_VALUE(0, "graph-opts", "LIST", set_graph_options, &(spec)->graph, \
		  "such as thresh=US, noirqs, nosleep-time, verbose, args", \
		  .complete = COMPLETE_WORDS, .words = graph_option_words, .flags = OPTION_LIST), \
	OPT_VALUE(0, "func-opts", "LIST", set_function_options, spec, "call-graph, irq-info", \
		  .complete = COMPLETE_WORDS, .words = function_option_words, .flags = OPTION_LIST), \
	OPT_HEADING("Events"), \
	OPT_VALUE('e', "event", "EVENT", set_event, spec, "a tracepoint or probe, such as 'sched:*'", \
		  .complete = COMPLETE_EVENT, .flags = OPTION_LIST), \
	OPT_VALUE(0, "probe", "SPEC", set_probe, spec, "a probe that lives for this run only", \
		  .completer = complete_probe_spec), \
	OPT_VALUE('f', "filter", "EXPR", set_event_filter, spec, "filter the -e or probe before it", .completer = complete_filter), \
	OPT_HEADING("Capture"), \
	OPT_VALUE(0, "call-graph", "k|u|uk", set_call_graph, spec, \
		  "kernel or user stacks at each -T or -G function and each event", \
		  .complete = COMPLETE_WORDS, .words = call_graph_words, .flags = OPTION_OPTIONAL), \
	OPT_VALUE(0, "sample", "HZ", set_sample_rate, &(spec)->sample_hz, \
		  "also take kernel and user stacks this often on each CPU"), \
	OPT_NO_INLINE(spec), \
	OPT_BUFFER_SIZE(spec), \
	SHOW_OPTIONS(spec), \
	OPT_FOREIGN('l', "trace-cmd-filter", "-T PAT"), \
	OPT_FOREIGN('P', "trace-cmd-pid", "-p PID"), \
	OPT_FOREIGN('b', "trace-cmd-buffer", "-m SIZE"), \
	OPT_FOREIGN('O', "trace-cmd-option", "--graph-opts or --func-opts"), \
	OPT_FOREIGN(0, "max-graph-depth", "--depth N")
/* clang-format on */
