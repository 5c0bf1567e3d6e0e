/*
 * All that a recording holds besides its events, and that is needed to read them. Both forms of
 * recording fill one in. Everything in it comes from a file, and so from anyone.
 */
#pragma once

#include "base/dict.h"
#include "event/names.h"
#include "source/metadata.h"
#include "source/symbol_runs.h"

/* Of all its text together. A stock kernel's formats and symbols come to under 20 MB. */
#define CATALOG_LIMIT ((size_t)256 << 20)
/* Each is tried on each function. A stock kernel has fewer functions than this. */
#define MAX_PATTERNS 100000

struct catalog {
	struct machine machine;
	struct formats *formats;
	struct trace_metadata metadata;
	struct symbols symbols;
	struct symbol_runs later_symbols;
	bool has_all_symbols;	/* the kernel's whole table, not just what the events need */
	struct map comms;	/* by tid */
	struct map frames;	/* of user stacks, by number */
	struct dict prototypes; /* by the function's name */
	struct strings texts;	/* what the three above point into */
	struct buf strings;	/* as in printk_formats */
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
