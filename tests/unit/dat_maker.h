/* Makes up trace.dat files as trace-cmd lays them out, and reads any recording back as text. */
#pragma once

#include "builder.h"
#include "source/recording.h"

#define MADE_BUFFERS 3

struct made_buffer {
	const char *name; /* NULL ends them; the first is "" */
	const char *clock;
	struct builder pages;
};

struct made_dat {
	struct machine machine;
	int version;
	const char *packing; /* "none", "zlib" or "zstd" */
	bool is_latency;
	bool loops; /* its last options point back at the first */
	struct made_buffer buffers[MADE_BUFFERS];
	struct strings tracer_formats, formats;
	struct buf options;
	struct buf file;
	struct {
		VEC(size_t);
	} chunks; /* where each one starts in `file` */
};

/* With a main buffer, and the symbols alpha at 0x1000 and beta at 0x2000. Task 7 is "seven". */
struct made_dat made_dat(struct machine machine, int version, const char *packing);
void made_dat_release(struct made_dat *dat);

/* `fields` is like "ip:L depth:4", where L is a long. A last one of size 0 is an array of longs. */
void made_format(struct made_dat *dat, bool of_tracer, int id, const char *name, const char *fields,
		 const char *print);
/* A record of task 7. `sizes` has a 4, 8 or L for each value. */
void made_values(struct builder *pages, size_t cpu, uint64_t ts, int id, const char *sizes,
		 const uint64_t *values);
#define made_record(pages, cpu, ts, id, sizes, ...) \
	made_values(pages, cpu, ts, id, sizes, (uint64_t[]){__VA_ARGS__})
void made_number(const struct made_dat *dat, struct buf *out, uint64_t value, size_t size);
void made_option(struct made_dat *dat, int id, const void *bytes, size_t len);
/* Fills in `file`. */
void made_finish(struct made_dat *dat);

struct reading {
	struct buf text;
	struct error fault; /* its message is empty if all was well */
	size_t notes;
	size_t most_pages; /* that waited in the merge */
};

struct reading read_recording(const void *bytes, size_t len, bool json);
void reading_release(struct reading *reading);
