/* What the user asked for: the target, the filters and the settings of the output. */
#pragma once

#include "base/table.h"
#include "syscall/request.h"

struct target {
	char **command; /* NULL, or words that NULL ends */
	struct ints pids;
	struct ints tids;
	const char *cgroup; /* as the user named it; or NULL */
	struct ints cpus;   /* empty for all */
	bool all;
	bool no_inherit;
	uint64_t delay;	  /* in nanoseconds */
	uint64_t timeout; /* counted from the end of the delay; 0 for none */
};

enum tracer {
	TRACER_DEFAULT = -1,
	TRACER_FUNCTION,
	TRACER_GRAPH,
	TRACER_NONE
};

/* The four lists of function patterns. */
enum function_list {
	LIST_GRAPH,
	LIST_NOGRAPH,
	LIST_TRACE,
	LIST_NOTRACE,
	LIST_COUNT
};

struct probe_request {
	const char *spec;
	const char *binary;   /* a program or library, for a user probe; or NULL */
	const char *module;   /* or NULL */
	bool unsafe_returns;  /* the user vouches that the function returns normally */
	const char *function; /* a name or glob in the binary, in place of the spec's; or NULL */
	const char *vmlinux;  /* the file with the kernel's or a module's DWARF; or NULL */
	bool is_for_run;      /* only this run will read its events */
};

/* One -e, or one --probe. */
struct event_request {
	struct probe_request probe; /* if it has a spec; the strings are the caller's */
	struct strings patterns;
	struct strings filters; /* all must hold */
};

/* -x: functions of programs, which uprobes trace as a tracer does the kernel's. */
struct program_request {
	const char *binary; /* the last one given; or NULL */
	bool is_used;	    /* an option has followed it that it applies to */
	bool unsafe_returns;
	bool is_timed; /* set by spec_finish(): their returns are probed too */
};

struct graph_options {
	bool given;
	int depth; /* or 0 */
	uint64_t threshold;
	bool no_sleep_time, no_interrupts, verbose, args, retval, retval_hex, retaddr;
	bool retval_of_roots; /* only the -G functions need their return values */
};

/* --slower-than and --errors, which judge a whole tree of calls once its root has returned. */
struct calltree_filter {
	bool slow;
	uint64_t slower_than; /* in nanoseconds */
	bool errors;
};

/* What `explain` is to explain: the slowest calls, or those above a threshold. */
struct explain_request {
	bool on;
	bool has_threshold;
	uint64_t threshold; /* in nanoseconds */
	int top;	    /* or 0 */
};

/* What ends a run early. */
struct stop_request {
	enum stop_kind {
		STOP_NEVER,
		STOP_ON_EVENT,
		STOP_ON_SLOW,
		STOP_ON_ERROR
	} on;
	struct event_request event;
	size_t events_before; /* how many -e came before it, which tells whose an -f is */
	uint64_t after;	      /* in nanoseconds */
	int max_events;	      /* or 0 */
};

struct durations {
	VEC(uint64_t);
};

/* What the kernel may count in place of delivering each event. A view fills it in. */
struct tally_request {
	enum tally_kind {
		TALLY_NOTHING,
		TALLY_COUNTS,
		TALLY_DURATIONS,
		TALLY_QUICK_CALLS, /* those that --slower-than would drop */
	} kind;
	bool by_comm, by_pid, by_tid, by_cpu;
	uint64_t interval;	/* a tally does not span a multiple of this; or 0 */
	struct durations edges; /* ascending from 0; a tally's durations lie between two */
	const char *obstacle;	/* NULL, or why the session needs every event after all */
	bool is_refused;	/* by the user */
	bool is_used;		/* set by the live source, so the plan leaves the work to it */
};

#define UNUSED_PROGRAM "-x applies to the -G, -T and --probe after it, and there is none"
#define UNUSED_PROGRAM_HINT "write -x BINARY -T FUNCTION"
#define SLOW_IS_UNDEFINED "--stop-on slow needs to know what is slow"
#define SLOW_IS_UNDEFINED_HINT "add --slower-than TIME or, in 'kft trace', --duration MS"

