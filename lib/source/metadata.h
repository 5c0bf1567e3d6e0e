/* What a trace says of itself, live or in a file. */
#pragma once

#include "base/buf.h"
#include "base/prototype.h"
#include "base/user_frame.h"
#include "spec/stored_filter.h"

/* The columns that a trace's text did not have. Its records have stand-ins, which are not shown. */
enum {
	LACKS_TIMES = 1 << 0,
	LACKS_CALL_TIMES =
		1 << 1, /* with LACKS_TIMES; or alone, if only a graph's lines have none */
	LACKS_TASKS = 1 << 2,
	LACKS_CPUS = 1 << 3,
	LACKS_DURATIONS = 1 << 4,
	LACKS_OFFSETS = 1 << 5, /* of a stack's frames within their functions */
	LACKS_FLAGS = 1 << 6,
};

struct display_options {
	int last_cpu;	 /* the highest number, whether or not it has events */
	bool show_times; /* on the lines of a graph, too */
	bool show_flags; /* the state of interrupts and preemption */
	bool show_lines; /* of user frames */
	bool show_tasks, show_mappings;
	bool show_ns_tids; /* in text, the id that a task has in its own PID namespace */
	bool show_args, show_retval, retval_hex;
	int lacks;
};

/* What kft notes of a run, as lines of "KEY VALUE". A reader skips a key that it does not know. */
struct trace_metadata {
	char *command;
	char *kernel;
	struct strings probes; /* their definitions */
	struct stored_filter filter;
	struct display_options display;
	bool is_filtered_copy; /* its marks say what to deliver, so the model infers nothing */
	bool is_single_buffer; /* it is a copy without the records of tasks and mappings */
	struct explain_request explained; /* if `on`, it holds those calls, and not their events */
	struct strings between;		  /* the two events whose latency it was recorded for */
	bool overwrite;			  /* it was a flight recorder, so its losses were meant */
	bool only_matches;		  /* it has only the trees that passed its filters */
	bool has_late_joins; /* tasks joined the cgroup, and ftrace took a moment to trace them */
	int sample_hz;	     /* of --sample; 0 if there was none, or it is not known */
	bool modules_moved;
	bool is_overrun;  /* it is from a text whose older events were overwritten, on unknown CPUs
			   */
	bool interrupted; /* it was made from a stream that had no end */
	bool is_dated;	  /* its times count from 1970 */
	uint64_t date_offset;	    /* or else what makes them do so, or 0 if that is not known */
	struct strings kernel_maps; /* "ADDRESS NAME" of the kernel's code and of each module */
	uint64_t events;	    /* these three are known only once it has ended */
	uint64_t lost;
	uint64_t until; /* with `filter.timed`, a time up to which tracing was on; or 0 */
};

#define METADATA_INTERRUPTED "interrupted"
#define METADATA_OVERRUN "overrun"
#define METADATA_LATE_JOINS "late-joins"
#define METADATA_MODULES_MOVED "modules-moved"
#define MODULES_MOVED_WARNING \
	"a module took the place of another during the recording, so their functions may have each other's names"

void metadata_release(struct trace_metadata *metadata);
void metadata_write(struct buf *out, const struct trace_metadata *metadata);
void metadata_write_totals(struct buf *out, const struct trace_metadata *metadata);
void metadata_write_kernel_map(struct buf *out, const char *map);
void metadata_write_prototype(struct buf *out, const char *function,
			      const struct prototype *prototype);
void metadata_write_frame(struct buf *out, uint32_t number, const struct user_frame *frame);
