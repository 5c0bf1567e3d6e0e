#include "api/event.h"
#include "api/json.h"
#include "event/explanation.h"
#include "event/syscall.h"

#define ARENA_BLOCK ((size_t)64 << 10)

struct queued {
	struct queued *next;
	const char *name;
	struct shown_event shown;
};

/* NULL gives NULL. A NUL follows the copy. */
static inline void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	size_t room = (size + sizeof(uint64_t)) & -sizeof(uint64_t);

	if (!bytes)
		return NULL;
	if (!arena->len || vec_last(arena)->cap - vec_last(arena)->len < room) {
		vec_push(arena, (struct buf){0});
		buf_grow(vec_last(arena), MAX(room, ARENA_BLOCK));
	}
	char *copy = vec_last(arena)->data + vec_last(arena)->len;

	vec_last(arena)->len += room;
	copy[size] = '\0';
	return memcpy(copy, bytes, size);
}

static void arena_drop(struct arena *arena)
{
	while (arena->len > 1)
		buf_release(&arena->at[--arena->len]);
	if (arena->len)
		arena->at->len = 0;
}

static const struct stack *copy_stack(struct arena *arena, const struct stack *stack)
{
	return stack ? arena_copy(arena, stack, stack_size(stack)) : NULL;
}

static const struct syscall *copy_syscall(struct arena *arena, const struct syscall *syscall)
{
	struct syscall *copy = arena_copy(arena, syscall, sizeof(*syscall));

	if (!copy)
		return NULL;
	copy->stack = copy_stack(arena, copy->stack);
	copy->entry.data = arena_copy(arena, copy->entry.data, copy->entry.size);
	copy->at_entry.bytes = arena_copy(arena, copy->at_entry.bytes, copy->at_entry.len);
	copy->at_exit.bytes = arena_copy(arena, copy->at_exit.bytes, copy->at_exit.len);
	return copy;
}

static const struct parts *copy_parts(struct arena *arena, const struct parts *parts)
{
	struct parts *copy = arena_copy(arena, parts, sizeof(*parts));

	if (!copy)
		return NULL;
	copy->at = arena_copy(arena, parts->at, parts->len * sizeof(*parts->at));
	vec_each(part, copy)
		part->stack = (struct stack *)copy_stack(arena, part->stack);
	return copy;
}

/* With all that the JSON view reads through its pointers. */
static const struct event *copy_event(struct arena *arena, const struct event *event)
{
	struct event *copy = arena_copy(arena, event, sizeof(*event));

	copy->comm = arena_copy(arena, event->comm, COMM_SIZE);
	if (event->call)
		copy->call = arena_copy(arena, event->call, sizeof(*event->call));
	else
		copy->payload.data = arena_copy(arena, event->payload.data, event->payload.size);
	copy->split = arena_copy(arena, event->split, sizeof(*event->split));
	copy->waits = copy_parts(arena, event->waits);
	copy->stack = copy_stack(arena, event->stack);
	copy->user_stack = copy_stack(arena, event->user_stack);
	copy->syscall = copy_syscall(arena, event->syscall);
	return copy;
}

static const char *name_after_format(struct queue *queue, const struct event *event)
{
	uint64_t key = (uint64_t)event->payload.format->id << 1 | (event->task_event != NULL);
	char *name = map_get(&queue->names, key);

	if (name)
		return name;
	queue->quoted.len = queue->text.len = 0;
	trace_json_print_name(&queue->quoted, event);
	json_unquote(&queue->text, buf_str(&queue->quoted));
	map_put(&queue->names, key, name = buf_detach(&queue->text));
	return name;
}

static void on_event(void *self, const struct event *event)
{
	struct queue *queue = self;
	struct queued queued = {0};

	if (!trace_json_shows(&queue->view, event, &queued.shown))
		return;
	/* Events are added only once the caller has finished with all the earlier ones. */
	if (!queue->first)
		arena_drop(&queue->copies);
	/* Once more, so that it points into the copy. */
	trace_json_shows(&queue->view, copy_event(&queue->copies, event), &queued.shown);
	queued.name = trace_json_fixed_name(event) ?: name_after_format(queue, event);
	struct queued *copy = arena_copy(&queue->copies, &queued, sizeof(queued));

	*(queue->first ? &queue->last->next : &queue->first) = copy;
	queue->last = copy;
}

struct kft_event *queue_take(struct queue *queue)
{
	const struct queued *queued = queue->first;

	if (!queued)
		return NULL;
	queue->first = queued->next;
	queue->event = (struct kft_event){queue, &queued->shown, .name = queued->name};
	queue->has_old_results = true;
	return &queue->event;
}

const char *queue_result(struct queue *queue, struct buf *text)
{
	if (queue->has_old_results)
		arena_drop(&queue->results);
	queue->has_old_results = false;
	const char *copy = arena_copy(&queue->results, buf_str(text), text->len);

	text->len = 0;
	return copy;
}

static bool is_ascii(const char *text, size_t len)
{
	while (len && (unsigned char)text[len - 1] < 0x80)
		len--;
	return !len;
}

const char *queue_string(struct queue *queue, const char *text)
{
	return !text || is_ascii(text, strlen(text)) ? text : queue_text(queue, text, strlen(text));
}

const char *queue_text(struct queue *queue, const char *text, size_t len)
{
	queue->quoted.len = queue->text.len = 0;
	if (is_ascii(text, len)) {
		buf_add(&queue->text, text, len);
	} else {
		escape_json(&queue->quoted, text, len);
		json_unquote(&queue->text, buf_str(&queue->quoted));
	}
	return queue_result(queue, &queue->text);
}

/* As a view that streams, it has a filter refused before the first event. */
const struct output_type queue_output = {
	.stage = {.size = sizeof(struct queue), .event = on_event},
	.group = OUTPUT_VIEW,
	.streams = true,
};
