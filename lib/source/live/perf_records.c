/* Every event has PERF_SAMPLE_TID and PERF_SAMPLE_TIME; see perf_event_open(2) for the layouts. */
#include "source/live/perf_records.h"

#include "format/own.h"
#include "source/merge.h"

/* Stacks are compared in blocks of this size, so that no word is split. */
#define SHARING_STEP 256

/* These fields start a sample record, and end every other record (sample_id_all). */
struct identity {
	int32_t pid, tid;
	uint64_t ts;
};

struct map_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct fork_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
	char comm[];
};

struct raw_sample {
	struct perf_event_header header;
	struct identity who;
	uint64_t period;
	uint32_t size;
	unsigned char data[];
};

static const struct identity *identity_of(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return (const void *)(record + 1);
	return (const void *)((const char *)record + record->size - sizeof(struct identity));
}

uint64_t perf_record_time(const struct perf_event_header *record)
{
	return identity_of(record)->ts;
}

static struct sample sample_from(const struct perf_event_header *record, enum sample_type type)
{
	const struct identity *who = identity_of(record);

	return (struct sample){.type = type, .ts = who->ts, .pid = who->pid, .tid = who->tid};
}

static struct sample *with_room(const struct sample *sample, size_t room)
{
	return memcpy(mem_resize(NULL, 1, sizeof(*sample) + room), sample, sizeof(*sample));
}

struct sample *sample_copy(const struct sample *sample)
{
	return with_room(sample, 0);
}

struct sample *sample_of_mapping(struct sample sample, const struct mapping *mapping)
{
	struct sample *copy = with_room(&sample, strlen(mapping->path) + 1);

	copy->type = SAMPLE_MAP;
	copy->mapping = *mapping;
	copy->mapping.path = memcpy(copy->data, mapping->path, strlen(mapping->path) + 1);
	return copy;
}

/* Returns how many bytes at the outer end of the stack can be shared with `other`. */
static size_t shared_size(const unsigned char *stack, size_t size, const struct user_sample *other)
{
	size_t shared = 0;

	while (shared + SHARING_STEP <= MIN(size, other->stack_size) &&
	       memcmp(stack + size - shared - SHARING_STEP,
		      other->stack + other->stack_size - shared - SHARING_STEP, SHARING_STEP) == 0)
		shared += SHARING_STEP;
	return shared > size / 2 ? shared : 0;
}

/* After the ABI come the registers, and the stack between its two sizes. `abi` may be NULL. */
static struct sample *with_user_stack(struct sample head, const uint64_t *abi, size_t more,
				      struct sample **lender, size_t *size)
{
	static const uint64_t none[2] = {PERF_SAMPLE_REGS_ABI_NONE};
	const uint64_t *regs = (abi = abi ?: none) + 1;
	size_t count = *abi == PERF_SAMPLE_REGS_ABI_NONE
			       ? 0
			       : (size_t)__builtin_popcountll(unwinder_registers());
	const uint64_t *room = regs + count;
	size_t used = *room ? (size_t)room[1 + *room / sizeof(*room)] : 0;
	size_t shared =
		*lender ? shared_size((const void *)(room + 1), used, &(*lender)->stack.user) : 0;

	*size = sizeof(head) + (more + count) * sizeof(*regs) + used - shared;
	struct sample *sample = with_room(&head, *size - sizeof(head));
	uint64_t *data = sample->data + more;

	sample->stack.user = (struct user_sample){
		.pid = head.pid,
		.is_32_bit = *abi == PERF_SAMPLE_REGS_ABI_32,
		.regs = count ? memcpy(data, regs, count * sizeof(*regs)) : NULL,
		.stack = memcpy(data + count, room + 1, used - shared),
		.stack_size = used - shared,
		.outer = shared ? (*lender)->stack.user.stack + (*lender)->stack.user.stack_size -
					  shared
				: NULL,
		.outer_size = shared,
	};
	sample->stack.lender = shared ? *lender : NULL;
	sample->stack.borrowers = 0;
	if (shared)
		(*lender)->stack.borrowers++;
	else if (used)
		*lender = sample;
	return sample;
}

