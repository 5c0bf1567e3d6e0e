/* Function patterns: a case-sensitive glob with an optional ":mod:GLOB". */
#pragma once

#include "base/error.h"
#include "base/vec.h"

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
/* NULL ends `globs`. */
bool glob_matches_any(const char *const *globs, const char *text);

/* The length of a C++ operator's name at `text`, such as "operator<<"; or 0. */
size_t operator_length(const char *text);
/* Splits a list of a program's functions at the commas that are outside brackets. */
void names_split(struct strings *names, const char *text);
