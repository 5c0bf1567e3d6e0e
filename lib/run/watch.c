#include "run/watch.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "kernel/procfs.h"

#define TASK_CHECK_INTERVAL (50 * NS_PER_MS)

int watch_begin(struct watch *watch, const struct spec *spec, int output_fd, struct error *err)
{
	const struct target *target = &spec->target;
	struct sigaction hangup;
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGTERM);
	sigaddset(&wanted, SIGCHLD);
	if (spec->overwrite)
		sigaddset(&wanted, SIGUSR2);
	/* Under nohup, a hangup is not to end the run. */
	if (sigaction(SIGHUP, NULL, &hangup) < 0 || hangup.sa_handler != SIG_IGN)
		sigaddset(&wanted, SIGHUP);
	watch->signal_fd = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC);
	if (watch->signal_fd < 0)
		return error_errno(err, "cannot watch for signals");
	pthread_sigmask(SIG_BLOCK, &wanted, &watch->old_mask);
	watch->output_fd = output_fd;
	watch->snapshots = spec->overwrite;
	vec_each(pid, &target->pids)
		vec_push(&watch->tasks, (struct watched_task){procfs_open(*pid), true});
	vec_each(tid, &target->tids)
		vec_push(&watch->tasks, (struct watched_task){procfs_open(*tid), false});
	return 0;
}

void watch_sleep(const struct watch *watch, uint64_t longest)
{
	poll(&(struct pollfd){.fd = watch->signal_fd, .events = POLLIN}, 1,
	     (int)(longest / NS_PER_MS) + 1);
}

bool watch_signalled(struct watch *watch)
{
	struct signalfd_siginfo info;

	while (read(watch->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		watch->wants_snapshot |= info.ssi_signo == SIGUSR2;
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGUSR2 || watch->signal)
			continue;
		watch->signal = (int)info.ssi_signo;
		watch->from_a_tty = info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
	}
	return watch->signal;
}

bool watch_output_closed(const struct watch *watch)
{
	struct pollfd output = {.fd = watch->output_fd};

	return poll(&output, 1, 0) > 0 && output.revents & POLLERR;
}

bool watch_target_gone(struct watch *watch)
{
	uint64_t now = monotonic_ns();

	if (!watch->tasks.len || now - watch->tasks_checked < TASK_CHECK_INTERVAL)
		return false;
	watch->tasks_checked = now;
	vec_each(task, &watch->tasks)
		if (procfs_is_alive(task->handle, task->whole_process))
			return false;
	return true;
}

void watch_release(struct watch *watch)
{
	if (watch->signal_fd >= 0) {
		watch_signalled(watch);
		/* A late request for a snapshot must not kill kft while it writes the last one. */
		if (watch->snapshots)
			sigaddset(&watch->old_mask, SIGUSR2);
		pthread_sigmask(SIG_SETMASK, &watch->old_mask, NULL);
	}
	fd_release(&watch->signal_fd);
	vec_each(task, &watch->tasks)
		fd_release(&task->handle);
	vec_free(&watch->tasks);
}
