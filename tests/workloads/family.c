/*
 * family THREADS CHILDREN [wait]: the main thread, each other thread and each child prints its name
 * and id, and makes one mark with that id. With `wait`, the threads print, and then all wait for
 * SIGUSR1 before any marks or forks.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "workload.h"

static pthread_barrier_t together;

static void introduce(const char *role, int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%s-%d", role, number % 100000);
	prctl(PR_SET_NAME, name);
	dprintf(STDOUT_FILENO, "%s %d\n", name, gettid());
}

static void *thread_main(void *number)
{
	introduce("thread", *(int *)number);
	pthread_barrier_wait(&together);
	pthread_barrier_wait(&together);
	mark(gettid());
	return NULL;
}

static void run_child(int number)
{
	pid_t child = fork();

	if (child == 0) {
		introduce("child", number);
		mark(gettid());
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(1, "fork");
}

int main(int argc, char **argv)
{
	int threads = count_at(argc, argv, 1), children = count_at(argc, argv, 2), got;
	struct {
		pthread_t id;
		int number;
	} *all = calloc(threads + 1, sizeof(*all));
	sigset_t go;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	pthread_barrier_init(&together, NULL, threads + 1);
	for (int i = 0; i < threads; i++) {
		all[i].number = i + 1;
		if (pthread_create(&all[i].id, NULL, thread_main, &all[i].number))
			errx(1, "cannot start a thread");
	}
	pthread_barrier_wait(&together);
	introduce("main", 1);
	if (argc > 3)
		sigwait(&go, &got);
	pthread_barrier_wait(&together);
	mark(gettid());
	for (int i = 0; i < threads; i++)
		pthread_join(all[i].id, NULL);
	for (int i = 1; i <= children; i++)
		run_child(i);
	free(all);
	return 0;
}
