/* slow-reads N MS: makes N reads. The two at a third and two thirds of the way sleep for MS. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/timerfd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	int count = count_at(argc, argv, 1);
	struct itimerspec delay = {.it_value = milliseconds(count_at(argc, argv, 2))};
	int quick = open("/dev/zero", O_RDONLY), timer = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t value;

	for (int i = 0; i < count; i++) {
		int fd = i == count / 3 || i == 2 * count / 3 ? timer : quick;

		if (fd == timer && timerfd_settime(timer, 0, &delay, NULL) < 0)
			err(1, "timerfd_settime");
		if (read(fd, &value, sizeof(value)) < 0)
			err(1, "read");
	}
	return 0;
}
