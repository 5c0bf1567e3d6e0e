/*
 * The files of a CTF trace. Time must not go back in a stream, but a filter may give an event long
 * after later ones. Those wait, are sorted, and go to further streams of their CPU.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

#define CTF_METADATA "metadata"
#define CTF_METADATA_START "/* CTF 1.8"
#define CTF_STREAM_PREFIX "perf_stream_"

/* Zeros are a valid start, once `folder` is set. */
struct ctf_streams {
	int folder;
	int error;	   /* the errno of the first failure */
	size_t late_limit; /* bytes that may wait; 0 for the default */
	bool lacks_cpus;   /* so packets have no cpu_id */

	/* Private. */
	struct {
		VEC(struct ctf_stream *);
	} by_cpu;
	struct buf late_bytes;
	struct {
		VEC(struct ctf_late);
	} late;
};

void ctf_streams_add(struct ctf_streams *streams, int cpu, uint64_t ts, const struct buf *event);
/* Counts events that the CPU lost just before `ts`. */
void ctf_streams_lose(struct ctf_streams *streams, int cpu, uint64_t ts, uint64_t count);
/* Writes all that is waiting, and then the metadata. */
void ctf_streams_finish(struct ctf_streams *streams, const struct buf *metadata);
void ctf_streams_release(struct ctf_streams *streams);

/* Appends the metadata's description of packets and of events' headers, which use this clock. */
void ctf_streams_declare(const struct ctf_streams *streams, struct buf *out, const char *clock);
/* Whether that file in `folder` is one of a CTF trace of kft's or perf's, by its name and start. */
bool ctf_owns(int folder, const char *name);
