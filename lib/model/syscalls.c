#include "model/syscalls.h"

#include "model/model.h"

/* Of one entry or exit. The BPF program writes less. */
#define MAX_DATA ((size_t)64 << 10)
#define WORD 8U

struct known_signature {
	struct signature signature;
	bool is_valid;
	bool returns;
};

/* A thread that has made calls. */
struct caller {
	int tid;
	bool is_open;
	uint64_t losses; /* the trace's at the entry, where a loss may part it from its exit */
	struct syscall call;
	struct buf entry; /* the record, less its data */
	struct buf data;  /* the entry's */
	struct buf more;  /* for the next record */
	struct buf stack;
	struct record_numbers more_records;
	struct sent_file {
		struct buf piece;
		struct record_numbers records; /* those that brought it */
	} files[FILE_SLOTS];
};

static int nr_of(const struct payload *payload)
{
	return (int)payload_number_at(payload, offsetof(struct syscall_record, nr), 4);
}

static struct syscall_data data_of(const struct payload *payload, size_t words)
{
	size_t start = MIN(sizeof(struct syscall_record) + words * WORD, payload->size);
	size_t len = payload_number_at(payload, offsetof(struct syscall_record, data_len), 2);

	return (struct syscall_data){payload->data + start, MIN(len, payload->size - start)};
}

static void add_data(struct buf *to, struct syscall_data data)
{
	if (to->len + data.len <= MAX_DATA)
		buf_add(to, data.bytes, data.len);
}

static void add_records(struct record_numbers *to, const struct record_numbers *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(to, from->at[i]);
}

static struct syscall_data data_in(const struct buf *buf)
{
	return (struct syscall_data){(const unsigned char *)buf->data, buf->len};
}

static struct known_signature *signature_of(struct syscalls *syscalls, const struct format *format)
{
	struct known_signature *known = map_get(&syscalls->signatures, (uint64_t)format->id);

	if (known)
		return known;
	known = mem_zalloc(sizeof(*known));
	known->is_valid = signature_read(&known->signature, format);
	known->returns = known->is_valid && !str_eq(known->signature.name, "exit") &&
			 !str_eq(known->signature.name, "exit_group");
	map_put(&syscalls->signatures, (uint64_t)format->id, known);
	return known;
}

static struct caller *caller_of(struct syscalls *syscalls, int tid)
{
	if (syscalls->recent && syscalls->recent->tid == tid)
		return syscalls->recent;
	struct caller *caller = map_get(&syscalls->callers, (uint32_t)tid);

	if (!caller) {
		caller = mem_zalloc(sizeof(*caller));
		caller->tid = tid;
		map_put(&syscalls->callers, (uint32_t)tid, caller);
	}
	return syscalls->recent = caller;
}

static void free_caller(struct caller *caller)
{
	buf_release(&caller->entry);
	buf_release(&caller->data);
	buf_release(&caller->more);
	buf_release(&caller->stack);
	vec_free(&caller->more_records);
	vec_free(&caller->call.records);
	for (size_t i = 0; i < FILE_SLOTS; i++) {
		buf_release(&caller->files[i].piece);
		vec_free(&caller->files[i].records);
	}
	free(caller);
}

void syscalls_release(struct syscalls *syscalls)
{
	map_each(slot, &syscalls->callers)
		free_caller(slot->value);
	map_release(&syscalls->callers);
	map_release_values(&syscalls->signatures);
}

const struct syscall *syscalls_open(const struct syscalls *syscalls, int tid)
{
	const struct caller *caller = map_get(&syscalls->callers, (uint32_t)tid);

	return caller && caller->is_open ? &caller->call : NULL;
}

static void deliver(const struct model *model, const struct event *event)
{
	if (!model->marks.hides)
		sink_take(model->calls.sink, event);
}

/* Ends a call that has no exit record, and so gets an empty one. `comm` may be NULL. */
static void end_call(struct model *model, struct caller *caller, enum syscall_state state,
		     const char *comm)
{
	struct formats *formats = model->source->formats;
	struct error ignored;

	if (!formats_by_id(formats, SYSCALL_TYPE_EXIT))
		syscall_formats_add(formats, &ignored);
	struct event event = {.at = caller->call.start,
			      .task = tasks_get(&model->tasks, caller->tid, 0),
			      .payload = {formats_by_id(formats, SYSCALL_TYPE_EXIT),
					  caller->call.entry.data, COMMON_SIZE},
			      .syscall = &caller->call};

	event.at.record = model->records;
	event.comm = comm ?: event.task->comm;
	caller->is_open = false;
	caller->call.state = state;
	deliver(model, &event);
}

