/*
 * probed values: sets a nice value of 7 and SCHED_RESET_ON_FORK, writes `sample` at offset 77 of
 *                a new file "known", fails to open "/no/such", and calls probed_function().
 * probed hop THREADS N: each thread moves to the other CPU N times, and marks that CPU's number.
 * probed sleep THREADS: they all sleep at once, for a second.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>

#include "workload.h"

#define MAX_THREADS 100

static const struct {
	int64_t minus_two;
	uint8_t bytes[8];
	char text[8];
	const char *words[2];
} sample = {-2, {0xb4, 2, 3, 4, 5, 6, 7, 8}, "inline", {"one", "two"}};

/* On a page that the program itself never touches. */
static const char untouched[1 << 18] = {[1 << 17] = 'f', 'a', 'r'};

static pthread_barrier_t start;
static int hops;

static int probed_function(int a, const char *text, long c, long d, long e, long f, long g,
			   const char *h)
{
	return (int)(a + c + d + e + f + g) - !text - !h - 27;
}

static void values(void)
{
	/* Called through a pointer, it keeps its parameters. */
	__typeof__(probed_function) *volatile call = probed_function;
	int fd = open("known", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	if (fd < 0 || setpriority(PRIO_PROCESS, 0, 7) < 0 ||
	    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0}) <
		    0 ||
	    pwrite(fd, &sample, sizeof(sample), 77) < 0)
		err(1, "known");
	if (open("/no/such", O_RDONLY) >= 0 ||
	    call(-2, &untouched[1 << 17], 3, 4, 5, 6, 7, sample.words[1]) != -4)
		errx(1, "a wrong result");
}

static void *hop(void *unused)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < hops; i++) {
		int cpu = (gettid() + i) % 2;
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		if (sched_setaffinity(0, sizeof(set), &set) < 0)
			err(1, "CPU %d", cpu);
		mark(cpu);
	}
	return unused;
}

static void *doze(void *unused)
{
	pthread_barrier_wait(&start);
	sleep(1);
	return unused;
}

static void in_threads(int count, void *(*work)(void *))
{
	pthread_t threads[MAX_THREADS];

	if (count > MAX_THREADS || pthread_barrier_init(&start, NULL, (unsigned int)count))
		errx(2, "there can be 1 to %d threads", MAX_THREADS);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "values") == 0) {
		values();
	} else if (strcmp(mode, "hop") == 0) {
		hops = count_at(argc, argv, 3);
		in_threads(count_at(argc, argv, 2), hop);
	} else if (strcmp(mode, "sleep") == 0) {
		in_threads(count_at(argc, argv, 2), doze);
	} else {
		errx(2, "the modes are values, hop and sleep");
	}
	return 0;
}
