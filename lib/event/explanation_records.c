#include "event/explanation_records.h"

#include "base/escape.h"

/* Deeper parts are those of a damaged recording. */
#define MAX_LEVEL (2 * MAX_WAKER_DEPTH + 1)
#define MAX_PARTS 65536
#define MAX_TEXT 3072

struct part_record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t call_tid;
	uint8_t kind, level, context, has_stack;
	uint32_t count;
	int32_t cpu, tid;
	char comm[COMM_SIZE];
	uint64_t duration;
	uint64_t depth;
	uint64_t frames[OWN_STACK_DEPTH];
};

struct call_record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t tid;
	uint64_t start, duration;
	uint32_t call_flags, text_place;
	char func[128];
	char text[MAX_TEXT];
};

int explanation_formats_add(struct formats *formats, struct error *err)
{
	const struct format *part = own_format_add(
		formats, "part", OWN_TYPE_PART,
		"\tfield:u8 kind;\toffset:8;\tsize:1;\tsigned:0;\n"
		"\tfield:u8 level;\toffset:9;\tsize:1;\tsigned:0;\n"
		"\tfield:u8 context;\toffset:10;\tsize:1;\tsigned:0;\n"
		"\tfield:u8 has_stack;\toffset:11;\tsize:1;\tsigned:0;\n"
		"\tfield:u32 count;\toffset:12;\tsize:4;\tsigned:0;\n"
		"\tfield:int cpu;\toffset:16;\tsize:4;\tsigned:1;\n"
		"\tfield:int tid;\toffset:20;\tsize:4;\tsigned:1;\n"
		"\tfield:char comm[16];\toffset:24;\tsize:16;\tsigned:0;\n"
		"\tfield:u64 duration;\toffset:40;\tsize:8;\tsigned:0;\n"
		"\tfield:u64 size;\toffset:48;\tsize:8;\tsigned:0;\n"
		"\tfield:unsigned long caller[];\toffset:56;\tsize:0;\tsigned:0;\n",
		"\"kind=%u level=%u duration=%llu (kft report explain shows it)\", REC->kind, "
		"REC->level, REC->duration",
		err);

	return part && own_format_add(
			       formats, "slow_call", OWN_TYPE_SLOW_CALL,
			       "\tfield:u64 start;\toffset:8;\tsize:8;\tsigned:0;\n"
			       "\tfield:u64 duration;\toffset:16;\tsize:8;\tsigned:0;\n"
			       "\tfield:u32 flags;\toffset:24;\tsize:4;\tsigned:0;\n"
			       "\tfield:__data_loc char[] text;\toffset:28;\tsize:4;\tsigned:0;\n"
			       "\tfield:char func[128];\toffset:32;\tsize:128;\tsigned:0;\n",
			       "\"%s duration=%llu\", __get_str(text), REC->duration", err)
		       ? 0
		       : -1;
}

void explanation_write(const struct explanation *call, int tid, record_writer *write, void *context)
{
	vec_each(part, &call->parts) {
		struct part_record record = {OWN_TYPE_PART,
					     .call_tid = tid,
					     .kind = (uint8_t)part->kind,
					     .level = (uint8_t)part->level,
					     .context = (uint8_t)part->context,
					     .has_stack = part->stack != NULL,
					     .count = part->count,
					     .cpu = part->cpu,
					     .tid = part->tid,
					     .duration = part->duration};

		memcpy(record.comm, part->comm, sizeof(record.comm));
		for (; part->stack && record.depth < MIN(part->stack->depth, OWN_STACK_DEPTH);
		     record.depth++)
			record.frames[record.depth] = part->stack->frames[record.depth];
		write(context, &record,
		      (uint32_t)(offsetof(struct part_record, frames) + record.depth * 8),
		      part->stack);
	}
	size_t head = offsetof(struct call_record, text), len = strnlen(call->text, MAX_TEXT - 1);
	struct call_record record = {
		OWN_TYPE_SLOW_CALL,	   .tid = tid,
		.start = call->start,	   .duration = call->duration,
		.call_flags = call->flags, .text_place = (uint32_t)((len + 1) << 16 | head)};

	memcpy(record.func, call->func, strnlen(call->func, sizeof(record.func) - 1));
	memcpy(record.text, call->text, len);
	write(context, &record, (uint32_t)(head + len + 1), NULL);
}

static uint64_t number_of(const struct event *event, const char *name)
{
	return payload_number(&event->payload, format_field(event->payload.format, name));
}

/* The text was escaped when it was written, but a file can hold anything. */
static char *text_of(const struct event *event, const char *name)
{
	const struct field *field = format_field(event->payload.format, name);
	struct buf safe = {0};
	size_t len = 0;
	const char *text = field ? payload_bytes(&event->payload, field, &len) : "";

	for (const char *end = text + len, *slash; text < end; text = slash + 1) {
		slash = memchr(text, '\\', (size_t)(end - text)) ?: end;
		escape_text(&safe, text, (size_t)(slash - text));
		buf_add(&safe, "\\", slash < end);
	}
	return buf_detach(&safe);
}

static void read_part(struct parts *parts, const struct event *event)
{
	const struct field *comm = format_field(event->payload.format, "comm");
	struct part part = {(enum part_kind)MIN(number_of(event, "kind"), PART_KINDS),
			    (uint32_t)number_of(event, "level"),
			    (uint32_t)number_of(event, "count"),
			    (int)number_of(event, "cpu"),
			    (int)(number_of(event, "context") & 3),
			    (int)number_of(event, "tid"),
			    .duration = MIN(number_of(event, "duration"), INT64_MAX)};
	size_t len = 0;
	const char *name = comm ? payload_bytes(&event->payload, comm, &len) : "";

	if (part.kind == PART_KINDS || parts->len == MAX_PARTS ||
	    part.level > (parts->len ? MIN(vec_last(parts)->level + 1, MAX_LEVEL) : 0))
		return;
	memcpy(part.comm, name, MIN(len, sizeof(part.comm) - 1));
	part.stack = number_of(event, "has_stack") ? stack_copy(event->stack) : NULL;
	vec_push(parts, part);
}

bool explanation_read(struct explanation *call, const struct event *event)
{
	if (own_is(event->payload.format, "part"))
		read_part(&call->parts, event);
	if (!own_is(event->payload.format, "slow_call"))
		return false;
	call->start = number_of(event, "start");
	call->duration = MIN(number_of(event, "duration"), INT64_MAX);
	call->flags = (unsigned int)number_of(event, "flags");
	call->func = text_of(event, "func");
	call->text = text_of(event, "text");
	return true;
}
