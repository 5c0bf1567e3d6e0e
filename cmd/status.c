#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/cli/options.h"
#include "cmd/cmd.h"
#include "kernel/btf.h"
#include "kernel/users.h"
#include "plan/setting.h"
#include "probe/prober.h"
#include "run/neighbours.h"
#include "run/undo.h"

static const struct column columns[] = {
	{.key = "kind"}, {.key = "name"}, {.key = "state"}, {.key = "detail"}, {0},
};

static void add_row(struct table *table, const char *kind, const char *name, const char *state,
		    const char *detail)
{
	table_add(table, (const union cell[]){{kind}, {name}, {state}, {detail}});
}

static void add_feature(struct table *table, const char *name, bool present, const char *if_so,
			const char *if_not)
{
	add_row(table, "feature", name, present ? "yes" : "no", present ? if_so : if_not);
}

/* If function_graph cannot record these values, kft can read them with probes. */
static void add_values(struct table *table, struct kernel *kernel, const char *name)
{
	struct prober *prober = prober_new(kernel);
	AUTO(mem) char *option = str_format("funcgraph-%s", name);
	const char *how = kernel_has_option(kernel, option)	? ""
			  : prober_has(prober, FEATURE_FPROBES) ? ", through fprobes"
			  : prober_has(prober, FEATURE_KPROBES)
				  ? ", through a kprobe for each function"
				  : NULL;
	AUTO(mem) char *use = str_format("--graph-opts %s%s", name, how ?: "");

	add_feature(table, name, how, use, "needs CONFIG_KPROBE_EVENTS");
	prober_free(prober);
}

static void add_features(struct table *table, struct kernel *kernel)
{
	static const struct {
		const char *name, *file, *use, *config;
	} files[] = {
		{"stacks", "options/stacktrace", "--call-graph k", "CONFIG_STACKTRACE"},
		{"retaddr", "options/funcgraph-retaddr", "--graph-opts retaddr",
		 "CONFIG_FUNCTION_GRAPH_RETADDR"},
		{"kprobes", "kprobe_events", "probes in the kernel", "CONFIG_KPROBE_EVENTS"},
		{"uprobes", "uprobe_events", "probes in programs", "CONFIG_UPROBE_EVENTS"},
	};
	struct error err = {0};
	bool functions = tracefs_check_functions(&kernel->fs, &err) == 0 &&
			 kernel_load_functions(kernel, true, &err) == 0;
	AUTO(mem) char *count = str_format("%zu can be traced", kernel->functions.len);
	AUTO(mem) char *why = str_format("%s; %s", err.message, err.hint);

	add_feature(table, "functions", functions, count, why);
	add_feature(table, "graph", kernel_has_tracer(kernel, "function_graph"), "-G",
		    "needs CONFIG_FUNCTION_GRAPH_TRACER");
	if (functions)
		add_feature(table, "graph-instances", kernel_graphs_in_instances(kernel),
			    "several graphs can run at once",
			    "a graph needs the top-level buffer to itself");
	add_values(table, kernel, "args");
	add_values(table, kernel, "retval");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO(mem) char *needs = str_format("needs %s", files[i].config);

		add_feature(table, files[i].name, tracefs_has(&kernel->fs, files[i].file),
			    files[i].use, needs);
	}
	add_feature(table, "btf", kernel_has_btf(), "types without debug packages",
		    "needs CONFIG_DEBUG_INFO_BTF");
}

