#include "run/joins.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernel/procfs.h"
#include "run/write.h"

/* A task may fork before it is in a filter, so the search is repeated, this often at most. */
#define MAX_SEARCHES 8

struct joins {
	const struct tracefs *fs;
	const struct plan *plan;
	const struct cgroup_tree *cgroup;
	struct ints skipped;
	int pipe, stop;
	pthread_t thread;
	bool has_failed;
	struct error failure;
};

/* Returns whether the filter lacked any. */
static bool complete_filter(struct joins *joins, const char *path)
{
	AUTO(ints) struct ints known = {0};
	AUTO(ints) struct ints members = {0};
	AUTO(map) struct map is_known = {0};
	AUTO(buf) struct buf missing = {0};

	cgroup_tree_threads(joins->cgroup, &members);
	file_read_ids(joins->fs->fd, path, &known);
	vec_each(pid, &joins->skipped)
		procfs_threads(*pid, &known);
	vec_each(tid, &known)
		map_put(&is_known, (uint64_t)*tid, tid);
	vec_each(tid, &members)
		if (!map_get(&is_known, (uint64_t)*tid))
			buf_printf(&missing, "%d ", *tid);
	if (missing.len && !joins->has_failed)
		joins->has_failed = tracefs_write(joins->fs, path, buf_str(&missing), true,
						  &joins->failure) < 0;
	return missing.len;
}

static void complete_filters(struct joins *joins)
{
	bool has_added = true;

	for (int search = 0; has_added && search < MAX_SEARCHES; search++) {
		has_added = false;
		vec_each(step, joins->plan)
			if (step->action == ACTION_WRITE_TARGETS)
				has_added |= complete_filter(joins, step->path);
	}
}

static void *follow(void *context)
{
	struct joins *joins = context;
	struct pollfd polls[] = {{.fd = joins->stop, .events = POLLIN},
				 {.fd = joins->pipe, .events = POLLIN}};
	char lines[4096];

	setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MIN);
	while (poll(polls, ARRAY_SIZE(polls), -1) < 0 || !polls[0].revents) {
		while (read(joins->pipe, lines, sizeof(lines)) > 0)
			continue;
		complete_filters(joins);
	}
	return NULL;
}

static void free_joins(struct joins *joins)
{
	fd_release(&joins->pipe);
	fd_release(&joins->stop);
	ints_release(&joins->skipped);
	free(joins);
}

struct joins *joins_start(const struct tracefs *fs, const struct plan *plan,
			  const struct cgroup_tree *cgroup, const struct ints *skipped,
			  struct error *err)
{
	struct joins *joins = mem_zalloc(sizeof(*joins));

	*joins = (struct joins){
		fs, plan, cgroup,
		.pipe = openat(fs->fd, plan->joins_pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
		.stop = eventfd(0, EFD_CLOEXEC)};
	vec_each(pid, skipped)
		vec_push(&joins->skipped, *pid);
	if (joins->pipe >= 0 && joins->stop >= 0) {
		complete_filters(joins);
		if (!(errno = pthread_create(&joins->thread, NULL, follow, joins)))
			return joins;
	}
	error_fill_errno(err, "cannot watch for tasks that join the cgroup");
	free_joins(joins);
	return NULL;
}

int joins_stop(struct joins *joins, struct error *err)
{
	if (!joins)
		return 0;
	eventfd_write(joins->stop, 1);
	pthread_join(joins->thread, NULL);
	bool has_failed = joins->has_failed;

	if (has_failed)
		*err = joins->failure;
	free_joins(joins);
	return has_failed ? error_prefix(err, "cannot trace a task that joined the cgroup") : 0;
}
