#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/cli/external.h"
#include "cmd/cli/options.h"
#include "cmd/cli/pages.h"
#include "cmd/cmd.h"

static int put_on_stdin(const char *text, struct error *err)
{
	AUTO(fd) int fd = memfd_create("kft-page", MFD_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
	    dup2(fd, STDIN_FILENO) < 0)
		return error_errno(err, "cannot pass the manual to man");
	return 0;
}

/* Executes man. Returns only on failure. */
static int exec_man(const char *command, struct error *err)
{
	AUTO(mem) char *name = command ? str_format("kft-%s", command) : str_dup("kft");
	const struct page *page = pages;

	while (page->name && !str_eq(page->name, name))
		page++;
	if (!page->name && command && !external_exists(command))
		return command_unknown(command, err);
	if (page->name && put_on_stdin(page->text, err) < 0)
		return -1;
	if (globals.no_pager)
		setenv("MANPAGER", "cat", true);
	if (page->name)
		execlp("man", "man", "-l", "-", NULL);
	else
		execlp("man", "man", name, NULL);
	error_fill_errno(err, "cannot run man to show the manual");
	return error_hint(err, "install the man-db package, or read the short usage: 'kft %s%s-h'",
			  command ?: "", command ? " " : "");
}

int manual_show(const char *command)
{
	struct error err;

	exec_man(command && str_eq(command, "data") ? "convert" : command, &err);
	return fail(&err);
}

int cmd_help(int argc, char **argv)
{
	const struct syntax syntax = {
		.name = "help",
		.usage = (const char *const[]){"[COMMAND]", NULL},
		.arguments = COMPLETE_COMMAND,
		.max_arguments = 1,
	};
	struct arguments rest;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	return manual_show(rest.argv[0]);
}
