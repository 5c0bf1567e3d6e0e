#include "kernel/users.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

char *buffer_path(const char *instance, const char *file)
{
	return *instance ? str_format("instances/%s/%s", instance, file) : str_dup(file);
}

static char *read_in(const struct tracefs *fs, const char *instance, const char *file)
{
	AUTO(mem) char *path = buffer_path(instance, file);

	return file_read_value(fs->fd, path);
}

int buffers_survey(const struct tracefs *fs, struct buffer_uses *uses, struct error *err)
{
	AUTO(strings) struct strings instances = {0};

	strings_add(&instances, "");
	if (dir_list(fs->fd, "instances", &instances) < 0)
		return tracefs_error(fs, "list", "instances", err);
	vec_each(instance, &instances) {
		char *tracer = read_in(fs, *instance, "current_tracer");

		/* An instance may be removed at any moment. */
		if (tracer)
			vec_push(uses, (struct buffer_use){str_dup(*instance), tracer});
		else if (!**instance)
			return tracefs_error(fs, "read", "current_tracer", err);
	}
	return 0;
}

void buffer_uses_release(struct buffer_uses *uses)
{
	vec_each(use, uses) {
		free(use->instance);
		free(use->tracer);
	}
	vec_free(uses);
}

void buffer_events(const struct tracefs *fs, const char *instance, struct strings *events)
{
	AUTO(mem) char *text = read_in(fs, instance, "set_event");

	if (text)
		strings_split(events, text, "\n");
}

uint64_t stats_value(const char *stats, const char *name)
{
	for (const char *line = stats; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (str_starts(line, name) && line[strlen(name)] == ':')
			return strtoull(line + strlen(name) + 1, NULL, 10);
	}
	return 0;
}

uint64_t buffer_stat(const struct tracefs *fs, const char *instance, const char *name)
{
	AUTO(mem) char *per_cpu = buffer_path(instance, "per_cpu");
	AUTO(strings) struct strings cpus = {0};
	uint64_t sum = 0;

	dir_list(fs->fd, per_cpu, &cpus);
	vec_each(cpu, &cpus) {
		AUTO(mem) char *path = str_format("%s/%s/stats", per_cpu, *cpu);
		AUTO(mem) char *stats = file_read(fs->fd, path);

		sum += stats_value(stats, name);
	}
	return sum;
}

/* By the name first: a stat() of any other file could hang on a dead file server. */
static bool is_buffer_data(const char *link, dev_t tracefs, const char *instance)
{
	static const char marker[] = "/instances/";
	char target[PATH_MAX] = "";
	struct stat status;

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return false;
	if (!str_ends(target, "/trace_pipe") && !str_ends(target, "/trace_pipe_raw"))
		return false;
	char *name = strstr(target, marker);

	if (name)
		*strchrnul(name += strlen(marker), '/') = '\0';
	return str_eq(name ? name : "", instance) && stat(link, &status) == 0 &&
	       status.st_dev == tracefs;
}

static bool reads_buffer(const char *pid, dev_t tracefs, const char *instance)
{
	AUTO(mem) char *dir = str_format("/proc/%s/fd", pid);
	AUTO(strings) struct strings fds = {0};

	dir_list(AT_FDCWD, dir, &fds);
	vec_each(fd, &fds) {
		AUTO(mem) char *link = str_format("%s/%s", dir, *fd);

		if (is_buffer_data(link, tracefs, instance))
			return true;
	}
	return false;
}

void buffer_readers(const struct tracefs *fs, const char *instance, struct strings *readers)
{
	AUTO(strings) struct strings pids = {0};
	struct stat top;

	if (fstat(fs->fd, &top) < 0 || dir_list(AT_FDCWD, "/proc", &pids) < 0)
		return;
	vec_each(pid, &pids) {
		if (!isdigit((unsigned char)**pid) || !reads_buffer(*pid, top.st_dev, instance))
			continue;
		AUTO(mem) char *path = str_format("/proc/%s/comm", *pid);
		AUTO(mem) char *comm = file_read_value(AT_FDCWD, path);

		strings_addf(readers, "%s (pid %s)", comm ? comm : "a process", *pid);
	}
}

char *buffer_holder(const struct tracefs *fs, const char *instance)
{
	AUTO(strings) struct strings readers = {0};
	AUTO(mem)
	char *place =
		*instance ? str_format("instance '%s'", instance) : str_dup("the top-level buffer");

	buffer_readers(fs, instance, &readers);
	return readers.len ? str_format("%s in %s", readers.at[0], place) : str_dup(place);
}
