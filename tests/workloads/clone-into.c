/* clone-into CGROUP COMMAND...: starts the command straight in that cgroup, as systemd does. */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "workload.h"

int main(int argc, char **argv)
{
	int cgroup = argc > 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1, status;
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (uint64_t)cgroup};
	long child = syscall(SYS_clone3, &args, sizeof(args));

	if (child < 0)
		err(1, "clone3");
	if (child == 0) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	return wait(&status) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
