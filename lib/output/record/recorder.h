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
	struct map types;     /* a struct noted_type for each format that has been written, by id */
	struct map addresses; /* the name of each that has been looked up, or "" */
	struct map symbols;   /* those that have been written, by address */
	struct map tasks;     /* a struct saved_task for each tid */
	struct buf *packing;  /* where records go in place of the stream; or NULL */
	struct map frames;    /* the user frames that have been written, by number */
	struct symbolizer noting;
	struct buf scratch;
	uint64_t name_releases;
	uint64_t totals_written;
	size_t maps_written;
};

/* A task, as a recording describes it. It has no padding, so that memcmp() can compare two. */
struct task_description {
	int tid, pid, ns_tid;
	unsigned int role;
	char comm[COMM_SIZE];
	const char *cgroup;
	uint64_t birth, gaps;
};

/* An event that is put aside, to be written later or never. Its records follow it. */
struct packed_event {
	uint64_t ts, number, lost;
	struct task_description task; /* `tid` is 0 if there is nothing to describe */
	uint32_t size;		      /* of the whole, a multiple of 8 */
	uint16_t cpu;
	bool is_internal, is_loss;
};

#define packed_each(packed, buf)                                            \
	for (const struct packed_event *packed = (const void *)(buf)->data; \
	     packed && (const char *)packed < (buf)->data + (buf)->len;     \
	     packed = (const void *)((const char *)packed + packed->size))

/* How many events it stands for, as the totals count them. */
static inline uint64_t packed_count(const struct packed_event *packed)
{
	return packed->is_internal ? 0 : packed->is_loss ? packed->lost : 1;
}

void recorder_start(struct recorder *recorder, const struct trace_metadata *metadata, int fd,
		    bool keeps_index);
void recorder_release(struct recorder *recorder);

/* These take an EVENT_RECORD. The first tells whether it belongs to the target. */
bool recorder_wants(const struct recorder *recorder, const struct event *event);
void recorder_write(struct recorder *recorder, const struct event *event);
/* Writes a live page as it is, unless one of its records needs the model or is not wanted. */
bool recorder_take_page(struct recorder *recorder, const struct record *first, struct page *page);
/* In two steps, for a live run. The first appends to `out`, and writes only the event's symbols. */
void recorder_pack(struct recorder *recorder, const struct event *event, struct buf *out);
void recorder_write_packed(struct recorder *recorder, const struct packed_event *packed);

/* Stores a format even if no record uses it. */
void recorder_add_format(struct recorder *recorder, const struct format *format);
/* After a message with `metadata.events`: says so if a report will show only some of them. */
void recorder_explain_count(const struct recorder *recorder);

/* Writes all that it has taken, which is everything up to `until`. UINT64_MAX ends the stream. */
void recorder_sync(struct recorder *recorder, uint64_t until);
/* Writes what has been synced as a trace.dat. Returns its size, or -1 with errno. */
int64_t recorder_write_dat(struct recorder *recorder, int fd);
