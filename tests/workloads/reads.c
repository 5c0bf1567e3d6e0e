/* reads N: reads one byte of /dev/zero N times, and nothing else. */
#include <fcntl.h>

#include "workload.h"

int main(int argc, char **argv)
{
	int fd = open("/dev/zero", O_RDONLY);
	char byte;

	for (int left = count_at(argc, argv, 1); left > 0; left--)
		if (read(fd, &byte, 1) != 1)
			err(1, "/dev/zero");
	return 0;
}
