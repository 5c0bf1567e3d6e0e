/* layouts: the system calls whose flags and structs differ between architectures, on known values.
 */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "workload.h"

int main(void)
{
	struct epoll_event events[] = {{EPOLLIN, {.u64 = 0x1111}}, {EPOLLIN, {.u64 = 0x2222}}};
	struct stat status;
	int poller = epoll_create1(0);

	if (mkdir("folder", 0751) < 0 || chown("folder", 12, 34) < 0)
		err(1, "folder");
	int folder = open("folder", O_DIRECTORY | O_NOFOLLOW);

	fstatat(AT_FDCWD, "folder", &status, 0);
	posix_fadvise(folder, 5, 6, POSIX_FADV_RANDOM);
	for (int i = 0; i < 2; i++)
		epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(1, 0), &events[i]);
	return epoll_pwait(poller, events, 2, 0, NULL) != 2 || rmdir("folder") < 0;
}
