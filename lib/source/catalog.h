/*
 * All that a recording holds besides its events, and that is needed to read them. Both forms of
 * recording fill one in. Everything in it comes from a file, and so from anyone.
 */
#pragma once

#include "output/view/view.h"
#include "source/symbol_runs.h"
#include "stage/filter.h"
#include "stage/why.h"

/* Of all its text together. A stock kernel's formats and symbols come to under 20 MB. */
#define CATALOG_LIMIT ((size_t)256 << 20)
/* Each is tried on each function. A stock kernel has fewer functions than this. */
#define MAX_PATTERNS 100000
#define MAX_CPUS 8192

/* What kft notes of a run, as lines of "KEY VALUE". A reader skips a key that it does not know. */
struct trace_metadata {
	char *command;
	char *kernel;
	struct strings probes;	   /* their definitions */
	struct filter_spec filter; /* the part of the spec that kft applies itself */
	struct why_spec why;	   /* likewise */
	struct view_options view;
	struct strings between; /* the two events whose latency it was recorded for */
	bool overwrite;		/* it was a flight recorder, so its losses were meant */
	bool modules_moved;
	bool interrupted;	    /* it was made from a stream that had no end */
	bool is_dated;		    /* its times count from 1970 */
	uint64_t date_offset;	    /* or else what makes them do so, or 0 if that is not known */
	struct strings kernel_maps; /* "ADDRESS NAME" of the kernel's code and of each module */
	uint64_t events;	    /* these three are known only once it has ended */
	uint64_t lost;
	uint64_t until; /* with `why.timed`, a time up to which tracing was on; or 0 */
};

#define METADATA_INTERRUPTED "interrupted"
#define METADATA_MODULES_MOVED "modules-moved"
#define MODULES_MOVED_WARNING \
	"a module took the place of another during the recording, so their functions may have each other's names"

void metadata_write(struct buf *out, const struct trace_metadata *metadata);
void metadata_write_totals(struct buf *out, const struct trace_metadata *metadata);
void metadata_write_prototype(struct buf *out, const char *function,
			      const struct prototype *prototype);

void metadata_write_frame(struct buf *out, uint32_t number, const struct user_frame *frame);

struct catalog {
	struct machine machine;
	struct formats *formats;
	struct trace_metadata metadata;
	struct symbols symbols;
	struct symbol_runs later_symbols;
	bool has_all_symbols;  /* the kernel's whole table, not just what the events need */
	struct map comms;      /* by tid */
	struct map frames;     /* of user stacks, by number */
	struct map prototypes; /* by a hash of the name */
	struct strings texts;  /* what the three above point into */
	struct buf strings;    /* as in printk_formats */
	uint32_t largest_page; /* an instance may have larger ones than the machine; or 0 */
	size_t size;
};

enum catalog_part {
	PART_METADATA,
	PART_SYMBOLS, /* as in /proc/kallsyms */
	PART_STRINGS, /* as in printk_formats */
	PART_COMMS,   /* as in saved_cmdlines */
};

bool is_page_size(uint32_t size);
/* It must stay where it is from here on. It refuses a machine that cannot be. */
int catalog_init(struct catalog *catalog, const struct machine *machine, struct error *err);
void catalog_release(struct catalog *catalog);

/* Each part may come in any number of pieces, of whole lines. */
int catalog_add(struct catalog *catalog, enum catalog_part part, const char *text, size_t len,
		struct error *err);
int catalog_add_format(struct catalog *catalog, const char *system, const char *text, size_t len,
		       struct error *err);

struct name_source catalog_source(struct catalog *catalog);

void metadata_read_line(struct catalog *catalog, char *line); /* for catalog.c */
