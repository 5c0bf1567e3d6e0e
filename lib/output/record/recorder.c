#include "output/record/recorder.h"

#include <inttypes.h>

#include "base/escape.h"
#include "model/cgroups.h"
#include "output/record/dat_write.h"
#include "output/record/recorder_names.h"
#include "stage/target.h"

/* A reader of the stream holds this much, unpacked, before it can show any of it. */
#define SYNC_SIZE ((size_t)4 << 20)
/* The bits of a live record's first 8 bytes that are not its flags or preempt count. */
#define TYPE_AND_TID (HOST_BIG_ENDIAN ? UINT64_C(0xffff0000ffffffff) : UINT64_C(0xffffffff0000ffff))

/* A trace.dat has one name for each id, which other readers give to all of that id's events. */
struct saved_task {
	struct task_description told; /* what the file last said of the id's last owner */
	char earlier[COMM_SIZE];      /* the name of the owner before */
	bool is_reused, is_ambiguous;
};

static bool is_ambiguous(const struct saved_task *saved)
{
	return saved->is_ambiguous ||
	       (saved->is_reused && !str_eq(saved->told.comm, saved->earlier));
}

/* Takes over what the source has learnt since the last call. */
static void catch_up(struct recorder *recorder)
{
	const struct source *source = output_source(recorder);
	const struct strings *maps = &source->metadata->kernel_maps;
	struct buf *strings = &recorder->stream.strings.text;

	if (source->strings->len > strings->len)
		buf_add(strings, source->strings->data + strings->len,
			source->strings->len - strings->len);
	while (recorder->maps_written < maps->len)
		metadata_write_kernel_map(&recorder->stream.metadata.text,
					  maps->at[recorder->maps_written++]);
	if (recorder->name_releases != source->names.releases)
		source->metadata->modules_moved |= recorder_has_stale_name(recorder);
	recorder->name_releases = source->names.releases;
	if (source->metadata->modules_moved && !recorder->metadata.modules_moved)
		buf_puts(&recorder->stream.metadata.text, METADATA_MODULES_MOVED " 1\n");
	recorder->metadata.modules_moved = source->metadata->modules_moved;
	if (source->metadata->has_late_joins && !recorder->metadata.has_late_joins)
		buf_puts(&recorder->stream.metadata.text, METADATA_LATE_JOINS " 1\n");
	recorder->metadata.has_late_joins = source->metadata->has_late_joins;
	if (source->metadata->is_overrun && !recorder->metadata.is_overrun)
		buf_puts(&recorder->stream.metadata.text, METADATA_OVERRUN " 1\n");
	recorder->metadata.is_overrun = source->metadata->is_overrun;
}

static void write_own(struct recorder *recorder, const struct record *beside, int type,
		      const void *data, uint32_t size)
{
	const struct format *format = formats_by_id(output_source(recorder)->formats, type);
	const struct cpu_buffer buffer = {.cpu = beside->cpu_buffer->cpu, .internal = true};
	const struct instance *instance = beside->cpu_buffer->instance;

	/* trace-cmd's files have no such records, and keep just the last name of each task. */
	if (!format || (instance && (*instance->label || instance->counts_ticks)))
		return;
	recorder_add_format(recorder, format);
	stream_write_record(&recorder->stream,
			    &(struct record){beside->ts, &buffer, data, size, 0});
}

static void write_task(struct recorder *recorder, const struct task_description *task,
		       const struct record *record, bool with_cgroup)
{
	const struct machine *machine = recorder->stream.machine;
	struct own_task own = {0};
	struct own_cgroup cgroup;

	machine_put(machine, &own.type, sizeof(own.type), OWN_TYPE_TASK);
	machine_put(machine, &own.tid, sizeof(own.tid), (uint32_t)task->tid);
	machine_put(machine, &own.pid, sizeof(own.pid), (uint32_t)task->pid);
	machine_put(machine, &own.role, sizeof(own.role), task->role);
	memcpy(own.comm, task->comm, sizeof(own.comm));
	write_own(recorder, record, OWN_TYPE_TASK, &own, sizeof(own));
	if (with_cgroup)
		write_own(
			recorder, record, OWN_TYPE_CGROUP, &cgroup,
			own_cgroup_encode(machine, &cgroup, task->tid, task->ns_tid, task->cgroup));
}

static struct task_description describe(const struct task *task)
{
	struct task_description description = {task->named || task->role ? task->tid : 0,
					       task->pid,
					       task->ns_tid,
					       task->role,
					       "",
					       task->cgroup,
					       task->birth,
					       task->event_gaps};

