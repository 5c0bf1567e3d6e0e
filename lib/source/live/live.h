/* The running kernel as a source. */
#pragma once

#include "source/source.h"

/*
 * Completes the spec, checks it against the kernel, and changes nothing: tracing starts when the
 * source is run. `tracefs` is its mount point, or NULL to look for it.
 */
struct source *live_open(struct spec *spec, const char *tracefs, diag_fn *say, struct error *err);
/* Appends the shell script that --dry-run prints. */
int live_script(struct source *source, struct buf *script, struct error *err);
