/* The kernel has no filter for the messages of trace_marker and trace_printk(), so this is it. */
#pragma once

#include "event/filter_eval.h"
#include "format/page.h"
#include "plan/resolved_spec.h"

struct marker_sieve {
	const struct kernel *kernel; /* NULL if the run takes none */
	const struct ints *cpus;
	struct expr *filter; /* or NULL */
	struct buf *strings; /* the text of printk_formats, which grows as modules load */
	struct map sought;   /* the addresses for which that file has been read again */
};

int marker_sieve_init(struct marker_sieve *sieve, const struct kernel *kernel,
		      const struct spec *spec, const struct resolved_spec *resolved,
		      struct buf *strings, struct error *err);
/* Removes the messages that -C and -f exclude, and learns the formats of the others. */
void marker_sieve_page(struct marker_sieve *sieve, struct page *page, int cpu, struct names *names);
void marker_sieve_release(struct marker_sieve *sieve);
