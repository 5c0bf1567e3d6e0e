/* What a buffer that someone else set up holds, as a source. The buffer keeps all of it. */
#pragma once

#include "source/source.h"

/*
 * `instance` is "" for the top-level buffer, and `tracefs` may be NULL. By the time it returns, it
 * has taken a copy and left tracefs as it was.
 */
struct source *extract_open(const char *instance, const char *tracefs, diag_fn *say,
			    struct error *err);
