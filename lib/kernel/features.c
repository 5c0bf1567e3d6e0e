#include "kernel/features.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The numbers of BPF helpers, which older headers lack. */
#define HELPER_RINGBUF_OUTPUT 130
#define HELPER_TASK_PT_REGS 175
#define HELPER_KALLSYMS_LOOKUP_NAME 179

/*
 * Has the verifier check a call of the helper. It says "invalid func" only for a number that it
 * does not know, and nothing if this process may not load such a program.
 */
static bool has_bpf_helper(int helper)
{
	const struct bpf_insn code[] = {{.code = BPF_JMP | BPF_CALL, .imm = helper},
					{.code = BPF_JMP | BPF_EXIT}};
	char log[1024] = "";
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (uintptr_t) "GPL";
	attr.log_level = 1;
	attr.log_buf = (uintptr_t)log;
	attr.log_size = sizeof(log);
	AUTO(fd) int program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));

	return program >= 0 || (*log && !strstr(log, "invalid func"));
}

static bool has_graph(const struct kernel *kernel)
{
	return kernel_has_tracer(kernel, "function_graph");
}

static bool has_btf(const struct kernel *kernel)
{
	(void)kernel;
	return kernel_has_btf();
}

static bool has_probes(const struct kernel *kernel)
{
	return kernel_has(kernel, FEATURE_KPROBES) || kernel_has(kernel, FEATURE_FPROBES);
}

static bool has_graph_args(const struct kernel *kernel)
{
	return has_graph(kernel) &&
	       (kernel_has_option(kernel, "funcgraph-args") ||
		(kernel_has_btf() && has_probes(kernel) && kernel_has(kernel, FEATURE_ARGS)));
}

static bool has_graph_retval(const struct kernel *kernel)
{
	return has_graph(kernel) &&
	       (kernel_has_option(kernel, "funcgraph-retval") || has_probes(kernel));
}

static bool in_readme(const struct kernel *kernel, const char *text)
{
	return kernel->readme && strstr(kernel->readme, text);
}

/* kft makes every probe through this file. */
static bool has_dynamic_events(const struct kernel *kernel)
{
	return in_readme(kernel, "dynamic_events");
}

/* The chain of probe/lower.c. Event probes came a version before arithmetic in triggers. */
static bool has_chains(const struct kernel *kernel)
{
	return in_readme(kernel, "<attached-group>.<attached-event>") &&
	       in_readme(kernel, "s:[synthetic/]") && in_readme(kernel, "multiplication(*)");
}

static bool has_current(const struct kernel *kernel)
{
	return kernel_has(kernel, FEATURE_NATIVE_CURRENT) ||
	       (has_chains(kernel) && symbols_by_name(&kernel->symbols, "__per_cpu_offset"));
}

/* Those faults were counted for as long as kprobes had fault handlers. It needs the symbols. */
static bool has_true_misses(const struct kernel *kernel)
{
	return !symbols_by_name(&kernel->symbols, "aggr_fault_handler");
}

