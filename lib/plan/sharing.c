#include "plan/sharing.h"

#include "kernel/users.h"
#include "plan/setting.h"

#define RETADDR_OPTION "options/funcgraph-retaddr"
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

/* Changing the clock would erase a snapshot. An empty one has only comment lines. */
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

enum top_level_use {
	TOP_FREE,
	TOP_KEEPS_EVENTS,
	TOP_TRACES,
};

/* Unless it is free, sets the error "REFUSAL, which has ...", with the way to free it. */
static enum top_level_use check_top_level(const struct tracefs *fs, const char *refusal,
					  struct error *err)
{
	AUTO(strings) struct strings readers = {0};
	AUTO(strings) struct strings events = {0};
	AUTO(mem) char *command = function_command(fs);
	AUTO(mem) char *tracer = file_read_value(fs->fd, "current_tracer");
	enum top_level_use use = TOP_TRACES;
	AUTO(buf) struct buf has = {0};
	AUTO(buf) struct buf remedy = {0};

	buffer_readers(fs, "", &readers);
	buffer_events(fs, "", &events);
	if (readers.len) {
		buf_printf(&has, "is in use by %s", readers.at[0]);
	} else if (tracer && !str_eq(tracer, "nop")) {
		buf_printf(&has, "has the tracer '%s'", tracer);
		buf_printf(&remedy, "echo nop > %s/current_tracer", fs->path);
	} else if (events.len) {
		buf_printf(&has, "has the event '%s' enabled", events.at[0]);
		buf_printf(&remedy, "echo > %s/set_event", fs->path);
	} else if (command) {
		buf_printf(&has, "has the function command '%s'", command);
		buf_printf(&remedy, "echo '!%s' >> %s/set_ftrace_filter", command, fs->path);
	} else if (buffer_stat(fs, "", "entries")) {
		use = TOP_KEEPS_EVENTS;
		buf_puts(&has, "has unread entries");
		buf_printf(&remedy, "echo > %s/trace", fs->path);
	} else if (has_snapshot(fs)) {
		use = TOP_KEEPS_EVENTS;
		buf_puts(&has, "has a snapshot");
		buf_printf(&remedy, "echo 0 > %s/snapshot", fs->path);
	} else {
		return TOP_FREE;
	}
	error_fill(err, EBUSY, STATUS_FAILURE, "%s, which %s", refusal, buf_str(&has));
	if (remedy.len)
		error_add_hint(err, "if nobody needs that, clear it: %s", buf_str(&remedy));
	else
		error_add_hint(err, "wait for it to end");
	return use;
}

static bool is_off(const struct tracefs *fs, const char *option)
{
	AUTO(mem) char *value = file_read_value(fs->fd, option);

	return value && str_eq(value, "0");
}

/*
 * Without copy_trace_marker there is no other way in: the kernel refuses a probe on its tracing
 * code and an event probe on ftrace:print, and a hist trigger cannot pass on a marker's text.
 */
int sharing_route_markers(struct marker_route *route, const struct kernel *kernel,
			  struct error *err)
{
	const struct tracefs *fs = &kernel->fs;

	*route = (struct marker_route){.top_level = !kernel_has(kernel, FEATURE_MARKER_COPIES)};
	if (is_off(fs, "options/markers")) {
		error_fill(
			err, EPERM, STATUS_FAILURE,
			"cannot trace ftrace:print: options/markers is off, so no program can write to trace_marker");
		return error_hint(err, "turn it on: echo 1 > %s/options/markers", fs->path);
	}
	enum top_level_use use = check_top_level(
		fs,
		"cannot trace ftrace:print: this kernel has markers only in the top-level buffer",
		err);

	if (use && route->top_level)
		return error_hint(err, "sharing them with another tracer needs %s",
				  features[FEATURE_MARKER_COPIES].needs);
	/* It goes to one buffer alone, so to take it would be to take it from somebody. */
	if (is_off(fs, "options/trace_printk"))
		route->note = "options/trace_printk is off, so trace_printk() writes nothing";
	else if (is_off(fs, "options/trace_printk_dest"))
		route->note =
			"trace_printk() is left out: another instance is its trace_printk_dest";
	else if (use == TOP_TRACES)
		route->note =
			"trace_printk() is left out: it writes to the top-level buffer, which is in use";
	else
		route->takes_printk = !route->top_level;
	return 0;
}

