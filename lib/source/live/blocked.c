#include "source/live/blocked.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/procfs.h"
#include "syscall/numbers.h"

/* The system calls whose first argument is a descriptor, of those that block. */
#define CALLS_ON_FILES                                                                          \
	"read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 flock fcntl " \
	"fsync fdatasync ioctl recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg connect "      \
	"accept accept4 epoll_wait epoll_pwait splice sendfile close getdents64"
/* In /proc/TID/stat, how many fields the CPU comes after the state. */
#define STATE_TO_CPU 36

struct finder {
	struct sampler *sampler;
	unsigned int flags;
	struct syscall_numbers numbers[2]; /* native, and 32-bit */
	struct map clocks;		   /* by CPU: the scheduler's clock, less the events' */
};

/* When the task last ran, by the scheduler's clock on its CPU; or 0. */
static uint64_t last_ran(int dir, const char *path)
{
	AUTO(mem) char *text = file_read(dir, path);
	char *at = text ? strstr(text, "se.exec_start") : NULL;

	if (!at || !(at = strchr(at, ':')))
		return 0;
	uint64_t ms = strtoull(at + 1, &at, 10);

	return ms * NS_PER_MS + (*at == '.' ? strtoull(at + 1, NULL, 10) : 0);
}

/*
 * Each CPU's scheduler clock leaves out that CPU's interrupts and stolen time, so it is read by
 * running there. An age by that clock can only be too short.
 */
static uint64_t scheduler_time(struct finder *finder, int cpu)
{
	uint64_t *offset = map_get(&finder->clocks, (uint64_t)cpu);
	cpu_set_t own, only;

	if (!offset && cpu < CPU_SETSIZE && sched_getaffinity(0, sizeof(own), &own) == 0) {
		CPU_ZERO(&only);
		CPU_SET((size_t)cpu, &only);
		if (sched_setaffinity(0, sizeof(only), &only) < 0)
			return 0;
		usleep(1);
		uint64_t ran = last_ran(AT_FDCWD, "/proc/thread-self/sched");

		map_put(&finder->clocks, (uint64_t)cpu, offset = mem_zalloc(sizeof(*offset)));
		*offset = ran - event_clock_now(finder->sampler->clock);
		sched_setaffinity(0, sizeof(own), &own);
	}
	return offset ? event_clock_now(finder->sampler->clock) + *offset : 0;
}

/* `fields` is /proc/TID/stat from the state on. */
static uint64_t age_of(struct finder *finder, int dir, const char *fields)
{
	uint64_t ran = last_ran(dir, "sched");

	for (int i = 0; fields && i < STATE_TO_CPU; i++)
		fields = strchr(fields + 1, ' ');
	uint64_t now = fields && ran ? scheduler_time(finder, (int)strtol(fields, NULL, 10)) : 0;

	return now > ran ? now - ran : 0;
}

static void read_call(const struct finder *finder, int dir, const char *stack,
		      struct own_blocked *record)
{
	AUTO(mem) char *text = file_read(dir, "syscall");
	char *end = text;
	long nr = text ? strtol(text, &end, 10) : -1;

	/* A kernel thread shows as in call 0, and its user address, the last word, is 0. */
	if (!text || str_ends(str_trim(text), " 0x0"))
		return;
	vec_each(call, &finder->numbers[strstr(stack, "syscall_32") || strstr(stack, "int80")])
		if (call->nr == nr && end != text)
			snprintf(record->call, sizeof(record->call), "%s", call->name);
	if (!has_word(CALLS_ON_FILES, record->call))
		return;
	int fd = (int)strtol(end, NULL, 16);
	AUTO(mem) char *link = str_format("fd/%d", fd);
	char file[sizeof(record->file) - 24] = "";

	if (readlinkat(dir, link, file, sizeof(file) - 1) > 0)
		snprintf(record->file, sizeof(record->file), "fd: %d<%s>", fd, file);
}

