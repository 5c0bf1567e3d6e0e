#include "plan/sharing.h"

#include "kernel/users.h"
#include "plan/setting.h"

#define BESIDE_HINT "-T FUNCTION with no graph option, and -e EVENT, can run beside it"

/* A command such as NAME:traceoff acts on the top-level buffer, whatever its filter is. */
static char *function_command(const struct tracefs *fs)
{
	AUTO(mem) char *filter = file_read(fs->fd, "set_ftrace_filter");

	for (char *rest = filter, *line; (line = strsep(&rest, "\n"));)
		if (strchr(line, ':') && !strstr(line, ":mod:"))
			return str_ndup(line, (size_t)(strrchr(line, ':') - line));
	return NULL;
}

/* A change of clock would empty it. Its text starts with a header, or with help if it is empty. */
static bool has_snapshot(const struct tracefs *fs)
{
	AUTO(fd) int fd = openat(fs->fd, "snapshot", O_RDONLY | O_CLOEXEC);
	AUTO(buf) struct buf start = {0};

	if (fd >= 0)
		fd_read_all(fd, &start, 4096);
	for (char *rest = buf_str(&start), *line; (line = strsep(&rest, "\n"));)
		if (*line && *line != '#')
			return true;
	return false;
}

static int check_top_level(const struct tracefs *fs, const struct buffer_use *top,
			   struct error *err)
{
	AUTO(strings) struct strings readers = {0};
	AUTO(strings) struct strings events = {0};
	AUTO(mem) char *command = function_command(fs);
	AUTO(buf) struct buf has = {0};
	AUTO(buf) struct buf cure = {0};

	buffer_readers(fs, "", &readers);
	buffer_events(fs, "", &events);
	if (readers.len) {
		buf_printf(&has, "is in use by %s", readers.at[0]);
	} else if (!str_eq(top->tracer, "nop")) {
		buf_printf(&has, "has the tracer '%s'", top->tracer);
		buf_printf(&cure, "echo nop > %s/current_tracer", fs->path);
	} else if (events.len) {
		buf_printf(&has, "has the event '%s' enabled", events.at[0]);
		buf_printf(&cure, "echo > %s/set_event", fs->path);
	} else if (command) {
		buf_printf(&has, "has the function command '%s'", command);
		buf_printf(&cure, "echo '!%s' >> %s/set_ftrace_filter", command, fs->path);
	} else if (buffer_stat(fs, "", "entries")) {
		buf_puts(&has, "has unread entries");
		buf_printf(&cure, "echo > %s/trace", fs->path);
	} else if (has_snapshot(fs)) {
		buf_puts(&has, "has a snapshot");
		buf_printf(&cure, "echo 0 > %s/snapshot", fs->path);
	} else {
		return 0;
	}
	error_fill(err, EBUSY, STATUS_FAILURE,
		   "cannot graph: this kernel graphs only in the top-level buffer, which %s",
		   buf_str(&has));
	if (cure.len)
		error_add_hint(err, "if nobody needs that, clear it: %s", buf_str(&cure));
	else
		error_add_hint(err, "wait for it to end");
	return error_hint(err, BESIDE_HINT);
}

/* Takes over `wanted`. */
static void want(struct sharing *sharing, const char *path, char *wanted, bool kft_can)
{
	sharing->settings[sharing->count++] = (struct shared_setting){path, wanted, NULL, kft_can};
}

static void list_wants(struct sharing *sharing, const struct spec *spec,
		       const struct resolved_spec *resolved)
{
	const struct graph_options *graph = &spec->graph;
	/* Without -T, kft would have to read every call in the kernel in order to drop most. */
	bool narrow = resolved->sets[LIST_TRACE].words.len;

	want(sharing, "set_graph_function", strings_join(&resolved->sets[LIST_GRAPH].words, " "),
	     narrow);
	want(sharing, "set_graph_notrace", strings_join(&resolved->sets[LIST_NOGRAPH].words, " "),
	     narrow);
	want(sharing, "max_graph_depth", str_format("%d", graph->depth), narrow);
	/* It makes the kernel drop entries, so kft applies thresholds itself. */
	want(sharing, "tracing_thresh", str_dup("0"), false);
	want(sharing, "options/sleep-time", str_format("%d", !graph->no_sleep_time), false);
	if (!graph->no_interrupts)
		want(sharing, "options/funcgraph-irqs", str_dup("1"), false);
	if (graph->retaddr)
		want(sharing, "options/funcgraph-retaddr", str_dup("1"), false);
}