/* Takes over `wanted`. */
static void add_setting(struct sharing *sharing, const char *path, char *wanted, bool has_fallback)
{
	sharing->settings[sharing->count++] =
		(struct shared_setting){path, wanted, NULL, has_fallback};
}

static void list_settings(struct sharing *sharing, const struct kernel *kernel,
			  const struct spec *spec, const struct resolved_spec *resolved)
{
	const struct graph_options *graph = &spec->graph;
	/* Without -T, kft would have to read every call in the kernel in order to drop most. */
	bool narrow = resolved->sets[LIST_TRACE].words.len;
	/* The kernel cannot tell when a task is in a program's function, so kft finds all roots. */
	bool has_own_roots =
		resolved->filter.has_program_roots && resolved->sets[LIST_GRAPH].words.len;

	add_setting(sharing, "set_graph_function",
		    has_own_roots ? str_dup("")
				  : strings_join(&resolved->sets[LIST_GRAPH].words, " "),
		    narrow);
	add_setting(sharing, "set_graph_notrace",
		    strings_join(&resolved->sets[LIST_NOGRAPH].words, " "), narrow);
	add_setting(sharing, "max_graph_depth", str_format("%d", has_own_roots ? 0 : graph->depth),
		    narrow);
	/* tracing_thresh drops entry records, so kft applies thresholds itself. */
	add_setting(sharing, "tracing_thresh", str_dup("0"), false);
	add_setting(sharing, "options/sleep-time", str_format("%d", !graph->no_sleep_time), false);
	/* A trap at each return would make interrupts many times longer. */
	if (resolved->values.return_hook)
		add_setting(sharing, "options/funcgraph-irqs", str_dup("0"), false);
	else if (!graph->no_interrupts)
		add_setting(sharing, "options/funcgraph-irqs", str_dup("1"), false);
	if (kernel_has_option(kernel, "funcgraph-retaddr"))
		add_setting(sharing, RETADDR_OPTION, str_format("%d", graph->retaddr), false);
}

/* The latency tracers obey tracing_thresh, and can graph as well. */
static const struct buffer_use *find_running_graph(const struct buffer_uses *uses)
{
	static const char *const unaffected[] = {"nop", "function", "blk", "mmiotrace"};

	vec_each(use, uses) {
		bool obeys = true;

		for (size_t i = 0; i < ARRAY_SIZE(unaffected); i++)
			obeys &= !str_eq(use->tracer, unaffected[i]);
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
			const struct buffer_use *running, struct error *err)
{
	AUTO(mem) char *holder = buffer_holder(fs, running->instance);
	AUTO(mem) char *tracer = buffer_path(running->instance, "current_tracer");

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

/* While another graph runs, write no shared setting: that graph's owner will restore it. */
static int share_with_graph(struct sharing *sharing, const struct tracefs *fs,
			    const struct buffer_use *running, struct error *err)
{
	for (size_t i = 0; i < sharing->count; i++) {
		struct shared_setting *setting = &sharing->settings[i];
		bool is_on_by_default = str_starts(setting->path, "options/") &&
					!str_eq(setting->path, RETADDR_OPTION);
		bool neutral = is_on_by_default ? str_eq(setting->current, "1")
						: is_unset(setting->current);

		if (neutral && str_eq(setting->current, setting->wanted))
			continue;
		if (!neutral || !setting->has_fallback)
			return setting_busy(fs, setting, running, err);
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

	*sharing = (struct sharing){.top_level = !kernel_has(kernel, FEATURE_GRAPH_INSTANCES)};
	if (buffers_survey(fs, &uses, err) < 0)
		return -1;
	if (sharing->top_level &&
	    check_top_level(fs, "cannot graph: this kernel graphs only in the top-level buffer",
			    err)) {
		error_add_hint(err, "two graphs at once need %s",
			       features[FEATURE_GRAPH_INSTANCES].needs);
		return error_hint(err, BESIDE_HINT);
	}
	list_settings(sharing, kernel, spec, resolved);
	for (size_t i = 0; i < sharing->count; i++)
		if (!(sharing->settings[i].current =
			      setting_read(fs, sharing->settings[i].path, err)))
			return -1;
	const struct buffer_use *running = find_running_graph(&uses);

	return running ? share_with_graph(sharing, fs, running, err) : 0;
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
