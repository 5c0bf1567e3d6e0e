/* The rows of a Chrome trace. Viewers drop or mangle slices that overlap on one. */
#pragma once

#include "base/writer.h"
#include "model/model.h"

enum track_use {
	TRACK_MAIN,
	TRACK_SYSCALLS, /* they begin and end inside the functions that record them */
	TRACK_MARKERS,	/* so do these, in one write() and another */
};

struct track {
	int pid, tid; /* as they are written */
	int real_pid, real_tid, cpu;
	uint64_t birth;
	char leader[COMM_SIZE]; /* the name of its process when the row began, or "" */
	uint64_t leader_birth;
	enum track_use use;
	const struct instance *instance;
	char comm[COMM_SIZE];
	struct buf ids; /* `,"pid":1,"tid":2` */
	uint64_t last;	/* the time of its latest start or end */
	struct {
		VEC(uint64_t);
	} starts;	      /* of its open slices */
	struct strings names; /* of those, if they are markers' */
	uint64_t too_deep;    /* how many more have begun, and were left as instants */
};

/* Set the first two, and leave the rest zero. */
struct tracks {
	const struct tasks *tasks;
	bool lacks_cpus;
	struct map by_key;
	struct map owners; /* by real id: its last owner, and the id that stands for that one */
	struct {
		VEC(struct track *);
	} all;
	int made_up; /* how many ids */
};

struct track *tracks_get(struct tracks *tracks, const struct event *event, enum track_use use);
/* Appends the events that name each track and process, each after a comma. */
void tracks_write_names(const struct tracks *tracks, struct writer *out);
void tracks_release(struct tracks *tracks);