static void add_buffer(struct table *table, const struct tracefs *fs, const struct buffer_use *use)
{
	AUTO(strings) struct strings facts = {0};
	AUTO(strings) struct strings events = {0};
	AUTO(strings) struct strings readers = {0};
	AUTO(mem) char *switch_path = buffer_path(use->instance, "tracing_on");
	AUTO(mem) char *on = file_read_value(fs->fd, switch_path);
	uint64_t entries = buffer_stat(fs, use->instance, "entries");

	buffer_events(fs, use->instance, &events);
	buffer_readers(fs, use->instance, &readers);
	if (!str_eq(use->tracer, "nop"))
		strings_addf(&facts, "tracer %s", use->tracer);
	if (events.len == 1)
		strings_addf(&facts, "event %s", events.at[0]);
	if (events.len > 1)
		strings_addf(&facts, "%zu events", events.len);
	const char *state = !facts.len ? "idle" : on && str_eq(on, "1") ? "tracing" : "paused";

	if (entries)
		strings_addf(&facts, "%llu unread entries", (unsigned long long)entries);
	vec_each(reader, &readers)
		strings_addf(&facts, "read by %s", *reader);
	AUTO(mem) char *detail = strings_join(&facts, ", ");

	add_row(table, "buffer", *use->instance ? use->instance : "(top level)", state,
		facts.len ? detail : NULL);
}

static void add_shared_settings(struct table *table, const struct tracefs *fs)
{
	static const char *const files[] = {"set_graph_function", "set_graph_notrace",
					    "max_graph_depth", "tracing_thresh"};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct error ignored;
		AUTO(mem) char *value = setting_read(fs, files[i], &ignored);

		if (value && *value && !str_eq(value, "0"))
			add_row(table, "setting", files[i], "set", value);
	}
}

/* Returns true if the run is dead and has left changes behind. */
static bool add_run(struct table *table, const struct tracefs *fs, const struct journal *journal)
{
	AUTO(mem) char *pid = str_format("%d", journal->pid);
	AUTO(mem) char *by = str_format("by pid %d", journal->pid);
	bool left = false;

	add_row(table, "run", pid, journal->alive ? "running" : "dead", journal->command);
	vec_each(entry, journal) {
		if (journal->alive || !undo_is_needed(fs, entry))
			continue;
		add_row(table, "leftover", entry->path, "left", by);
		left = true;
	}
	return left;
}

static int add_users(struct table *table, const struct tracefs *fs, bool *left, struct error *err)
{
	AUTO(buffer_uses) struct buffer_uses uses = {0};
	AUTO(strings) struct strings journals = {0};
	AUTO(strings) struct strings strays = {0};

	if (buffers_survey(fs, &uses, err) < 0)
		return -1;
	vec_each(use, &uses)
		add_buffer(table, fs, use);
	add_shared_settings(table, fs);
	neighbours_strays(fs, &strays);
	vec_each(instance, &strays)
		add_row(table, "stray", *instance, "unowned",
			"no journal or reader here; if its kft is dead, rmdir it");
	if (journal_list(fs, &journals, err) < 0)
		return -1;
	vec_each(name, &journals) {
		AUTO(journal) struct journal journal = JOURNAL_INIT;

		if (journal_open(&journal, fs, *name, err) == 0)
			*left |= add_run(table, fs, &journal);
		else if (err->code != ENOENT)
			return -1;
	}
	return 0;
}

static int status_of_machine(enum table_format format)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};
	AUTO(table) struct table table = {.columns = columns, .format = format, .out = &out};
	struct utsname system;
	struct error err;
	bool left = false;

	if (kernel_open(&kernel, globals.tracefs, &err) < 0)
		return fail(&err);
	uname(&system);
	bool writable = tracefs_check_writable(&kernel.fs, &err) == 0;

	add_row(&table, "kernel", "release", system.release, system.machine);
	add_row(&table, "kernel", "tracefs", writable ? "writable" : "read-only", kernel.fs.path);
	add_features(&table, &kernel);
	bool failed = add_users(&table, &kernel.fs, &left, &err) < 0;

	table_finish(&table);
	int status = writer_finish(&out, "the output");

	if (left)
		hint("'kft clean' undoes what was left, and nothing else");
	return failed ? fail(&err) : status;
}

int cmd_status(int argc, char **argv)
{
	enum table_format format = TABLE_TEXT;
	const struct option_spec options[] = {TABLE_OPTIONS(&format), OPT_END()};
	const struct syntax syntax = {.name = "status",
				      .usage = (const char *const[]){"[--json | --csv]", NULL},
				      .options = options};
	struct arguments rest;
	int status;

	return options_parse(&syntax, argc, argv, &rest, &status) ? status_of_machine(format)
								  : status;
}
