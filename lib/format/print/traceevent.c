#include "format/print/traceevent.h"

#include <event-parse.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"

#define MAX_MESSAGE (128U << 10)
#define MAX_CRASHES 8 /* then no child is started again */
#define MAX_CHILD_MEMORY (256U << 20)
#define MAX_CPU_SECONDS 2 /* for one record */
#define MAX_SECONDS 60	  /* the same, for a child that blocks */

/*
 * The parent sends FORMAT (its id, and "SYSTEM\0TEXT"), then RECORD. The child replies with TEXT or
 * FAILED. Before that it may send SYMBOL (an address), and gets SYMBOL (an offset and a name) back.
 */
enum kind {
	FORMAT,
	RECORD,
	SYMBOL,
	TEXT,
	FAILED
};

struct message {
	uint64_t kind, number;
	char data[MAX_MESSAGE + 1];
};

static bool send_message(int socket, enum kind kind, uint64_t number, const void *data, size_t len)
{
	struct iovec parts[] = {{(uint64_t[]){kind, number}, offsetof(struct message, data)},
				{(void *)data, len}};
	const struct msghdr header = {.msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts)};

	return len <= MAX_MESSAGE && TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) > 0;
}

/* Returns the length of the data, and adds a NUL to it. Negative if the other process is gone. */
static ssize_t receive_message(int socket, struct message *message)
{
	const ssize_t header = offsetof(struct message, data);
	ssize_t len = TEMP_FAILURE_RETRY(recv(socket, message, header + MAX_MESSAGE, 0)) - header;

	message->data[MAX(len, 0)] = '\0';
	return len;
}

/* From here to run_child(), the code runs in the child, whose socket is its standard input. */
static char *resolve_symbol(void *context, unsigned long long *addr, char **module)
{
	struct message *reply = context;

	*module = NULL;
	if (!send_message(STDIN_FILENO, SYMBOL, *addr, "", 0) ||
	    receive_message(STDIN_FILENO, reply) <= 0)
		return NULL;
	*addr -= reply->number;
	return reply->data;
}

static struct tep_handle *tep_new(const struct print_context *first)
{
	const struct machine *machine = first->payload->format->machine;
	struct tep_handle *tep = tep_alloc();

	tep_set_long_size(tep, (int)machine->long_size);
	tep_set_file_bigendian(tep, machine->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_function_resolver(tep, resolve_symbol, mem_zalloc(sizeof(struct message)));
	map_each(slot, first->strings)
		tep_register_print_string(tep, str_format("\"%s\"", (char *)slot->value),
					  slot->key);
	tep_load_plugins(tep);
	return tep;
}

static void reply_with_text(struct tep_handle *tep, const struct message *format, void *data,
			    int size)
{
	const char *system = format->data, *text = system + strlen(system) + 1;
	struct tep_event *event = tep_find_event(tep, (int)format->number);
	struct tep_record record = {.data = data, .size = size};
	struct trace_seq out;

	trace_seq_init(&out);
	if (!event)
		tep_parse_format(tep, &event, text, strlen(text), system);
	if (event && event == tep_find_event_by_record(tep, &record))
		tep_print_event(tep, &out, &record, "%s", TEP_PRINT_INFO);
	/* A plugin's handler prints an event even if its print format did not parse. */
	bool failed = !event || !out.len || (event->flags & TEP_EVENT_FL_FAILED && !event->handler);

	if (!send_message(STDIN_FILENO, failed ? FAILED : TEXT, 0, out.buffer, out.len))
		_exit(1);
	trace_seq_destroy(&out);
}

/* The child keeps none of the parent's files or signal handlers, and dumps no core. */
static void isolate_child(int socket)
{
	const char *pages = file_read(AT_FDCWD, "/proc/self/statm") ?: "0";
	rlim_t memory = strtoull(pages, NULL, 10) * getpagesize() + MAX_CHILD_MEMORY;
	sigset_t none;

	dup2(socket, STDIN_FILENO);
	fd_close_from(STDOUT_FILENO);
	setsid(); /* so that Ctrl-C leaves it running while kft prints the last events */
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
}

static void run_child(const struct print_context *first)
{
	struct tep_handle *tep = tep_new(first);
	struct message *format = mem_zalloc(2 * sizeof(*format)), *record = format + 1;
	/* The library trusts a record's lengths, so each record ends at inaccessible memory. */
	char *area = mmap(NULL, 2UL * MAX_MESSAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct itimerval cpu_limit = {.it_value.tv_sec = MAX_CPU_SECONDS};
	ssize_t size;

	mprotect(area, MAX_MESSAGE, PROT_READ | PROT_WRITE);
	while (receive_message(STDIN_FILENO, format) >= 0 &&
	       (size = receive_message(STDIN_FILENO, record)) >= 0) {
		alarm(MAX_SECONDS);
		setitimer(ITIMER_PROF, &cpu_limit, NULL);
		reply_with_text(tep, format, memcpy(area + MAX_MESSAGE - size, record->data, size),
				(int)size);
		alarm(0);
	}
}

static bool start_child(struct traceevent *library, const struct print_context *first)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return false;
	int pid = fork();

	if (pid == 0) {
		isolate_child(ends[1]);
		run_child(first);
		_exit(0);
	}
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	library->pid = MAX(pid, 0);
	library->socket = ends[0];
	return pid > 0;
}

static void stop_child(struct traceevent *library)
{
	if (!library->pid)
		return;
	shutdown(library->socket, SHUT_RDWR);
	close(library->socket);
	TEMP_FAILURE_RETRY(waitpid(library->pid, NULL, 0));
	library->pid = 0;
}

static bool ask_child(struct traceevent *library, struct buf *out,
		      const struct print_context *context)
{
	const struct payload *payload = context->payload;
	const struct format *format = payload->format;
	AUTO(mem) struct message *reply = mem_resize(NULL, 1, sizeof(*reply));
	AUTO(buf) struct buf text = {0};

	buf_printf(&text, "%s%c%s", format->system, '\0', format->text);
	bool sent = (library->pid || start_child(library, context)) &&
		    send_message(library->socket, FORMAT, format->id, text.data, text.len) &&
		    send_message(library->socket, RECORD, 0, payload->data, payload->size);

	while (sent && receive_message(library->socket, reply) >= 0) {
		/* The kvm plugin ends its text with a NUL. */
		if (reply->kind == TEXT)
			escape_text(out, reply->data,
				    strlen(reply->data) - str_ends(reply->data, "\n"));
		if (reply->kind != SYMBOL)
			return reply->kind == TEXT;
		uint64_t offset;
		const char *name = context_symbol(context, reply->number, &offset) ?: "";

		sent = send_message(library->socket, SYMBOL, offset, name, strlen(name));
	}
	library->crashes++;
	stop_child(library);
	return false;
}

bool traceevent_print(struct traceevent *library, struct buf *out,
		      const struct print_context *context)
{
	uint64_t id = context->payload->format->id;

	pthread_mutex_lock(&library->lock);
	bool printed = library->crashes < MAX_CRASHES && !map_get(&library->failed, id) &&
		       ask_child(library, out, context);

	if (!printed)
		map_put(&library->failed, id, library);
	pthread_mutex_unlock(&library->lock);
	return printed;
}

void traceevent_release(struct traceevent *library)
{
	stop_child(library);
	map_release(&library->failed);
}