	memcpy(description.comm, task->comm, COMM_SIZE);
	return description;
}

/* Whenever a task is not as the file last described it, it is described again. */
static void note_task(struct recorder *recorder, struct task_description task,
		      const struct record *record)
{
	struct saved_task *saved = map_get(&recorder->tasks, (uint64_t)task.tid);

	task.gaps += recorder->skipped_tasks;
	if (!task.tid || (saved && memcmp(&saved->told, &task, sizeof(task)) == 0))
		return;
	if (!saved) {
		map_put(&recorder->tasks, (uint64_t)task.tid, saved = mem_zalloc(sizeof(*saved)));
	} else if (saved->told.birth != task.birth) {
		saved->is_ambiguous = is_ambiguous(saved);
		saved->is_reused = true;
		memcpy(saved->earlier, saved->told.comm, COMM_SIZE);
	}
	write_task(recorder, &task, record,
		   task.cgroup || task.ns_tid || saved->told.cgroup || saved->told.ns_tid);
	saved->told = task;
}

/* Writes a record that goes in the same place as `beside`. */
static void put(struct recorder *recorder, const struct record *beside, const void *data,
		uint32_t size)
{
	if (recorder->packing) {
		buf_add(recorder->packing, &size, sizeof(size));
		buf_add(recorder->packing, data, size);
	} else {
		stream_write_record(
			&recorder->stream,
			&(struct record){beside->ts, beside->cpu_buffer, data, size, 0});
	}
}

static void write_user_stack(struct recorder *recorder, const struct event *event,
			     const struct record *record)
{
	const struct name_source *source = &recorder->output.names->source;
	const struct stack *stack = event->stack;
	const struct format *format =
		formats_by_id(output_source(recorder)->formats, OWN_TYPE_USER_STACK);
	const struct machine *machine = recorder->stream.machine;
	struct own_user_stack own = {.flags = event->at.flags};
	size_t size =
		offsetof(struct own_user_stack, frames) + stack->user_depth * sizeof(own.frames[0]);

	if (!format)
		return;
	machine_put(machine, &own.type, sizeof(own.type), OWN_TYPE_USER_STACK);
	machine_put(machine, &own.tid, sizeof(own.tid), (uint32_t)event->task->tid);
	machine_put(machine, &own.end, sizeof(own.end), stack->user_end);
	for (size_t i = 0; i < stack->user_depth; i++) {
		uint32_t number = (uint32_t)stack->frames[stack->depth + i];

		machine_put(machine, &own.frames[i], sizeof(number), number);
		if (map_get(&recorder->frames, number))
			continue;
		map_put(&recorder->frames, number, recorder);
		const struct user_frame *frame =
			source->user_frame(source->symbols.context, number);

		/* Only a damaged recording that is being copied lacks one. */
		if (frame)
			metadata_write_frame(&recorder->stream.metadata.text, number, frame);
	}
	recorder_add_format(recorder, format);
	put(recorder, record, &own, (uint32_t)size);
}

static void write_values(struct recorder *recorder, const struct event *event,
			 const struct record *record)
{
	const struct format *format =
		formats_by_id(output_source(recorder)->formats, OWN_TYPE_VALUES);
	const struct machine *machine = recorder->stream.machine;
	const struct call_args *probed = event->probed;
	struct own_values own = {.flags = event->at.flags};
	size_t size = offsetof(struct own_values, values) + probed->count * sizeof(own.values[0]);

	if (!format)
		return;
	machine_put(machine, &own.type, sizeof(own.type), OWN_TYPE_VALUES);
	machine_put(machine, &own.tid, sizeof(own.tid), (uint32_t)event->task->tid);
	for (size_t i = 0; i < probed->count; i++)
		machine_put(machine, &own.values[i], sizeof(own.values[i]), probed->values[i]);
	recorder_add_format(recorder, format);
	put(recorder, record, &own, (uint32_t)size);
}

bool recorder_wants(const struct recorder *recorder, const struct event *event)
{
	const struct pipeline *pipeline = recorder->output.stage.pipeline;
	const struct raw_event *raw = event->raw;
	const struct format *format = event->payload.format;
	bool is_internal = raw->record->cpu_buffer->internal;

	if (!event->task)
		return true;
	/* Tasks from /proc are described as they first turn up, and most never do. */
	if (is_internal && (!format || format->id == OWN_TYPE_TASK || cgroup_rule_for(format)))
		return false;
	if (target_wants(pipeline, event))
		return true;
	/* What the exec is in the middle of, and the record that tells of the exec. */
	return target_is_early(pipeline, event->task) &&
	       (is_internal || raw->kind == EVENT_ENTER || raw->kind == EVENT_LEAVE ||
		(format && own_is_stack_probe(format)));
}

