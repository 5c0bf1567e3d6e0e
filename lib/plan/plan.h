/* A plan is the ordered list of changes to tracefs that a run makes, each with its undo. */
#pragma once

#include "plan/resolved_spec.h"

#define INSTANCE_PREFIX "kft-"

enum phase {
	PHASE_PREPARE, /* starts the task events, so /proc can be read without a gap */
	PHASE_ARM,     /* everything except tracing_on */
	PHASE_START,
	PHASE_STOP,
};

enum action {
	ACTION_MKDIR,
	ACTION_WRITE,
	ACTION_APPEND,	      /* for a file that also holds other tools' lines */
	ACTION_WRITE_TARGETS, /* the ids of the traced tasks, which only the run knows */
	ACTION_WRITE_OWN,     /* the ids of kft's own threads */
	ACTION_SAVE,	      /* has only an undo, for a file that a write to another changes */
	ACTION_GIVE_BACK,     /* undoes the earlier step that has this path */
};

/* The letters are those in the journal. */
enum undo {
	UNDO_NONE,
	UNDO_RMDIR = 'r',
	UNDO_WRITE = 'w', /* if the file is still as kft left it */
	/* For pid lists, which the kernel edits itself. Skipped if a tracer is running. */
	UNDO_WRITE_IDS = 'i',
	UNDO_APPEND = 'a', /* the old value is a line that removes what the step added */
};

struct step {
	enum phase phase;
	enum action action;
	char *path; /* relative to tracefs */
	char *value;
	char *quick_value; /* the same by function index: faster, but valid only now; or NULL */
	enum undo undo;
	char *old_value;
};

struct plan_buffer {
	char *instance; /* "" for the top-level buffer */
	bool internal;
	bool holds_values;
	bool holds_triggers;
};

/* A shared file that affects what the run records, and that other tools can change. */
struct reliance {
	const char *path;
	uint64_t fingerprint; /* for the run to fill in */
};

/* An event that the plan creates. Its group is unique to the run, so names cannot clash. */
struct made_event {
	char *name;		 /* "group:event" */
	const char *shown_group; /* NULL for one that only perf uses */
	const char *filter;
	enum made_for {
		FOR_TRACE,
		FOR_VALUES,
		FOR_TRIGGER,
		FOR_TASKS
	} buffer;	       /* the one that it is enabled in */
	const char *decodings; /* see format/decoding.h; may be NULL */
};

/* An event at which perf is to copy the user stack. */
struct sampled_event {
	char *hit;	    /* the tracepoint, kprobe or uprobe */
	const char *shown;  /* the event that gets the stack; NULL for the function tracer's */
	const char *filter; /* on `hit`, or NULL */
	bool comes_after;   /* the sample is written after the ftrace event */
	bool can_move;	    /* the task can migrate between the sample and the event */
	bool is_syscall;    /* the stack is for the entry of a system call, and not for `shown` */
};

struct plan {
	VEC(struct step);
	struct {
		VEC(struct plan_buffer);
	} buffers;	    /* the ones to read */
	char *id_instance;  /* the instance that finds global pids, or NULL */
	char *joins_pipe;   /* it has a line whenever a task may have joined the cgroup; or NULL */
	bool needs_modules; /* a quick_value is invalid if a module loads or unloads */
	struct {
		VEC(struct reliance);
	} relies_on;
	struct {
		VEC(struct made_event);
	} made;
	struct {
		VEC(struct sampled_event);
	} sampled;
	struct strings hit_events; /* events that may be kprobes, whose misses count as loss */
	struct strings notes;
};

/* "PID-RANDOM", which names a run's instances and journal in any PID namespace. Free it. */
char *run_id_new(void);

/*
 * Reads tracefs and changes nothing. Fails if the run would disturb another tracer. The plan is
 * valid only until someone else changes tracefs, so make it under the lock.
 */
int plan_make(struct plan *plan, const struct kernel *kernel, const struct spec *spec,
	      const struct resolved_spec *resolved, const char *run_id, struct error *err);
void plan_release(struct plan *plan);
