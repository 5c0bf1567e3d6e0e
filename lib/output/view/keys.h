/* --by: gives a number to each combination of values that the events have for some keys. */
#pragma once

#include "base/dict.h"
#include "base/object.h"
#include "output/output.h"

#define MAX_KEYS 16
/* Further combinations all get the number KEYS_REST. */
#define MAX_KEY_VALUES 2000000
#define KEYS_REST UINT32_MAX
#define RECENT_KEY_BITS 11

struct key {
	int builtin; /* an index in the table of keys.c, or -1 */
	const char *field;
	bool is_met;	   /* some event has had it */
	struct map fields; /* by format */
};

/* Zeros are an empty list. */
struct keys {
	struct strings names;
	struct key at[MAX_KEYS];
	bool prefers_fields; /* to the built-in keys of the same name */
	bool is_amount;	     /* a decoded field gives its decoded number */
	struct dict values;  /* an entry's value is its number, plus 1 */
	const struct dict_entry *recent[1 << RECENT_KEY_BITS]; /* a cache of `values` */
	struct map formats; /* of the events that it was asked about */
	struct buf encoded, scratch, decoded;
	bool has_rest;
};

/* Adds to the struct keys that the option's target is. */
option_setter set_keys;
int keys_add(struct keys *keys, const char *list, struct error *err);

/* clang-format off */
#define OPT_BY(type, member) \
	OPT_MEMBER(0, "by", "KEYS", set_keys, type, member, \
		   "a row for each value of comm, pid, cpu, a field, ...", \
		   .complete = COMPLETE_OPERAND, .words = key_words, .flags = OPTION_LIST)
/* `record --for VIEW` gives these to the view, which asks the spec for what they need. */
#define RECORD_KEY_OPTIONS(spec) \
	OPT_VALUE(0, "by", "KEYS", set_later, spec, "with --for: also what these keys need", \
		  .complete = COMPLETE_OPERAND, .words = key_words, .flags = OPTION_LIST), \
	OPT_VALUE(0, "sum", "FIELD", set_later, spec, "with --for count: the same, for its sum", .complete = COMPLETE_OPERAND), \
	OPT_VALUE(0, "key", "FIELDS", set_later, spec, "with --for latency: what pairs the events")
/* clang-format on */
extern const struct word key_words[];

/* Asks a live run for the return values, arguments or callers that the keys need. */
void keys_prepare(const struct keys *keys, struct spec *spec);
/* Says that the view can do with tallies of this kind, if the kernel knows the keys. */
void keys_ask_for_tallies(const struct keys *keys, const struct output *view, struct spec *spec,
			  enum tally_kind kind);
/* Refuses a key that no event of a live run can have. */
int keys_accept(const struct keys *keys, const struct output *view, struct error *err);
/* Refuses a key that no event has had. */
int keys_check(const struct keys *keys, struct error *err);

/* For --sum: the event's value for the first key. An error is no amount, so it is DATUM_NULL. */
struct datum keys_amount(struct keys *keys, const struct output *view, const struct event *event);
uint32_t keys_find(struct keys *keys, const struct output *view, const struct event *event);
/* The values of `number`, with the event's in place of those that are missing. */
uint32_t keys_complete(struct keys *keys, uint32_t number, const struct output *view,
		       const struct event *event);

/* Fills in a value for each key. They last until the next keys_reset(). */
void keys_decode(const struct keys *keys, uint32_t number, struct key_value *values);
/* " (comm=cat, fd=3)", or nothing if there are no keys. */
void keys_print(struct buf *out, const struct keys *keys, uint32_t number);
/* An order that does not depend on which came first. */
int keys_compare(const struct keys *keys, uint32_t a, uint32_t b);
/* Says so if KEYS_REST was given. */
void keys_explain(const struct keys *keys, diag_fn *say);

/* Forgets the numbers. */
void keys_reset(struct keys *keys);
void keys_release(struct keys *keys);
