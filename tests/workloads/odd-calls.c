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
#include <elf.h>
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
#include <sys/wait.h>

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

	syscall(SYS_faccessat, AT_FDCWD, untouched("/etc/untouched", sizeof("/etc/untouched")),
		F_OK);
	syscall(SYS_faccessat, AT_FDCWD, 8, F_OK);
	syscall(SYS_faccessat, AT_FDCWD, "/a\033[2J\n\"\xff", F_OK);
	memset(long_path, 'x', sizeof(long_path) - 1);
	syscall(SYS_faccessat, AT_FDCWD, long_path, F_OK);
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

#ifdef __x86_64__
static void call_32(long number, const void *first)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(0)
			 : "memory", "r8", "r9", "r10", "r11");
}

static void calls_32(void)
{
	char *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	memcpy(low, "/etc/low", sizeof("/etc/low"));
	call_32(20, NULL);
	call_32(5, low);
}
#else
/* Only a 32-bit program can make them on arm64, so a child runs the smallest one. */
static void calls_32(void)
{
	static const struct program {
		Elf32_Ehdr header;
		Elf32_Phdr segment;
		uint32_t code[8];
		char path[12];
	} program = {
		{{0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
		 ET_EXEC,
		 EM_ARM,
		 EV_CURRENT,
		 0x10000 + offsetof(struct program, code),
		 sizeof(Elf32_Ehdr),
		 0,
		 EF_ARM_EABI_VER5,
		 sizeof(Elf32_Ehdr),
		 sizeof(Elf32_Phdr),
		 1,
		 0,
		 0,
		 0},
		{PT_LOAD, 0, 0x10000, 0, sizeof(program), sizeof(program), PF_R | PF_X, 0x10000},
		/* r7 = 20, svc; r0 = path, r1 = 0, r7 = 5, svc; r7 = 1, svc */
		{0xe3a07014, 0xef000000, 0xe28f0010, 0xe3a01000, 0xe3a07005, 0xef000000, 0xe3a07001,
		 0xef000000},
		"/etc/low"};
	int file = memfd_create("program", 0);

	if (write(file, &program, sizeof(program)) < 0)
		err(1, "write");
	if (fork() == 0)
		_exit(fexecve(file, (char *[]){(char *)"program", NULL}, environ));
	wait(NULL);
}
#endif

static void compat(void)
{
	calls_32();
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
