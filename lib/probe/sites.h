/* The probe sites, in the kernel or in a binary, that a spec's function resolves to. */
#pragma once

#include "elf/go.h"
#include "elf/markers.h"
#include "elf/source_points.h"
#include "probe/prober.h"
#include "probe/syntax.h"

/* An argument of a USDT marker. */
struct site_operand {
	char *text;
	bool is_known; /* so `at` is valid */
	struct marker_argument at;
	struct field_type type; /* the same at every site; TYPE_NONE if some lack the argument */
};

struct site {
	char *place; /* in tracefs's syntax */
	char *name;
	char *start;	     /* in a binary, the place of its function's first instruction */
	const char *module;  /* or NULL; it lasts as long as the kernel's lists */
	const char *escapes; /* why a return probe here is unsafe, or NULL; see elf/escapes.h */
	struct {
		VEC(struct site_operand);
	} operands;
	enum convention convention;
	bool calls_back;
	bool is_clone;		   /* a compiler's clone; its parameters may differ */
	uint64_t address;	   /* in the kernel, if kallsyms was read */
	struct source_point point; /* its pc is 0 if DWARF was not read, or does not cover it */
	char *fetch_args;	   /* if they are not the probe's own; see probe/site_fields.h */
};

struct sites {
	VEC(struct site);
	char *function;		     /* gives the event its default name */
	char *binary;		     /* its path, or NULL */
	struct debuginfo *debuginfo; /* NULL unless the spec needs it */
	bool is_32_bit;
	bool is_syscall;
	bool is_marker;
	bool is_go;	/* so a return is probed at its instruction, by an ordinary probe */
	bool differ;	/* each site may have its arguments somewhere else */
	bool is_inside; /* past the function's first instruction */
	/* See probe/tracepoint.h. */
	char *tracepoint; /* "system:name", or NULL */
	bool is_on_iterator;
};

/* Each finds at least one site, or fails. `module` may be NULL. */
int sites_in_kernel(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    const char *module, struct strings *notes, struct error *err);
int sites_in_binary(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    const struct probe_request *request, struct strings *notes, struct error *err);
/* Adds the site at a kernel address, or fails if the kernel would refuse it. It needs kallsyms. */
int sites_add_kernel_address(struct sites *sites, struct prober *prober,
			     const struct probe_spec *spec, uint64_t address, struct error *err);
/* Fails if tracefs cannot take the path of a binary. */
int sites_check_path(const char *path, struct error *err);
void sites_release(struct sites *sites);

void sites_drop(struct sites *sites, bool (*drops)(const struct site *site, const void *context),
		const void *context);
/* The number of sites that are not clones. */
size_t sites_originals(const struct sites *sites);
/* Adds a note on how clones affect the events, and drops the clones if `originals_only`. */
void sites_note_clones(struct sites *sites, bool originals_only, struct strings *notes);
