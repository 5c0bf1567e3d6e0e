/* keepidle SECONDS...: sets TCP_KEEPIDLE to each, and prints what the kernel said. It refuses 0. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "workload.h"

int main(int argc, char **argv)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0)
		err(1, "socket");
	for (int i = 1; i < argc; i++) {
		int seconds = count_at(argc, argv, i);
		int result = setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds));

		fprintf(stderr, "keepidle %d: %s\n", seconds,
			result == 0	  ? "ok"
			: errno == EINVAL ? "EINVAL"
					  : strerror(errno));
	}
	return 0;
}
