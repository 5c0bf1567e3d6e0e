/* What the NAME of --cgroup stands for. A cgroup's path starts at the root, as in "/a/b". */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Whether `path` is `top`, or lies below it. */
bool cgroup_is_within(const char *path, const char *top);
/* The length of the shortest leading part of `path` that `name` stands for; 0 if there is none. */
size_t cgroup_name_match(const char *name, const char *path);
/* The one cgroup, to free, that `name` stands for among `paths` and their ancestors. */
char *cgroup_name_find(const char *name, const struct strings *paths, struct error *err);
