#include "kernel/cgroups.h"

#include <dirent.h>
#include <mntent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "kernel/procfs.h"
#include "spec/cgroup_name.h"

/* PROC_CGROUP_INIT_INO, which is part of the kernel's ABI. */
#define FIRST_CGROUP_NAMESPACE 0xeffffffbU

bool cgroups_are_visible(void)
{
	struct stat own;

	return procfs_ids_are_global() && stat("/proc/self/ns/cgroup", &own) == 0 &&
	       own.st_ino == FIRST_CGROUP_NAMESPACE;
}

/* Adds `top`, and every folder below it. */
static void list_dirs(const char *top, struct strings *dirs)
{
	strings_add(dirs, top);
	for (size_t i = 0; i < dirs->len; i++) {
		DIR *dir = opendir(dirs->at[i]);

		for (const struct dirent *entry; dir && (entry = readdir(dir));)
			if (entry->d_type == DT_DIR && !str_eq(entry->d_name, ".") &&
			    !str_eq(entry->d_name, ".."))
				strings_addf(dirs, "%s/%s", dirs->at[i], entry->d_name);
		if (dir)
			closedir(dir);
	}
}

static uint64_t id_of(const char *dir)
{
	struct stat file;

	return stat(dir, &file) == 0 ? file.st_ino : 0;
}

/* The root cgroup has the id 1. Any other is a part of the hierarchy that has been bound here. */
static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *dir = NULL;

	for (const struct mntent *mount; mounts && !dir && (mount = getmntent(mounts));)
		if (str_eq(mount->mnt_type, "cgroup2") && id_of(mount->mnt_dir) == 1)
			dir = str_dup(mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return dir;
}

int cgroup_tree_find(struct cgroup_tree *tree, const char *name, struct error *err)
{
	AUTO(mem) char *mount = find_mount();
	AUTO(strings) struct strings dirs = {0};
	AUTO(strings) struct strings paths = {0};

	if (!cgroups_are_visible()) {
		error_fill(err, EPERM, STATUS_FAILURE,
			   "cannot follow a cgroup: kft is in a PID or cgroup namespace");
		return error_hint(err, "run it on the host, or with --pid=host --cgroupns=host");
	}
	if (!mount) {
		error_fill(err, ENOENT, STATUS_FAILURE,
			   "cannot follow a cgroup: no cgroup2 file system is mounted");
		return error_hint(err,
				  "kft does not read cgroups of version 1: choose tasks with -p");
	}
	list_dirs(mount, &dirs);
	vec_each(dir, &dirs)
		strings_add(&paths, dir == dirs.at ? "/" : *dir + strlen(mount));
	strings_sort_unique(&paths);
	if (cgroup_is_within(name, mount))
		name = name[strlen(mount)] ? name + strlen(mount) : "/";
	if (!(tree->path = cgroup_name_find(name, &paths, err)))
		return -1;
	tree->dir = str_format("%s%s", mount, str_eq(tree->path, "/") ? "" : tree->path);
	return 0;
}

void cgroup_tree_release(struct cgroup_tree *tree)
{
	mem_release(&tree->path);
	mem_release(&tree->dir);
}

uint64_t cgroup_tree_id(const struct cgroup_tree *tree)
{
	return id_of(tree->dir);
}

char *cgroup_tree_path_of(const struct cgroup_tree *tree, uint64_t id)
{
	AUTO(strings) struct strings dirs = {0};

	list_dirs(tree->dir, &dirs);
	vec_each(dir, &dirs)
		if (id_of(*dir) == id)
			return str_format(
				"%s%s", dir != dirs.at && str_eq(tree->path, "/") ? "" : tree->path,
				*dir + strlen(tree->dir));
	return NULL;
}

void cgroup_tree_threads(const struct cgroup_tree *tree, struct ints *tids)
{
	AUTO(strings) struct strings dirs = {0};

	list_dirs(tree->dir, &dirs);
	vec_each(dir, &dirs) {
		AUTO(mem) char *path = str_format("%s/cgroup.threads", *dir);

		file_read_ids(AT_FDCWD, path, tids);
	}
}
