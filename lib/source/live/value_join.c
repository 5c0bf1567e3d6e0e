#include "source/live/value_join.h"

#include "kernel/procfs.h"

/* With this lead in votes, the order is final, so that a series of missed hits cannot flip it. */
#define DECIDING_VOTES 16
#define FIRST_CAP 1024
/* The minimum time for which a hit is kept, even at high event rates. */
#define MIN_WINDOW NS_PER_MS

struct hit {
	uint64_t ts;
	uint64_t key;
	uint64_t next;	  /* the next hit with the same key, or 0 */
	uint64_t lost_at; /* the time of the last loss before this hit */
	bool is_taken;
	bool follows_entry; /* it is the first hit after an entry record */
};

void value_join_init(struct value_join *join, const struct machine *machine,
		     const struct formats *formats, const struct probed *probed)
{
	*join = (struct value_join){
		.merge = merge_new(machine),
		.machine = machine,
		.formats = formats,
		.is_sampled = probed->is_sampled,
		.sampled.checks_tids = probed->is_sampled && procfs_ids_are_global(),
		.entries = {.is_probed = probed->entries, .first = 1, .end = 1},
		.returns = {
			.is_probed = probed->returns || probed->is_sampled, .first = 1, .end = 1}};
	vec_each(name, &probed->functions)
		dict_put(&join->functions, *name, join);
	/* Such a kprobe's trap is slow, so the next call's hit can be nearer than a call's own. */
	if (host_arch->kprobes_come_first && probed->functions.len) {
		join->entries.votes = -DECIDING_VOTES;
		join->returns.votes = DECIDING_VOTES;
	}
}

static void hits_release(struct hits *hits)
{
	free(hits->ring);
	free(hits->values);
	map_release(&hits->newest);
	map_release(&hits->oldest);
}

void value_join_release(struct value_join *join)
{
	if (join->merge)
		merge_free(join->merge);
	dict_release(&join->functions);
	map_release(&join->function_ids);
	return_join_release(&join->sampled);
	hits_release(&join->entries);
	hits_release(&join->returns);
}

static struct hit *hit_at(const struct hits *hits, uint64_t number)
{
	return &hits->ring[number & (hits->cap - 1)];
}

static uint64_t *values_of(const struct hits *hits, const struct hit *hit)
{
	return &hits->values[(size_t)(hit - hits->ring) * hits->count];
}

static uint64_t number_in(const struct map *map, uint64_t key)
{
	return (uintptr_t)map_get(map, key);
}

static void set_number(struct map *map, uint64_t key, uint64_t number)
{
	if (number)
		map_put(map, key, (void *)(uintptr_t)number); // NOLINT(performance-no-int-to-ptr)
	else
		map_remove(map, key);
}

/* Packs a function's id (24 bits), a tid (22, the kernel's limit), a CPU (16) and a context (2). */
static uint64_t key_of(struct value_join *join, uint64_t func, int tid, int cpu, unsigned int flags)
{
	uint64_t start = names_start_of(join->names, func);
	uint64_t id = number_in(&join->function_ids, start);

	if (!id) {
		id = join->function_ids.len + 1;
		set_number(&join->function_ids, start, id);
	}
	return id << 40 | (uint64_t)tid << 18 | (uint64_t)cpu << 2 | (uint64_t)context_level(flags);
}

static void expire(struct hits *hits, uint64_t before)
{
	for (; hits->first < hits->end && hit_at(hits, hits->first)->ts < before; hits->first++) {
		const struct hit *hit = hit_at(hits, hits->first);

		if (number_in(&hits->oldest, hit->key) == hits->first)
			set_number(&hits->oldest, hit->key, hit->next);
		if (!hit->next)
			map_remove(&hits->newest, hit->key);
	}
}

static void grow(struct hits *hits)
{
	struct hits old = *hits;

	hits->cap = MAX(old.cap * 2, FIRST_CAP);
	hits->ring = mem_resize(NULL, hits->cap, sizeof(*hits->ring));
	hits->values = mem_resize(NULL, hits->cap * hits->count + 1, sizeof(*hits->values));
	for (uint64_t number = old.first; number < old.end; number++) {
		*hit_at(hits, number) = *hit_at(&old, number);
		memcpy(values_of(hits, hit_at(hits, number)), values_of(&old, hit_at(&old, number)),
		       hits->count * sizeof(*hits->values));
	}
	free(old.ring);
	free(old.values);
}

