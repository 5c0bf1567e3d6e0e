#include "run/workload.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"

static int cannot_run(const char *name, int code, struct error *err)
{
	bool missing = code == ENOENT || code == ENOTDIR;

	error_fill(err, code, missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run '%s': %s",
		   name, missing && !strchr(name, '/') ? "command not found" : strerror(code));
	if (!missing)
		return error_hint(err, "check that it is a program, and that it may be executed");
	if (strchr(name, ' '))
		return error_hint(err, "give its words apart, or use sh -c '%s'", name);
	return error_hint(err,
			  "check its name and PATH, which sudo resets, and a script's #! line");
}

/* 0 if the file can be run, or else why not. */
static int check_program(const char *path)
{
	struct stat file_stat;

	if (stat(path, &file_stat) < 0 || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0)
		return errno;
	return S_ISDIR(file_stat.st_mode) ? EISDIR : 0;
}

/* Done before tracing starts, so that a mistyped command changes nothing. */
static char *find_program(const char *name, struct error *err)
{
	const char *search = getenv("PATH");
	AUTO(mem) char *dirs = str_dup(strchr(name, '/') ? "" : search ? search : "/bin:/usr/bin");
	int code = ENOENT;

	for (char *rest = dirs, *dir; *name && (dir = strsep(&rest, ":"));) {
		char *path = strchr(name, '/') ? str_dup(name)
					       : str_format("%s/%s", *dir ? dir : ".", name);
		int fault = check_program(path);

		if (!fault)
			return path;
		if (fault == EACCES || strchr(name, '/'))
			code = fault;
		free(path);
	}
	cannot_run(name, code, err);
	return NULL;
}

bool workload_is_missing(const char *name)
{
	struct error err;
	AUTO(mem) char *program = find_program(name, &err);

	return !program && err.status == STATUS_NOT_FOUND;
}

static void wait_then_exec(int channel, const char *program, char **command)
{
	char go;

	/* If kft gives up or dies, the command never runs. */
	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
		return;
	execvp(program, command);
	int code = errno;

	send(channel, &code, sizeof(code), MSG_NOSIGNAL);
}

int workload_fork(struct workload *workload, char **command, bool stdout_to_stderr,
		  struct error *err)
{
	AUTO(mem) char *program = find_program(command[0], err);
	int ends[2];

	*workload = WORKLOAD_INIT;
	if (!program)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start '%s'", command[0]);
	int pid = fork();

	if (pid == 0) {
		close(ends[0]);
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		wait_then_exec(ends[1], program, command);
		_exit(STATUS_NOT_FOUND);
	}
	if (pid < 0)
		error_fill_errno(err, "cannot start '%s'", command[0]);
	close(ends[1]);
	*workload = (struct workload){.name = command[0], .pid = MAX(pid, 0), .channel = ends[0]};
	return pid < 0 ? -1 : 0;
}

int workload_start(struct workload *workload, struct error *err)
{
	AUTO(fd) int channel = workload->channel;
	int code;

	workload->channel = -1;
	workload->started = true;
	send(channel, "", 1, MSG_NOSIGNAL);
	/* An exec that works closes the other end. */
	if (TEMP_FAILURE_RETRY(read(channel, &code, sizeof(code))) == sizeof(code))
		return cannot_run(workload->name, code, err);
	return 0;
}

static void reap(struct workload *workload, int options)
{
	int status;

	if (!workload->pid || workload->ended ||
	    TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, options)) <= 0)
		return;
	workload->ended = true;
	workload->status =
		WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

bool workload_has_ended(struct workload *workload)
{
	reap(workload, WNOHANG);
	return workload->ended;
}

void workload_signal(const struct workload *workload, int signal)
{
	if (workload->started && !workload->ended)
		kill(workload->pid, signal);
}

void workload_wait(struct workload *workload)
{
	fd_release(&workload->channel);
	reap(workload, 0);
}
