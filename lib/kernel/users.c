#include "kernel/users.h"

#include <sys/stat.h>

#include "kernel/events.h"
#include "kernel/procfs.h"

char *buffer_path(const char *instance, const char *file)
{
	return *instance ? str_format("instances/%s/%s", instance, file) : str_dup(file);
}

char *buffer_event_path(const char *instance, const char *event, const char *file)
{
	AUTO(mem) char *path = event_path(event, file);

	return buffer_path(instance, path);
}

int instances_list(const struct tracefs *fs, struct strings *names)
{
	return dir_list(fs->fd, "instances", names);
}

static char *buffer_read(const struct tracefs *fs, const char *instance, const char *file)
{
	AUTO(mem) char *path = buffer_path(instance, file);

	return file_read_value(fs->fd, path);
}

int buffers_survey(const struct tracefs *fs, struct buffer_uses *uses, struct error *err)
{
	AUTO(strings) struct strings instances = {0};

	strings_add(&instances, "");
	if (instances_list(fs, &instances) < 0)
		return tracefs_error(fs, "list", "instances", err);
	vec_each(instance, &instances) {
		char *tracer = buffer_read(fs, *instance, "current_tracer");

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
	AUTO(mem) char *text = buffer_read(fs, instance, "set_event");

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

struct buffer_id {
	dev_t tracefs;
	const char *instance;
};

/* The name is checked first, because stat() of any other file could hang on a dead file server. */
static bool is_trace_pipe(const char *link, char *target, const void *context)
{
	static const char marker[] = "/instances/";
	const struct buffer_id *buffer = context;
	char *name = strstr(target, marker);
	struct stat status;

	if (!str_ends(target, "/trace_pipe") && !str_ends(target, "/trace_pipe_raw"))
		return false;
	if (name)
		*strchrnul(name += strlen(marker), '/') = '\0';
	return str_eq(name ? name : "", buffer->instance) && stat(link, &status) == 0 &&
	       status.st_dev == buffer->tracefs;
}

void buffer_readers(const struct tracefs *fs, const char *instance, struct strings *readers)
{
	AUTO(ints) struct ints pids = {0};
	char comm[COMM_SIZE];
	struct stat top;

	if (fstat(fs->fd, &top) == 0)
		procfs_processes(&pids);
	vec_each(pid, &pids)
		if (procfs_has_open(*pid, is_trace_pipe, &(struct buffer_id){top.st_dev, instance}))
			strings_addf(readers, "%s (pid %d)",
				     procfs_comm(*pid, comm) == 0 ? comm : "a process", *pid);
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
