/* A hand-written event and a record of it, for any byte order and word size. */
#pragma once

#include "base/base.h"
#include "format/format.h"
#include "unit.h"

#define SAMPLE_FUNCTION 0xc1000000U
#define SAMPLE_STRING 0xc2000000U

struct sample {
	struct formats *formats;
	struct machine machine;
	struct buf text, record, out;
	struct buf tail; /* the data of dynamic fields, which lies at SAMPLE_TAIL */
};

#define SAMPLE_TAIL 256

extern const struct machine sample_machines[4];
extern const struct symbolizer sample_symbols; /* knows vfs_read, at SAMPLE_FUNCTION */

/* Starts an event with the common fields. */
void sample_init(struct sample *sample, const struct machine *machine, const char *name);
void sample_release(struct sample *sample);

/* Each of these declares the next field and gives it a value. */
void sample_number(struct sample *sample, const char *declaration, size_t size, bool is_signed,
		   uint64_t value);
void sample_bytes(struct sample *sample, const char *declaration, const void *bytes, size_t size);
/* For __data_loc and __rel_loc. */
void sample_dynamic(struct sample *sample, const char *declaration, const void *bytes, size_t size);
/* Declares a field of size 0. Its bytes are whatever is then appended to `record`. */
void sample_trailing(struct sample *sample, const char *declaration);

/* Appends a number in the machine's byte order. */
void sample_put(const struct sample *sample, struct buf *out, size_t size, uint64_t value);

/* The record under this print format. It and the texts below last until the next call. */
struct payload sample_payload(struct sample *sample, const char *system, const char *print);
const char *sample_print(struct sample *sample, const char *system, const char *print);
const char *sample_json(struct sample *sample, const char *system, const char *print);

/* In place of sample_init(): an event with a field of each kind that a filter can ask about. */
struct payload sample_of_every_kind(struct sample *sample, const struct machine *machine);
