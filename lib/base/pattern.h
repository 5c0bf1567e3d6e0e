/* Function patterns: a case-sensitive glob with an optional ":mod:GLOB". */
#pragma once

#include "base/error.h"

struct pattern {
	char *name;
	char *module; /* NULL for anywhere */
	bool is_glob; /* of `name` */
};

int pattern_parse(struct pattern *pattern, const char *text, struct error *err);
void pattern_release(struct pattern *pattern);

/* A plain name also matches the compiler's copies of it. `module` is NULL in the core kernel. */
bool pattern_matches(const struct pattern *pattern, const char *name, const char *module);

bool is_glob(const char *text);
bool glob_matches(const char *glob, const char *text);
