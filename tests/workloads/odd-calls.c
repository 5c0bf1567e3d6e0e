/*
 * odd-calls STEP...: system calls that are hard to show or to pair. Takes each step in turn.
 *
 *	memory		paths and buffers that are untouched, unreadable, huge or hostile
 *	addresses	binds a socket of each family
 *	compat		32-bit getpid and open, and then a number that no call has
 *	interrupt	a read that is restarted, and a sleep that a handler ends
 *	serve		three threads each echo a line to a client, over TCP
 *	exec ARG...	from a second thread
 *	execat FILE PATH	execveat() relative to FILE, with PATH and argv on untouched pages
 */
#include <fcntl.h>
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>

#include "workload.h"

#define CLIENTS 3
#define PORT 7070

static int ends[2];

/* Returns a copy on a page that is not resident. */
static void *untouched(const void *bytes, size_t size)
{
	int file = memfd_create("path", 0);

	if (write(file, bytes, size) < 0)
		err(1, "write");
	return mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
}

static void memory(void)
{
	static char long_path[6000];

	syscall(SYS_access, untouched("/etc/untouched", sizeof("/etc/untouched")), F_OK);
	syscall(SYS_access, 8, F_OK);
	syscall(SYS_access, "/a\033[2J\n\"\xff", F_OK);
	memset(long_path, 'x', sizeof(long_path) - 1);
	syscall(SYS_access, long_path, F_OK);
	syscall(SYS_write, -1, "short", -1L);
	syscall(SYS_writev, -1, 8, 1 << 30);
}

static void bind_to(int type, const void *address, size_t size)
{
	if (bind(socket(*(const sa_family_t *)address, type, 0), address, (socklen_t)size) < 0)
		err(1, "bind");
}

static void addresses(void)
{
	bind_to(SOCK_DGRAM,
		&(struct sockaddr_in){.sin_family = AF_INET,
				      .sin_port = htons(PORT),
				      .sin_addr = {htonl(INADDR_LOOPBACK)}},
		sizeof(struct sockaddr_in));
	bind_to(SOCK_DGRAM, &(struct sockaddr_un){AF_UNIX, "\0hidden"},
		offsetof(struct sockaddr_un, sun_path) + 7);
	bind_to(SOCK_DGRAM, &(struct sockaddr_un){AF_UNIX, "plain"}, sizeof(struct sockaddr_un));
	bind_to(SOCK_RAW, &(struct sockaddr_nl){.nl_family = AF_NETLINK, .nl_groups = 1},
		sizeof(struct sockaddr_nl));
	bind_to(SOCK_RAW, &(struct sockaddr_ll){.sll_family = AF_PACKET, .sll_ifindex = 1},
		sizeof(struct sockaddr_ll));
}

static void call_32(long number, const void *first)
{
#ifdef __x86_64__
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(0)
			 : "memory", "r8", "r9", "r10", "r11");
#else
	(void)number;
	(void)first;
#endif
}

static void compat(void)
{
#ifdef MAP_32BIT
	char *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	memcpy(low, "/etc/low", sizeof("/etc/low"));
	call_32(20, NULL);
	call_32(5, low);
#endif
	syscall(900, 1, 2, 3, 4, 5, 6);
}

static void fill_pipe(int signal_number)
{
	(void)signal_number;
	if (write(ends[1], "x", 1) < 0)
		_exit(1);
}

static void interrupt(void)
{
	const struct itimerval soon = {.it_value = {0, 300000}};
	char byte;

	sigaction(SIGALRM, &(struct sigaction){.sa_handler = fill_pipe, .sa_flags = SA_RESTART},
		  NULL);
	if (pipe(ends) < 0 || setitimer(ITIMER_REAL, &soon, NULL) < 0 ||
	    read(ends[0], &byte, 1) != 1)
		err(1, "read");
	setitimer(ITIMER_REAL, &soon, NULL);
	nanosleep(&(struct timespec){60, 0}, NULL);
}

static void *echo(void *connection)
{
	int fd = *(int *)connection;
	char line[16];
	ssize_t len = recv(fd, line, sizeof(line), 0);

	send(fd, line, (size_t)len, 0);
	close(fd);
	return NULL;
}

static void serve(void)
{
	const struct sockaddr_in6 address = {.sin6_family = AF_INET6,
					     .sin6_port = htons(PORT),
					     .sin6_addr = IN6ADDR_LOOPBACK_INIT};
	const struct sockaddr *place = (const struct sockaddr *)&address;
	int server = socket(AF_INET6, SOCK_STREAM, 0);
	char line[16];

	setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	if (bind(server, place, sizeof(address)) < 0 || listen(server, CLIENTS) < 0)
		err(1, "listen");
	for (int i = 0; i < CLIENTS; i++) {
		int client = socket(AF_INET6, SOCK_STREAM, 0);
		pthread_t thread;

		if (connect(client, place, sizeof(address)) < 0)
			err(1, "connect");
		int connection = accept(server, NULL, NULL);

		pthread_create(&thread, NULL, echo, &connection);
		send(client, "hello", 5 - (size_t)i, 0);
		recv(client, line, sizeof(line), 0);
		pthread_join(thread, NULL);
		close(client);
	}
}

static void *exec(void *words)
{
	execvp(*(char **)words, words);
	err(1, "exec");
}

static void exec_at(const char *file, const char *path)
{
	const char *words[] = {untouched("far", sizeof("far")), "", "near", NULL};

	syscall(SYS_execveat, dup2(open(file, O_RDONLY), 42), untouched(path, strlen(path) + 1),
		untouched(words, sizeof(words)), NULL, AT_EMPTY_PATH);
	err(1, "execveat");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*take)(void);
	} steps[] = {{"memory", memory},
		     {"addresses", addresses},
		     {"compat", compat},
		     {"interrupt", interrupt},
		     {"serve", serve}};
	pthread_t thread;

	for (int at = 1; at < argc; at++) {
		if (!strcmp(argv[at], "execat") && at + 2 < argc)
			exec_at(argv[at + 1], argv[at + 2]);
		if (!strcmp(argv[at], "exec")) {
			pthread_create(&thread, NULL, exec, (void *)(argv + at + 1));
			pthread_join(thread, NULL);
		}
		for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
			if (!strcmp(argv[at], steps[i].name))
				steps[i].take();
	}
	return 0;
}
