/* Runs a session on a builder's pages, as if they were a recording. */
#pragma once

#include "builder.h"
#include "session/session.h"

struct replay {
	struct source source;
	struct builder *builder;
	/* Set these. The builder's buffer number `cpus` holds the records of tasks. */
	struct spec spec;
	struct trace_metadata metadata;
	struct name_source names;
	int cpus;
	size_t held_limit, held_tree_limit;
	/* If set, it pushes the pages of a batch and gives the watermark. By default there is one.
	 */
	uint64_t (*feed)(struct replay *replay);

	/* These last until the next replay. */
	struct session session;
	struct writer out;
	struct error err;
	int checked; /* the result of session_check() */
};

#define REPLAY_INIT(cpu_count, ...)                                            \
	{                                                                      \
		.spec = SPEC_INIT, .names = {__VA_ARGS__}, .cpus = (cpu_count) \
	}

/* Sets an option of a stage or an output, in place of its earlier value. */
void replay_set(struct replay *replay, const char *name, const char *text);
/* Adds an -e, with a -f unless that is NULL. */
void replay_ask_event(struct replay *replay, const char *pattern, const char *filter);

void replay_open(struct replay *replay, struct builder *builder, const struct output_type *type);
/* Returns all that the output has written, or else why it refuses the trace. */
char *replay_run(struct replay *replay);
/* Both of those. */
char *replay_to(struct replay *replay, struct builder *builder, const struct output_type *type);
void replay_release(struct replay *replay);
