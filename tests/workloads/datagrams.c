/*
 * datagrams: sends one byte to 127.0.0.9:5555 and one to [::1]:5556, where nothing listens. Then it
 * opens /no/such/file.
 */
#include <arpa/inet.h>
#include <fcntl.h>

#include "workload.h"

static void send_to(int family, const void *address, socklen_t size)
{
	int fd = socket(family, SOCK_DGRAM, 0);

	/* While ksoftirqd is runnable, Linux 6.1 leaves the packet to it, outside the target. */
	usleep(50000);
	if (fd < 0 || connect(fd, address, size) < 0 || write(fd, "x", 1) != 1)
		err(1, "cannot send");
}

int main(void)
{
	const struct sockaddr_in four = {AF_INET, htons(5555), .sin_addr = {htonl(0x7f000009)}};
	const struct sockaddr_in6 six = {AF_INET6, htons(5556), .sin6_addr = IN6ADDR_LOOPBACK_INIT};

	send_to(AF_INET, &four, sizeof(four));
	send_to(AF_INET6, &six, sizeof(six));
	return open("/no/such/file", O_RDONLY) >= 0;
}