/* In a filtered copy, only a mark makes a cut call show. */
static void infer_cut(struct model *model, struct caller *caller)
{
	if (caller->is_open && !model->follows_marks)
		end_call(model, caller, SYSCALL_CUT, NULL);
	caller->is_open = false;
}

void syscalls_cut(struct model *model, int tid, const char *comm)
{
	struct caller *caller = caller_of(&model->syscalls, tid);

	if (caller->is_open)
		end_call(model, caller, SYSCALL_CUT, comm);
}

/* Copies the entry's data, with each file that the program did not send again in its place. */
static void keep_data(struct caller *caller, struct syscall_data data)
{
	struct syscall *call = &caller->call;
	const struct machine *machine = call->entry.format->machine;
	size_t own_records = call->records.len;
	const unsigned char *bytes;
	struct piece piece;

	caller->data.len = 0;
	while (piece_next(machine, &data, &piece, &bytes)) {
		struct syscall_data whole = {bytes - sizeof(piece), sizeof(piece) + piece.len};
		uint64_t fd = piece.arg < SYSCALL_MAX_ARGS ? call->args[piece.arg] : 0;
		struct sent_file *file = &caller->files[fd % FILE_SLOTS];
		unsigned int kind = piece.kind & PIECE_KIND_MASK;

		if (kind == PIECE_AGE && piece.len == WORD)
			call->start.ts -=
				MIN(machine_number(machine, bytes, WORD, false), call->start.ts);
		if (kind == PIECE_FILE) {
			file->piece.len = file->records.len = 0;
			add_data(&file->piece, whole);
			add_records(&file->records, &call->records, own_records);
		} else if (kind == PIECE_SAME_FILE && file->piece.len) {
			file->piece.data[offsetof(struct piece, arg)] = (char)piece.arg;
			whole = data_in(&file->piece);
			add_records(&call->records, &file->records, file->records.len);
		}
		add_data(&caller->data, whole);
	}
	call->at_entry = data_in(&caller->data);
}

static const struct stack *keep_stack(struct caller *caller, const struct stack *stack)
{
	if (!stack)
		return NULL;
	caller->stack.len = 0;
	buf_add(&caller->stack, stack, stack_size(stack));
	return (const struct stack *)caller->stack.data;
}

/* The record's own data, after any that came before it. It lasts until the next record. */
static struct syscall_data whole_data(struct caller *caller, struct syscall_data data)
{
	if (!caller->more.len)
		return data;
	add_records(&caller->call.records, &caller->more_records, caller->more_records.len);
	caller->more_records.len = 0;
	add_data(&caller->more, data);
	data = data_in(&caller->more);
	caller->more.len = 0;
	return data;
}

static uint64_t losses_of(const struct model *model)
{
	return model->lost + model->uncounted_losses;
}

static void enter(struct model *model, struct caller *caller, struct event event)
{
	const struct payload *payload = &event.payload;
	struct known_signature *known = signature_of(&model->syscalls, payload->format);
	size_t count = known->signature.count;
	size_t size = sizeof(struct syscall_record) + count * WORD;
	struct syscall *call = &caller->call;
	unsigned int flags = syscall_record_flags(payload);

	if (flags & RECORD_FOUND && !(flags & RECORD_AT_END) && caller->is_open) {
		caller->more.len = caller->more_records.len = 0;
		return;
	}
	/* The exit of a call that was found in progress writes its entry again, with its memory. */
	bool is_repeat = caller->is_open && call->is_found && call->nr == nr_of(payload) &&
			 caller->losses == losses_of(model) && !(flags & RECORD_AT_END);

	if (!is_repeat)
		infer_cut(model, caller);
	if (!known->is_valid || payload->size < size) {
		deliver(model, &event);
		return;
	}
	caller->entry.len = 0;
	buf_add(&caller->entry, payload->data, size);
	*call = (struct syscall){
		.signature = &known->signature,
		.nr = nr_of(payload),
		.start = is_repeat && flags & RECORD_LATE ? call->start : event.at,
		.start_unknown = flags & RECORD_LATE,
		.is_found = flags & RECORD_FOUND,
		.is_at_end = flags & RECORD_AT_END,
		.stack = keep_stack(caller, event.stack),
		.entry = {payload->format, data_in(&caller->entry).bytes, (uint32_t)size},
		.records = {call->records.at, is_repeat ? call->records.len : 0, call->records.cap},
	};
	vec_push(&call->records, event.at.record);
	for (size_t i = 0; i < count; i++)
		call->args[i] = payload_number_at(
			payload, (uint32_t)(sizeof(struct syscall_record) + i * WORD), WORD);
	keep_data(caller, whole_data(caller, data_of(payload, count)));
	caller->is_open = true;
	caller->losses = losses_of(model);
	if (is_repeat)
		return;
	model->syscalls.count++;
	event.syscall = call;
	deliver(model, &event);
	if (!known->returns)
		end_call(model, caller, SYSCALL_NO_RETURN, event.comm);
}

