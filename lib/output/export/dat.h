/*
 * A recording, written again as a trace.dat. Filters judge calls, which are not records, and may do
 * so long after them. So a first reading picks records by their numbers, and a second copies them.
 */
#pragma once

#include "output/export/export.h"

/* A bit for each record. Zeros are empty. */
struct picks {
	VEC(uint64_t);
	uint64_t first, last; /* of those that are no records of tasks; 0 while there is none */
};

void picks_release(struct picks *picks);
/* A sink for the first reading. `picks` must outlive it. */
struct exporter *export_picker_new(const struct export_job *job, struct picks *picks);

struct dat_job {
	int version;
	int scratch_fd;		   /* an empty file, where the pages wait */
	const struct picks *picks; /* NULL to copy everything */
	/* Among the picks, keep the hidden events by which --slower-than splits a call's time. */
	bool keeps_timing;
};

/* It connects itself to the model, as a tap. The caller frees it, with `sink.free`. */
struct exporter *export_dat_new(const struct export_job *job, const struct dat_job *dat);
