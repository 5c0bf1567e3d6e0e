#include "kernel/memory.h"

#include "base/file.h"

static const struct cgroup_version {
	const char *controller; /* its line in /proc/self/cgroup has this */
	const char *mount;
	const char *limits[2];
	const char *usage;
	const char *cache[2]; /* the lines of memory.stat that the kernel can reclaim */
} versions[] = {
	{"0::",
	 "/sys/fs/cgroup",
	 {"memory.max", "memory.high"},
	 "memory.current",
	 {"\ninactive_file ", "\nactive_file "}},
	{":memory:",
	 "/sys/fs/cgroup/memory",
	 {"memory.limit_in_bytes"},
	 "memory.usage_in_bytes",
	 {"\ntotal_inactive_file ", "\ntotal_active_file "}},
};

/* Returns the number after `key`, or `otherwise` if there is none, as in "max". */
static uint64_t read_number(const char *dir, const char *file, const char *key, uint64_t otherwise)
{
	AUTO(mem) char *path = str_format("%s/%s", dir, file);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);
	char *at = text ? strstr(text, key) : NULL, *end = NULL;
	uint64_t number = at ? strtoull(at += strlen(key), &end, 10) : 0;

	return at == end ? otherwise : number;
}

static uint64_t room_in(const struct cgroup_version *version, const char *dir)
{
	uint64_t limit = UINT64_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(version->limits) && version->limits[i]; i++) {
		uint64_t each = read_number(dir, version->limits[i], "", UINT64_MAX);

		limit = MIN(limit, each);
	}
	if (limit == UINT64_MAX)
		return limit;
	uint64_t used = read_number(dir, version->usage, "", 0);
	uint64_t cache = read_number(dir, "memory.stat", version->cache[0], 0) +
			 read_number(dir, "memory.stat", version->cache[1], 0);

	return limit - MIN(limit, used - MIN(used, cache));
}

/* A container may have only its own cgroup mounted. The walk up reaches that too. */
static uint64_t room_in_cgroups(const struct cgroup_version *version, const char *root,
				const char *membership)
{
	const char *own = membership ? strstr(membership, version->controller) : NULL;
	uint64_t least = UINT64_MAX;

	if (!own)
		return least;
	own += strlen(version->controller);
	AUTO(mem)
	char *dir = str_format("%s%s%.*s", root, version->mount, (int)strcspn(own, "\n"), own);
	char *below_mount = dir + strlen(root) + strlen(version->mount);

	for (char *end = strchr(dir, '\0'); end; end = strrchr(below_mount, '/')) {
		*end = '\0';
		uint64_t room = room_in(version, dir);

		least = MIN(least, room);
	}
	return least;
}

struct free_memory free_memory_read(const char *root)
{
	AUTO(mem) char *path = str_format("%s/proc/self/cgroup", root);
	AUTO(mem) char *membership = file_read(AT_FDCWD, path);
	uint64_t kb = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
	struct free_memory memory = {kb == UINT64_MAX ? kb : kb << 10, UINT64_MAX};

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		uint64_t room = room_in_cgroups(&versions[i], root, membership);

		memory.cgroup = MIN(memory.cgroup, room);
	}
	return memory;
}
