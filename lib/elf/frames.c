#include "elf/frames.h"

#include <string.h>

struct numbered_frame {
	struct user_frame frame;
	uint32_t number;
	struct numbered_frame *next;
};

static const char *intern_text(struct frames *frames, const char *text)
{
	if (!text)
		return NULL;
	uint64_t key = hash_bytes(text, strlen(text));
	char *kept;

	while ((kept = map_get(&frames->texts, key)) && !str_eq(kept, text))
		key++;
	if (!kept) {
		kept = str_dup(text);
		map_put(&frames->texts, key, kept);
	}
	return kept;
}

static bool frame_eq(const struct user_frame *a, const struct user_frame *b)
{
	return a->addr == b->addr && a->func == b->func && a->offset == b->offset &&
	       a->file == b->file && a->source == b->source && a->line == b->line;
}

uint32_t frames_number(struct frames *frames, const struct user_frame *frame)
{
	struct user_frame wanted = *frame;

	wanted.func = intern_text(frames, frame->func);
	wanted.file = intern_text(frames, frame->file);
	wanted.source = intern_text(frames, frame->source);
	uint64_t key = wanted.addr + 31 * (uintptr_t)wanted.func + (uintptr_t)wanted.file;
	struct numbered_frame *first = map_get(&frames->chains, key), *kept;

	for (kept = first; kept; kept = kept->next)
		if (frame_eq(&kept->frame, &wanted))
			return kept->number;
	kept = mem_zalloc(sizeof(*kept));
	*kept = (struct numbered_frame){wanted, (uint32_t)frames->len, first};
	map_put(&frames->chains, key, kept);
	vec_push(frames, kept);
	return kept->number;
}

const struct user_frame *frames_get(const struct frames *frames, uint32_t number)
{
	return &frames->at[number]->frame;
}

void frames_release(struct frames *frames)
{
	vec_each(kept, frames)
		free(*kept);
	vec_free(frames);
	map_release(&frames->chains);
	map_release_values(&frames->texts);
}