static void write_trailing_stack(struct recorder *recorder, const struct record *record,
				 const struct record *stack)
{
	if (!stack->data)
		return;
	int type = (int)machine_number(&recorder->machine, stack->data + COMMON_TYPE, 2, false);

	recorder_add_format(recorder, formats_by_id(output_source(recorder)->formats, type));
	put(recorder, record, stack->data, stack->size);
}

static void put_records(struct recorder *recorder, const struct event *event)
{
	const struct record *record = event->raw->record;

	recorder_note_names(recorder, event);
	if (event->stack && event->stack->user_end)
		write_user_stack(recorder, event, record);
	if (event->probed)
		write_values(recorder, event, record);
	put(recorder, record, record->data, record->size);
	write_trailing_stack(recorder, record, &event->raw->stack);
	write_trailing_stack(recorder, record, &event->raw->user_stack);
}

static void sync_before(struct recorder *recorder, const struct record *record)
{
	if (recorder->stream.waiting >= SYNC_SIZE && record->ts)
		stream_write_sync(&recorder->stream, record->ts - 1);
}

static void write_loss(struct recorder *recorder, const struct record *record)
{
	sync_before(recorder, record);
	recorder->metadata.lost += record->cpu_buffer->internal ? 0 : record->lost;
	stream_write_record(&recorder->stream, record);
}

void recorder_write(struct recorder *recorder, const struct event *event)
{
	const struct record *record = event->raw->record;
	const struct format *format = event->payload.format;

	if (!event->task) {
		write_loss(recorder, record);
		return;
	}
	sync_before(recorder, record);
	note_task(recorder, describe(event->task), record);
	recorder->metadata.events +=
		!record->cpu_buffer->internal && !(format && format->id == OWN_TYPE_MARK);
	put_records(recorder, event);
}

static bool note_writer(struct recorder *recorder, const struct record *first, uint32_t tid)
{
	const struct pipeline *pipeline = recorder->output.stage.pipeline;
	const struct task *task =
		tasks_get(&pipeline->model->tasks, (int)tid, first->cpu_buffer->cpu);

	if (!target_wants_all(pipeline, task))
		return false;
	note_task(recorder, describe(task), first);
	return true;
}

/* Whether the record names just one address, as a graph's do, and that has been noted. */
static bool has_known_address(const struct recorder *recorder, const struct noted_type *type,
			      const struct page_reader *reader)
{
	uint64_t addr;

	if (type->code_count != 1 || recorder->machine.long_size != sizeof(addr) ||
	    type->code_offsets[0] + sizeof(addr) > reader->size)
		return false;
	memcpy(&addr, reader->data + type->code_offsets[0], sizeof(addr));
	return map_get(&recorder->addresses, addr);
}

/* This loop is all that kft spends on most records of a flood. */
bool recorder_take_page(struct recorder *recorder, const struct record *first, struct page *page)
{
	const struct machine *machine = &recorder->machine;
	const struct noted_type *type = NULL;
	struct page_reader reader = page_reader_of(machine, page);
	uint32_t tid, last_tid = UINT32_MAX, last_id = UINT32_MAX;
	uint16_t id;
	uint64_t events = 0;
	int stepped;

	for (; (stepped = page_step_native(machine, &reader)) > 0; events++) {
		memcpy(&tid, reader.data + COMMON_PID, sizeof(tid));
		memcpy(&id, reader.data + COMMON_TYPE, sizeof(id));
		if (tid != last_tid && !note_writer(recorder, first, last_tid = tid))
			return false;
		if (id != last_id &&
		    (!(type = map_get(&recorder->types, last_id = id)) || type->is_stack))
			return false;
		if (!type->names_code)
			events += page_skip_alike(&reader, TYPE_AND_TID);
		else if (!has_known_address(recorder, type, &reader))
			recorder_note_code(recorder, type, reader.data, reader.size);
	}
	if (stepped < 0)
		return false;
	sync_before(recorder, first);
	recorder->metadata.events += events;
	stream_write_page(&recorder->stream, first->cpu_buffer, page);
	return true;
}

