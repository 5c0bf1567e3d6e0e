#include "source/live/programs.h"

#include "kernel/procfs.h"
#include "source/live/blocked.h"

void programs_init(struct programs *programs, const struct machine *machine, bool stacks,
		   unsigned int details)
{
	*programs =
		(struct programs){.machine = machine,
				  .unwinder = stacks ? unwinder_new(details) : NULL,
				  .takes_stacks = stacks,
				  .rereads = {event_clock_find(), .is_possible = procfs_is_ours()},
				  .ids_differ = !procfs_ids_are_global()};
}

void programs_name_probes(struct programs *programs, const struct formats *formats)
{
	programs->sites.formats = formats;
	programs->unwinder = programs->unwinder ?: unwinder_new(0);
}

void programs_release(struct programs *programs)
{
	if (programs->unwinder)
		unwinder_free(programs->unwinder);
	join_release(&programs->join);
	rereads_release(&programs->rereads);
	samples_release(&programs->waiting);
	map_release_values(&programs->global_ids);
	map_release_values(&programs->local_ids);
	user_sites_release(&programs->sites);
	map_release_values(&programs->newborn);
	map_release_values(&programs->in_exec);
	vec_free(&programs->cpu_buffers);
	dict_release_values(&programs->function_starts);
}

static void set_id(struct map *ids, int key, int value)
{
	int *slot = map_get(ids, (uint64_t)key) ?: mem_zalloc(sizeof(*slot));

	*slot = value;
	map_put(ids, (uint64_t)key, slot);
}

static int get_id(const struct map *ids, int key)
{
	const int *slot = map_get(ids, (uint64_t)key);

	return slot ? *slot : 0;
}

static void drop_id(struct map *ids, int key)
{
	int *slot = map_get(ids, (uint64_t)key);

	map_remove(ids, (uint64_t)key);
	free(slot);
}

/* Returns 0 if the ID is unknown. */
static int global_id(const struct programs *programs, int local)
{
	return programs->ids_differ ? get_id(&programs->global_ids, local) : local;
}

static void push_page(struct own_cpu_buffer *cpu_buffer, struct merge *merge)
{
	if (cpu_buffer->page)
		merge_push(merge, cpu_buffer->number, cpu_buffer->page);
	cpu_buffer->page = NULL;
	cpu_buffer->writer = (struct page_writer){0};
}

static struct own_cpu_buffer *cpu_buffer_of(struct programs *programs, struct merge *merge,
					    const struct sample *sample)
{
	bool is_internal = sample->type < SAMPLE_TIMED;
	size_t index = 2 * (size_t)sample->cpu + is_internal;

	while (programs->cpu_buffers.len <= index)
		vec_push(&programs->cpu_buffers, (struct own_cpu_buffer){0});
	struct own_cpu_buffer *cpu_buffer = &programs->cpu_buffers.at[index];

	if (!cpu_buffer->added)
		cpu_buffer->number = merge_add_cpu_buffer(
			merge, (struct cpu_buffer){.cpu = sample->cpu, .internal = is_internal});
	cpu_buffer->added = true;
	return cpu_buffer;
}

static void put_record(struct programs *programs, struct merge *merge, const struct sample *sample,
		       const void *data, size_t size)
{
	const struct machine *machine = programs->machine;
	struct own_cpu_buffer *cpu_buffer = cpu_buffer_of(programs, merge, sample);

	if (page_put(machine, &cpu_buffer->writer, sample->ts, data, (uint32_t)size))
		return;
	push_page(cpu_buffer, merge);
	cpu_buffer->page = page_new(machine, sample->ts);
	page_begin(machine, &cpu_buffer->writer, cpu_buffer->page->data, sample->ts);
	page_put(machine, &cpu_buffer->writer, sample->ts, data, (uint32_t)size);
}

static void put_comm(struct programs *programs, struct merge *merge, const struct sample *sample)
{
	struct own_comm record = {.type = OWN_TYPE_COMM,
				  .tid = global_id(programs, sample->tid),
				  .pid = global_id(programs, sample->pid),
				  .from_proc = sample->from_proc};

	memcpy(record.comm, sample->comm, sizeof(record.comm));
	if (record.tid)
		put_record(programs, merge, sample, &record, sizeof(record));
}

