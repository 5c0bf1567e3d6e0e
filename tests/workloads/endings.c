/*
 * endings: children that take signals and end in every way, while the parent spins so that timers
 * land on it. Prints "took PID SIGNAL SENDER" from each handler's siginfo, and "ended PID EXIT_CODE
 * SIGNAL SENDER" from each wait status. The sender is 0 for the kernel.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "workload.h"

#define BAD_ADDRESS 4096

enum {
	EXITS,
	THREADS,
	ORPHANED_THREAD,
	KILLED,
	TERMINATED,
	ABORTS,
	FAULTS,
	ALARM,
	TIMER,
	PIPE,
	HANDLES,
	WAYS
};

static void report(int signal, siginfo_t *info, void *context)
{
	(void)context;
	dprintf(STDOUT_FILENO, "took %d %d %d\n", getpid(), signal, info->si_pid);
}

static void *idle(void *exits)
{
	usleep(exits ? 50000 : 60000000);
	exit(3);
}

/* Two senders queue the same real-time signal before it is unblocked. */
static void handle_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO},
		  NULL);
	sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO},
		  NULL);
	for (int i = 0; i < 2; i++) {
		if (!fork())
			_exit(kill(getppid(), SIGUSR1) +
			      (i ? kill(getppid(), SIGRTMIN)
				 : sigqueue(getppid(), SIGRTMIN, (union sigval){0})));
		dprintf(STDOUT_FILENO, "ended %d 0 0 0\n", wait(NULL));
	}
	sigdelset(&all, SIGCHLD);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
}

static void end(int way)
{
	char *volatile bad = (char *)BAD_ADDRESS;
	pthread_t thread;
	timer_t timer;
	int ends[2];

	for (int i = 0; i < 4 && (way == THREADS || way == ORPHANED_THREAD); i++)
		pthread_create(&thread, NULL, idle, way == THREADS ? NULL : &thread);
	if (way == HANDLES)
		handle_signals();
	if (way == EXITS || way == THREADS || way == HANDLES)
		exit(way + 7);
	if (way == ORPHANED_THREAD)
		pthread_exit(NULL);
	if (way == ABORTS)
		abort();
	if (way == FAULTS)
		*bad = 0;
	if (way == ALARM)
		ualarm(20000, 0);
	if (way == TIMER && timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0)
		timer_settime(timer, 0, &(struct itimerspec){.it_value = milliseconds(20)}, NULL);
	if (way == PIPE && pipe(ends) == 0 && close(ends[0]) == 0)
		exit((int)write(ends[1], "", 1));
	idle(NULL);
}

int main(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	signal(SIGPIPE, SIG_DFL);
	for (int way = 0; way < WAYS; way++) {
		int status, child = fork(), sender = way == ABORTS ? child : 0;

		if (!child)
			end(way);
		if (way == KILLED || way == TERMINATED) {
			kill(child, way == KILLED ? SIGKILL : SIGTERM);
			sender = getpid();
		}
		while (!waitpid(child, &status, way == ALARM || way == TIMER ? WNOHANG : 0))
			continue;
		if (way == ABORTS || way == FAULTS)
			dprintf(STDOUT_FILENO, "took %d %d %d\n", child, WTERMSIG(status), sender);
		dprintf(STDOUT_FILENO, "ended %d %d %d %d\n", child, WEXITSTATUS(status),
			WTERMSIG(status), sender);
	}
	dprintf(STDOUT_FILENO, "ended %d 0 0 0\n", getpid());
	return 0;
}
