/* The running kernel's cgroups, in the hierarchy of version 2. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* A cgroup and all that lies below it. */
struct cgroup_tree {
	char *path; /* from the root, as in /proc/PID/cgroup; NULL if there is no such tree */
	char *dir;  /* where it is mounted */
};

/* Whether /proc gives the paths and ids that the kernel's events have. It does outside containers.
 */
bool cgroups_are_visible(void);
/* `name` is as for --cgroup. */
int cgroup_tree_find(struct cgroup_tree *tree, const char *name, struct error *err);
void cgroup_tree_release(struct cgroup_tree *tree);

/* The kernel's id for the top of the tree, or 0 if that has been removed. */
uint64_t cgroup_tree_id(const struct cgroup_tree *tree);
/* The path, to free, of the cgroup in the tree that has this id; or NULL. */
char *cgroup_tree_path_of(const struct cgroup_tree *tree, uint64_t id);
void cgroup_tree_threads(const struct cgroup_tree *tree, struct ints *tids);
