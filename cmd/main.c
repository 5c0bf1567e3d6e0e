/* The dispatcher: the global options, and the table of commands. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/cli/external.h"
#include "cmd/cli/options.h"
#include "cmd/cmd.h"

const struct command commands[] = {
	{"ftrace", cmd_ftrace, "trace kernel functions and events, live"},
	{"probe", cmd_probe, "add, delete, list or run probes in the kernel or a program"},
	{"record", cmd_record, "trace into a file"},
	{"report", cmd_report, "read a recording"},
	{"trace", cmd_trace, "show system calls with their arguments"},
	{"convert", cmd_convert, "export a recording to CTF, Chrome's JSON or pprof"},
	{"sql", cmd_sql, "query recordings with SQL"},
	{"data", cmd_data, NULL},
	{"list", cmd_list, "list the kernel's functions, events, tracers or system calls"},
	{"status", cmd_status, "show what this kernel can do, and who is tracing"},
	{"clean", cmd_clean, "undo what a dead kft left behind"},
	{"help", cmd_help, "show the manual of kft or of a command"},
	{"__complete", cmd_complete, NULL},
	{0},
};

struct globals globals;

static const struct word color_modes[] = {
	[COLOR_AUTO] = {"auto", NULL},
	[COLOR_ALWAYS] = {"always", NULL},
	[COLOR_NEVER] = {"never", NULL},
	{0},
};

static bool version;

static const struct option_spec global_options[] = {
	{.name = "tracefs",
	 .value = "DIR",
	 .help = "use the tracefs mounted here",
	 .set = option_set_text,
	 .target = &globals.tracefs,
	 .complete = COMPLETE_DIRECTORY},
	OPT_FLAG(0, "no-pager", &globals.no_pager, "do not page long output"),
	{.name = "color",
	 .value = "WHEN",
	 .help = "auto (on a terminal), always or never",
	 .set = option_set_word,
	 .target = &globals.color,
	 .complete = COMPLETE_WORDS,
	 .words = color_modes},
	OPT_FLAG(0, "version", &version, "print the version"),
	OPT_END(),
};

const struct syntax global_syntax = {
	.usage = (const char *const[]){"[OPTION]... COMMAND [ARGUMENT]...", NULL},
	.options = global_options,
	.arguments = COMPLETE_PROGRAM,
};

const struct command *command_find(const char *name)
{
	for (const struct command *command = commands; command->name; command++)
		if (str_eq(command->name, name))
			return command;
	return NULL;
}

/*
 * Occupies closed standard descriptors, so that no file kft opens becomes its stdout. The wrong
 * access mode keeps I/O on them failing, and O_CLOEXEC keeps them closed for child programs.
 */
static void reserve_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) != fd)
			exit(STATUS_FAILURE);
}

static void do_nothing(int signal_number)
{
	(void)signal_number;
}

/*
 * Makes a write fail with an error in place of this signal. It uses a handler, which exec resets,
 * so that child programs get kft's original action.
 */
static void survive(int signal_number)
{
	if (signal(signal_number, do_nothing) == SIG_IGN)
		signal(signal_number, SIG_IGN);
}

static int print_version(void)
{
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};

	buf_puts(&out.buf, "kft " KFT_VERSION "\n");
	return writer_finish(&out, "standard output");
}

static int run_command(int argc, char **argv)
{
	const struct command *command = command_find(argv[0]);
	struct error err;

	if (command)
		return command->run(argc, argv);
	external_exec(argv, &err);
	return fail(&err);
}

static int dispatch(int argc, char **argv)
{
	struct arguments rest;
	int status;

	if (!options_parse(&global_syntax, argc, argv, &rest, &status))
		return status;
	if (version)
		return print_version();
	if (!rest.argc)
		return usage_print(&global_syntax) ?: STATUS_USAGE;
	return run_command(rest.argc, rest.argv);
}

int main(int argc, char **argv)
{
	const char *tracefs = getenv("KFT_TRACEFS");

	reserve_standard_fds();
	survive(SIGPIPE);
	survive(SIGXFSZ);
	globals.tracefs = tracefs && *tracefs ? tracefs : NULL;
	return dispatch(argc, argv);
}