struct sample *perf_read_stack(const struct perf_event_header *record, uint32_t ip_offset,
			       struct sample **lender, size_t *size)
{
	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	struct sample head = sample_from(record, SAMPLE_STACK);
	const struct raw_sample *raw = (const void *)record;
	uint16_t type;
	unsigned long ip = 0;

	memcpy(&type, raw->data + COMMON_TYPE, sizeof(type));
	memcpy(&head.global_tid, raw->data + COMMON_PID, sizeof(head.global_tid));
	memcpy(&ip, raw->data + ip_offset, raw->size >= ip_offset + sizeof(ip) ? sizeof(ip) : 0);
	head.stack.type = type;
	head.stack.ip = ip;
	return with_user_stack(head, (const void *)(raw->data + raw->size), 0, lender, size);
}

struct sample *perf_read_timed(const struct perf_event_header *record, struct sample **lender,
			       size_t *size)
{
	const uint64_t *words = (const void *)(record + 1);

	if (record->type == PERF_RECORD_LOST) {
		struct sample loss = sample_from(record, SAMPLE_TIMED_LOST);

		loss.lost = words[1];
		return sample_copy(&loss);
	}
	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	const uint64_t *count = (const void *)(identity_of(record) + 1), *end = count + 1 + *count;
	struct sample *sample = with_user_stack(
		sample_from(record, SAMPLE_TIMED),
		(const char *)end < (const char *)record + record->size ? end : NULL, *count,
		lender, size);

	sample->stack.type = OWN_TYPE_SAMPLE;
	sample->stack.frames = sample->data;
	sample->stack.depth = sample->stack.ip = 0;
	for (const uint64_t *frame = count + 1; frame < end; frame++)
		if (*frame < PERF_CONTEXT_MAX)
			sample->data[sample->stack.depth++] = *frame;
	return sample;
}

/* PERF_RECORD_MISC_MMAP_BUILD_ID is ignored: it can only have leaked from another perf session. */
static struct sample *read_mapping(const struct map_record *record)
{
	struct mapping mapping = {record->start, record->size, record->file_offset,
				  .path = record->path, .inode = record->inode};

	return sample_of_mapping(sample_from(&record->header, SAMPLE_MAP), &mapping);
}

static void read_point(struct sample *sample, const struct raw_sample *raw,
		       const struct task_points *points)
{
	struct payload payload = {points->newtask, raw->data, raw->size};

	sample->type = SAMPLE_EXEC_END;
	if (payload_number(&payload, format_field(points->newtask, "common_type")) ==
	    (uint64_t)points->exec->id)
		return;
	sample->type = SAMPLE_GLOBAL_ID;
	sample->global_tid = (int)payload_number(&payload, format_field(points->newtask, "pid"));
}

struct sample *perf_read_task(const struct perf_event_header *record,
			      const struct task_points *points)
{
	struct sample sample = sample_from(record, SAMPLE_TASK);
	const struct fork_record *fork = (const void *)record;
	const struct comm_record *comm = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return read_mapping((const void *)record);
	case PERF_RECORD_SAMPLE:
		read_point(&sample, (const void *)record, points);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		sample.type = record->type == PERF_RECORD_FORK ? SAMPLE_TASK : SAMPLE_EXIT;
		sample.pid = fork->pid;
		sample.tid = fork->tid;
		sample.parent.pid = fork->parent_pid;
		sample.parent.tid = fork->parent_tid;
		break;
	case PERF_RECORD_COMM:
		sample.type = record->misc & PERF_RECORD_MISC_COMM_EXEC ? SAMPLE_EXEC_BEGIN
									: SAMPLE_RENAME;
		sample.pid = comm->pid;
		sample.tid = comm->tid;
		memcpy(sample.comm, comm->comm, strnlen(comm->comm, sizeof(sample.comm) - 1));
		break;
	default:
		return NULL;
	}
	return sample_copy(&sample);
}
