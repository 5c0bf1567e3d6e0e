/*
 * A write to trace_marker is recorded with its writer's global id. A wait for any task, child or
 * not, fires sched_process_wait with that task's global id, and harms nobody.
 */
#include "run/ids.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/page.h"
#include "format/record.h"
#include "kernel/users.h"
#include "run/write.h"

/* Reads all that is in the buffer. Returns the id in the last wait of ours, or 0. */
static int read_answer(struct ids *ids, int fd)
{
	const struct machine *machine = &ids->kernel->machine;
	const struct format *wait =
		formats_by_name(ids->kernel->formats, "sched", "sched_process_wait");
	AUTO(mem) struct page *page = page_new(machine, 0);
	struct page_reader at;
	int answer = 0;

	while (read(fd, page->data, machine->page_size) > 0) {
		for (page_open(machine, page, &at); page_step(machine, &at) > 0;) {
			struct payload payload = {wait, at.data, at.size};
			int writer =
				(int)payload_number(&payload, format_field(wait, "common_pid"));

			if (payload_number(&payload, format_field(wait, "common_type")) !=
			    (uint64_t)wait->id)
				ids->self = ids->self ? ids->self : writer;
			else if (writer == ids->self)
				answer = (int)payload_number(&payload, format_field(wait, "pid"));
		}
	}
	return answer;
}

static int translate_on(struct ids *ids, int cpu, struct ints *list, struct error *err)
{
	const struct tracefs *fs = &ids->kernel->fs;
	AUTO(mem) char *marker = buffer_path(ids->instance, "trace_marker");
	AUTO(mem)
	char *pipe = str_format("instances/%s/per_cpu/cpu%d/trace_pipe_raw", ids->instance, cpu);
	AUTO(fd) int fd = openat(fs->fd, pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return tracefs_error(fs, "read", pipe, err);
	if (!ids->self && tracefs_write(fs, marker, "kft", true, err) < 0)
		return -1;
	read_answer(ids, fd);
	if (!ids->self)
		return error_set(err, EIO, "cannot learn kft's id outside its PID namespace");
	vec_each(id, list) {
		siginfo_t ignored;

		waitid(P_PID, (id_t)*id, &ignored, WEXITED | WNOHANG | WNOWAIT);
		*id = read_answer(ids, fd);
	}
	return 0;
}

int ids_translate(struct ids *ids, struct ints *list, struct error *err)
{
	enum {
		MOST_CPUS = 8192
	};
	cpu_set_t before[MOST_CPUS / CPU_SETSIZE], one[MOST_CPUS / CPU_SETSIZE] = {0};
	int cpu = sched_getcpu();

	if (!ids->instance || !list->len)
		return 0;
	/* On one CPU, there is one buffer to read. */
	CPU_SET_S((size_t)cpu, sizeof(one), one);
	if (sched_getaffinity(0, sizeof(before), before) < 0 ||
	    sched_setaffinity(0, sizeof(one), one) < 0)
		return error_errno(err, "cannot stay on CPU %d", cpu);
	int result = translate_on(ids, cpu, list, err);

	sched_setaffinity(0, sizeof(before), before);
	return result;
}
