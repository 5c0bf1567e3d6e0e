#include "source/live/tally_source.h"

#include <bpf/libbpf.h>
#include <inttypes.h>
#include <unistd.h>

#include "source/live/bpf_object.h"
#include "source/live/graph_records.h"
#include "source/live/made_buffers.h"
#include "source/live/tally_program.h"

/* The made buffers. Each CPU's edges have one. */
enum {
	TALLY_BUFFER,
	LOSS_BUFFER,
	FIRST_EDGE_BUFFER
};

/* What waits for the watermark. */
struct item {
	uint64_t ts;
	uint64_t order;
	enum item_kind {
		ITEM_TALLY,
		ITEM_CUT_CALL,
		ITEM_EDGE
	} kind;
	union {
		struct tally_slot tally;
		struct call_edge edge;
	};
};

struct tally_source {
	struct tally_program program;
	const struct machine *machine;
	enum tally_kind kind;
	struct graph_records graph;
	struct ring_buffer *ring;
	int wakeups;
	struct {
		VEC(struct item);
	} items;
	uint64_t added;
	struct made_buffers buffers;
	bool has_started, has_ended;
	uint64_t misses_before, misses, reported;
	uint64_t written_until;

	/* Valid only during a drain. */
	uint64_t until;
	size_t taken;
};

static void add_item(struct tally_source *source, struct item item)
{
	item.ts = MAX(item.ts, source->written_until + 1);
	item.order = source->added++;
	vec_push(&source->items, item);
}

/* A tally has no time of its own, so it gets the one in its interval that is nearest to the
 * present. */
static void add_tally(struct tally_source *source, enum item_kind kind,
		      const struct tally_slot *tally)
{
	uint64_t length = source->program.config.interval, start = tally->key.period * length;
	uint64_t ts = length ? MIN(MAX(source->until, start), start + length - 1) : source->until;

	add_item(source, (struct item){ts, .kind = kind, .tally = *tally});
}

static void add_edge(struct tally_source *source, const struct call_edge *edge)
{
	add_item(source, (struct item){edge->ts, .kind = ITEM_EDGE, .edge = *edge});
}

static int take_from_ring(void *context, void *data, size_t size)
{
	struct tally_source *source = context;

	if (size == sizeof(struct tally_slot))
		add_tally(source, ITEM_TALLY, data);
	else
		add_edge(source, data);
	/* A flood may fill the ring as fast as it is read, so a drain takes one ring's worth. */
	return (source->taken += size) < source->program.ring_size ? 0 : -EAGAIN;
}

static void empty_slots(struct tally_source *source)
{
	const struct tally_program *program = &source->program;

	for (struct tally_slot *slot = program->slots; slot < program->slots + program->slot_count;
	     slot++) {
		if (!__atomic_load_n(&slot->count, __ATOMIC_RELAXED))
			continue;
		while (__atomic_exchange_n(&slot->is_locked, 1, __ATOMIC_ACQUIRE))
			usleep(1);
		struct tally_slot tally = *slot;

		slot->count = 0;
		__atomic_store_n(&slot->is_locked, 0, __ATOMIC_RELEASE);
		add_tally(source, ITEM_TALLY, &tally);
	}
}

static void read_counters(struct tally_source *source)
{
	for (size_t site = 0; site < source->program.sites.len; site++) {
		struct tally_slot tally = {.key.site = (uint16_t)site};

		for (size_t row = 0; row < COUNTER_ROWS; row++)
			tally.count += __atomic_exchange_n(
				&source->program.control->counters[row][site], 0, __ATOMIC_RELAXED);
		if (tally.count)
			add_tally(source, ITEM_TALLY, &tally);
	}
}

static uint64_t period_of(const struct tally_source *source, uint64_t ts)
{
	return source->program.config.interval ? ts / source->program.config.interval : 0;
}

static void add_cut_call(struct tally_source *source, const struct pending_call *call)
{
	const struct tally_program *program = &source->program;
	struct tally_slot tally = {.key = {.period = period_of(source, source->until),
					   .site = call->entry.site,
					   .cpu = call->entry.cpu,
					   .pid = call->pid,
					   .tid = call->entry.tid,
					   .comm = {call->comm[0], call->comm[1]}},
				   .count = 1};

	if (!(program->control->roles[(uint32_t)call->entry.tid % PID_MAX_LIMIT] &
	      ROLE_BEFORE_EXEC))
		add_tally(source, ITEM_CUT_CALL, &tally);
}

