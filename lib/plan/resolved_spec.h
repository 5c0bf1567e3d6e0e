/* A spec, checked against this kernel and spelt as the kernel spells it. */
#pragma once

#include "format/own.h"
#include "kernel/cgroups.h"
#include "kernel/features.h"
#include "plan/resolve_syscalls.h"
#include "plan/value_probes.h"
#include "probe/probe.h"
#include "spec/stored_filter.h"

/* Stacks are refused at more functions than this. */
#define MAX_STACK_FUNCTIONS 2000
#define MAX_STACK_PROBES 100 /* the same in a graph, where each takes a probe */

/* The content of one of the kernel's lists of functions. */
struct function_set {
	struct strings words; /* names and globs */
	/* The same as line numbers, which the kernel takes without a search through every name. */
	struct ints lines;
	struct strings awaited; /* the words for modules that are not loaded yet */
	bool in_modules; /* so the line numbers hold only while the modules stay as they are */
};

struct resolved_event {
	char *name;   /* "system:event" */
	char *filter; /* or NULL */
	char *hit;    /* for an emulated probe, the kprobe or uprobe behind it; or NULL */
	bool is_probe;
	bool is_unfiltered; /* other tasks write it about the target, so it gets no pid filter */
	bool is_trigger;    /* of --stop-on: it has a buffer that no flood can fill */
	bool is_hidden;	    /* kft's own choice, so it gets no user stack */
	struct strings uprobes; /* its lines, if it is a user probe */
	bool is_armed;		/* such a probe has a user already */
};

struct resolved_probe {
	struct probe probe;
	char *filter; /* or NULL */
	bool unsafe_returns;
	enum probe_use {
		PROBE_FOR_USER,
		PROBE_FOR_STACKS, /* since the graph tracer takes none */
		PROBE_FOR_WHERE,
		PROBE_FOR_ENTRIES, /* of a program's functions */
		PROBE_FOR_RETURNS,
	} use;
	bool is_trigger;      /* of --stop-on */
	char *trigger_filter; /* or NULL for every hit */
};

struct resolved_spec {
	struct function_set sets[LIST_COUNT];
	struct {
		VEC(struct resolved_event);
	} events;
	struct {
		VEC(struct resolved_probe);
	} probes;
	struct {
		bool on;
		char *filter; /* or NULL */
	} markers;	      /* ftrace:print, which the kernel can neither enable nor filter */
	struct strings waits; /* events that get kernel stacks, in a buffer of their own */
	bool unwinds;	      /* some event or sample gets a user stack */
	struct cgroup_tree cgroup; /* the target, if it has a path */
	bool follows_cgroups;	   /* of every task */
	struct probe birth_probe;  /* if it has a spec */
	struct prober *prober;
	bool takes_kernel_stacks;
	char *strings;		   /* the text of printk_formats, if the events need it */
	uint64_t task_buffer_size; /* these three are for each CPU */
	uint64_t buffer_size;
	uint64_t stack_buffer_size; /* of perf's, for the copies of user stacks */
	uint64_t history_size;	    /* of a flight recorder that is in kft, for all CPUs; or 0 */
	struct stored_filter filter;
	struct value_probes values;
	struct resolved_syscalls syscalls;
	struct strings notes; /* what was chosen, where that is not just what was typed */
};

/* Reads the kernel and changes nothing. It loads the formats that the trace will need. */
int resolved_spec_make(struct resolved_spec *resolved, struct kernel *kernel,
		       const struct spec *spec, struct error *err);
bool resolved_spec_has_user_probes(const struct resolved_spec *resolved);
bool resolved_spec_has_cpu_placeholders(const struct resolved_spec *resolved);
void resolved_spec_drop_events(struct resolved_spec *resolved);
void resolved_spec_release(struct resolved_spec *resolved);

bool resolved_spec_has_events(const struct resolved_spec *resolved);
bool resolved_spec_has_unfiltered(const struct resolved_spec *resolved);

/* Adds how each probe among its events is defined. */
void resolved_spec_probe_definitions(const struct resolved_spec *resolved, const struct tracefs *fs,
				     struct strings *definitions);

/* The parts of resolved_spec_make(). */
int resolve_functions(struct resolved_spec *resolved, struct kernel *kernel,
		      const struct spec *spec, struct error *err);
int resolve_events(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err);
int resolve_programs(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		     struct error *err);
int resolve_cgroups(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		    struct error *err);
int resolve_timing(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err);
int resolve_values(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err);

int resolve_probe(struct resolved_spec *resolved, struct kernel *kernel,
		  const struct event_request *request, struct error *err);
int resolve_own_probe(struct resolved_spec *resolved, struct kernel *kernel,
		      const struct probe_request *request, enum probe_use use, struct error *err);
/* Sets `path`, to free, if the target has its own file by that name, as in a container. */
int resolve_targets_binary(struct resolved_spec *resolved, const struct target *target,
			   const char *name, char **path, struct error *err);
/* One filter on the probe's event, to free, that holds where all of these do. */
char *check_probe_filters(const struct probe *probe, const struct kernel *kernel,
			  const struct strings *filters, struct error *err);
/* Whether a probe on another of the functions covers this one, as a clone of it. */
bool is_covered_clone(const struct strings *names, const char *name);
int resolve_where(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		  const struct strings *roots, struct error *err);
/* The same for one root: a kernel function as the `spec`, or a `function` in a binary. */
int resolve_where_at(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		     const struct probe_request *place, struct error *err);
/* The executables of the command and of the processes that are traced. */
void list_target_programs(const struct target *target, struct strings *programs);
int check_return_probes(const struct resolved_spec *resolved, const struct spec *spec,
			struct error *err);
int resolve_stack_probes(struct resolved_spec *resolved, struct kernel *kernel, struct error *err);
/* One filter, to free, that holds where all of these do. There must be at least one. */
char *check_filters(const struct strings *filters, const struct format *format, struct error *err);
void resolved_spec_add_note(struct resolved_spec *resolved, const char *note);

/* The tracepoints that tell of tasks' names, births and deaths. NULL ends them. */
extern const char *const task_events[];
/* The tracepoint at which a task moves, and its filter for the hierarchy of version 2. */
#define CGROUP_EVENT "cgroup:cgroup_attach_task"
#define CGROUP_FILTER "dst_root == 0"
/* The tracepoint that gives away a task's global id. */
#define WAIT_EVENT "sched:sched_process_wait"
