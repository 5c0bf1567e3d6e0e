/*
 * callers STEP...: takes each step in turn. Built with another SIDE, or as a library, it has the
 * same code under other names.
 *
 *	save		fsync() and msync() from save_config, handle_request and event_loop
 *	threads T N	thread t, named worker-t, makes N marks: (t + i) % 5, from that path_
 *	mark		a mark from SIDE
 *	load LIBRARY	a mark from the library's SIDE; then it is unloaded
 *	smash		a mark under a return address that is garbage
 *	fault		a thread makes two marks, and then gives the kernel a bad pointer
 *	signal		a mark from a signal handler
 *	name NAME	renames itself; with be-named, a second thread does that to it
 *	churn N		changes an executable mapping N times
 *	say		prints its id
 *	wait		waits for SIGUSR1
 *	fork ID		goes on in a child with that id
 *	exec ARG...	with thread-exec, from a second thread
 */
#include <dlfcn.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "workload.h"

#ifndef SIDE
#define SIDE on_left
#endif
#define KEPT __attribute__((noinline, used))
#define MAX_THREADS 16

void side(void);
void leaf(int value);

KEPT void leaf(int value)
{
	mark(value);
}

KEPT static void SIDE(void)
{
	mark(0);
}

void side(void)
{
	SIDE();
}

#define PATH(n)                         \
	KEPT static void path_##n(void) \
	{                               \
		leaf(n);                \
	}
PATH(0)
PATH(1)
PATH(2)
PATH(3)
PATH(4)

struct worker {
	pthread_t thread;
	int number;
	int marks;
};

KEPT static void *work(void *context)
{
	static void (*const paths[])(void) = {path_0, path_1, path_2, path_3, path_4};
	const struct worker *worker = context;
	char name[32];

	(void)snprintf(name, sizeof(name), "worker-%d", worker->number);
	prctl(PR_SET_NAME, name);
	for (int i = 0; i < worker->marks; i++)
		paths[(worker->number + i) % 5]();
	return NULL;
}

static pthread_t start(void *(*run)(void *), void *context)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, context))
		errx(1, "cannot start a thread");
	return thread;
}

static void run_threads(int count, int marks)
{
	struct worker workers[MAX_THREADS];

	if (count > MAX_THREADS)
		errx(2, "too many threads");
	for (int i = 0; i < count; i++) {
		workers[i] = (struct worker){.number = i, .marks = marks};
		workers[i].thread = start(work, &workers[i]);
	}
	for (int i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
}

KEPT static void save_config(void)
{
	FILE *file = tmpfile();

	if (!file || fsync(fileno(file)) < 0)
		err(1, "cannot save");
	if (msync(mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(file), 0), 1, MS_SYNC) < 0 ||
	    fclose(file))
		err(1, "msync");
}

KEPT static void handle_request(void)
{
	save_config();
}

KEPT static void event_loop(void)
{
	handle_request();
}

KEPT static void load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*entry)(void) = library ? dlsym(library, "side") : NULL;

	if (!entry)
		errx(1, "%s", dlerror());
	entry();
	dlclose(library);
}

KEPT static void smash(void)
{
	volatile long *return_address = (long *)__builtin_frame_address(0) + 1;
	long saved = *return_address;

	*return_address = 0x4141414141414141;
	mark(0);
	*return_address = saved;
}

KEPT static void *fault(void *nothing)
{
	SIDE();
	SIDE();
	prctl(PR_GET_NAME, nothing);
	return NULL;
}

KEPT static void handler(int number)
{
	mark(number);
}

KEPT static void interrupted(void)
{
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler}, NULL);
	raise(SIGUSR2);
}

static void *name_first_thread(void *name)
{
	FILE *file = fopen("/proc/self/comm", "w");

	if (!file || fputs(name, file) < 0 || fclose(file))
		err(1, "cannot write the name");
	return NULL;
}

static void churn(int count)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < count; i++)
		if (mprotect(page, 1, PROT_EXEC | (i % 2 ? PROT_READ : PROT_WRITE)) < 0)
			err(1, "mprotect");
	munmap(page, 1);
}

static void fork_as(pid_t id)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&id, .set_tid_size = 1};
	long child = syscall(SYS_clone3, &args, sizeof(args));
	int status;

	if (child < 0)
		err(1, "cannot make process %d", id);
	if (child)
		exit(wait(&status) < 0 || status);
}

static void *exec(void *words)
{
	execvp(*(char **)words, words);
	err(1, "cannot run %s", *(char **)words);
}

int main(int argc, char **argv)
{
	sigset_t go;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];

		if (strcmp(step, "save") == 0) {
			event_loop();
		} else if (strcmp(step, "mark") == 0) {
			SIDE();
		} else if (strcmp(step, "smash") == 0) {
			smash();
		} else if (strcmp(step, "fault") == 0) {
			pthread_join(start(fault, NULL), NULL);
		} else if (strcmp(step, "signal") == 0) {
			interrupted();
		} else if (strcmp(step, "say") == 0) {
			dprintf(STDOUT_FILENO, "%d\n", getpid());
		} else if (strcmp(step, "wait") == 0) {
			sigwait(&go, &(int){0});
		} else if (++i == argc) {
			errx(2, "'%s' is no step, or lacks its argument", step);
		} else if (strcmp(step, "threads") == 0) {
			run_threads(count_at(argc, argv, i), count_at(argc, argv, i + 1));
			i++;
		} else if (strcmp(step, "load") == 0) {
			load(argv[i]);
		} else if (strcmp(step, "name") == 0) {
			prctl(PR_SET_NAME, argv[i]);
		} else if (strcmp(step, "be-named") == 0) {
			pthread_join(start(name_first_thread, argv[i]), NULL);
		} else if (strcmp(step, "churn") == 0) {
			churn(count_at(argc, argv, i));
		} else if (strcmp(step, "fork") == 0) {
			fork_as(count_at(argc, argv, i));
		} else if (strcmp(step, "exec") == 0) {
			exec(argv + i);
		} else if (strcmp(step, "thread-exec") == 0) {
			pthread_join(start(exec, argv + i), NULL);
		} else {
			errx(2, "'%s' is no step", step);
		}
	}
	return 0;
}
