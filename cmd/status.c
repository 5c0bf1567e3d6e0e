#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/cli/options.h"
#include "cmd/cmd.h"
#include "kernel/features.h"
#include "kernel/kallsyms.h"
#include "kernel/users.h"
#include "plan/setting.h"
#include "run/neighbours.h"
#include "run/undo.h"
#include "source/live/bpf_object.h"

static const struct column columns[] = {
	{.key = "kind"}, {.key = "name"}, {.key = "state"}, {.key = "detail"}, {0},
};

static void add_row(struct table *table, const char *kind, const char *name, const char *state,
		    const char *detail)
{
	table_add(table, (const union cell[]){{kind}, {name}, {state}, {detail}});
}

/* If function_graph cannot record a graph's values, kft reads them with probes. */
static const char *source_of_values(const struct kernel *kernel, enum feature feature)
{
	AUTO(mem) char *option = str_format("funcgraph-%s", features[feature].name);

	if ((feature != FEATURE_GRAPH_ARGS && feature != FEATURE_GRAPH_RETVAL) ||
	    kernel_has_option(kernel, option))
		return "";
	return kernel_has(kernel, FEATURE_FPROBES) ? ", through fprobes" : ", through kprobes";
}

static void add_feature(struct table *table, const struct kernel *kernel, enum feature feature)
{
	const struct feature_info *info = &features[feature];
	bool is_left_out = info->uses_bpf && !built_with_bpf();
	bool is_present = !is_left_out && kernel_has(kernel, feature);
	AUTO(buf) struct buf detail = {0};

	if (is_present && info->is_minor)
		return;
	if (is_present)
		buf_printf(&detail, "%s%s", info->gives, source_of_values(kernel, feature));
	else if (is_left_out)
		buf_puts(&detail, "needs a kft built with clang and libbpf");
	else
		buf_printf(&detail, "needs %s", info->needs);
	if (!is_present && info->without)
		buf_printf(&detail, "; %s", info->without);
	add_row(table, "feature", info->name, is_present ? "yes" : "no", buf_str(&detail));
}

static void add_features(struct table *table, struct kernel *kernel)
{
	struct error err = {0}, ignored;
	bool functions = tracefs_check_functions(&kernel->fs, &err) == 0 &&
			 kernel_load_functions(kernel, true, &err) == 0;
	AUTO(mem)
	char *detail = functions ? str_format("%zu can be traced", kernel->functions.len)
				 : str_format("%s; %s", err.message, err.hint);

	add_row(table, "feature", features[FEATURE_FUNCTIONS].name, functions ? "yes" : "no",
		detail);
	if (!kernel->symbols.len)
		kallsyms_load(&kernel->symbols, &ignored);
	/* Without the symbols, a feature that one of them shows is unknown. */
	for (enum feature each = FEATURE_FUNCTIONS + 1; each < FEATURE_COUNT; each++)
		if (features[each].name && (!features[each].symbol || kernel->symbols.len))
			add_feature(table, kernel, each);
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
