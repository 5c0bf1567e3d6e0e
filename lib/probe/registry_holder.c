#include "probe/registry_holder.h"

#include "kernel/procfs.h"
#include "kernel/users.h"

#define COMMAND_LIMIT ((size_t)1 << 20)

/* One of a probe's events, as one buffer has it. */
struct place {
	const struct tracefs *fs;
	const struct placed_probe *probe;
	const struct dynamic_event *event;
	const char *instance;
};

#define refuse(probe, err, format, ...)                                                     \
	error_fill(err, EBUSY, STATUS_FAILURE, "cannot delete %s: " format, (probe)->event, \
		   __VA_ARGS__)

static char *read_at(const struct place *at, const char *file)
{
	AUTO(mem) char *path = buffer_event_path(at->instance, at->event->event, file);

	return file_read_value(at->fs->fd, path) ?: str_dup("");
}

static int refuse_enabled(const struct place *at, struct error *err)
{
	AUTO(mem) char *holder = buffer_holder(at->fs, at->instance);
	AUTO(mem) char *path = buffer_event_path(at->instance, at->event->event, "enable");

	refuse(at->probe, err, "it is enabled %s %s", strstr(holder, " (pid ") ? "by" : "in",
	       holder);
	return error_hint(err, "end that trace, or: echo 0 > %s/%s", at->fs->path, path);
}

/* Gives 1 if the only one is the chain's own, and 0 if there is none. */
static int check_triggers(const struct place *at, struct error *err)
{
	AUTO(mem) char *text = read_at(at, "trigger");
	const struct placed_probe *probe = at->probe;
	bool has_own =
		probe->trigger && at->event == probe->hit && str_eq(at->instance, probe->instance);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!*line || *line == '#' ||
		    (has_own && strstr(line, strrchr(probe->trigger, ':'))))
			continue;
		AUTO(mem) char *holder = buffer_holder(at->fs, at->instance);
		AUTO(mem) char *path = buffer_event_path(at->instance, at->event->event, "trigger");

		refuse(probe, err, "it has the trigger '%s' of %s", line, holder);
		return error_hint(err, "append the trigger, with '!' before it, to %s/%s",
				  at->fs->path, path);
	}
	return has_own;
}

/* A star after the state means that a trigger holds the event, its own or another event's. */
static int check_place(const struct place *at, struct error *err)
{
	AUTO(mem) char *state = read_at(at, "enable");

	if (str_eq(state, "1"))
		return refuse_enabled(at, err);
	if (!strchr(state, '*'))
		return 0;
	int has_own = check_triggers(at, err);

	if (has_own < 0)
		return -1;
	if (*state == '1')
		return refuse_enabled(at, err);
	if (has_own)
		return 0;
	AUTO(mem) char *holder = buffer_holder(at->fs, at->instance);
	AUTO(mem) char *events = buffer_path(at->instance, "events");

	refuse(at->probe, err, "another event's trigger switches it, in %s", holder);
	return error_hint(err, "this finds the trigger: grep -H '_event:%s' %s/%s/*/*/trigger",
			  at->event->event, at->fs->path, events);
}

static int check_readers(const struct registry *registry, const struct probe_set *doomed,
			 const struct place *at, struct error *err)
{
	vec_each(other, registry) {
		if (!dynamic_event_reads(other->hit, at->event) || probe_set_has(doomed, other))
			continue;
		refuse(at->probe, err, "the event probe %s reads it", other->event);
		return error_hint(err, "delete both: kft probe del %s %s", other->event,
				  at->probe->event);
	}
	return 0;
}

static int check_probe(const struct registry *registry, const struct probe_set *doomed,
		       const struct strings *instances, struct place at, struct error *err)
{
	const struct dynamic_event *events[] = {at.probe->front, at.probe->synthetic,
						at.probe->hit};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		at.event = events[i];
		if (!at.event)
			continue;
		if (check_readers(registry, doomed, &at, err) < 0)
			return -1;
		vec_each(instance, instances) {
			at.instance = *instance;
			if (check_place(&at, err) < 0)
				return -1;
		}
	}
	return 0;
}

int holders_check(const struct registry *registry, const struct tracefs *fs,
		  const struct probe_set *doomed, struct error *err)
{
	AUTO(strings) struct strings instances = {0};

	strings_add(&instances, "");
	instances_list(fs, &instances);
	/* An enabled event probe marks what it reads as a trigger would, so it is named first. */
	for (int readers = 1; readers >= 0; readers--)
		vec_each(probe, doomed)
			if (((*probe)->hit->type == 'e') == readers &&
			    check_probe(registry, doomed, &instances,
					(struct place){.fs = fs, .probe = *probe}, err) < 0)
				return -1;
	return 0;
}

static bool is_link_to(const char *link, char *target, const void *wanted)
{
	(void)link;
	return str_eq(target, wanted);
}

static bool command_mentions(int pid, const char *text)
{
	AUTO(mem) char *path = str_format("/proc/%d/cmdline", pid);
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(buf) struct buf words = {0};

	return fd >= 0 && fd_read_all(fd, &words, COMMAND_LIMIT) == 0 &&
	       memmem(buf_str(&words), words.len, text, strlen(text));
}

/* The kernel does not say which event a perf descriptor counts, but a command line often does. */
int holders_guess(const struct placed_probe *probe, struct error *err)
{
	AUTO(strings) struct strings likely = {0};
	AUTO(strings) struct strings possible = {0};
	AUTO(ints) struct ints pids = {0};
	char comm[COMM_SIZE];

	procfs_processes(&pids);
	vec_each(pid, &pids)
		if (procfs_has_open(*pid, is_link_to, "anon_inode:[perf_event]") &&
		    procfs_comm(*pid, comm) == 0)
			strings_addf(command_mentions(*pid, probe->event) ? &likely : &possible,
				     "%s (pid %d)", comm, *pid);
	AUTO(mem) char *names = strings_join(likely.len ? &likely : &possible, ", ");

	if (!*names) {
		refuse(probe, err, "%s", "it is in use, though not by a buffer or a process here");
		return error_hint(err, "look for a histogram that names it, or for a perf event "
				       "in another container");
	}
	refuse(probe, err, "it is in use, %s a perf event of %s", likely.len ? "by" : "perhaps by",
	       names);
	return error_hint(err, "end that, then try again");
}
