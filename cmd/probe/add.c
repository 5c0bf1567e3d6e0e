#include <unistd.h>

#include "base/escape.h"
#include "cmd/cmd.h"
#include "cmd/probe/verbs.h"
#include "probe/returns.h"
#include "run/install.h"
#include "run/undo.h"
#include "run/write.h"

int probes_lock(const struct tracefs *fs, struct error *err)
{
	AUTO(strings) struct strings cleaned = {0};
	int lock = tracefs_lock(fs, err);

	/* Failure is not fatal: leftovers have other names, or cause a name conflict later. */
	if (lock >= 0 && undo_dead_runs(fs, &cleaned, err) < 0)
		warn("%s", err->message);
	vec_each(dead, &cleaned)
		note("undid what was left by %s", *dead);
	return lock;
}

static int resolve_all(struct installation *probes, struct prober *prober,
		       const struct probe_options *options, struct error *err)
{
	vec_each(spec, &options->words) {
		const struct probe_request request = {*spec, options->binary, options->module,
						      .unsafe_returns = options->unsafe_returns,
						      .vmlinux = options->vmlinux};

		vec_push(probes, (struct probe){0});
		if (probe_resolve(vec_last(probes), prober, &request, err) < 0 ||
		    (!request.unsafe_returns &&
		     probe_check_return(vec_last(probes), &(struct strings){0}, err) < 0))
			return -1;
	}
	return 0;
}

static void print_notes(const struct installation *probes)
{
	vec_each(probe, probes) {
		vec_each(text, &probe->notes)
			note("%s", *text);
		if (probe->is_emulated)
			note("$cpu and $current are emulated in %s:%s: the probe stays armed until "
			     "it is deleted, and perf cannot see its events",
			     probe->group, probe->name);
	}
}

static void print_text(struct buf *out, const struct installation *probes, const char *tracefs)
{
	AUTO(strings) struct strings events = {0};

	vec_each(probe, probes) {
		strings_addf(&events, "%s:%s", probe->group, probe->name);
		buf_printf(out, "added %s: ", *vec_last(&events));
		escape_text_str(out, probe->spec);
		buf_putc(out, '\n');
	}
	AUTO(mem) char *list = strings_join(&events, ",");
	AUTO(mem)
	char *enable = str_format("%s/events/%s/%s/enable", tracefs, vec_last(probes)->group,
				  vec_last(probes)->name);

	buf_printf(out, "\n  trace:    kft ftrace -e %s\n  by hand:  echo 1 > ", list);
	escape_shell(out, enable);
	buf_printf(out, "\n  delete:   kft probe del %s\n", list);
}

static int print_table(struct writer *out, const struct installation *probes,
		       const struct tracefs *fs, enum table_format format, struct error *err)
{
	AUTO(registry) struct registry registry = {0};
	AUTO(probe_set) struct probe_set added = {0};

	if (registry_load(&registry, fs, err) < 0)
		return -1;
	vec_each(probe, probes) {
		AUTO(mem) char *event = str_format("%s:%s", probe->group, probe->name);

		if (registry_select(&registry, event, &added, err) < 0)
			return -1;
	}
	probes_print(out, &added, format);
	return 0;
}

static int install(struct writer *out, struct installation *probes, const struct kernel *kernel,
		   enum table_format format, struct error *err)
{
	AUTO(fd) int lock = probes_lock(&kernel->fs, err);

	if (lock < 0 || install_probes(probes, kernel, err) < 0)
		return -1;
	if (format != TABLE_TEXT)
		return print_table(out, probes, &kernel->fs, format, err);
	print_text(&out->buf, probes, kernel->fs.path);
	return 0;
}

static int add(struct writer *out, struct prober *prober, const struct kernel *kernel,
	       const struct probe_options *options, struct error *err)
{
	AUTO(installation) struct installation probes = {.renumber = options->force};

	if (resolve_all(&probes, prober, options, err) < 0 ||
	    (options->dry_run ? install_script(&out->buf, &probes, kernel, err)
			      : install(out, &probes, kernel, options->format, err)) < 0)
		return -1;
	print_notes(&probes);
	return 0;
}

int probe_add(const struct probe_options *options)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};
	struct error err;

	if (kernel_open(&kernel, globals.tracefs, &err) < 0 ||
	    (!options->dry_run && tracefs_check_writable(&kernel.fs, &err) < 0))
		return fail(&err);
	struct prober *prober = prober_new(&kernel);

	prober_set_quick(prober, !options->dry_run);
	int result = add(&out, prober, &kernel, options, &err);

	/* Nothing was added. Retry with kallsyms, to find the cause or another way to probe. */
	if (result < 0 && !options->dry_run && !kernel.symbols.len) {
		prober_set_quick(prober, false);
		result = add(&out, prober, &kernel, options, &err);
	}
	prober_free(prober);
	return result < 0 ? fail(&err) : writer_finish(&out, "standard output");
}