/* One with no entry is a new task's return from fork, or follows a loss that has been counted. */
static void leave(struct model *model, struct caller *caller, struct event event)
{
	const struct payload *payload = &event.payload;
	struct syscall_data data = whole_data(caller, data_of(payload, 1));
	struct syscall *call = &caller->call;

	/* The BPF program sends no exit whose entry it has lost, but others may lose a whole pair.
	 */
	bool may_be_anothers = syscall_record_flags(payload) & RECORD_TRACEPOINT ||
			       model->source->metadata->overwrite;

	if (nr_of(payload) != call->nr || (may_be_anothers && caller->losses != losses_of(model)))
		infer_cut(model, caller);
	if (!caller->is_open)
		return;
	caller->is_open = false;
	call->state = SYSCALL_RETURNED;
	call->ret = (int64_t)payload_number_at(payload, sizeof(struct syscall_record), WORD);
	call->at_exit = data;
	if (!call->start_unknown && event.at.ts > call->start.ts)
		call->duration = event.at.ts - call->start.ts;
	event.syscall = call;
	event.stack = NULL;
	deliver(model, &event);
}

void syscalls_take(struct model *model, const struct event *event)
{
	struct caller *caller = caller_of(&model->syscalls, event->task->tid);
	int type = event->payload.format->id;
	size_t before = caller->more.len;

	if (type == SYSCALL_TYPE_MORE)
		add_data(&caller->more, data_of(&event->payload, 0));
	else if (type == SYSCALL_TYPE_EXIT)
		leave(model, caller, *event);
	else
		enter(model, caller, *event);
	if (caller->more.len > before)
		vec_push(&caller->more_records, event->at.record);
}

static void forget(struct model *model, int tid)
{
	struct caller *caller = map_get(&model->syscalls.callers, (uint32_t)tid);

	if (!caller)
		return;
	infer_cut(model, caller);
	map_remove(&model->syscalls.callers, (uint32_t)tid);
	model->syscalls.recent = NULL;
	free_caller(caller);
}

void syscalls_follow(struct model *model, const struct event *event)
{
	const struct format *format = event->payload.format;
	struct map *callers = &model->syscalls.callers;
	int tid = event->task->tid;

	if (callers->len && str_eq(format->name, "sched_process_exit"))
		forget(model, tid);
	if (!callers->len || !str_eq(format->name, "sched_process_exec"))
		return;
	uint32_t before =
		(uint32_t)payload_number(&event->payload, format_field(format, "old_pid"));
	struct caller *caller = map_get(callers, before);

	/* A thread that execs takes over the id of its process. */
	if (!caller || caller->tid == tid)
		return;
	forget(model, tid);
	map_remove(callers, before);
	caller->tid = tid;
	vec_push(&caller->call.records, event->at.record);
	map_put(callers, (uint32_t)tid, caller);
}

static int compare_starts(const void *left, const void *right)
{
	const struct caller *a = *(struct caller *const *)left, *b = *(struct caller *const *)right;

	if (a->call.start.ts != b->call.start.ts)
		return a->call.start.ts < b->call.start.ts ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

void syscalls_end(struct model *model)
{
	struct {
		VEC(struct caller *);
	} callers = {0};

	map_each(slot, &model->syscalls.callers)
		vec_push(&callers, slot->value);
	vec_sort(&callers, compare_starts);
	vec_each(caller, &callers)
		infer_cut(model, *caller);
	vec_free(&callers);
}