static void put_mapping(struct programs *programs, struct merge *merge, const struct sample *sample)
{
	const struct mapping *mapping = &sample->mapping;
	size_t len = strnlen(mapping->path, OWN_PATH_MAX - 1),
	       head = offsetof(struct own_mmap, filename);
	struct own_mmap record = {
		.type = OWN_TYPE_MMAP,
		.tid = global_id(programs, sample->tid),
		.pid = global_id(programs, sample->pid),
		.from_proc = sample->from_proc,
		.start = mapping->start,
		.size = mapping->size,
		.offset = mapping->file_offset,
		.filename_place = (uint32_t)((len + 1) << 16 | head),
	};

	memcpy(record.filename, mapping->path, len);
	if (record.tid)
		put_record(programs, merge, sample, &record, head + len + 1);
}

static void put_timed(struct programs *programs, struct merge *merge, const struct sample *sample)
{
	struct own_sample record = {.type = OWN_TYPE_SAMPLE,
				    .tid = sample->global_tid,
				    .depth = MIN(sample->stack.depth, OWN_STACK_DEPTH)};
	size_t size = record.depth * sizeof(*record.frames);

	memcpy(record.frames, sample->stack.frames, size);
	if (record.tid)
		put_record(programs, merge, sample, &record,
			   offsetof(struct own_sample, frames) + size);
}

static void put_loss(struct programs *programs, struct merge *merge, const struct sample *sample)
{
	struct own_cpu_buffer *cpu_buffer = cpu_buffer_of(programs, merge, sample);

	push_page(cpu_buffer, merge);
	merge_push(merge, cpu_buffer->number,
		   page_new_loss(programs->machine, sample->ts, sample->lost));
}

static void unwind(struct programs *programs, const struct sample *sample)
{
	uint32_t frames[MAX_USER_DEPTH];
	size_t depth;
	struct user_sample user = sample->stack.user;

	/* During an exec, the registers belong to the old program and the mappings to the new. */
	if (get_id(&programs->in_exec, sample->pid))
		user.regs = NULL;
	enum user_stack_end end = unwinder_unwind(programs->unwinder, &user, frames, &depth);

	join_add(&programs->join, sample, end, frames, depth);
	if (end && sample->pid > 0 && !unwinder_knows(programs->unwinder, sample->pid))
		rereads_ask(&programs->rereads, sample);
}

static void add_task(struct unwinder *unwinder, const struct sample *sample)
{
	if (sample->has_mappings)
		unwinder_task(unwinder, sample->pid, sample->pid, 0);
	/* A parent outside kft's PID namespace has ID 0, but 0 would mean "no parent". */
	if (!sample->from_proc || sample->pid != sample->tid)
		unwinder_task(unwinder, sample->pid, sample->tid, sample->parent.pid ?: -1);
}

static void add_mapping(struct programs *programs, const struct sample *sample)
{
	struct mapping mapping = sample->mapping;

	if (!sample->from_proc)
		mapping.date = event_clock_date(programs->rereads.clock, sample->ts);
	unwinder_map(programs->unwinder, sample->pid, &mapping);
}