/* The kernel's own fields come first, and their names start with two underscores. */
static void learn_format(struct hits *hits, const struct format *format)
{
	hits->format = format;
	hits->func = format_field(format, "__probe_func") ?: format_field(format, "__probe_ip");
	hits->first_field = format->common_count;
	while (hits->first_field < format->field_count &&
	       str_starts(format->fields[hits->first_field].name, "__"))
		hits->first_field++;
	hits->count = MIN(format->field_count - hits->first_field, MAX_ARGS);
}

static struct hits *hits_for(struct value_join *join, int type)
{
	if (join->returns.format && join->returns.format->id == type)
		return &join->returns;
	if (join->entries.format && join->entries.format->id == type)
		return &join->entries;
	const struct format *format = formats_by_id(join->formats, type);
	struct hits *hits = !format			       ? NULL
			    : own_is(format, OWN_RETURN_PROBE) ? &join->returns
			    : own_is(format, OWN_ENTRY_PROBE)  ? &join->entries
							       : NULL;

	if (hits)
		learn_format(hits, format);
	return hits;
}

static void add_hit(struct value_join *join, const struct record *record)
{
	const unsigned char *data = record->data;
	struct hits *hits =
		hits_for(join, (int)machine_number(join->machine, data + COMMON_TYPE, 2, false));

	if (!hits)
		return;
	struct payload payload = {hits->format, data, record->size};
	uint64_t key = key_of(join, payload_number(&payload, hits->func),
			      (int)machine_number(join->machine, data + COMMON_PID, 4, true),
			      record->cpu_buffer->cpu, data[COMMON_FLAGS]);
	uint64_t before = number_in(&hits->newest, key);

	if (hits->end - hits->first == hits->cap)
		grow(hits);
	struct hit *hit = hit_at(hits, hits->end);

	*hit = (struct hit){.ts = record->ts, .key = key, .lost_at = join->lost_at};
	for (size_t i = 0; i < hits->count; i++)
		values_of(hits, hit)[i] =
			payload_number(&payload, &hits->format->fields[hits->first_field + i]);
	if (before)
		hit_at(hits, before)->next = hits->end;
	if (!number_in(&hits->oldest, key))
		set_number(&hits->oldest, key, hits->end);
	set_number(&hits->newest, key, hits->end++);
}

/* `reached` is how far the buffer has been read, which may be short of `now`. */
static bool has_room(struct hits *hits, uint64_t now, uint64_t reached)
{
	uint64_t time = MIN(now, reached);

	expire(hits, time - MIN(time, VALUE_WINDOW));
	if (hits->end - hits->first == MAX_HITS)
		expire(hits, time - MIN(time, MIN_WINDOW));
	return hits->end - hits->first < MAX_HITS;
}

static void read_ahead(struct value_join *join, uint64_t now)
{
	struct record record = {.ts = now};

	while (has_room(&join->entries, now, record.ts) &&
	       has_room(&join->returns, now, record.ts) &&
	       merge_next(join->merge, now + MIN(VALUE_WINDOW, UINT64_MAX - now), &record)) {
		if (record.data)
			add_hit(join, &record);
		else
			join->lost_at = record.ts;
	}
}

void value_join_expire(struct value_join *join, struct names *names, uint64_t ts)
{
	join->names = names;
	if (!join->is_sampled) {
		read_ahead(join, ts);
		return;
	}
	return_join_read(&join->sampled, join->merge, ts);
	join->lost_at = join->sampled.lost_at;
}

/* Skips the hits up to `ts`. Returns the last of them, and the first hit after `ts`. */
static void skip_hits(struct hits *hits, uint64_t key, uint64_t ts, struct hit **before,
		      struct hit **after)
{
	uint64_t first = number_in(&hits->oldest, key), number = first;

