#include "api/event.h"

#include <errno.h>
#include <json-c/json.h>
#include <string.h>

#include "base/base.h"

void kft_event_release(struct kft_event *event)
{
	json_object_put(event->parsed);
	*event = (struct kft_event){0};
}

/* json-c takes NULL for an absent value everywhere, and gives 0 or NULL for it. */
static struct json_object *member(struct kft_event *event, const char *key)
{
	if (!event->parsed)
		event->parsed = json_tokener_parse(event->line);
	return json_object_object_get(event->parsed, key);
}

static int id_of(struct kft_event *event, const char *key)
{
	return member(event, key) ? json_object_get_int(member(event, key)) : -1;
}

const char *kft_event_name(struct kft_event *event)
{
	return json_object_get_string(member(event, "event")) ?: "kft:unknown";
}

uint64_t kft_event_time(struct kft_event *event)
{
	return json_object_get_uint64(member(event, "ts"));
}

int kft_event_cpu(struct kft_event *event)
{
	return id_of(event, "cpu");
}

int kft_event_tid(struct kft_event *event)
{
	return id_of(event, "tid");
}

int kft_event_pid(struct kft_event *event)
{
	return id_of(event, "pid");
}

const char *kft_event_comm(struct kft_event *event)
{
	return json_object_get_string(member(event, "comm"));
}

const char *kft_event_json(struct kft_event *event)
{
	return event->line;
}

enum kft_change kft_event_change(struct kft_event *event)
{
	static const char *const names[] = {
		[KFT_FORK] = "kft:fork", [KFT_EXEC] = "kft:exec",    [KFT_RENAME] = "kft:comm",
		[KFT_EXIT] = "kft:exit", [KFT_MAPPING] = "kft:mmap",
	};

	for (enum kft_change change = KFT_FORK; change < ARRAY_SIZE(names); change++)
		if (str_eq(kft_event_name(event), names[change]))
			return change;
	return KFT_NO_CHANGE;
}

const char *kft_field_name(struct kft_event *event, size_t index)
{
	struct json_object *fields = member(event, "fields");
	struct lh_entry *entry = fields ? lh_table_head(json_object_get_object(fields)) : NULL;

	while (entry && index--)
		entry = lh_entry_next(entry);
	return entry ? lh_entry_k(entry) : NULL;
}

static struct json_object *field(struct kft_event *event, const char *name)
{
	AUTO(mem) char *pointer = str_format("/%s", name);
	struct json_object *found = NULL;

	for (char *dot = pointer; (dot = strchr(dot, '.'));)
		*dot = '/';
	return json_pointer_get(member(event, "fields"), pointer, &found) == 0 ? found : NULL;
}

/* An address is a string, since JSON's readers would batch it. */
static bool read_unsigned(struct json_object *json, uint64_t *value)
{
	const char *text = json_object_get_string(json);
	char *end;

	if (json_object_is_type(json, json_type_int) ||
	    json_object_is_type(json, json_type_boolean)) {
		*value = json_object_get_uint64(json);
		return json_object_get_int64(json) >= 0;
	}
	if (!text || !str_starts(text, "0x"))
		return false;
	errno = 0;
	*value = strtoull(text, &end, 16);
	return !*end && !errno;
}

bool kft_field_unsigned(struct kft_event *event, const char *name, uint64_t *value)
{
	return read_unsigned(field(event, name), value);
}

bool kft_field_signed(struct kft_event *event, const char *name, int64_t *value)
{
	struct json_object *json = field(event, name);
	uint64_t large;

	if (read_unsigned(json, &large)) {
		*value = (int64_t)large;
		return large <= INT64_MAX;
	}
	*value = json_object_get_int64(json);
	return json_object_is_type(json, json_type_int);
}

const char *kft_field_text(struct kft_event *event, const char *name)
{
	return json_object_get_string(field(event, name));
}

const struct kft_frame *kft_stack_frame(struct kft_event *event, enum kft_stack stack, size_t index)
{
	struct json_object *frames = member(event, stack == KFT_USER_STACK ? "ustack" : "kstack");

	return frames ? (const struct kft_frame *)json_object_array_get_idx(frames, index) : NULL;
}

bool kft_stack_is_cut(struct kft_event *event, enum kft_stack stack)
{
	const char *end = json_object_get_string(
		member(event, stack == KFT_USER_STACK ? "ustack_end" : "kstack_end"));

	return end && !str_eq(end, "whole");
}

static struct json_object *part(const struct kft_frame *frame, const char *key)
{
	return json_object_object_get((const struct json_object *)frame, key);
}

uint64_t kft_frame_address(const struct kft_frame *frame)
{
	uint64_t address;

	return read_unsigned(part(frame, "addr"), &address) ? address : 0;
}

const char *kft_frame_function(const struct kft_frame *frame)
{
	return json_object_get_string(part(frame, "func"));
}

const char *kft_frame_file(const struct kft_frame *frame)
{
	return json_object_get_string(part(frame, "file") ?: part(frame, "module"));
}
