/*
 * Writes records as a stream, with just the formats, symbols and tasks that they refer to, each
 * before the first record that needs it. `kft record` and `convert --to-dat` are both built on it.
 */
#pragma once

#include "output/output.h"
#include "output/record/stream_write.h"

/* The first member of such an output's struct. */
struct recorder {
	struct output output;
	struct stream_writer stream;
	struct trace_metadata metadata; /* a shallow copy of the source's, with its own totals */
	bool writes_v6;			/* set this for a trace.dat of that version, not of 7 */
	uint64_t skipped_tasks;		/* count here each record of tasks that is left out */

	/* Private. */
	struct machine machine; /* with pages that any of the records fits in */
	struct map types;	/* the formats that have been written, by id */
	struct map addresses;	/* the name of each that has been looked up, or "" */
	struct map symbols;	/* those that have been written, by address */
	struct map comms;	/* a struct saved_comm for each tid */
	struct map frames;	/* the user frames that have been written, by number */
	struct symbolizer noting;
	struct buf scratch;
	uint64_t name_releases;
	uint64_t totals_written;
	size_t maps_written;
};

/* Its data for a task: what the file last said of it. */
struct described_task {
	struct own_task record;
	uint64_t gaps;
};

void recorder_start(struct recorder *recorder, const struct trace_metadata *metadata, int fd,
		    bool keeps_index);
void recorder_release(struct recorder *recorder);

/* These take an EVENT_RECORD. The first tells whether it belongs to the target. */
bool recorder_wants(const struct recorder *recorder, const struct event *event);
void recorder_write(struct recorder *recorder, const struct event *event);

/* Stores a format even if no record uses it. */
void recorder_add_format(struct recorder *recorder, const struct format *format);
/* After a message with `metadata.events`: says so if a report will show only some of them. */
void recorder_explain_count(const struct recorder *recorder);

/* Writes all that it has taken, which is everything up to `until`. UINT64_MAX ends the stream. */
void recorder_sync(struct recorder *recorder, uint64_t until);
/* Writes what has been synced as a trace.dat. Returns its size, or -1 with errno. */
int64_t recorder_write_dat(struct recorder *recorder, int fd);