	for (*before = NULL; number && hit_at(hits, number)->ts <= ts; number = (*before)->next)
		*before = hit_at(hits, number);
	*after = number ? hit_at(hits, number) : NULL;
	if (number != first)
		set_number(&hits->oldest, key, number);
}

static bool is_of_same_function(const void *context, const struct record *record)
{
	const struct event *event = context;
	const struct payload *own = &event->payload;
	const struct payload other = {own->format, record->data, record->size};

	return memcmp(own->data + COMMON_PID, other.data + COMMON_PID, 4) == 0 &&
	       payload_number(&other, format_field(own->format, "func")) == event->call->func;
}

/* A hit that comes after the function's next record is not this record's, however near it is. */
static bool is_too_late(const struct value_join *join, const struct event *event,
			const struct hit *hit)
{
	return join->graph && event->payload.format &&
	       merge_cpu_buffer_has(join->graph, hit->ts, is_of_same_function, event);
}

static struct hit *choose(struct hits *hits, uint64_t ts, struct hit *before, struct hit *after)
{
	before = before && !before->is_taken ? before : NULL;
	after = after && after->lost_at <= ts ? after : NULL;
	if (abs(hits->votes) < DECIDING_VOTES && (before || after)) {
		/* The first call runs on cold paths, so its own hit may not be the nearest. */
		bool is_own = !hits->has_voted && before && before->follows_entry;

		hits->votes +=
			!is_own && after && (!before || after->ts - ts < ts - before->ts) ? 1 : -1;
		hits->has_voted = true;
	}
	return hits->votes > 0 ? after : hits->votes < 0 ? before : NULL;
}

/*
 * Takes a record that is not of these hits' kind. No hit crosses it, so an earlier one cannot match
 * a later record. If an earlier record has taken a later hit, that was wrong, and so was its vote.
 */
static void pass_record(struct hits *hits, uint64_t key, uint64_t ts, bool is_entry)
{
	struct hit *before, *after;

	skip_hits(hits, key, ts, &before, &after);
	if (!after)
		return;
	hits->votes -= after->is_taken && hits->votes < DECIDING_VOTES;
	after->is_taken = false;
	after->follows_entry = is_entry;
}

/* Returns how many values to expect. Arguments cannot be shown without a prototype. */
static size_t expected_values(struct value_join *join, struct name *function, bool is_entry)
{
	const struct prototype *prototype = names_prototype(join->names, function);

	if (!(is_entry ? &join->entries : &join->returns)->is_probed)
		return 0;
	if (is_entry)
		return prototype ? prototype->count : 0;
	return !prototype || prototype->result.kind != VALUE_VOID;
}

bool value_join_find(struct value_join *join, struct names *names, const struct event *event,
		     struct call_args *values)
{
	struct name *function = names_get(names, event->call->func);

	if (join->functions.len && !dict_find(&join->functions, function->text, function->len))
		return false;
	join->names = names;
	bool is_entry = event->kind == EVENT_ENTER;

	if (join->is_sampled) {
		values->count =
			return_join_find(&join->sampled, join->merge, event, values->values);
		join->lost_at = join->sampled.lost_at;
		return !(event->at.flags & FLAG_NMI) && expected_values(join, function, is_entry);
	}
	struct hits *hits = is_entry ? &join->entries : &join->returns;
	uint64_t ts = event->at.ts;
	uint64_t key =
		key_of(join, event->call->func, event->task->tid, event->at.cpu, event->at.flags);
	struct hit *before, *after;

	read_ahead(join, ts);
	pass_record(is_entry ? &join->returns : &join->entries, key, ts, is_entry);
	skip_hits(hits, key, ts, &before, &after);
	if (after && abs(hits->votes) < DECIDING_VOTES && is_too_late(join, event, after))
		after = NULL;
	struct hit *hit = choose(hits, ts, before, after);
	size_t due = expected_values(join, function, is_entry);

	values->count = hit ? MIN(hits->count, due) : 0;
	if (hit) {
		hit->is_taken = true;
		memcpy(values->values, values_of(hits, hit), values->count * sizeof(uint64_t));
	}
	return due;
}
