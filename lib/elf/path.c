#include "elf/path.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"

#define MAX_LINKS 40 /* as in the kernel */
#define DELETED " (deleted)"

struct walk {
	struct buf path; /* so far; empty for kft's root directory */
	char *root;	 /* where an absolute link leads; NULL for kft's root directory */
	size_t fixed;	 /* the start of `path` that ".." cannot remove, as it ends in a link */
	int links;
};

static void walk_release(struct walk *walk)
{
	buf_release(&walk->path);
	free(walk->root);
}

bool path_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static char *read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof(target));

	return len < 0 ? NULL : str_ndup(target, (size_t)len);
}

static void move_to(struct walk *walk, const char *path)
{
	walk->path.len = 0;
	buf_puts(&walk->path, path);
	walk->fixed = walk->path.len;
}

/* If `dir` is a process's directory in procfs, or its fd or map_files, returns its root link. */
static char *root_beside(const char *dir)
{
	AUTO(mem) char *process = str_dup(dir);
	struct statfs fs;

	if (statfs(dir, &fs) < 0 || fs.f_type != PROC_SUPER_MAGIC)
		return NULL;
	if (str_ends(dir, "/fd") || str_ends(dir, "/map_files"))
		*strrchr(process, '/') = '\0';
	AUTO(mem) char *root = str_format("%s/root", process);

	return access(root, F_OK) == 0 ? str_dup(root) : NULL;
}

/* The kernel follows a process's link by itself. Its text is a path in that process's root. */
static void enter_process(struct walk *walk, char *root, const char *target)
{
	AUTO(mem) char *inside = str_format("%s%s", root, str_eq(target, "/") ? "" : target);

	free(walk->root);
	walk->root = root;
	walk->fixed = walk->path.len;
	if (path_same_file(inside, buf_str(&walk->path))) {
		move_to(walk, root);
		buf_puts(&walk->path, inside + strlen(root));
	}
}

static void go_up(struct walk *walk)
{
	if (walk->path.len > walk->fixed)
		walk->path.len = (size_t)(strrchr(buf_str(&walk->path), '/') - walk->path.data);
	else if (walk->path.len && !path_same_file(buf_str(&walk->path), walk->root)) {
		buf_puts(&walk->path, "/..");
		walk->fixed = walk->path.len;
	}
}

static int follow(struct walk *walk, const char *name);

static int go_down(struct walk *walk, const char *part)
{
	AUTO(mem) char *dir = str_dup(buf_str(&walk->path));

	buf_printf(&walk->path, "/%s", part);
	AUTO(mem) char *target = read_link(buf_str(&walk->path));

	if (!target)
		return errno == EINVAL ? 0 : -1;
	if (++walk->links > MAX_LINKS)
		return errno = ELOOP, -1;
	char *root = root_beside(dir);

	if (root) {
		enter_process(walk, root, target);
		return 0;
	}
	walk->path.len = strlen(dir);
	return follow(walk, target);
}

static int follow(struct walk *walk, const char *name)
{
	AUTO(mem) char *copy = str_dup(name);

	if (*name == '/')
		move_to(walk, walk->root ?: "");
	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		if (str_eq(part, ".."))
			go_up(walk);
		else if (*part && !str_eq(part, ".") && go_down(walk, part) < 0)
			return -1;
	}
	return 0;
}

char *path_resolve(const char *name)
{
	AUTO(walk) struct walk walk = {0};
	AUTO(mem) char *cwd = *name == '/' ? NULL : getcwd(NULL, 0);

	/* After `cd /proc/PID/root`, the working directory has no path in kft's root. */
	if (*name != '/' && follow(&walk, path_same_file(cwd, ".") ? cwd : "/proc/self/cwd") < 0)
		return NULL;
	if (follow(&walk, name) < 0)
		return NULL;
	if (!walk.root)
		return str_dup(walk.path.len ? buf_str(&walk.path) : "/");
	/* The canonical path is better, because it stays valid after the process has exited. */
	AUTO(mem) char *canonical = realpath(buf_str(&walk.path), NULL);

	return str_dup(path_same_file(canonical, walk.path.data) ? canonical : walk.path.data);
}

int path_root_length(const char *path, int *pid)
{
	if (fnmatch("/proc/[0-9]*/root", path, FNM_PATHNAME | FNM_LEADING_DIR) != 0)
		return 0;
	if (pid)
		*pid = (int)strtol(path + strlen("/proc/"), NULL, 10);
	return (int)(strstr(path, "/root") + strlen("/root") - path);
}

char *path_locate(const char *root, const char *name)
{
	AUTO(strings) struct strings dirs = {0};

	if (!strchr(name, '/'))
		strings_split(&dirs, getenv("PATH") ?: "", ":");
	vec_each(dir, &dirs) {
		AUTO(mem) char *given = str_format("%s%s/%s", root, *dir, name);
		AUTO(mem) char *path = path_resolve(given);
		struct stat status;

		if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		    status.st_mode & 0111)
			return str_dup(path);
	}
	AUTO(mem) char *given = str_format("%s%s", root, name);

	return *root && *name != '/' ? NULL : path_resolve(given);
}

/* True if the process maps `own`. Sets `replaced` if it maps a deleted file that had that path. */
static bool maps_file(int pid, const char *own, char **replaced)
{
	AUTO(mem) char *dir = str_format("/proc/%d/map_files", pid);
	AUTO(mem) char *deleted = str_format("%s" DELETED, own);
	AUTO(strings) struct strings ranges = {0};

	dir_list(AT_FDCWD, dir, &ranges);
	vec_each(range, &ranges) {
		AUTO(mem) char *link = str_format("%s/%s", dir, *range);
		AUTO(mem) char *target = read_link(link);

		if (path_same_file(link, own))
			return true;
		if (target && !*replaced && str_eq(target, deleted))
			*replaced = str_dup(link);
	}
	return false;
}

char *path_in_process(int pid, const char *name, const char *own)
{
	AUTO(mem) char *root = str_format("/proc/%d/root", pid);
	AUTO(mem) char *replaced = NULL;
	AUTO(mem) char *theirs = path_locate(root, name);

	if (own && maps_file(pid, own, &replaced))
		return NULL;
	if (replaced)
		return str_dup(replaced);
	return theirs && !path_same_file(theirs, own) ? str_dup(theirs) : NULL;
}
