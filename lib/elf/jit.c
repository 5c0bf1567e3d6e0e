#include "elf/jit.h"

#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "elf/elf_file.h"

#define LARGEST_MAP (256 << 20)
/* The index of starttime in /proc/PID/stat, counted from the state field. */
#define START_TIME_FIELD 19

struct jit_entry {
	uint64_t start;
	uint64_t size;
	char *name;
};

/* Caches the newest of the first `searched` entries that contains an address; 0 for none. */
struct jit_lookup {
	size_t entry;
	size_t searched;
};

struct jit {
	VEC(struct jit_entry);
	struct map lookups;
	char *name;
	uid_t owner;
	time_t since;
	struct stat status;
	off_t consumed;
};

/* The last number on a line of /proc/PID/status. */
static long last_number(const char *status, const char *key, long otherwise)
{
	const char *line = strstr(status, key);
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? strtol(tab, NULL, 10) : otherwise;
}

static time_t start_time(const char *stat, time_t otherwise)
{
	AUTO(strings) struct strings fields = {0};
	const char *name_end = strrchr(stat, ')');
	struct timespec uptime;

	strings_split(&fields, name_end ? name_end + 1 : "", " ");
	if (fields.len <= START_TIME_FIELD || clock_gettime(CLOCK_BOOTTIME, &uptime) < 0)
		return otherwise;
	/* Subtract a second to allow for rounding. */
	return time(NULL) - uptime.tv_sec - 1 +
	       strtol(fields.at[START_TIME_FIELD], NULL, 10) / sysconf(_SC_CLK_TCK);
}

struct jit *jit_new(int pid, time_t since)
{
	struct jit *jit = mem_zalloc(sizeof(*jit));
	AUTO(mem) char *path = str_format("/proc/%d", pid);
	AUTO(fd) int dir = open(path, O_PATH | O_CLOEXEC);
	AUTO(mem) char *status = file_read(dir, "status");
	AUTO(mem) char *times = file_read(dir, "stat");
	struct stat theirs, ours;
	bool is_alive = fstatat(dir, "root/tmp", &theirs, 0) == 0;
	bool has_own_tmp = is_alive && (stat("/tmp", &ours) < 0 || theirs.st_dev != ours.st_dev ||
					theirs.st_ino != ours.st_ino);

	/*
	 * Use kft's own path for a shared /tmp, so that it stays readable after the process exits.
	 */
	AUTO(mem) char *root = has_own_tmp ? str_format("%s/root", path) : str_dup("");
	jit->name = str_format("%s/tmp/perf-%ld.map", root,
			       last_number(status && is_alive ? status : "", "\nNSpid:", pid));
	jit->owner = (uid_t)last_number(status ? status : "", "\nUid:", geteuid());
	jit->since = start_time(times ? times : "", since);
	return jit;
}

static void clear_entries(struct jit *jit)
{
	vec_each(entry, jit)
		free(entry->name);
	vec_free(jit);
	map_release_values(&jit->lookups);
	jit->consumed = 0;
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	clear_entries(jit);
	free(jit->name);
	free(jit);
}

static void add_line(struct jit *jit, char *line)
{
	char *size_at, *name;
	uint64_t start = strtoull(line, &size_at, 16), size = strtoull(size_at, &name, 16);

	if (!size || (*name != ' ' && *name != '\t'))
		return;
	name = str_trim(name);
	if (*name)
		vec_push(jit, (struct jit_entry){start, size, str_dup(name)});
}

/* A line without a newline is still being written, so leave it for the next call. */
static void read_more(struct jit *jit, int fd)
{
	AUTO(buf) struct buf text = {0};

	if (lseek(fd, jit->consumed, SEEK_SET) < 0 || fd_read_all(fd, &text, LARGEST_MAP) < 0)
		return;
	char *line = buf_str(&text), *end;

	for (; (end = memchr(line, '\n', (size_t)(text.data + text.len - line))); line = end + 1) {
		*end = '\0';
		add_line(jit, line);
	}
	jit->consumed += line - text.data;
}

void jit_refresh(struct jit *jit)
{
	struct stat status;

	if (lstat(jit->name, &status) < 0 || status_eq(&status, &jit->status))
		return;
	AUTO(fd) int fd = regular_open(AT_FDCWD, jit->name, O_NOFOLLOW, &status);

	if (status.st_ino != jit->status.st_ino || status.st_size <= jit->status.st_size)
		clear_entries(jit);
	jit->status = status;
	/* Anyone can write to /tmp, and an earlier process with this id may have left a map. */
	if (fd >= 0 && (status.st_uid == jit->owner || !status.st_uid) && status.st_nlink == 1 &&
	    status.st_mtime >= jit->since && status.st_size <= LARGEST_MAP)
		read_more(jit, fd);
}

void jit_describe(struct jit *jit, unsigned int back, struct user_frame *frame)
{
	uint64_t addr = frame->addr - back;

	if (!jit->len)
		return;
	struct jit_lookup *lookup = map_get(&jit->lookups, addr);

	if (!lookup) {
		lookup = mem_zalloc(sizeof(*lookup));
		map_put(&jit->lookups, addr, lookup);
	}
	for (size_t i = jit->len; i > lookup->searched; i--) {
		if (addr - jit->at[i - 1].start < jit->at[i - 1].size) {
			lookup->entry = i;
			break;
		}
	}
	lookup->searched = jit->len;
	if (lookup->entry) {
		frame->func = jit->at[lookup->entry - 1].name;
		frame->offset = frame->addr - jit->at[lookup->entry - 1].start;
	}
}
