/* The places in the kernel or in a binary that a spec's function stands for. */
#pragma once

#include "probe/prober.h"
#include "probe/syntax.h"

struct site {
	char *place; /* as tracefs takes it */
	char *name;
	const char *module; /* or NULL; it lasts as long as the kernel's lists */
	bool is_copy;	    /* the compiler's, which may have other parameters */
};

struct sites {
	VEC(struct site);
	char *function; /* what the event is named after */
	char *binary;	/* its path, or NULL */
	bool is_32_bit;
	bool is_syscall;
	bool is_inside; /* past the function's first instruction */
};

/* Each finds at least one site, or fails. `module` may be NULL. */
int sites_in_kernel(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    const char *module, struct strings *notes, struct error *err);
int sites_in_binary(struct sites *sites, const struct probe_spec *spec, const char *path,
		    struct strings *notes, struct error *err);
void sites_release(struct sites *sites);

/* How many are not copies. */
size_t sites_originals(const struct sites *sites);
/* Says what the copies mean for the events, and drops them if `originals_only`. */
void sites_settle_copies(struct sites *sites, bool originals_only, struct strings *notes);