/* An option that a stage or an output declares. The strings are the caller's. */
struct setting {
	const char *name;
	const char *text; /* NULL for a flag */
};

#define DEFAULT_RECORDING "trace.dat"

struct spec {
	const char *input; /* the recording to read, or NULL to trace live */
	struct target target;
	enum tracer tracer; /* after spec_finish(), the one that the kernel runs */
	struct strings functions[LIST_COUNT]; /* see pattern_program() for those of a program */
	struct program_request programs;
	const char *vmlinux; /* for each probe of the kernel; or NULL */
	struct graph_options graph;
	struct calltree_filter calltree;
	char *where; /* the condition on a root call; or NULL */
	struct strings
		probed_keys; /* the keys of --by that a probe on the root calls has to take */
	struct stop_request stop;
	struct explain_request explain;
	struct tally_request tally;
	bool off_cpu;	   /* stacks at switches and wake-ups */
	int sample_hz;	   /* timed stacks on each CPU; or 0 */
	uint64_t from, to; /* --time, in nanoseconds; both ends are included */
	struct {
		VEC(struct setting);
	} settings;
	struct {
		VEC(struct event_request);
	} events;
	struct syscall_request syscalls;
	enum table_format format;
	bool kernel_stacks; /* at functions and events */
	bool user_stacks;   /* likewise */
	bool no_inline;	    /* user frames do not list the calls that are inlined in them */
	bool show_times, show_lines, show_task_events, show_mmap_events;
	bool is_recording;    /* so it takes mappings and lines, whether or not they are shown */
	bool wants_cgroups;   /* an output needs the cgroup of each task */
	bool function_stacks; /* at functions only */
	bool irq_info;
	bool pairs_events; /* the time between the two `events` is what is wanted */
	bool dry_run;
	bool overwrite;	      /* keep only the newest events */
	bool only_matches;    /* record only the trees that pass the filters */
	uint64_t buffer_size; /* for each CPU; 0 for the default */
};

#define SPEC_INIT ((struct spec){.tracer = TRACER_DEFAULT, .to = UINT64_MAX})

void spec_add_probe(struct spec *spec, struct probe_request request);
/* Turns the spec into one for `explain`, whose roots are the only calls that are traced. */
int spec_explain(struct spec *spec, struct error *err);
/* Refuses a --stop-on that nothing could fire, and asks for the return values that one needs. */
int spec_settle_stop(struct spec *spec, struct error *err);
/* Settles the tracer, and refuses options that contradict each other. It needs no kernel. */
int spec_finish(struct spec *spec, struct error *err);
void spec_release(struct spec *spec);

/* Whether --stop-on or --max-events may end the run. */
bool spec_stops(const struct spec *spec);
/*
 * With --overwrite: whether the events wait in the kernel's buffers until they are asked for. If
 * they have to be examined as they come, kft keeps the newest itself.
 */
bool spec_overwrites_in_kernel(const struct spec *spec);
/* Whether -G or -T names a function of a program. */
bool spec_traces_programs(const struct spec *spec);
/* After spec_finish(): whether calls have an entry and an exit. */
bool spec_times_calls(const struct spec *spec);
bool spec_probes_roots(const struct spec *spec);
bool spec_has_stacks(const struct spec *spec);
/* -G, -g or --depth; and those, -T or -N. */
bool spec_filters_nesting(const struct spec *spec);
bool spec_filters_functions(const struct spec *spec);
/* False if it asks a recording for events alone. */
bool spec_wants_calls(const struct spec *spec);

static inline bool calltree_is_filtered(const struct calltree_filter *filter)
{
	return filter->slow || filter->errors;
}

/* Whether only some tasks are traced, rather than the whole system. */
bool target_is_narrow(const struct target *target);
/* Whether the command is itself the target, rather than a measure of how long to trace. */
bool target_is_command(const struct target *target);
