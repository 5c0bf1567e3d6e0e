/*
 * tracefs-state DIR [BEFORE]: prints every setting of a tracefs and its instances, and kft's
 * journals. Given an earlier output, it prints only what differs, and fails if anything does. One
 * process does it all, because starting one is slow in a guest.
 */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

/* Patterns within the top level and each instance. */
static const char *const settings[] = {
	"{current_tracer,tracing_on,trace_clock,tracing_cpumask,tracing_thresh,max_graph_depth}",
	"{buffer_size_kb,buffer_percent,buffer_subbuf_size_kb,saved_cmdlines_size}",
	"{set_*,options/*,dynamic_events,enabled_functions}",
	/* Reading every event's would take seconds; these are the ones that tests and kft use. */
	"events/{task/*,sched/sched_{switch,process_*},syscalls/*_getsid,kprobes/*}/{filter,trigger}",
	"per_cpu/cpu*/stats",
};

static glob_t find(const char *dir, const char *pattern, int flags)
{
	AUTO(mem) char *whole = str_format("%s/%s", dir, pattern);
	glob_t found = {0};

	glob(whole, GLOB_BRACE | flags, NULL, &found);
	return found;
}

/* The first use of the top-level buffer expands it for good, to a size that the kernel batches. */
static long buffer_size(const char *text)
{
	const char *expanded = strchr(text, ':');

	return strtol(expanded ? expanded + 1 : text, NULL, 10) / 16 * 16;
}

static void add_file(struct strings *state, const char *path)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, path);
	AUTO(strings) struct strings lines = {0};

	if (!text)
		err(2, "%s", path);
	strings_split(&lines, text, "\n");
	vec_each(line, &lines) {
		if (str_ends(path, "/buffer_size_kb"))
			strings_addf(state, "%s: %ld", path, buffer_size(*line));
		else if (!str_ends(path, "/stats") || str_starts(*line, "entries:"))
			strings_addf(state, "%s: %s", path, *line);
	}
}

static void add_settings(struct strings *state, const char *dir)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		glob_t found = find(dir, settings[i], 0);

		for (size_t at = 0; at < found.gl_pathc; at++)
			add_file(state, found.gl_pathv[at]);
		globfree(&found);
	}
}

static void add_machine(struct strings *state, const char *top)
{
	glob_t instances = find(top, "instances/*", 0), journals = find("/run/kft", "*.journal", 0);

	add_settings(state, top);
	if (!state->len)
		errx(2, "%s is not a tracefs", top);
	for (size_t at = 0; at < instances.gl_pathc; at++)
		add_settings(state, instances.gl_pathv[at]);
	for (size_t at = 0; at < journals.gl_pathc; at++)
		strings_add(state, journals.gl_pathv[at]);
	add_file(state, "/proc/sys/kernel/ftrace_enabled");
	globfree(&instances);
	globfree(&journals);
	strings_sort_unique(state);
}

/* Both lists are sorted. A tracer that was left on differs by thousands of lines: show a few. */
static int show_differences(const struct strings *before, const struct strings *now)
{
	int differences = 0;

	for (size_t b = 0, n = 0; b < before->len || n < now->len;) {
		int order = b == before->len ? 1
			    : n == now->len  ? -1
					     : strcmp(before->at[b], now->at[n]);

		if (order && differences++ < 30)
			printf("%s %s\n",
			       order < 0 ? "was:" : "now:", order < 0 ? before->at[b] : now->at[n]);
		b += order <= 0;
		n += order >= 0;
	}
	return differences;
}

int main(int argc, char **argv)
{
	AUTO(strings) struct strings now = {0};
	AUTO(strings) struct strings before = {0};

	if (argc < 2)
		errx(2, "usage: tracefs-state DIR [BEFORE]");
	add_machine(&now, argv[1]);
	if (argc == 2) {
		vec_each(line, &now)
			puts(*line);
		return 0;
	}
	AUTO(mem) char *text = file_read(AT_FDCWD, argv[2]);

	if (!text)
		err(2, "%s", argv[2]);
	strings_split(&before, text, "\n");
	return show_differences(&before, &now) > 0;
}
