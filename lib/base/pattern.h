/* Function patterns: a case-sensitive glob with an optional ":mod:GLOB". */
#pragma once

#include "base/error.h"

struct pattern {
	char *name;
	char *module; /* NULL matches any module */
	bool is_glob; /* `name` has wildcards */
};

int pattern_parse(struct pattern *pattern, const char *text, struct error *err);
void pattern_release(struct pattern *pattern);

/* A plain name also matches clones such as NAME.isra.0. `module` is NULL for the core kernel. */
bool pattern_matches(const struct pattern *pattern, const char *name, const char *module);

bool is_glob(const char *text);
bool glob_matches(const char *glob, const char *text);
