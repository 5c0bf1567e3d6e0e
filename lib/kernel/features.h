/*
 * The kernel features that kft uses: how to detect each, and what brings it. `kft status` prints
 * this table and the refusals quote it. A version here is only advice; none is ever compared.
 */
#pragma once

#include "kernel/kernel.h"

enum feature {
	FEATURE_FUNCTIONS,
	FEATURE_GRAPH,
	FEATURE_GRAPH_INSTANCES,
	FEATURE_GRAPH_ARGS,
	FEATURE_GRAPH_RETVAL,
	FEATURE_STACKS,
	FEATURE_GRAPH_RETADDR,
	FEATURE_KPROBES,
	FEATURE_UPROBES,
	FEATURE_BTF,
	FEATURE_MODULE_BTF,
	FEATURE_PERF,
	FEATURE_FPROBES,
	FEATURE_ARGS_AT_RETURN,
	FEATURE_CURRENT,
	FEATURE_SYSCALLS,
	FEATURE_SYSCALL_BPF,
	FEATURE_TASK_BPF,
	FEATURE_TALLIES,

	FEATURE_CHAINS,
	FEATURE_CHAR,
	FEATURE_SYMSTR,
	FEATURE_ARGS,
	FEATURE_USER_MEMORY,
	FEATURE_CONSTANTS,
	FEATURE_MULTI_PROBES,
	FEATURE_NOTRACE_PID,

	/* kft has another way to each of these, so `kft status` does not list them. */
	FEATURE_STACKS_AT_START, /* an instance's function tracer starts with func_stack_trace */
	FEATURE_TRUE_MISSES,	 /* a fault in a kprobe's handler does not count as a missed hit */
	FEATURE_NATIVE_CURRENT,
	FEATURE_PER_CPU,
	FEATURE_PATH_NAMES,
	FEATURE_TRACEPOINT_PROBES,
	FEATURE_MARKER_COPIES,
	FEATURE_COUNT
};

struct feature_info {
	const char *name;    /* of its row in `kft status`, or NULL */
	const char *gives;   /* what kft can do with it */
	const char *noun;    /* completes "this kernel lacks" */
	const char *needs;   /* the version and the options that bring it */
	const char *without; /* what kft does instead; NULL if it refuses */
	bool is_minor;	     /* listed only where it is missing */
	bool uses_bpf;	     /* also needs a kft that was built with BPF */

	/* The kernel has the feature if it passes each test that is set. */
	const char *file;   /* a path in tracefs, or an absolute one */
	const char *readme; /* text in tracefs's README */
	const char *symbol; /* the caller must have loaded the symbols */
	int bpf_helper;
	bool (*test)(const struct kernel *kernel);
};

extern const struct feature_info features[FEATURE_COUNT];

bool kernel_has(const struct kernel *kernel, enum feature feature);
/* Sets the error "cannot ACTION: this kernel lacks ...", with feature_hint(). Returns -1. */
int feature_refuse(enum feature feature, const char *action, struct error *err);
/* Adds what brings the feature to an error that is already set. Returns -1. */
int feature_hint(enum feature feature, struct error *err);

static inline int kernel_require(const struct kernel *kernel, enum feature feature,
				 const char *action, struct error *err)
{
	return kernel_has(kernel, feature) ? 0 : feature_refuse(feature, action, err);
}
