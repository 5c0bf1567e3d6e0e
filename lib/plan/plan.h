/* A plan is the ordered list of changes to tracefs that a run makes, each with its undo. */
#pragma once

#include "plan/resolved_spec.h"

#define INSTANCE_PREFIX "kft-"

enum phase {
	PHASE_PREPARE, /* tasks are followed from here on, so /proc can be read without a gap */
	PHASE_ARM,     /* everything but the switch */
	PHASE_START,
	PHASE_STOP,
};

enum action {
	ACTION_MKDIR,
	ACTION_WRITE,
	ACTION_APPEND,	      /* to a file that truncation would empty of everybody's lines */
	ACTION_WRITE_TARGETS, /* the ids of the traced tasks, which only the run knows */
	ACTION_WRITE_OWN,     /* the ids of kft's own */
	ACTION_GIVE_BACK,     /* undo the earlier step with this path now */
};

/* The letters are those in the journal. */
enum undo {
	UNDO_NONE,
	UNDO_RMDIR = 'r',
	UNDO_WRITE = 'w', /* if the file is still as kft left it */
	/* For lists of ids, which the kernel changes by itself: unless a tracer has taken over. */
	UNDO_WRITE_IDS = 'i',
	UNDO_APPEND = 'a', /* the old value is a line that removes what the step added */
};

struct step {
	enum phase phase;
	enum action action;
	char *path; /* from the top of tracefs */
	char *value;
	char *quick_value; /* NULL, or the same in a form that holds only now but is faster */
	enum undo undo;
	char *old_value;
};

struct plan_buffer {
	char *instance; /* "" for the top-level buffer */
	bool internal;
	bool holds_values;
};

/* A file that others can change, and that decides what the run sees. */
struct reliance {
	const char *path;
	uint64_t fingerprint; /* for the run to fill in */
};

/* An event that the plan makes, in a group of the run's own so that no name can clash. */
struct made_event {
	char *name;		 /* "group:event" */
	const char *shown_group; /* NULL for one that only perf uses */
	const char *filter;
	bool takes_values; /* so it goes to the buffer that holds those */
};

/* An event at which perf is to copy the user stack. */
struct sampled_event {
	char *hit;	    /* the tracepoint, kprobe or uprobe */
	const char *shown;  /* the event that gets the stack; NULL for the function tracer's */
	const char *filter; /* on `hit`, or NULL */
	bool comes_after;   /* a probe serves ftrace first, a tracepoint whoever came first */
	bool can_move;	    /* its handlers can be preempted */
	bool is_syscall;    /* the stack is for the entry of a system call, and not for `shown` */
};

struct plan {
	VEC(struct step);
	struct {
		VEC(struct plan_buffer);
	} buffers;	    /* the ones to read */
	char *id_instance;  /* NULL, or where to learn global ids */
	bool needs_modules; /* a quick value holds only while the modules stay as they are */
	struct {
		VEC(struct reliance);
	} relies_on;
	struct {
		VEC(struct made_event);
	} made;
	struct {
		VEC(struct sampled_event);
	} sampled;
	struct strings hit_events; /* those that may be kprobes, whose misses count as loss */
	struct strings notes;
};

/* "PID-RANDOM", to free: it names a run's instances and journal, in any PID namespace. */
char *run_id_new(void);

/*
 * Reads tracefs, and changes nothing. It refuses what would disturb another tracer. The plan holds
 * only while nobody else changes tracefs, so a run makes it under the lock.
 */
int plan_make(struct plan *plan, const struct kernel *kernel, const struct spec *spec,
	      const struct resolved_spec *resolved, const char *run_id, struct error *err);
void plan_release(struct plan *plan);
