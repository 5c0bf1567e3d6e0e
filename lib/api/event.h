/* libkft's output. It queues a copy of each event, and prints nothing until it is asked to. */
#pragma once

#include "api/kft.h"
#include "base/mem_scope.h"
#include "output/view/trace_json.h"

/* Memory that stays where it is until all of it is dropped. */
struct arena {
	VEC(struct buf);
};

struct kft_frame {
	uint64_t address;
	const char *function, *file;
	const char *const *inlined;
	size_t inlined_count;
};

struct queue;

/* The event that kft_next() last gave. */
struct kft_event {
	struct queue *queue;
	const struct shown_event *shown;
	const char *name;

	/* These are filled in when they are first asked for. */
	const char *comm, *json;
	bool has_fields, has_nested, has_frames, is_kernel_stack_cut;
};

/* Its memory is left for the scope to free. */
struct queue {
	struct output view;
	struct mem_scope *scope;
	struct queued *first, *last;
	struct arena copies;
	struct map names; /* of events that are named after their format */

	struct kft_event event;
	struct arena results; /* what has been got from `event` */
	bool has_old_results; /* they are dropped by the next one */
	struct object_members fields;
	struct {
		VEC(struct kft_frame);
	} frames[KFT_USER_STACK + 1];
	struct buf quoted, text; /* scratch */
};

extern const struct output_type queue_output;

/* NULL if it is empty. It allocates nothing, and ends the life of the event before. */
struct kft_event *queue_take(struct queue *queue);
/* Copies text into `results`, with \xNN for each byte that is not UTF-8. */
const char *queue_text(struct queue *queue, const char *text, size_t len);
/* The same for NULL or a string that lasts as long as the event. It copies only if it must. */
const char *queue_string(struct queue *queue, const char *text);
/* Copies a buffer into `results` as a string, and empties it. */
const char *queue_result(struct queue *queue, struct buf *text);
