#include <unistd.h>

#include "cmd/cli/options.h"
#include "cmd/cmd.h"
#include "plan/script.h"
#include "run/neighbours.h"
#include "run/undo.h"
#include "run/write.h"

/* The script cannot check that a file is unchanged since kft wrote it, so check that here. */
static int print_undo(const struct tracefs *fs, struct buf *out, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (journal_list(fs, &names, err) < 0)
		return -1;
	script_begin(out, "What kft clean would undo.", fs->path);
	vec_each(name, &names) {
		AUTO(journal) struct journal journal = JOURNAL_INIT;

		if (journal_open(&journal, fs, *name, err) < 0 && err->code != ENOENT)
			return -1;
		for (size_t i = journal.alive ? 0 : journal.len; i--;)
			if (undo_is_needed(fs, &journal.at[i]))
				script_undo(out, journal.at[i].undo, journal.at[i].path,
					    journal.at[i].old_value);
	}
	return 0;
}

static int clean(const struct tracefs *fs, struct buf *out, struct error *err)
{
	AUTO(strings) struct strings cleaned = {0};
	AUTO(strings) struct strings strays = {0};

	if (tracefs_check_writable(fs, err) < 0)
		return -1;
	AUTO(fd) int lock = tracefs_lock(fs, err);
	int result = lock < 0 ? -1 : undo_dead_runs(fs, &cleaned, err);

	vec_each(dead, &cleaned)
		buf_printf(out, "undid what was left by %s\n", *dead);
	neighbours_strays(fs, &strays);
	vec_each(instance, &strays) {
		warn("instance '%s' has no journal and no reader that can be seen from here",
		     *instance);
		hint("if its kft is dead: rmdir %s/instances/%s", fs->path, *instance);
	}
	if (result == 0 && !cleaned.len && !strays.len)
		buf_puts(out, "nothing to clean\n");
	return result;
}

int cmd_clean(int argc, char **argv)
{
	bool dry_run = false;
	const struct option_spec options[] = {
		OPT_FLAG(0, "dry-run", &dry_run, "print the changes to tracefs as a script"),
		OPT_END(),
	};
	const struct syntax syntax = {.name = "clean",
				      .usage = (const char *const[]){"[--dry-run]", NULL},
				      .options = options};
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	bool failed = tracefs_open(&fs, globals.tracefs, &err) < 0 ||
		      (dry_run ? print_undo : clean)(&fs, &out.buf, &err) < 0;

	status = writer_finish(&out, "the output");
	return failed ? fail(&err) : status;
}
