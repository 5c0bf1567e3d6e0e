/* Exports: sinks that write a recording in another tool's format. */
#pragma once

#include "source/recording.h"

struct export_job {
	struct recording *recording;
	struct model *model; /* the recording's; both must outlive the exporter */
	int fd;		     /* an empty file or, for CTF, an empty folder; it stays the caller's */
	bool wall_time;	     /* the caller has checked that the recording knows its date */
	bool all;	     /* it is given the records of tasks and mappings too */
};

struct export_frame {
	uint64_t addr;
	const char *name; /* NULL if it is not known */
};

struct export_frames {
	VEC(struct export_frame);
};

/* It is the first member of each format's own struct. `sink.free` frees the whole. */
struct exporter {
	struct sink sink;
	/* May be NULL. After the last event, it fails if there is nothing to make the format of. */
	int (*check)(struct exporter *exporter, struct error *err);
	/* Writes what had to wait for the last event. */
	void (*finish)(struct exporter *exporter);
	struct export_job job;
	uint64_t events;   /* how many it has taken */
	struct writer out; /* `out.error` is its first failure, wherever it was writing */
	struct view view;  /* for view/values.h, which prints into `out` */
	struct export_frames kernel, user;
};

struct exporter *export_ctf_new(const struct export_job *job);
struct exporter *export_chrome_new(const struct export_job *job);
struct exporter *export_pprof_new(const struct export_job *job);

/* For the formats. This fills in all but the callbacks that differ. */
void exporter_init(struct exporter *exporter, const struct export_job *job);
void exporter_release(struct exporter *exporter);
/* What to add to an event's time. */
uint64_t exporter_time_offset(const struct exporter *exporter);
/* Fills `kernel` and `user` with the frames that a report shows. False if it has no stack. */
bool exporter_take_frames(struct exporter *exporter, const struct event *event);
/* Appends "system:name", unescaped. */
void export_event_name(struct buf *out, const struct event *event);
