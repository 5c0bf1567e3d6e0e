#include <unistd.h>

#include "base/escape.h"
#include "cmd/cmd.h"
#include "cmd/probe/verbs.h"
#include "run/uninstall.h"

static int choose(const struct registry *registry, const struct strings *patterns,
		  struct probe_set *doomed, struct error *err)
{
	AUTO(probe_set) struct probe_set spared = {0};
	int result = 0;

	vec_each(pattern, patterns)
		result = result ?: registry_select_own(registry, *pattern, doomed, &spared, err);
	vec_each(probe, &spared)
		if (!probe_set_has(doomed, *probe))
			note("skipped %s, which %s", (*probe)->event,
			     (*probe)->owner == OWNER_RUN ? "belongs to a run of kft"
							  : "kft did not add");
	return result;
}

static void print_deleted(struct writer *out, const struct probe_set *doomed,
			  enum table_format format)
{
	if (format != TABLE_TEXT) {
		probes_print(out, doomed, format);
		return;
	}
	vec_each(probe, doomed) {
		buf_puts(&out->buf, "deleted ");
		escape_text_str(&out->buf, (*probe)->event);
		buf_putc(&out->buf, '\n');
	}
}

static int del(struct writer *out, const struct tracefs *fs, const struct strings *patterns,
	       const struct probe_options *options, struct error *err)
{
	AUTO(registry) struct registry registry = {0};
	AUTO(probe_set) struct probe_set doomed = {0};
	AUTO(fd) int lock = -1;

	if (!options->dry_run &&
	    (tracefs_check_writable(fs, err) < 0 || (lock = probes_lock(fs, err)) < 0))
		return -1;
	if (registry_load(&registry, fs, err) < 0 || choose(&registry, patterns, &doomed, err) < 0)
		return -1;
	if (options->dry_run)
		return uninstall_script(&out->buf, &registry, fs, &doomed, err);
	if (uninstall_probes(&registry, fs, &doomed, err) < 0)
		return -1;
	fd_release(&lock);
	print_deleted(out, &doomed, options->format);
	return 0;
}

int probe_del(const struct probe_options *options)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};
	AUTO(strings) struct strings patterns = {0};
	struct error err;

	probe_patterns(&options->words, &patterns);
	if (!patterns.len) {
		error_fill(&err, EINVAL, STATUS_USAGE, "probe del: the pattern is empty");
		error_add_hint(&err, "give a probe's name, or '*' for all that kft added");
		return fail(&err);
	}
	if (tracefs_open(&fs, globals.tracefs, &err) < 0 ||
	    del(&out, &fs, &patterns, options, &err) < 0)
		return fail(&err);
	return writer_finish(&out, "standard output");
}
