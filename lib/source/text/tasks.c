/* Each line names its task. The model hears of that through records of tasks, when it changes. */
#include "format/own.h"
#include "source/text/reader.h"

/* The narrower columns keep 7 or 8 bytes of a name. */
#define SHORT_COMM_LEN 7U

struct rename_record {
	struct text_common common;
	int32_t tid;
	char before[16], after[16];
};

struct text_task *text_task(struct text_reader *reader, const struct text_buffer *buffer, int tid)
{
	/* Every CPU has an idle task, and they all have the id 0. */
	uint64_t key = (uint64_t)buffer->cpu_buffer.instance->number << 48 |
		       (tid ? (uint32_t)tid : (uint64_t)(buffer->cpu_buffer.cpu + 1) << 32);
	struct text_task *task = map_get(&reader->tasks, key);

	if (task)
		return task;
	if (reader->tasks.len >= MAX_TEXT_TASKS)
		reader->excess = "tasks";
	task = mem_zalloc(sizeof(*task));
	task->tid = tid;
	map_put(&reader->tasks, key, task);
	return task;
}

static bool renames(const struct text_task *task, const struct line *line)
{
	struct span comm = line->task.comm, rest = comm;
	size_t len = MIN(span_len(comm), sizeof(task->comm) - 1);
	bool may_be_cut = line->has & HAS_SHORT_COMM && len >= SHORT_COMM_LEN;
	uint64_t tid;

	if (!len || ((len == task->comm_len || (may_be_cut && len < task->comm_len)) &&
		     memcmp(task->comm, comm.at, len) == 0))
		return false;
	/* The kernel has forgotten a task that it calls "<...>", and Android calls "<TID>". */
	return !span_take(&rest, "<") ||
	       !((span_take(&rest, "...") || span_take_decimal(&rest, MAX_TID, &tid)) &&
		 span_is(rest, ">"));
}

bool text_task_changes(const struct text_task *task, const struct line *line)
{
	return task->tid > 0 && (renames(task, line) || (line->pid && line->pid != task->pid));
}

void text_describe_task(struct text_reader *reader, const struct line *line,
			const struct text_place *place)
{
	struct text_buffer *buffer = text_buffer(reader, line->instance, -1);
	struct text_task *task = place->task;
	struct rename_record rename = {{TYPE_RENAME, .tid = task->tid}, .tid = task->tid};
	bool is_renamed = renames(task, line), was_named = task->comm_len;

	memcpy(rename.before, task->comm, sizeof(task->comm));
	if (is_renamed) {
		task->comm_len = MIN(span_len(line->task.comm), sizeof(task->comm) - 1);
		memcpy(rename.after, line->task.comm.at, task->comm_len);
		memcpy(task->comm, rename.after, sizeof(task->comm));
	}
	if (buffer && is_renamed && was_named)
		text_put(reader, buffer, place->ts, &rename, sizeof(rename));
	if (!buffer || (was_named && (!line->pid || line->pid == task->pid)))
		return;
	task->pid = line->pid ?: task->pid;
	struct own_task found = {OWN_TYPE_TASK, .tid = task->tid, task->pid, .comm = "<...>"};

	if (task->comm_len)
		memcpy(found.comm, task->comm, sizeof(task->comm));
	text_put(reader, buffer, place->ts, &found, sizeof(found));
}

void text_release_tasks(struct text_reader *reader)
{
	map_each(slot, &reader->tasks)
		vec_free(&((struct text_task *)slot->value)->calls);
	map_release_values(&reader->tasks);
}
