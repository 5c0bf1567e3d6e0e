#include "run/guardian.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/undo.h"
#include "run/write.h"

/* It must not share kft's locks, nor keep a pipe open that someone waits to see closed. */
static void close_all_but(int kept)
{
	for (int fd = 0; fd < kept; fd++)
		close(fd);
	fd_close_from(kept + 1);
}

static void guard(const struct tracefs *fs, const char *journal)
{
	AUTO(strings) struct strings cleaned = {0};
	struct error err;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "kft-guardian");
	close_all_but(fs->fd);
	journal_await_owner(journal);
	if (access(journal, F_OK) < 0)
		return;
	/* Without the lock it goes on all the same. What it cannot undo, `kft status` shows. */
	AUTO(fd) int lock __attribute__((unused)) = tracefs_lock(fs, &err);

	undo_dead_runs(fs, &cleaned, &err);
}

int guardian_start(const struct tracefs *fs, const struct journal *journal, struct error *err)
{
	int ready[2];
	char nothing;

	if (pipe2(ready, O_CLOEXEC) < 0)
		return error_errno(err, "cannot start the guardian");
	int pid = fork();

	if (pid == 0) {
		guard(fs, journal->file);
		_exit(0);
	}
	if (pid < 0)
		error_fill_errno(err, "cannot start the guardian");
	close(ready[1]);
	TEMP_FAILURE_RETRY(read(ready[0], &nothing, 1));
	close(ready[0]);
	return pid;
}

void guardian_wait(int pid)
{
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}
