/*
 * Only the file `trace` shows a buffer without changing it. A read of trace_pipe_raw consumes, a
 * snapshot swaps the buffer away, and a mapping is walked by an ioctl that consumes too.
 */
#include "source/extract.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/suggest.h"
#include "base/writer.h"
#include "kernel/procfs.h"
#include "kernel/users.h"
#include "run/overrides.h"
#include "run/write.h"
#include "source/recording.h"
#include "source/text/line.h"

#define READ_SIZE ((size_t)64 << 10)
#define LISTED_INSTANCES 8
/* No event has more lines than this, on average, even with its stack. */
#define MAX_LINES_PER_ENTRY 1024

/* These decide how entries are printed, and nothing about what is recorded. */
static const struct {
	const char *name;
	bool on;
	bool is_graphs; /* all graphs may share it, so it is set only for one */
} layout[] = {
	{"raw", false, false},
	{"hex", false, false},
	{"bin", false, false},
	{"fields", false, false},
	{"verbose", false, false},
	{"latency-format", false, false},
	{"printk-msg-only", false, false},
	{"context-info", true, false},
	{"irq-info", true, false},
	{"print-parent", true, false},
	{"funcgraph-abstime", true, true},
	{"funcgraph-cpu", true, true},
	{"funcgraph-proc", true, true},
	{"funcgraph-duration", true, true},
	{"funcgraph-tail", true, true},
};

struct extraction {
	const struct tracefs *fs;
	const char *instance;
	char *name; /* for messages */
	char *tracer;
	bool pauses; /* a tracer would record kft's reading, and overwrite what it has yet to read
		      */
	struct writer copy;
	struct buf before, after; /* the lines that mark losses at each end */
	uint64_t overwritten, dropped;
	uint64_t entries_left, lines_left; /* of what the buffer held when the reading began */
};

static char *read_setting(const struct extraction *extraction, const char *file)
{
	AUTO(mem) char *path = buffer_path(extraction->instance, file);

	return file_read_value(extraction->fs->fd, path);
}

static int check_instance(const struct tracefs *fs, const char *instance, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	struct suggest near = {.typed = instance};

	if (*instance && instances_list(fs, &names) < 0)
		return tracefs_error(fs, "list", "instances", err);
	if (!*instance || strings_has(&names, instance))
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "there is no instance '%s'", instance);
	vec_each(name, &names)
		suggest_offer(&near, *name);
	if (suggest_hint(&near, err))
		return -1;
	AUTO(mem) char *all = strings_join(&names, ", ");

	if (names.len)
		error_add_hint(err, "%s/instances has %s", fs->path,
			       names.len > LISTED_INSTANCES ? "their names" : all);
	return error_hint(err, "--extract alone saves the top-level buffer");
}

/* A latency tracer's text is that of its worst case, which the buffer's stats do not count. */
static bool is_empty(const struct extraction *extraction)
{
	AUTO(mem) char *latency = read_setting(extraction, "tracing_max_latency");

	return !buffer_stat(extraction->fs, extraction->instance, "entries") &&
	       (!extraction->pauses || !latency || str_eq(latency, "0"));
}

static int refuse_empty(const struct extraction *extraction, struct error *err)
{
	const struct tracefs *fs = extraction->fs;
	AUTO(strings) struct strings names = {0};
	AUTO(strings) struct strings events = {0};
	AUTO(mem) char *on = read_setting(extraction, "tracing_on");

	error_fill(err, ENODATA, STATUS_FAILURE, "%s is empty", extraction->name);
	strings_add(&names, "");
	instances_list(fs, &names);
	vec_each(name, &names)
		if (!str_starts(*name, INSTANCE_PREFIX) && buffer_stat(fs, *name, "entries"))
			return error_hint(err, "--extract%s%s has entries to save",
					  **name ? "=" : "", *name);
	buffer_events(fs, extraction->instance, &events);
	if (buffer_stat(fs, extraction->instance, "read events"))
		return error_hint(err, "a reader of its trace_pipe has taken its entries");
	if (!extraction->pauses && !events.len)
		return error_hint(
			err,
			"it has no tracer and no events; 'kft record' without --extract makes a trace");
	return error_hint(err, on && str_eq(on, "0") ? "its tracing_on is 0"
						     : "nothing that it traces has happened yet");
}

