/* Checks whether a graph can run alongside the other users of ftrace. */
#pragma once

#include "plan/resolved_spec.h"

/* A file that every graph tracer obeys, in any instance and from any tool. */
struct shared_setting {
	const char *path;
	char *wanted;
	char *current;
	bool has_fallback; /* kft can filter instead, so the file may stay unset */
};

#define SHARED_MAX 8

struct sharing {
	struct shared_setting settings[SHARED_MAX]; /* `wanted` is what the plan should set */
	size_t count;
	bool top_level; /* the graph needs the top-level buffer, which is free */
	char *note;
};

/* Fails with EBUSY, naming the holder, if the run needs something that is in use. */
int sharing_check(struct sharing *sharing, const struct kernel *kernel, const struct spec *spec,
		  const struct resolved_spec *resolved, struct error *err);

/* How a run gets what programs write to the top-level trace_marker. */
struct marker_route {
	bool top_level; /* it needs that buffer, which is free; or else an instance gets copies */
	bool takes_printk; /* that instance is to be the trace_printk_dest */
	const char *note;  /* or NULL */
};

int sharing_route_markers(struct marker_route *route, const struct kernel *kernel,
			  struct error *err);
void sharing_release(struct sharing *sharing);