void recorder_pack(struct recorder *recorder, const struct event *event, struct buf *out)
{
	const struct record *record = event->raw->record;
	struct packed_event packed = {record->ts,
				      event->at.record,
				      record->lost,
				      .cpu = (uint16_t)record->cpu_buffer->cpu,
				      .is_internal = record->cpu_buffer->internal,
				      .is_loss = !event->task};
	size_t start = out->len;

	if (event->task)
		packed.task = describe(event->task);
	buf_add(out, &packed, sizeof(packed));
	recorder->packing = out;
	if (event->task)
		put_records(recorder, event);
	recorder->packing = NULL;
	/* A size of 0 ends the records. */
	buf_fill(out, 0, (ptrdiff_t)(sizeof(uint32_t) + (-(out->len + sizeof(uint32_t)) & 7)));
	((struct packed_event *)(out->data + start))->size = (uint32_t)(out->len - start);
}

void recorder_write_packed(struct recorder *recorder, const struct packed_event *packed)
{
	const struct cpu_buffer buffer = {.cpu = packed->cpu, .internal = packed->is_internal};
	const struct record place = {packed->ts, &buffer, .lost = packed->lost};
	const char *at = (const char *)(packed + 1);
	uint32_t size;

	if (packed->is_loss) {
		write_loss(recorder, &place);
		return;
	}
	sync_before(recorder, &place);
	note_task(recorder, packed->task, &place);
	recorder->metadata.events += packed_count(packed);
	for (; memcpy(&size, at, sizeof(size)), size; at += sizeof(size) + size)
		put(recorder, &place, at + sizeof(size), size);
}

void recorder_start(struct recorder *recorder, const struct trace_metadata *metadata, int fd,
		    bool keeps_index)
{
	const struct source *source = output_source(recorder);

	recorder->metadata = *metadata;
	recorder->metadata.events = recorder->metadata.lost = recorder->metadata.until = 0;
	recorder->metadata.kernel_maps = (struct strings){0}; /* that list grows: see catch_up() */
	recorder->machine = *source->machine;
	recorder->machine.page_size = MAX(source->machine->page_size, source->largest_page);
	stream_writer_init(&recorder->stream, &recorder->machine, fd, keeps_index);
	recorder->stream.cpus = (size_t)MIN(metadata->display.last_cpu, MAX_CPUS - 1) + 1;
	recorder->stream.is_single_buffer = metadata->is_single_buffer;
	metadata_write(&recorder->stream.metadata.text, &recorder->metadata);
	catch_up(recorder);
	recorder_start_names(recorder);
}

void recorder_release(struct recorder *recorder)
{
	stream_writer_release(&recorder->stream);
	map_release_values(&recorder->types);
	map_release_values(&recorder->addresses);
	map_release(&recorder->symbols);
	map_release(&recorder->frames);
	map_release_values(&recorder->tasks);
	buf_release(&recorder->scratch);
}

void recorder_explain_count(const struct recorder *recorder)
{
	const struct trace_metadata *metadata = &recorder->metadata;
	const struct stored_filter *filter = &metadata->filter;

	if (metadata->events &&
	    (filter->calltree.slow || filter->calltree.errors || filter->where ||
	     filter->threshold || filter->no_interrupts || filter->hidden.len))
		recorder->output.stage.pipeline->say(
			DIAG_NOTE,
			"that counts every event in the file; 'kft report' shows those that pass the run's filters");
}

static void write_totals(struct recorder *recorder)
{
	if (recorder->metadata.filter.timed)
		recorder->metadata.until = output_source(recorder)->metadata->until;
	metadata_write_totals(&recorder->stream.metadata.text, &recorder->metadata);
	recorder->totals_written = recorder->metadata.events;
}

void recorder_sync(struct recorder *recorder, uint64_t until)
{
	catch_up(recorder);
	if (until != UINT64_MAX) {
		stream_write_sync(&recorder->stream, until);
		return;
	}
	write_totals(recorder);
	stream_write_end(&recorder->stream);
}

int64_t recorder_write_dat(struct recorder *recorder, int fd)
{
	AUTO(buf) struct buf comms = {0};

	map_each(slot, &recorder->tasks) {
		const struct saved_task *saved = slot->value;

		if (is_ambiguous(saved))
			continue;
		buf_printf(&comms, "%" PRIu64 " ", slot->key);
		/* trace-cmd stops reading names at an empty one. */
		escape_text_str(&comms, *saved->told.comm ? saved->told.comm : "-");
		buf_putc(&comms, '\n');
	}
	if (recorder->metadata.events != recorder->totals_written)
		write_totals(recorder);
	return (recorder->writes_v6 ? dat_write_v6 : dat_write)(fd, &recorder->stream, &comms,
								recorder->metadata.kernel ?: "");
}