static int check_buffer(struct extraction *extraction, struct error *err)
{
	AUTO(mem) char *path = buffer_path(extraction->instance, "current_tracer");
	AUTO(strings) struct strings readers = {0};

	if (check_instance(extraction->fs, extraction->instance, err) < 0 ||
	    !(extraction->tracer = tracefs_read(extraction->fs, path, err)))
		return -1;
	extraction->pauses = !str_eq(extraction->tracer, "nop");
	buffer_readers(extraction->fs, extraction->instance, &readers);
	if (!readers.len)
		return is_empty(extraction) ? refuse_empty(extraction, err) : 0;
	error_fill(err, EBUSY, STATUS_FAILURE,
		   "cannot extract %s: %s is reading its trace_pipe, which takes the entries away",
		   extraction->name, readers.at[0]);
	return error_hint(err, "end that reader first, or give 'kft report' what it has read");
}

static int set_options(const struct extraction *extraction, struct overrides *overrides,
		       struct error *err)
{
	bool is_graph = str_eq(extraction->tracer, "function_graph");

	for (size_t i = 0; i < ARRAY_SIZE(layout); i++)
		if ((is_graph || !layout[i].is_graphs) &&
		    overrides_set(overrides, extraction->instance, layout[i].name, layout[i].on,
				  err) < 0)
			return -1;
	return overrides_set(overrides, extraction->instance, "pause-on-trace", extraction->pauses,
			     err);
}

/* A graph's header counts no losses, and no header says which CPU or which end has them. */
static void count_entries(struct extraction *extraction)
{
	AUTO(mem) char *per_cpu = buffer_path(extraction->instance, "per_cpu");
	AUTO(strings) struct strings cpus = {0};

	dir_list(extraction->fs->fd, per_cpu, &cpus);
	vec_each(cpu, &cpus) {
		AUTO(mem) char *file = str_format("per_cpu/%s/stats", *cpu);
		AUTO(mem) char *stats = read_setting(extraction, file);
		uint64_t oldest = stats_value(stats, "overrun");
		uint64_t newest =
			stats_value(stats, "dropped events") + stats_value(stats, "commit overrun");
		const char *number = *cpu + strlen("cpu");

		if (oldest)
			buf_printf(&extraction->before, "CPU:%s [LOST %" PRIu64 " EVENTS]\n",
				   number, oldest);
		if (newest)
			buf_printf(&extraction->after, "CPU:%s [LOST %" PRIu64 " EVENTS]\n", number,
				   newest);
		extraction->overwritten += oldest;
		extraction->dropped += newest;
		/* The kernel subtracts counters that a writer is changing, so this can be negative.
		 */
		extraction->entries_left +=
			(uint64_t)MAX((int64_t)stats_value(stats, "entries"), 0);
	}
	extraction->lines_left = (extraction->entries_left + 1) * MAX_LINES_PER_ENTRY;
}

/* False at the first entry that came after the reading began. `text` has no newline. */
static bool copy_line(struct extraction *extraction, struct span text)
{
	struct buf *out = &extraction->copy.buf;
	struct line line = {0};

	if (span_starts(text, "# entries-in-buffer/"))
		return true;
	if (!extraction->pauses) {
		line_parse(&line, text, false);
		if (!extraction->lines_left-- ||
		    (line_is_record(&line) && !extraction->entries_left--))
			return false;
	}
	if (extraction->before.len && !span_starts(text, "#")) {
		buf_add(out, extraction->before.data, extraction->before.len);
		extraction->before.len = 0;
	}
	buf_add(out, text.at, span_len(text) + 1);
	writer_step(&extraction->copy);
	return true;
}

static int copy_text(struct extraction *extraction, const sigset_t *endings, struct error *err)
{
	AUTO(mem) char *path = buffer_path(extraction->instance, "trace");
	AUTO(fd) int fd = openat(extraction->fs->fd, path, O_RDONLY | O_CLOEXEC);
	AUTO(buf) struct buf text = {0};
	ssize_t got = 0;

	if (fd < 0)
		return tracefs_error(extraction->fs, "read", path, err);
	count_entries(extraction);
	while (!extraction->copy.error &&
	       (got = read(fd, buf_reserve(&text, READ_SIZE), READ_SIZE)) > 0) {
		const char *at = text.data, *end = at + text.len + got;
		int ending = sigtimedwait(endings, NULL, &(struct timespec){0});

		if (ending > 0) {
			error_fill(err, EINTR, STATUS_SIGNAL + ending,
				   "interrupted, so nothing was saved");
			return -1;
		}
		for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at)));
		     at = newline + 1)
			if (!copy_line(extraction, (struct span){at, newline}))
				return 0;
		memmove(text.data, at, text.len = (size_t)(end - at));
	}
	return got < 0 ? tracefs_error(extraction->fs, "read", path, err) : 0;
}

