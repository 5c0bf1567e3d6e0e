/*
 * stalls SCENE MILLISECONDS [wait]: makes one slow call, whose cause is planted, and prints as JSON
 * the time that it measured and the tasks that it set up. With `wait` it starts at SIGUSR1. The
 * other processes are orphans by then, so that they are no part of a target. SCENE is a name, or a
 * number that does not give the cause away.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "workload.h"

#define KEPT __attribute__((noinline))

static int ms;
static int go[2], relayed[2], data[2];
static int file, helper_count;
static volatile int *helpers;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void check(long result)
{
	if (result < 0)
		err(1, "a call failed");
}

static KEPT void give(const int ends[2])
{
	check(write(ends[1], "x", 1));
}

static KEPT void take(const int ends[2])
{
	check(read(ends[0], &(char){0}, 1));
}

static KEPT void dawdle(void)
{
	struct timespec time = milliseconds(ms);

	check(nanosleep(&time, NULL));
}

static void start_process(const char *name, void (*work)(void))
{
	volatile int *id = &helpers[helper_count++];

	if (fork()) {
		wait(NULL);
		while (!*id)
			usleep(1000);
		return;
	}
	if (fork())
		_exit(0);
	prctl(PR_SET_NAME, name);
	close(STDOUT_FILENO);
	close(go[1]);
	*id = getpid();
	work();
	_exit(0);
}

static void write_late(void)
{
	take(go);
	dawdle();
	give(data);
}

static void supply_late(void)
{
	take(go);
	dawdle();
	give(relayed);
}

static void relay(void)
{
	take(relayed);
	give(data);
}

static void set_timer(void)
{
	start_process("writer", write_late);
}

static void set_relay(void)
{
	start_process("writer", relay);
	start_process("supplier", supply_late);
}

static KEPT void await_data(void)
{
	take(data);
}

static KEPT void *hold_mutex(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	pthread_mutex_lock(&mutex);
	helpers[0] = gettid();
	/* Not a read, which would be a slow call of the target too. */
	while (!helpers[2])
		usleep(10000);
	dawdle();
	pthread_mutex_unlock(&mutex);
	return unused;
}

static void set_mutex(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, hold_mutex, NULL);
	while (!helpers[0])
		usleep(1000);
}

static KEPT void await_mutex(void)
{
	helpers[2] = 1;
	check(-pthread_mutex_lock(&mutex));
}

static void open_file(void)
{
	check(file = open("stalls.data", O_RDWR | O_CREAT, 0600));
}

static void hold_file(void)
{
	open_file();
	check(flock(file, LOCK_EX));
	give(data);
	take(go);
	dawdle();
	check(flock(file, LOCK_UN));
}

static void set_flock(void)
{
	start_process("holder", hold_file);
	take(data);
	open_file();
}

static KEPT void await_file(void)
{
	check(flock(file, LOCK_EX));
}

static void set_fsync(void)
{
	open_file();
	check(write(file, "x", 1));
}

static KEPT void await_disk(void)
{
	check(fsync(file));
}

/* The reader is woken at once, but cannot run. */
static void hog(void)
{
	check(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}));
	take(go);
	usleep(20000);
	give(data);
	for (long long end = now() + ms * 1000000LL; now() < end;)
		;
}

static void set_hog(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	check(sched_setaffinity(0, sizeof(cpus), &cpus));
	start_process("hog", hog);
}

/* Here MILLISECONDS is only a measure of the work. */
static KEPT void burn(void)
{
	static char bytes[8 << 20];

	check(getrandom(bytes, (size_t)ms * 8192 % sizeof(bytes), 0));
}

static const struct scene {
	const char *name;
	void (*set)(void), (*call)(void);
} scenes[] = {
	{"timer", set_timer, await_data},
	{"relay", set_relay, await_data},
	{"mutex", set_mutex, await_mutex},
	{"flock", set_flock, await_file},
	{"fsync", set_fsync, await_disk},
	{"hog", set_hog, await_data},
	{"burn", NULL, burn},
	{0},
};

int main(int argc, char **argv)
{
	const struct scene *scene = scenes;
	sigset_t start;

	ms = count_at(argc, argv, 2);
	while (scene->name && strcmp(scene->name, argv[1]) != 0 && *argv[1] != '1' + scene - scenes)
		scene++;
	if (!scene->name)
		errx(2, "no scene is called %s", argv[1]);
	helpers = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	check(pipe(go) | pipe(relayed) | pipe(data));
	sigemptyset(&start);
	sigaddset(&start, SIGUSR1);
	sigprocmask(SIG_BLOCK, &start, NULL);
	if (scene->set)
		scene->set();
	if (argc > 3) {
		dprintf(STDERR_FILENO, "ready\n");
		sigwaitinfo(&start, NULL);
	}
	long long before = now();

	give(go);
	scene->call();
	printf("{\"duration\":%lld,\"tid\":%d,\"first\":%d,\"second\":%d}\n", now() - before,
	       getpid(), helpers[0], helpers[1]);
	return 0;
}