const struct feature_info features[FEATURE_COUNT] = {
	[FEATURE_FUNCTIONS] = {"functions", "-T", "the function tracer", "CONFIG_DYNAMIC_FTRACE",
			       .file = "set_ftrace_filter"},
	[FEATURE_GRAPH] = {"graph", "-G", "function_graph", "CONFIG_FUNCTION_GRAPH_TRACER",
			   .test = has_graph},
	/* Tracefs shows this only in an instance, and kft makes none before it has a plan. */
	[FEATURE_GRAPH_INSTANCES] = {"graph-instances", "several graphs can run at once",
				     "graphs in instances", "Linux 6.11",
				     "a graph takes the top-level buffer",
				     .symbol = "allocate_fgraph_ops"},
	[FEATURE_GRAPH_ARGS] = {"args", "--graph-opts args", "probes with types",
				"CONFIG_KPROBE_EVENTS and CONFIG_DEBUG_INFO_BTF",
				.test = has_graph_args},
	[FEATURE_GRAPH_RETVAL] = {"retval", "--graph-opts retval", "return probes",
				  "CONFIG_FUNCTION_GRAPH_RETVAL or CONFIG_KPROBE_EVENTS",
				  .test = has_graph_retval},
	[FEATURE_STACKS] = {"stacks", "--call-graph k, explain, --off-cpu", "stack traces",
			    "CONFIG_STACKTRACE", .file = "options/stacktrace"},
	[FEATURE_GRAPH_RETADDR] = {"retaddr", "--graph-opts retaddr", "return addresses in graphs",
				   "Linux 6.13, CONFIG_FUNCTION_GRAPH_RETADDR",
				   .file = "options/funcgraph-retaddr"},
	[FEATURE_KPROBES] = {"kprobes", "probes in the kernel", "kernel probes",
			     "Linux 5.0, CONFIG_KPROBE_EVENTS", .readme = "kprobe_events",
			     .test = has_dynamic_events},
	[FEATURE_UPROBES] = {"uprobes", "probes in programs", "user probes",
			     "Linux 5.0, CONFIG_UPROBE_EVENTS", .readme = "uprobe_events",
			     .test = has_dynamic_events},
	[FEATURE_BTF] = {"btf", "types without debug packages", "type information (BTF)",
			 "Linux 5.5, CONFIG_DEBUG_INFO_BTF", .test = has_btf},
	[FEATURE_MODULE_BTF] = {"module-btf", "the same in modules", "BTF for modules",
				"Linux 5.11, CONFIG_DEBUG_INFO_BTF_MODULES",
				.symbol = "btf_module_notify"},
	[FEATURE_PERF] = {"user-stacks", "--call-graph u, timed samples", "perf events",
			  "CONFIG_PERF_EVENTS", .file = "/proc/sys/kernel/perf_event_paranoid"},
	[FEATURE_FPROBES] = {"fprobes", "args and retval of any number of functions", "fprobes",
			     "Linux 6.5, CONFIG_FPROBE_EVENTS", .readme = "<func-name>[%return]"},
	[FEATURE_ARGS_AT_RETURN] = {"return-args", "parameters in return probes",
				    "arguments in return probes", "Linux 6.9",
				    .readme = "return probes support: $retval, $arg<N>"},
	[FEATURE_CURRENT] = {"current", "$current in probes", "$current",
			     "Linux 5.16, CONFIG_HIST_TRIGGERS, CONFIG_KALLSYMS_ALL",
			     .test = has_current},
	[FEATURE_SYSCALLS] = {"syscalls", "kft trace, explain", "system call tracepoints",
			      "CONFIG_FTRACE_SYSCALLS", .file = "events/raw_syscalls"},
	[FEATURE_SYSCALL_BPF] = {"syscall-data", "their strings, structures and signals",
				 "BPF ring buffers", "Linux 5.8, CONFIG_BPF_EVENTS, BTF",
				 "only numbers", .uses_bpf = true,
				 .bpf_helper = HELPER_RINGBUF_OUTPUT, .test = has_btf},
	[FEATURE_TASK_BPF] = {"open-syscalls", "calls that began before the trace",
			      "BPF access to other tasks' registers", "Linux 5.15, BPF",
			      "they show when they return", .uses_bpf = true,
			      .bpf_helper = HELPER_TASK_PT_REGS, .test = has_btf},
	[FEATURE_TALLIES] = {"tallies", "counting in the kernel, where --dry-run says so",
			     "symbol look-ups in BPF", "Linux 5.16, BPF", "every event is read",
			     .uses_bpf = true, .bpf_helper = HELPER_KALLSYMS_LOOKUP_NAME,
			     .test = has_btf},

	[FEATURE_CHAINS] = {"added-cpu", "$cpu in kft probe add", "event probes",
			    "Linux 5.16, CONFIG_HIST_TRIGGERS", .is_minor = true,
			    .test = has_chains},
	[FEATURE_CHAR] = {"char", "the type char in probes", "the probe type 'char'", "Linux 6.3",
			  .is_minor = true, .readme = " char, string"},
	[FEATURE_SYMSTR] = {"symstr", "the type symstr in probes", "the probe type 'symstr'",
			    "Linux 6.2", .is_minor = true, .readme = "symstr"},
	[FEATURE_ARGS] = {"probe-args", "parameters in probes", "$argN in probes",
			  "Linux 4.20, CONFIG_HAVE_FUNCTION_ARG_ACCESS_API", .is_minor = true,
			  .readme = "$arg<N>"},
	[FEATURE_USER_MEMORY] = {"ustring", "user memory in kernel probes",
				 "reads of user memory in probes", "Linux 5.3", .is_minor = true,
				 .readme = "ustring"},
	[FEATURE_CONSTANTS] = {"constants", "constants and $cpu in probes", "constants in probes",
			       "Linux 5.4", .is_minor = true, .readme = "\\imm-value"},
	[FEATURE_MULTI_PROBES] = {"multi-probes", "a probe at several places",
				  "probes at several places", "Linux 5.4", .is_minor = true,
				  .readme = "Create/append/"},
	[FEATURE_NOTRACE_PID] = {"notrace-pid", "over 100 functions in every task",
				 "set_ftrace_notrace_pid", "Linux 5.7", .is_minor = true,
				 .file = "set_ftrace_notrace_pid"},

	/* The change that brought this option also made instances follow the others. */
	[FEATURE_STACKS_AT_START] = {.file = "options/func-no-repeats"},
	[FEATURE_TRUE_MISSES] = {.test = has_true_misses},
	[FEATURE_MARKER_COPIES] = {.needs = "Linux 6.17", .file = "options/copy_trace_marker"},
	[FEATURE_NATIVE_CURRENT] = {.readme = "$current"},
	[FEATURE_PER_CPU] = {.readme = "this_cpu_read("},
	[FEATURE_PATH_NAMES] = {.readme = "%pd/%pD"},
	[FEATURE_TRACEPOINT_PROBES] = {.readme = "<tracepoint> [<args>]"},
};

bool kernel_has(const struct kernel *kernel, enum feature feature)
{
	const struct feature_info *info = &features[feature];

	return (!info->file || tracefs_has(&kernel->fs, info->file)) &&
	       (!info->readme || in_readme(kernel, info->readme)) &&
	       (!info->symbol || symbols_by_name(&kernel->symbols, info->symbol)) &&
	       (!info->test || info->test(kernel)) &&
	       (!info->bpf_helper || has_bpf_helper(info->bpf_helper));
}

int feature_hint(enum feature feature, struct error *err)
{
	return error_hint(err, "that needs %s; 'kft status' lists what this kernel has",
			  features[feature].needs);
}

int feature_refuse(enum feature feature, const char *action, struct error *err)
{
	error_fill(err, ENOSYS, STATUS_FAILURE, "cannot %s: this kernel lacks %s", action,
		   features[feature].noun);
	return feature_hint(feature, err);
}