/*
 * A call that is still open may turn out slow, and its entry must not come after the watermark has
 * passed it. So that is delivered now. When calls are only timed, those that never return are cut.
 */
static void visit_call(struct tally_source *source, size_t place, bool is_abandoned)
{
	struct tally_control *control = source->program.control;
	struct pending_call *shared = &control->pending[place];
	__u64 began = __atomic_load_n(&shared->began, __ATOMIC_ACQUIRE);
	const struct pending_call call = *shared;
	bool sends_calls = source->kind == TALLY_QUICK_CALLS;
	bool is_due = sends_calls ? began <= source->until || is_abandoned
				  : source->has_ended || is_abandoned;

	if (began && !(began & ENTRY_SENT) && is_due &&
	    __atomic_compare_exchange_n(&shared->began, &began,
					sends_calls ? began | ENTRY_SENT : 0, false,
					__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
		if (sends_calls)
			add_edge(source, &call.entry);
		else
			add_cut_call(source, &call);
	}
	if (!is_abandoned)
		return;
	shared->began = 0;
	__atomic_store_n(&control->pending_keys[place], 0, __ATOMIC_RELEASE);
}

static void visit_calls(struct tally_source *source)
{
	const __u64 *keys = source->program.control->pending_keys;

	for (size_t place = 0; place < OPEN_CALLS; place++) {
		uint64_t key = __atomic_load_n(&keys[place], __ATOMIC_ACQUIRE);

		if (key)
			visit_call(source, place, key == ABANDONED);
	}
}

static void count_misses(struct tally_source *source)
{
	source->misses = tally_program_misses(&source->program) - source->misses_before;
}

/*
 * The loss may be of any time since the last drain. Its mark has a buffer to itself and does not
 * wait for the watermark, so that the merge knows of it before it gives the records of that time.
 */
static void write_loss(struct tally_source *source, uint64_t now)
{
	uint64_t total = __atomic_load_n(&source->program.control->lost, __ATOMIC_RELAXED) +
			 source->misses + tally_source_excess_events(source);

	if (total > source->reported)
		made_buffer_lose(&source->buffers, LOSS_BUFFER,
				 (struct cpu_buffer){.covers_all_cpus = true}, now,
				 total - source->reported);
	source->reported = total;
}

static void write_tally(struct tally_source *source, const struct item *item)
{
	const struct tally_slot *tally = &item->tally;
	const struct tally_site *site = &source->program.sites.at[tally->key.site];
	struct own_tally record = {.type = OWN_TYPE_TALLY,
				   .pid = tally->key.pid,
				   .tid = tally->key.tid,
				   .cpu = (int32_t)tally->key.cpu,
				   .event_type = site->format ? site->format->id : 0,
				   .func = source->program.addresses[tally->key.site],
				   .tally = {tally->count, tally->sum, tally->min, tally->max,
					     item->kind == ITEM_CUT_CALL}};

	memcpy(record.comm, tally->key.comm, sizeof(record.comm) - 1);
	made_buffer_put(&source->buffers, TALLY_BUFFER, (struct cpu_buffer){0}, item->ts, &record,
			sizeof(record));
}

static void write_item(struct tally_source *source, const struct item *item)
{
	const struct call_edge *edge = &item->edge;
	unsigned char record[GRAPH_RECORD_SIZE];
	size_t size;

	if (item->kind != ITEM_EDGE)
		write_tally(source, item);
	else if ((size = graph_records_make(&source->graph, edge,
					    source->program.addresses[edge->site], record)))
		made_buffer_put(&source->buffers, FIRST_EDGE_BUFFER + edge->cpu,
				(struct cpu_buffer){.cpu = (int)edge->cpu}, item->ts, record, size);
}

static int earliest_first(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	if (a->ts != b->ts)
		return a->ts < b->ts ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void write_items(struct tally_source *source)
{
	size_t count = 0;

	vec_sort(&source->items, earliest_first);
	while (count < source->items.len &&
	       (source->has_ended || source->items.at[count].ts <= source->until))
		write_item(source, &source->items.at[count++]);
	if (count)
		memmove(source->items.at, source->items.at + count,
			(source->items.len -= count) * sizeof(struct item));
	source->written_until = source->until;
}

void tally_source_drain(struct tally_source *source, struct batch *batch, size_t *cpu_buffers,
			uint64_t until, uint64_t now)
{
	if (!source || !source->has_started)
		return;
	source->until = source->has_ended ? now : until;
	source->taken = 0;
	made_buffers_begin(&source->buffers, source->machine, batch, cpu_buffers);
	if (source->has_ended ||
	    period_of(source, source->written_until + 1) < period_of(source, until + 1))
		empty_slots(source);
	if (source->has_ended && source->program.config.by_site_alone)
		read_counters(source);
	if (source->kind != TALLY_COUNTS)
		visit_calls(source);
	bpf_wakeups_clear(source->wakeups);
	ring_buffer__consume(source->ring);
	if (!source->has_ended)
		count_misses(source);
	write_loss(source, now);
	write_items(source);
}

struct tally_source *tally_source_open(const struct kernel *kernel, const struct spec *spec,
				       const struct resolved_spec *resolved, struct error *err)
{
	struct tally_source *source = mem_zalloc(sizeof(*source));
	struct tally_program *program = &source->program;

	source->machine = &kernel->machine;
	source->kind = spec->tally.kind;
	source->wakeups = -1;
	if (resolve_tally(&program->sites, resolved, kernel, spec, err) < 0 ||
	    (source->kind == TALLY_QUICK_CALLS &&
	     graph_records_init(&source->graph, kernel->formats, err) < 0) ||
	    tally_program_load(program, kernel, spec, &resolved->cgroup, resolved->buffer_size,
			       err) < 0 ||
	    (!spec->dry_run && tally_program_attach(program, err) < 0) ||
	    !own_tally_format_add(kernel->formats, err)) {
		tally_source_free(source);
		return NULL;
	}
	if ((source->ring = ring_buffer__new(program->ring, take_from_ring, source, NULL)) &&
	    (source->wakeups = bpf_wakeups_open(program->ring)) >= 0)
		return source;
	bpf_refuse(err, errno);
	tally_source_free(source);
	return NULL;
}

void tally_source_free(struct tally_source *source)
{
	if (!source)
		return;
	ring_buffer__free(source->ring);
	fd_release(&source->wakeups);
	tally_program_release(&source->program);
	graph_records_release(&source->graph);
	vec_free(&source->items);
	vec_free(&source->buffers);
	free(source);
}

void tally_source_name_functions(const struct tally_source *source, struct symbols *symbols)
{
	const struct tally_program *program = &source->program;
	struct buf text = {0};

	for (size_t i = 0; i < program->sites.len; i++)
		if (program->sites.at[i].function)
			buf_printf(&text, "%016" PRIx64 " T %s\n", program->addresses[i],
				   program->sites.at[i].function);
	if (text.len)
		symbols_parse(symbols, buf_detach(&text));
}

void tally_source_add_task(struct tally_source *source, const struct own_task *task)
{
	if (source && task->role)
		source->program.control->roles[(uint32_t)task->tid % PID_MAX_LIMIT] =
			(uint8_t)task->role;
}

void tally_source_switch(struct tally_source *source, bool on)
{
	if (!source)
		return;
	if (on)
		source->misses_before = tally_program_misses(&source->program);
	__atomic_store_n(&source->program.control->on, on, __ATOMIC_SEQ_CST);
	source->has_started |= on;
	source->has_ended = !on;
	if (!on && source->has_started)
		count_misses(source);
}

void tally_source_detach(struct tally_source *source)
{
	if (source)
		tally_program_detach(&source->program);
}

int tally_source_fd(const struct tally_source *source)
{
	return source ? source->wakeups : -1;
}

uint64_t tally_source_misses(const struct tally_source *source)
{
	return source ? source->misses : 0;
}

uint64_t tally_source_excess_events(const struct tally_source *source)
{
	return source ? 2 * __atomic_load_n(&source->program.control->excess_calls,
					    __ATOMIC_RELAXED)
		      : 0;
}