/* The stack of a task that has run meanwhile is of no use, and the events tell of that one. */
static void add_task(struct finder *finder, int local, int global, bool is_target)
{
	AUTO(fd) int dir = procfs_open(local);
	AUTO(mem) char *stat = dir < 0 ? NULL : file_read(dir, "stat");
	const char *state = stat ? strrchr(stat, ')') : NULL;

	if (!state || !state[1] || !state[2] || !strchr("SDITt", state[2]))
		return;
	AUTO(mem) char *stack = file_read(dir, "stack");
	struct own_blocked record = {.type = OWN_TYPE_BLOCKED,
				     .tid = global,
				     .state = finder->flags |
					      (state[2] == 'D' ? BLOCKED_UNINTERRUPTIBLE : 0)};
	size_t head = offsetof(struct own_blocked, depth), len = strlen(stack ?: "") + 1;

	/* A stopped task has left its last call, though /proc still shows that. */
	if (finder->flags & BLOCKED_AT_END && !strchr("Tt", state[2]))
		read_call(finder, dir, stack ?: "", &record);
	if (!(finder->flags & BLOCKED_AT_END) && is_target)
		record.age = age_of(finder, dir, state + 2);
	struct sample *sample = mem_zalloc(sizeof(*sample) + head + len);

	sample->type = SAMPLE_BLOCKED;
	sample->ts = event_clock_now(finder->sampler->clock);
	memcpy(mempcpy(sample->data, &record, head), stack ?: "", len);
	vec_push(&finder->sampler->early, sample);
}

/* Tasks that were born during the run. Their ids are known only in the first PID namespace. */
static void add_new_tasks(struct finder *finder, const struct task_snapshot *snapshot)
{
	AUTO(ints) struct ints pids = {0};
	AUTO(ints) struct ints tids = {0};

	procfs_processes(&pids);
	vec_each(pid, &pids)
		procfs_threads(*pid, &tids);
	vec_each(tid, &tids)
		if (!map_get(&snapshot->seen, (uint64_t)*tid))
			add_task(finder, *tid, *tid, true);
}

void blocked_find(struct sampler *sampler, const struct task_snapshot *snapshot, unsigned int flags)
{
	struct finder finder = {
		sampler, flags, {syscall_numbers(false), syscall_numbers(true)}, {0}};
	bool is_narrow = false, at_end = flags & BLOCKED_AT_END;

	vec_each(task, snapshot)
		is_narrow |= task->role & ROLE_TRACED;
	for (size_t i = 0; procfs_is_ours() && i < snapshot->len; i++) {
		const struct own_task *task = &snapshot->at[i];
		bool is_target = !is_narrow || task->role & ROLE_TRACED;

		if (!(task->role & ROLE_KFT) && (is_target || !at_end))
			add_task(&finder, snapshot->locals.at[i].tid, task->tid, is_target);
	}
	if (at_end && procfs_ids_are_global())
		add_new_tasks(&finder, snapshot);
	vec_free(&finder.numbers[0]);
	vec_free(&finder.numbers[1]);
	map_release_values(&finder.clocks);
}

/* A line is like "[<0>] pipe_read+0x2f3/0x480 [module]". */
uint32_t blocked_make_record(const struct sample *sample, const struct symbols *symbols,
			     struct dict *cache, struct own_blocked *record)
{
	size_t head = offsetof(struct own_blocked, depth);
	AUTO(mem) char *text = str_dup((const char *)sample->data + head);

	memcpy(record, sample->data, head);
	record->depth = 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *name = strchr(line, ' '), *offset = name ? strchr(name, '+') : NULL;

		if (!offset || record->depth == OWN_STACK_DEPTH)
			continue;
		*offset++ = '\0';
		uint64_t *start = dict_get(cache, ++name);

		if (!start) {
			const struct symbol *symbol = symbols_by_name(symbols, name);

			dict_put(cache, name, start = mem_zalloc(sizeof(*start)));
			*start = symbol ? symbol->addr : 0;
		}
		if (*start)
			record->frames[record->depth++] = *start + strtoull(offset, NULL, 16);
	}
	return (uint32_t)(offsetof(struct own_blocked, frames) + record->depth * 8);
}
