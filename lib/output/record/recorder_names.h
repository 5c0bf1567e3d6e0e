/* The recorder's formats and symbols: each is written before the first record that needs it. */
#pragma once

#include "output/record/recorder.h"

struct noted_type {
	const struct format *format;
	bool is_stack;
	bool names_code;
	bool computes_code; /* only printing a record shows which addresses it names */
	size_t code_count;
	uint32_t code_offsets[]; /* of the fields with those addresses, unless it computes them */
};

void recorder_start_names(struct recorder *recorder);
void recorder_note_names(struct recorder *recorder, const struct event *event);
/* For a record of a type that `names_code`. */
void recorder_note_code(struct recorder *recorder, const struct noted_type *type,
			const unsigned char *data, uint32_t size);
/* Whether an address that has been written now has another name, as modules have come or gone. */
bool recorder_has_stale_name(const struct recorder *recorder);
