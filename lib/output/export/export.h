/* What the outputs that write another tool's format have in common. */
#pragma once

#include "output/output.h"

struct export_frame {
	uint64_t addr;
	const char *name; /* NULL if it is not known */
	bool is_inlined;  /* in the next frame, whose address it has */
};

struct export_frames {
	VEC(struct export_frame);
};

/* The first member of such an output's struct. It writes to an empty file or folder. */
struct exporter {
	struct output output;
	bool wall_time; /* --tod */
	bool all;	/* it is given the records of tasks and mappings too */
	struct export_frames kernel, user;
};

/* Adds the name, if it is known, and the mark of an inlined function. */
void export_frame_name(struct buf *out, const struct export_frame *frame);

extern const struct option_spec timeline_options[];

/* For the hooks of the same names. */
void exporter_start(struct exporter *exporter);
void exporter_explain(void *self);
void exporter_release(struct exporter *exporter);
int exporter_accepts(void *self, struct error *err);

/* What to add to an event's time. */
uint64_t exporter_time_offset(const struct exporter *exporter);
/* Fills `kernel` and `user` with the frames that a report shows. False if it has no stack. */
bool exporter_take_frames(struct exporter *exporter, const struct event *event);
/* Appends "system:name", unescaped. */
void export_event_name(struct buf *out, const struct event *event);
