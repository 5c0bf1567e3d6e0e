#include "cmd/cli/pager.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/cmd.h"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static struct {
	pid_t pid; /* 0 if no pager is running */
	int fd;
	struct sigaction before[ARRAY_SIZE(fatal_signals)];
} pager;

static int wait_for_pager(void)
{
	int status = 0;

	close(pager.fd);
	while (waitpid(pager.pid, &status, 0) < 0 && errno == EINTR)
		continue;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &pager.before[i], NULL);
	pager.pid = 0;
	return status;
}

/* The pager survives Ctrl-C. If kft exited first, the shell and pager would share the terminal. */
static void die_after_pager(int signal_number)
{
	wait_for_pager();
	raise(signal_number);
}

static void outlive_pager(void)
{
	struct sigaction action = {.sa_handler = die_after_pager};

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &pager.before[i]);
		if (pager.before[i].sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

/* `command` is a shell command. NULL means less, which may not be installed. */
static bool start_pager(const char *command)
{
	const char *shell[] = {"/bin/sh", "-c", command, NULL}, *less[] = {"less", NULL};
	const char **argv = command ? shell : less;
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	/* F: quit if the text fits on one screen. R: keep colours. X: do not clear the screen. */
	setenv("LESS", "FRX", false);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	int failure = posix_spawnp(&pager.pid, argv[0], &actions, NULL, (char **)argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	if (failure) {
		close(ends[1]);
		pager.pid = 0;
		return false;
	}
	pager.fd = ends[1];
	outlive_pager();
	return true;
}

struct writer pager_open(void)
{
	struct writer out = {.fd = STDOUT_FILENO,
			     .color = color_wanted(STDOUT_FILENO),
			     .is_terminal = isatty(STDOUT_FILENO)};
	const char *command = getenv("PAGER");

	if (!globals.no_pager && out.is_terminal && (!command || *command) && start_pager(command))
		out.fd = pager.fd;
	return out;
}

int pager_close(struct writer *out)
{
	int status = writer_finish(out, "standard output");
	int ending = pager.pid ? wait_for_pager() : 0;
	struct error err;

	writer_release(out);
	if (!WIFEXITED(ending) ||
	    (WEXITSTATUS(ending) != STATUS_NOT_FOUND && WEXITSTATUS(ending) != STATUS_CANNOT_RUN))
		return status;
	error_fill(&err, ENOENT, STATUS_FAILURE, "cannot run the pager '%s'",
		   getenv("PAGER") ?: "less");
	error_add_hint(&err, "set PAGER to another program, or use 'kft --no-pager'");
	return fail(&err);
}