/* The latency tracers obey tracing_thresh, and can graph as well. */
static const struct buffer_use *find_grapher(const struct buffer_uses *uses)
{
	static const char *const indifferent[] = {"nop", "function", "blk", "mmiotrace"};

	vec_each(use, uses) {
		bool obeys = true;

		for (size_t i = 0; i < ARRAY_SIZE(indifferent); i++)
			obeys &= !str_eq(use->tracer, indifferent[i]);
		if (obeys)
			return use;
	}
	return NULL;
}

static bool is_unset(const char *value)
{
	return !*value || str_eq(value, "0");
}

static int setting_busy(const struct tracefs *fs, const struct shared_setting *setting,
			const struct buffer_use *grapher, struct error *err)
{
	AUTO(mem) char *holder = buffer_holder(fs, grapher->instance);
	AUTO(mem) char *tracer = buffer_path(grapher->instance, "current_tracer");

	error_fill(err, EBUSY, STATUS_FAILURE,
		   "cannot graph: all graphs share %s, and it is in use by %s", setting->path,
		   holder);
	error_add_hint(err, "wait for it to end or, if nobody needs it: echo nop > %s/%s", fs->path,
		       tracer);
	if (str_starts(setting->path, "set_") && is_unset(setting->current))
		return error_hint(err,
				  "with -T to narrow the functions, this graph can run beside it");
	return error_hint(err, BESIDE_HINT);
}

/* Beside another graph nothing may change, even to the same value: its owner will put it back. */
static int join_grapher(struct sharing *sharing, const struct tracefs *fs,
			const struct buffer_use *grapher, struct error *err)
{
	for (size_t i = 0; i < sharing->count; i++) {
		struct shared_setting *setting = &sharing->settings[i];
		bool is_option = str_starts(setting->path, "options/");
		bool neutral =
			is_option ? str_eq(setting->current, "1") : is_unset(setting->current);

		if (neutral && str_eq(setting->current, setting->wanted))
			continue;
		if (!neutral || !setting->kft_can)
			return setting_busy(fs, setting, grapher, err);
		free(setting->wanted);
		setting->wanted = str_dup(setting->current);
		if (!sharing->note)
			sharing->note =
				str_dup("another graph is running, so kft applies -G, -g and "
					"--depth itself; the kernel records every -T function");
	}
	return 0;
}

int sharing_check(struct sharing *sharing, const struct kernel *kernel, const struct spec *spec,
		  const struct resolved_spec *resolved, struct error *err)
{
	AUTO(buffer_uses) struct buffer_uses uses = {0};
	const struct tracefs *fs = &kernel->fs;

	*sharing = (struct sharing){.top_level = !kernel_graphs_in_instances(kernel)};
	if (buffers_survey(fs, &uses, err) < 0)
		return -1;
	if (sharing->top_level && check_top_level(fs, &uses.at[0], err) < 0)
		return -1;
	list_wants(sharing, spec, resolved);
	for (size_t i = 0; i < sharing->count; i++)
		if (!(sharing->settings[i].current =
			      setting_read(fs, sharing->settings[i].path, err)))
			return -1;
	const struct buffer_use *grapher = find_grapher(&uses);

	return grapher ? join_grapher(sharing, fs, grapher, err) : 0;
}

void sharing_release(struct sharing *sharing)
{
	for (size_t i = 0; i < sharing->count; i++) {
		free(sharing->settings[i].wanted);
		free(sharing->settings[i].current);
	}
	free(sharing->note);
	*sharing = (struct sharing){0};
}
