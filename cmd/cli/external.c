#include "cmd/cli/external.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/suggest.h"
#include "cmd/cmd.h"

#define PREFIX "kft-"

static void list_directory(const char *dir, struct strings *names)
{
	AUTO(strings) struct strings files = {0};

	dir_list(AT_FDCWD, dir, &files);
	vec_each(file, &files) {
		if (!str_starts(*file, PREFIX) || str_eq(*file, PREFIX))
			continue;
		AUTO(mem) char *path = str_format("%s/%s", dir, *file);
		struct stat info;

		if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0)
			strings_add(names, *file + strlen(PREFIX));
	}
}

void external_list(struct strings *names)
{
	AUTO(strings) struct strings dirs = {0};

	strings_split(&dirs, getenv("PATH") ?: "", ":");
	vec_each(dir, &dirs)
		list_directory(*dir, names);
	strings_sort_unique(names);
}

/* Passes the global options to the program, and to any kft that it runs. */
static void export_globals(void)
{
	if (globals.tracefs)
		setenv("KFT_TRACEFS", globals.tracefs, true);
	if (globals.no_pager)
		setenv("PAGER", "cat", true);
	if (globals.color == COLOR_NEVER)
		setenv("NO_COLOR", "1", true);
}

int command_unknown(const char *name, struct error *err)
{
	AUTO(strings) struct strings external = {0};
	struct suggest suggest = {.typed = name};

	error_fill(err, ENOENT, STATUS_USAGE, "unknown command '%s'", name);
	for (const struct command *command = commands; command->name; command++)
		if (command->summary)
			suggest_offer(&suggest, command->name);
	external_list(&external);
	vec_each(other, &external)
		suggest_offer(&suggest, *other);
	return suggest_hint(&suggest, err) ? -1 : error_hint(err, "'kft -h' lists the commands");
}

bool external_exists(const char *name)
{
	AUTO(strings) struct strings names = {0};

	external_list(&names);
	return strings_has(&names, name);
}

int external_exec(char **argv, struct error *err)
{
	char *name = argv[0];
	AUTO(mem) char *program = str_format(PREFIX "%s", name);

	if (!*name || strchr(name, '/'))
		return command_unknown(name, err);
	export_globals();
	argv[0] = program;
	execvp(program, argv);
	argv[0] = name;
	error_fill_errno(err, "cannot run %s", program);
	err->status = err->code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	/* errno misleads: a missing interpreter is ENOENT, and an unreadable directory EACCES. */
	return external_exists(name) ? -1 : command_unknown(name, err);
}