/* The lock is held throughout, so that no other kft takes these options for the owner's. */
static int take_copy(struct extraction *extraction, diag_fn *say, struct error *err)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
	AUTO(overrides) struct overrides overrides = OVERRIDES_INIT(extraction->fs);
	AUTO(fd) int lock = tracefs_lock(extraction->fs, err);
	sigset_t endings, usual;
	struct error problem;

	if (lock < 0)
		return -1;
	sigemptyset(&endings);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction action;

		if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&endings, signals[i]);
	}
	if (check_buffer(extraction, err) < 0)
		return -1;
	sigprocmask(SIG_BLOCK, &endings, &usual);
	int result =
		set_options(extraction, &overrides, err) ?: copy_text(extraction, &endings, err);

	if (overrides_undo(&overrides, result ? &problem : err) < 0) {
		if (result)
			say(DIAG_WARNING, "%s", problem.message);
		result = -1;
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return result;
}

static void describe(const struct extraction *extraction, struct source *source)
{
	struct strings *texts = &((struct recording *)source)->catalog.texts;
	AUTO(mem) char *on = read_setting(extraction, "tracing_on");
	AUTO(strings) struct strings events = {0};
	struct utsname system;

	uname(&system);
	strings_addf(texts, "%s %s %s %s", system.sysname, system.nodename, system.release,
		     system.machine);
	source->metadata->kernel = *vec_last(texts);
	vec_push(texts, source->metadata->command = procfs_own_command());
	source->metadata->overwrite = extraction->overwritten && !extraction->dropped;
	source->explained_loss = UINT64_MAX; /* -m is not what sizes this buffer */
	buffer_events(extraction->fs, extraction->instance, &events);
	if (on && str_eq(on, "1") && extraction->pauses)
		strings_addf(&source->notes,
			     "%s is still tracing, but recorded nothing while kft read it",
			     extraction->name);
	else if (on && str_eq(on, "1") && events.len)
		strings_addf(&source->notes,
			     "%s is still tracing; this is what it held when kft began to read it",
			     extraction->name);
	if (extraction->dropped)
		strings_addf(&source->notes, "%s was full, and dropped its newest events",
			     extraction->name);
}

static struct source *extract(struct extraction *extraction, diag_fn *say, struct error *err)
{
	struct writer *copy = &extraction->copy;

	if ((copy->fd = temporary_open()) >= 0 && take_copy(extraction, say, err) < 0)
		return NULL;
	copy->error = copy->fd < 0 ? errno : copy->error;
	buf_add(&copy->buf, buf_str(&extraction->after), extraction->after.len);
	writer_flush(copy);
	if (copy->error || lseek(copy->fd, 0, SEEK_SET) < 0) {
		errno = copy->error ?: errno;
		error_fill_errno(err, "cannot keep the text of %s in %s", extraction->name,
				 temporary_folder());
		error_add_hint(err, "set TMPDIR to a folder with room");
		return NULL;
	}
	struct source *source = recording_open_fd(copy->fd, extraction->name, err);

	if (source)
		describe(extraction, source);
	return source;
}

struct source *extract_open(const char *instance, const char *tracefs, diag_fn *say,
			    struct error *err)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;

	if (tracefs_open(&fs, tracefs, err) < 0)
		return NULL;
	struct extraction extraction = {&fs, instance,
					.name = *instance ? str_format("instance '%s'", instance)
							  : str_dup("the top-level buffer")};
	struct source *source = extract(&extraction, say, err);

	fd_release(&extraction.copy.fd);
	writer_release(&extraction.copy);
	buf_release(&extraction.before);
	buf_release(&extraction.after);
	free(extraction.name);
	free(extraction.tracer);
	return source;
}
