/* An output is the last stage of a session: a view, an export or the recorder. */
#pragma once

#include "aggregate/labels.h"
#include "base/writer.h"
#include "output/interval.h"
#include "stage/stage.h"

enum output_group {
	OUTPUT_OTHER,  /* a command chooses it */
	OUTPUT_VIEW,   /* it is a word after `ftrace`, `report` and `record --for` */
	OUTPUT_EXPORT, /* it is an option of `convert` */
};

struct output_type {
	/* Its struct starts with a struct output. `check` fails if the trace cannot give it. */
	struct stage_type stage;
	const char *name, *help;
	enum output_group group;
	bool wants_syscalls; /* a text's lines of system calls are paired for it */
	bool has_json, has_csv;
	bool streams;	    /* it prints as the events come, and not at the end */
	bool takes_records; /* it gets EVENT_RECORD, with no stage before it */
	bool ignores_trees; /* so a recording's own --slower-than and --errors are not applied */
	bool is_binary, is_folder;
	/* If it takes records, this output gets the filtered events in an earlier session. */
	const struct output_type *first_pass;
	const struct output_type *for_errors; /* replaces it with --errors, given or stored */

	/* Before the source is opened: checks its options, and asks the spec for the data it needs.
	 */
	int (*prepare)(void *self, struct spec *spec, struct error *err);
	/* Once the source is open: refuses one that it cannot use. */
	int (*accepts)(void *self, struct error *err);
	/* With `takes_pages`: takes a live page in place of its records, or returns false. */
	page_taker *page;
	/* After each batch of a live run or a pipe. By default, one that streams is flushed. */
	void (*flush)(void *self, uint64_t watermark);
	void (*finish)(
		void *self); /* writes what had to wait for the end, once `check` has passed */

	/* OPT_INTERVAL needs both. `check` is then asked once, about all intervals together. */
	bool (*has_rows)(void *self); /* whether `finish` has anything to print */
	void (*reset)(void *self);    /* forgets what `finish` has printed */

	/* If `prepare` sets `forks`: adds the figures of another of its type, before `check`. */
	void (*merge)(void *self, void *fork);
};

struct output {
	struct stage stage;
	const struct output_type *type;
	const struct output *first_pass; /* NULL unless there are filters, or it needs one */
	bool streams;			 /* its type's, unless `prepare` sets it */
	bool takes_events;     /* set in `prepare`: as well as records, and so through the stages */
	bool takes_pages;      /* set in `start`: its `page` is offered whole pages of records */
	bool needs_first_pass; /* set in `prepare` */
	bool forks;	/* set in `prepare`: it needs no call's task or time, nor their order */
	int scratch_fd; /* if it takes records: an empty file beside the output */
	enum table_format format;
	int top; /* --top, or 0 */
	struct interval interval;
	bool keeps_stdout; /* set in `prepare`: nothing else may write to its file, nor a terminal
			      show it */

	/* These are set before `start`. */
	struct writer *out; /* `out->error` is its first failure */
	const struct display_options *display;
	struct names *names;
	struct labels labels;
	struct labeller labeller;

	const char *gaps; /* set before `finish`: why its figures are incomplete, or NULL */
	uint64_t written; /* an export counts its events here */
};

/* The table of outputs. */
/* clang-format off */
#define OUTPUTS(row)                                                                   \
	row(trace) row(summary) row(profile) row(tree) row(latency) row(flame) row(diff) \
	row(explain) row(count)                                                        \
	row(ctf) row(chrome) row(pprof) row(dat)                                       \
	row(syscalls) row(header) row(record) row(explained)

#define OPT_TOP OPT_MEMBER(0, "top", "N", option_set_count, struct output, top, \
			   "only the first N of a table")
#define OPT_INTERVAL OPT_MEMBER(0, "interval", "TIME", set_interval, struct output, interval, \
				"print and reset a table this often")
/* clang-format on */

#define OUTPUT_DECLARE(name) extern const struct output_type name##_output;
OUTPUTS(OUTPUT_DECLARE)
/* `explain --errors` has no row, as it is no word of its own. */
OUTPUT_DECLARE(failures)

#define MAX_OUTPUTS 32
/* NULL ends them. */
extern const struct output_type *const output_types[MAX_OUTPUTS];

/* Applies the spec's settings, refuses those of other outputs, and prepares it. */
struct output *output_new(const struct output_type *type, struct pipeline *pipeline,
			  struct spec *spec, struct error *err);
void output_start(struct output *output, struct writer *out);
int output_check(struct output *output, struct error *err);
void output_finish(struct output *output);
/* A table in the output's format. Before each row, put a value for each key in `values`. */
struct table output_table(const struct output *output, const struct column *columns,
			  size_t text_columns, const struct strings *keys,
			  const struct key_value *values);
void output_free(struct output *output);

/* NULL if there is none of that name. */
const struct output_type *output_find(const char *name);
/*
 * Adds the options of a group's outputs to a command's table. They go to `spec`. With `live`, it
 * leaves out the outputs that take only recordings.
 */
void outputs_add_options(enum output_group group, bool live, struct options *table,
			 struct spec *spec);

static inline struct source *output_source(const void *self)
{
	return ((const struct stage *)self)->pipeline->source;
}

static inline struct model *output_model(const void *self)
{
	return ((const struct stage *)self)->pipeline->model;
}
