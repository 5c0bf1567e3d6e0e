/* A selection, checked against this kernel and spelt as the kernel spells it. */
#pragma once

#include "filter/filter.h"
#include "kernel/kernel.h"
#include "plan/choose_syscalls.h"
#include "plan/selection.h"
#include "plan/value_probes.h"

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

struct chosen_event {
	char *name;   /* "system:event" */
	char *filter; /* or NULL */
	char *hit;    /* for an emulated probe, the kprobe or uprobe behind it; or NULL */
	bool is_probe;
	bool is_hidden;		/* kft's own choice, so it gets no user stack */
	struct strings uprobes; /* its lines, if it is a user probe */
	bool is_armed;		/* such a probe has a user already */
};

struct chosen_probe {
	struct probe probe;
	char *filter;	 /* or NULL */
	bool for_stacks; /* kft's own, since the graph tracer takes none */
};

struct choice {
	struct function_set sets[LIST_COUNT];
	struct {
		VEC(struct chosen_event);
	} events;
	struct {
		VEC(struct chosen_probe);
	} probes;
	struct prober *prober;
	char *strings; /* the text of printk_formats, if the events need it */
	uint64_t buffer_size;
	uint64_t stack_buffer_size; /* of perf's, for the copies of user stacks */
	struct filter_spec filter;  /* what kft applies itself */
	struct why_spec why;	    /* likewise */
	struct value_probes values;
	struct syscall_choice syscalls;
	struct strings notes; /* what was chosen, where that is not just what was typed */
};

/* Reads the kernel and changes nothing. It loads the formats that the trace will need. */
int choice_make(struct choice *choice, struct kernel *kernel, const struct selection *what,
		struct error *err);
void choice_release(struct choice *choice);

bool choice_has_events(const struct choice *choice);

/* Adds how each probe among its events is defined. */
void choice_probe_definitions(const struct choice *choice, const struct tracefs *fs,
			      struct strings *definitions);

/* The parts of choice_make(). */
int choose_functions(struct choice *choice, struct kernel *kernel, const struct selection *what,
		     struct error *err);
int choose_events(struct choice *choice, struct kernel *kernel, const struct selection *what,
		  struct error *err);
int choose_timing(struct choice *choice, struct kernel *kernel, const struct selection *what,
		  struct error *err);
int choose_values(struct choice *choice, struct kernel *kernel, const struct selection *what,
		  struct error *err);

int choose_probe(struct choice *choice, struct kernel *kernel, const struct event_request *request,
		 struct error *err);
int choose_stack_probes(struct choice *choice, struct kernel *kernel, struct error *err);
/* One filter, to free, that holds where all of these do. There must be at least one. */
char *check_filters(const struct strings *filters, const struct format *format, struct error *err);
void choice_add_note(struct choice *choice, const char *note);

/* The tracepoints that tell of tasks' names, births and deaths. NULL ends them. */
extern const char *const task_events[];
/* The tracepoint that gives away a task's global id. */
#define WAIT_EVENT "sched:sched_process_wait"
