#include "output/record/recorder.h"

#include <inttypes.h>

#include "base/escape.h"
#include "model/cgroups.h"
#include "output/record/dat_write.h"
#include "stage/target.h"

/* A reader of the stream holds this much, unpacked, before it can show any of it. */
#define SYNC_SIZE ((size_t)4 << 20)

struct noted_type {
	bool names_code;
};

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

static void add_symbol(struct recorder *recorder, uint64_t addr, const char *name,
		       const char *module)
{
	struct buf *text = &recorder->stream.symbols.text;

	if (map_get(&recorder->symbols, addr))
		return;
	map_put(&recorder->symbols, addr, recorder);
	buf_printf(text, "%016" PRIx64 " t ", addr);
	/* An address with no name is named after itself, or a reader would use its neighbour's. */
	if (name)
		buf_puts(text, name);
	else
		buf_hex(text, addr);
	if (module)
		buf_printf(text, "\t[%s]", module);
	buf_putc(text, '\n');
}

static void add_prototype(struct recorder *recorder, const char *name, const char *module)
{
	const struct name_source *source = &recorder->output.names->source;
	const struct display_options *view = &recorder->metadata.display;
	struct prototype prototype;

	if (!(view->show_args || view->show_retval) || !source->prototype ||
	    !source->prototype(source->symbols.context, name, module, &prototype))
		return;
	AUTO(mem) char *full = module ? str_format("%s:mod:%s", name, module) : str_dup(name);

	metadata_write_prototype(&recorder->stream.metadata.text, full, &prototype);
}

static void note_new_address(struct recorder *recorder, uint64_t addr)
{
	const struct symbolizer *symbols = &recorder->output.names->source.symbols;
	const char *module = NULL;
	uint64_t offset = 0;
	const char *name = symbols->find(symbols->context, addr, &offset, &module);

	map_put(&recorder->addresses, addr, str_dup(name ?: ""));
	if (name && !map_get(&recorder->symbols, addr - offset))
		add_prototype(recorder, name, module);
	add_symbol(recorder, name ? addr - offset : addr, name, name ? module : NULL);
}

static void note_address(struct recorder *recorder, uint64_t addr)
{
	if (addr && !map_get(&recorder->addresses, addr))
		note_new_address(recorder, addr);
}

static const char *note_printed_address(void *context, uint64_t addr, uint64_t *offset,
					const char **module)
{
	(void)module;
	*offset = 0;
	note_address(context, addr);
	return "";
}

/* Whether an address that has been written now has another name, as modules have come or gone. */
static bool has_name_changed(const struct recorder *recorder)
{
	const struct symbolizer *symbols = &recorder->output.names->source.symbols;

	map_each(slot, &recorder->addresses) {
		const char *before = slot->value, *module = NULL;
		uint64_t offset;
		const char *now = symbols->find(symbols->context, slot->key, &offset, &module);

		if (now && *before && !str_eq(now, before))
			return true;
	}
	return false;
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
		source->metadata->modules_moved |= has_name_changed(recorder);
	recorder->name_releases = source->names.releases;
	if (source->metadata->modules_moved && !recorder->metadata.modules_moved)
		buf_puts(&recorder->stream.metadata.text, METADATA_MODULES_MOVED " 1\n");
	recorder->metadata.modules_moved = source->metadata->modules_moved;
	if (source->metadata->has_late_joins && !recorder->metadata.has_late_joins)
		buf_puts(&recorder->stream.metadata.text, METADATA_LATE_JOINS " 1\n");
	recorder->metadata.has_late_joins = source->metadata->has_late_joins;
}

static const struct noted_type *note_format(struct recorder *recorder, const struct format *format)
{
	struct noted_type *type = map_get(&recorder->types, (uint64_t)format->id);

	if (type)
		return type;
	type = mem_zalloc(sizeof(*type));
	type->names_code = format_names_code(format);
	map_put(&recorder->types, (uint64_t)format->id, type);
	vec_push(&recorder->stream.formats, format);
	return type;
}

void recorder_add_format(struct recorder *recorder, const struct format *format)
{
	note_format(recorder, format);
}

static void note_names(struct recorder *recorder, const struct event *event)
{
	const struct format *format = event->payload.format;
	bool names_code = format && note_format(recorder, format)->names_code;

	if (event->call) {
		note_address(recorder, event->call->func);
		note_address(recorder, event->call->caller);
	} else if (format && format->id == OWN_TYPE_MARK) {
		struct own_mark mark;

		own_mark_read(&event->payload, &mark);
		for (size_t i = 0; i < 2 && (mark.kind == MARK_ENTER || mark.kind == MARK_CUT); i++)
			note_address(recorder, mark.values[i]);
	} else if (names_code) {
		/* Only printing it shows which addresses its format computes. */
		recorder->scratch.len = 0;
		payload_print(&recorder->scratch, &event->payload, &recorder->noting);
		payload_json(&recorder->scratch, &event->payload, &recorder->noting);
	}
	for (size_t i = 0; event->stack && i < event->stack->depth; i++)
		note_address(recorder, event->stack->frames[i]);
}

static void write_own(struct recorder *recorder, const struct record *beside, int type,
		      const void *data, uint32_t size)
{
	const struct format *format = formats_by_id(output_source(recorder)->formats, type);
	const struct cpu_buffer buffer = {.cpu = beside->cpu_buffer->cpu, .internal = true};

	/* trace-cmd's files have no such records, and keep just the last name of each task. */
	if (!format || beside->cpu_buffer->instance)
		return;
	note_format(recorder, format);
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
	note_format(recorder, format);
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
	note_format(recorder, format);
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

	note_format(recorder, formats_by_id(output_source(recorder)->formats, type));
	put(recorder, record, stack->data, stack->size);
}

static void put_records(struct recorder *recorder, const struct event *event)
{
	const struct record *record = event->raw->record;

	note_names(recorder, event);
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
	recorder->noting = (struct symbolizer){note_printed_address, recorder};
	recorder->machine = *source->machine;
	recorder->machine.page_size = MAX(source->machine->page_size, source->largest_page);
	stream_writer_init(&recorder->stream, &recorder->machine, fd, keeps_index);
	recorder->stream.cpus = (size_t)MIN(metadata->display.last_cpu, MAX_CPUS - 1) + 1;
	recorder->stream.is_single_buffer = metadata->is_single_buffer;
	metadata_write(&recorder->stream.metadata.text, &recorder->metadata);
	catch_up(recorder);
	/* libtraceevent finds an address only if some symbol lies above it. */
	add_symbol(recorder, UINT64_MAX, NULL, NULL);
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
