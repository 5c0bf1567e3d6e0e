/*
 * Writes a model's records as a stream. It keeps only the target's, and with them just the formats,
 * symbols and tasks that they refer to, each before the first record that needs it.
 */
#pragma once

#include "output/record/stream_write.h"
#include "source/catalog.h"

struct recorder {
	struct tap tap;
	struct stream_writer stream;
	struct trace_metadata
		metadata; /* a copy, of which only the numbers last; it keeps the totals */
	struct model *model;
	bool writes_v6; /* set this for a trace.dat of that version, not of 7 */

	/* Private. */
	struct map types;     /* the formats that have been written, by id */
	struct map addresses; /* those that have been looked up */
	struct map symbols;   /* those that have been written, by address */
	struct map comms;     /* each task's last name, by tid */
	struct map frames;    /* the user frames that have been written, by number */
	struct symbolizer noting;
	struct buf scratch;
	char *kernel;
	uint64_t totals_written;
};

/* Connects itself to the model. `strings` is the text of printk_formats, or NULL. */
void recorder_init(struct recorder *recorder, struct model *model,
		   const struct trace_metadata *metadata, const char *strings, int fd,
		   bool keeps_index);
void recorder_release(struct recorder *recorder);

/* Call it when modules have come or gone. */
void recorder_recheck_names(struct recorder *recorder);
/* Writes all that the model has delivered, which is everything up to `until`. */
void recorder_sync(struct recorder *recorder, uint64_t until);
void recorder_end(struct recorder *recorder);
/* Writes what has been synced as a trace.dat. Returns its size, or -1 with errno. */
int64_t recorder_write_dat(struct recorder *recorder, int fd);
