#include "output/export/chrome_tracks.h"

#include "base/escape.h"
#include "event/unknown.h"

/* Above any id that a kernel gives out. The idle tasks' process has this one. */
#define FIRST_MADE_UP_ID 5000000

struct owner {
	uint64_t birth;
	int id;
};

/* Viewers know tasks by their ids alone, so only the first to have an id can keep it. */
static int id_for(struct tracks *tracks, int id, const struct task *task)
{
	struct owner *owner = map_get(&tracks->owners, (uint32_t)id);

	if (!owner) {
		map_put(&tracks->owners, (uint32_t)id, owner = mem_zalloc(sizeof(*owner)));
		*owner = (struct owner){task ? task->birth : 0,
					is_unknown_tid(id) ? FIRST_MADE_UP_ID + ++tracks->made_up
							   : id};
	} else if (task && owner->birth != task->birth) {
		*owner = (struct owner){task->birth, FIRST_MADE_UP_ID + ++tracks->made_up};
	}
	return owner->id;
}

static struct track *add_track(struct tracks *tracks, const struct event *event, enum track_use use,
			       const struct instance *instance)
{
	struct track *track = mem_zalloc(sizeof(*track));
	const struct task *task = event->task;
	int pid = task->tid ? task->pid ?: task->tid : FIRST_MADE_UP_ID;
	const struct task *leader = tasks_find(tracks->tasks, pid);

	*track = (struct track){.pid = id_for(tracks, pid, leader),
				.real_pid = pid,
				.real_tid = task->tid,
				.cpu = event->at.cpu,
				.birth = task->birth,
				.leader_birth = leader ? leader->birth : 0,
				.use = use,
				.instance = instance};
	track->tid = task->tid && use == TRACK_MAIN && !instance
			     ? id_for(tracks, task->tid, task)
			     : FIRST_MADE_UP_ID + ++tracks->made_up;
	if (leader && leader->named)
		memcpy(track->leader, leader->comm, COMM_SIZE);
	buf_printf(&track->ids, ",\"pid\":%d,\"tid\":%d", track->pid, track->tid);
	vec_push(&tracks->all, track);
	return track;
}

struct track *tracks_get(struct tracks *tracks, const struct event *event, enum track_use use)
{
	const struct task *task = event->task;
	const struct instance *instance = event->at.instance;
	/* Each instance has its own graph of a task's calls, but its events can share a row. */
	bool is_apart = instance && instance->number && event->kind != EVENT_PLAIN &&
			event->kind != EVENT_FUNCTION;
	uint64_t key = (uint64_t)use << 62 | (uint64_t)(is_apart ? instance->number : 0) << 48 |
		       (task->tid ? (uint32_t)task->tid : (uint64_t)(event->at.cpu + 1) << 32);
	struct track *track = map_get(&tracks->by_key, key);

	if (!track || task->birth != track->birth ||
	    (task->tid && task->pid && task->pid != track->real_pid && !track->starts.len)) {
		track = add_track(tracks, event, use, is_apart ? instance : NULL);
		map_put(&tracks->by_key, key, track);
	}
	memcpy(track->comm, event->comm, sizeof(track->comm));
	return track;
}

static void write_name(struct writer *out, const struct track *track, const char *kind,
		       const char *name)
{
	buf_printf(&out->buf, ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"ts\":0", kind);
	buf_add(&out->buf, track->ids.data, track->ids.len);
	buf_puts(&out->buf, ",\"args\":{\"name\":");
	escape_json_str(&out->buf, name);
	if (track->pid != track->real_pid && !is_unknown_tid(track->real_pid))
		buf_printf(&out->buf, ",\"real_pid\":%d", track->real_pid);
	if (track->tid != track->real_tid && track->real_tid > 0 && !track->instance &&
	    track->use == TRACK_MAIN && str_eq(kind, "thread"))
		buf_printf(&out->buf, ",\"real_tid\":%d", track->real_tid);
	buf_puts(&out->buf, "}}");
	writer_step(out);
}

static void write_thread_name(const struct tracks *tracks, struct writer *out,
			      const struct track *track)
{
	AUTO(buf) struct buf name = {0};

	buf_puts(&name, track->comm);
	if (track->real_tid <= 0 && !tracks->lacks_cpus)
		buf_printf(&name, " CPU %d", track->cpu);
	else if (track->real_tid > 0 && (track->instance || track->use != TRACK_MAIN))
		buf_printf(&name, "-%d", track->real_tid);
	if (track->instance)
		buf_printf(&name, " in %s", track->instance->name);
	if (track->use == TRACK_SYSCALLS)
		buf_puts(&name, " system calls");
	if (track->use == TRACK_MARKERS)
		buf_puts(&name, " markers");
	write_name(out, track, "thread", buf_str(&name));
}

void tracks_write_names(const struct tracks *tracks, struct writer *out)
{
	AUTO(map) struct map leaders = {0};

	vec_each(each, &tracks->all) {
		struct track *track = *each;

		write_thread_name(tracks, out, track);
		if (track->real_tid == track->real_pid || !map_get(&leaders, (uint64_t)track->pid))
			map_put(&leaders, (uint64_t)track->pid, track);
	}
	map_each(slot, &leaders) {
		const struct track *track = slot->value;
		const struct task *leader = tasks_find(tracks->tasks, track->real_pid);
		const char *name = leader && leader->named && leader->birth == track->leader_birth
					   ? leader->comm
					   : track->leader;

		write_name(out, track, "process",
			   track->real_tid == track->real_pid || !*name ? track->comm : name);
	}
}

void tracks_release(struct tracks *tracks)
{
	vec_each(track, &tracks->all) {
		buf_release(&(*track)->ids);
		vec_free(&(*track)->starts);
		strings_release(&(*track)->names);
		free(*track);
	}
	vec_free(&tracks->all);
	map_release(&tracks->by_key);
	map_release_values(&tracks->owners);
}
