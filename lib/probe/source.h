/* Finds a spec's place in the source, by DWARF. Nothing here needs tracefs or root. */
#pragma once

#include "elf/source_points.h"
#include "probe/syntax.h"
#include "spec/spec.h"

/* Opens the DWARF of the request's program, or of the kernel or module that has the place. */
struct debuginfo *source_open(const struct probe_request *request, const struct probe_spec *spec,
			      struct error *err);

/* Finds one instance of each function in the source that the spec's FUNC stands for. */
int source_functions(struct source_points *functions, struct debuginfo *info,
		     const struct probe_spec *spec, struct error *err);
/* Finds FILE:LINE, FUNC:LINE, or the start of each instance of FUNC. There is at least one. */
int source_place(struct source_points *points, struct debuginfo *info,
		 const struct probe_spec *spec, struct error *err);
/* The lines of the spec's FILE. There is at least one. */
int source_file_lines(struct source_points *lines, struct debuginfo *info,
		      const struct probe_spec *spec, struct error *err);

/* Such as "main+35", or "parse (inlined at main+35)". The caller frees it. */
char *source_point_spell(struct source_point *point);
