#include "output/export/chrome_tracks.h"

#include "base/escape.h"

/* Above any id that a kernel gives out. The idle tasks' process has this one. */
#define FIRST_MADE_UP_ID 5000000

static struct track *add_track(struct tracks *tracks, const struct event *event, enum track_use use,
			       const struct instance *instance)
{
	struct track *track = mem_zalloc(sizeof(*track));
	const struct task *task = event->task;
	bool is_real = task->tid && use == TRACK_MAIN && !instance;

	*track = (struct track){.pid = task->tid ? task->pid ?: task->tid : FIRST_MADE_UP_ID,
				.tid = is_real ? task->tid : FIRST_MADE_UP_ID + ++tracks->made_up,
				.real_tid = task->tid,
				.cpu = event->at.cpu,
				.use = use,
				.instance = instance};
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
	uint64_t key = (uint64_t)use << 63 | (uint64_t)(is_apart ? instance->number : 0) << 48 |
		       (task->tid ? (uint32_t)task->tid : (uint64_t)(event->at.cpu + 1) << 32);
	struct track *track = map_get(&tracks->by_key, key);

	/* The id may have gone to a thread of another process. */
	if (!track || (task->tid && task->pid && task->pid != track->pid && !track->starts.len)) {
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
	buf_puts(&out->buf, "}}");
	writer_step(out);
}

static void write_thread_name(struct writer *out, const struct track *track)
{
	AUTO(buf) struct buf name = {0};

	buf_puts(&name, track->comm);
	if (!track->real_tid)
		buf_printf(&name, " CPU %d", track->cpu);
	else if (track->tid != track->real_tid)
		buf_printf(&name, "-%d", track->real_tid);
	if (track->instance)
		buf_printf(&name, " in %s", track->instance->name);
	if (track->use == TRACK_SYSCALLS)
		buf_puts(&name, " system calls");
	write_name(out, track, "thread", buf_str(&name));
}

void tracks_write_names(const struct tracks *tracks, const struct tasks *tasks, struct writer *out)
{
	AUTO(map) struct map leaders = {0};

	vec_each(each, &tracks->all) {
		struct track *track = *each;

		write_thread_name(out, track);
		if (track->real_tid == track->pid || !map_get(&leaders, (uint64_t)track->pid))
			map_put(&leaders, (uint64_t)track->pid, track);
	}
	map_each(slot, &leaders) {
		const struct track *track = slot->value;
		const struct task *first =
			track->real_tid == track->pid ? NULL : tasks_find(tasks, track->pid);

		write_name(out, track, "process",
			   first && first->named ? first->comm : track->comm);
	}
}

void tracks_release(struct tracks *tracks)
{
	vec_each(track, &tracks->all) {
		buf_release(&(*track)->ids);
		vec_free(&(*track)->starts);
		free(*track);
	}
	vec_free(&tracks->all);
	map_release(&tracks->by_key);
}
