/*
 * naps N MS: N times over, it sleeps for MS, moves to the other of CPUs 0 and 1 within one call of
 * sched_setaffinity(), and has the kernel recurse through three nested epolls. It writes to stderr
 * how many nanoseconds the sleeps took by its own clock.
 */
#include <sched.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "workload.h"

#define NESTED 3

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) < 0)
		err(1, "sched_setaffinity");
}

/* As each is added to the next, the kernel checks it for loops, and then all that are in it. */
static void nest_epolls(void)
{
	int fds[NESTED + 1] = {epoll_create1(0)};

	for (int i = 1; i <= NESTED; i++) {
		fds[i] = epoll_create1(0);
		if (epoll_ctl(fds[i], EPOLL_CTL_ADD, fds[i - 1], &(struct epoll_event){0}) < 0)
			err(1, "epoll_ctl");
	}
	for (int i = 0; i <= NESTED; i++)
		close(fds[i]);
}

int main(int argc, char **argv)
{
	int count = count_at(argc, argv, 1);
	struct timespec pause = milliseconds(count_at(argc, argv, 2));
	long long slept = 0;

	for (int i = 0; i < count; i++) {
		long long start = now();

		nanosleep(&pause, NULL);
		slept += now() - start;
		move_to(i % 2);
		nest_epolls();
	}
	fprintf(stderr, "slept %lld\n", slept);
	return 0;
}