static void update_unwinder(struct programs *programs, const struct sample *sample)
{
	struct unwinder *unwinder = programs->unwinder;

	rereads_advance(&programs->rereads, unwinder, sample);
	if (sample->type == SAMPLE_STACK || sample->type == SAMPLE_TIMED)
		unwind(programs, sample);
	if (sample->type == SAMPLE_PROBE_HIT)
		user_sites_name(&programs->sites, unwinder,
				programs->ids_differ
					? get_id(&programs->local_ids, sample->global_tid)
					: sample->global_tid,
				sample);
	user_sites_follow(&programs->sites, sample);
	if (sample->type == SAMPLE_STACKS_LOST)
		join_add_loss(&programs->join, sample->cpu, sample->ts, sample->lost_until);
	if (sample->type == SAMPLE_TASKS_LOST) {
		unwinder_forget(unwinder);
		map_release_values(&programs->in_exec);
	}
	/* Tasks outside kft's PID namespace all have id 0. */
	if (sample->pid <= 0 || sample->ts <= programs->rereads.records_lost_until)
		return;
	if (sample->type == SAMPLE_TASK)
		add_task(unwinder, sample);
	if (sample->type == SAMPLE_TASK || sample->type == SAMPLE_EXEC_BEGIN)
		join_add_task(&programs->join, global_id(programs, sample->tid));
	if (sample->type == SAMPLE_MAP)
		add_mapping(programs, sample);
	if (sample->type == SAMPLE_EXIT) {
		unwinder_exit(unwinder, sample->pid, sample->tid);
		join_add_exit(&programs->join, global_id(programs, sample->tid), sample->ts);
	}
	if (sample->type == SAMPLE_EXEC_BEGIN) {
		unwinder_exec(unwinder, sample->pid);
		set_id(&programs->in_exec, sample->pid, 1);
	}
	if (sample->type == SAMPLE_EXEC_END || sample->type == SAMPLE_EXIT)
		drop_id(&programs->in_exec, sample->pid);
}

static void pair_ids(struct programs *programs, int local, int global)
{
	set_id(&programs->global_ids, local, global);
	set_id(&programs->local_ids, global, local);
}

static void learn_ids(struct programs *programs, const struct sample *sample)
{
	if (sample->type == SAMPLE_TASK && sample->from_proc)
		pair_ids(programs, sample->tid, sample->global_tid);
	else if (sample->type == SAMPLE_TASK)
		set_id(&programs->newborn, sample->parent.tid, sample->tid);
	if (sample->type != SAMPLE_GLOBAL_ID)
		return;
	if (get_id(&programs->newborn, sample->tid) > 0)
		pair_ids(programs, get_id(&programs->newborn, sample->tid), sample->global_tid);
	drop_id(&programs->newborn, sample->tid);
}

static void process_sample(struct programs *programs, struct merge *merge,
			   const struct symbols *symbols, struct sample *sample)
{
	struct own_blocked blocked;

	if (sample->type == SAMPLE_TIMED)
		sample->global_tid = global_id(programs, sample->tid);
	if (programs->ids_differ)
		learn_ids(programs, sample);
	if (programs->unwinder)
		update_unwinder(programs, sample);
	if (sample->type == SAMPLE_RENAME || (sample->type == SAMPLE_TASK && sample->wanted))
		put_comm(programs, merge, sample);
	if (sample->type == SAMPLE_MAP)
		put_mapping(programs, merge, sample);
	if (sample->type == SAMPLE_TIMED)
		put_timed(programs, merge, sample);
	if (sample->type == SAMPLE_TIMED_LOST)
		put_loss(programs, merge, sample);
	if (sample->type == SAMPLE_BLOCKED)
		put_record(
			programs, merge, sample, &blocked,
			blocked_make_record(sample, symbols, &programs->function_starts, &blocked));
	programs->lost_tasks |= sample->type == SAMPLE_TASKS_LOST;
}

static int compare_samples(const void *left, const void *right)
{
	const struct sample *a = *(struct sample *const *)left, *b = *(struct sample *const *)right;

	if (a->ts != b->ts)
		return a->ts < b->ts ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

uint64_t programs_take(struct programs *programs, struct batch *batch, struct merge *merge,
		       const struct symbols *symbols)
{
	struct samples *waiting = &programs->waiting;
	size_t kept = 0;

	programs->join.merge = merge;
	vec_each(rule, &batch->join_rules)
		vec_push(&programs->join.rules, *rule);
	vec_each(sample, &batch->samples)
		vec_push(waiting, *sample);
	batch->samples.len = 0;
	vec_sort(waiting, compare_samples);
	vec_each(sample, waiting) {
		if ((*sample)->ts > batch->until) {
			waiting->at[kept++] = *sample;
			continue;
		}
		process_sample(programs, merge, symbols, *sample);
		sample_free(*sample);
	}
	waiting->len = kept;
	vec_each(cpu_buffer, &programs->cpu_buffers)
		push_page(cpu_buffer, merge);
	if (!programs->takes_stacks || batch->until == UINT64_MAX)
		return batch->until;
	return batch->until - MIN(batch->until, JOIN_WINDOW);
}
