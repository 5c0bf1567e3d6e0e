#include "aggregate/profile.h"

const struct word profile_column_words[] = {
	{"func", NULL}, {"count", NULL}, {"total", NULL}, {"self", NULL}, {"avg", NULL},
	{"min", NULL},	{"max", NULL},	 {"p50", NULL},	  {"p99", NULL},  {0},
};

static struct profile_entry *entry_of(struct profile *profile, const struct label *label,
				      uint32_t by)
{
	uint64_t id = (uint64_t)by << 32 | label->id;
	struct profile_entry *entry = map_get(&profile->entries, id);

	if (!entry) {
		entry = mem_zalloc(sizeof(*entry));
		entry->label = label;
		entry->by = by;
		map_put(&profile->entries, id, entry);
	}
	return entry;
}

static void add_batch(struct duration_batch *batch)
{
	for (size_t i = 0; i < batch->len; i++)
		__builtin_prefetch(log_histogram_step(batch->at[i].histogram, batch->at[i].ns), 1);
	for (size_t i = 0; i < batch->len; i++)
		log_histogram_add(batch->at[i].histogram, batch->at[i].ns);
	batch->len = 0;
}

static void add_duration(struct duration_batch *batch, struct profile_entry *entry, uint64_t ns)
{
	batch->at[batch->len].histogram = &entry->durations;
	batch->at[batch->len].ns = MIN(ns, INT64_MAX);
	if (++batch->len == ARRAY_SIZE(batch->at))
		add_batch(batch);
}

static void count_entry(void *self, struct open_call *call, const struct open_call *caller)
{
	struct profile *profile = self;

	(void)caller;
	while (profile->by_label.len <= call->label->id)
		vec_push(&profile->by_label, NULL);
	struct profile_entry **entry = &profile->by_label.at[call->label->id];

	call->tally = *entry = *entry ?: entry_of(profile, call->label, 0);
	(*entry)->open++;
}

/* Recursion counts once. A call's `inner` is what its function's total has got from under it. */
static void tell_outer_call(struct profile *profile, struct open_call *call, uint64_t counted)
{
	for (struct open_call *outer = call; (outer = open_call_caller(&profile->open, outer));) {
		if (outer->tally == call->tally) {
			outer->inner = sum_of(outer->inner, counted);
			return;
		}
	}
}

const struct label *profile_caller(const struct profile *profile, struct open_call *call)
{
	const struct open_call *caller = open_call_caller(&profile->open, call);

	return caller ? caller->label : label_of_root(profile->open.labeller);
}

static bool is_within_same_pair(const struct profile *profile, struct open_call *call)
{
	const struct label *caller = profile_caller(profile, call);

	for (struct open_call *outer = call; (outer = open_call_caller(&profile->open, outer));)
		if (outer->label == call->label && profile_caller(profile, outer) == caller)
			return true;
	return false;
}

static void count_exit(void *self, struct open_call *call, const struct ended_call *ended)
{
	struct profile *profile = self;
	uint32_t by =
		profile->by_caller ? (uint32_t)profile_caller(profile, call)->id + 1 : ended->by;
	struct profile_entry *entered = call->tally;
	struct profile_entry *entry = by ? entry_of(profile, call->label, by) : entered;

	profile->has_calls = true;
	entry->total = sum_of(entry->total, ended->total - MIN(call->inner, ended->total));
	if (profile->by_caller && (entered->open == 1 || !is_within_same_pair(profile, call)))
		entry->pair_total = sum_of(entry->pair_total, ended->total);
	entry->self = sum_of(entry->self, ended->self);
	if (ended->is_whole)
		add_duration(&profile->batch, entry, ended->duration);
	if (ended->is_cut)
		entry_of(profile, ended->label, by)->cut++;
	if (--entered->open)
		tell_outer_call(profile, call, ended->total);
}

void profile_init(struct profile *profile, const struct sink *sink, struct labeller *labeller,
		  bool by_caller)
{
	static const struct call_counter counter = {count_entry, count_exit};

	*profile = (struct profile){.open = {sink, labeller, &counter, .aggregate = profile},
				    .by_caller = by_caller};
}

static void add_entry(struct profile_entry *to, const struct profile_entry *from, uint64_t total)
{
	to->total = sum_of(to->total, total);
	to->self = sum_of(to->self, from->self);
	to->cut += from->cut;
	log_histogram_merge(&to->durations, &from->durations);
}

void profile_merge(struct profile *profile, struct profile *other)
{
	add_batch(&other->batch);
	profile->has_calls |= other->has_calls;
	map_each(slot, &other->entries) {
		const struct profile_entry *from = slot->value;
		const struct label *label =
			labels_adopt(profile->open.labeller->labels, from->label);

		add_entry(entry_of(profile, label, 0), from, from->total);
	}
}

/* The open calls point at their entries, so those stay. */
void profile_reset(struct profile *profile)
{
	map_each(slot, &profile->entries) {
		struct profile_entry *entry = slot->value;

		log_histogram_release(&entry->durations);
		*entry = (struct profile_entry){entry->label, entry->by, .open = entry->open};
	}
	profile->batch.len = 0;
	profile->has_calls = false;
}

void profile_release(struct profile *profile)
{
	profile_reset(profile);
	map_release_values(&profile->entries);
	vec_free(&profile->by_label);
	open_calls_release(&profile->open);
}

bool call_choice_has(struct call_choice choice, const struct label *func,
		     const struct label *caller)
{
	return (!choice.func || label_is(func, choice.func, choice.is_exact)) &&
	       (!choice.caller || label_is(caller, choice.caller, choice.is_exact));
}

static void add_row(struct profile_rows *rows, const struct profile_entry *entry)
{
	const struct log_histogram *durations = &entry->durations;
	struct profile_row row = {entry->label,
				  entry->by,
				  entry->cut,
				  {[PROFILE_COUNT] = (int64_t)durations->count,
				   [PROFILE_TOTAL] = (int64_t)entry->total,
				   [PROFILE_SELF] = (int64_t)entry->self}};

	for (size_t i = PROFILE_AVG; i < PROFILE_COLUMNS; i++)
		row.figures[i] = NO_NUMBER;
	if (durations->count) {
		row.figures[PROFILE_AVG] = (int64_t)log_histogram_average(durations);
		row.figures[PROFILE_MIN] = (int64_t)durations->min;
		row.figures[PROFILE_MAX] = (int64_t)durations->max;
		row.figures[PROFILE_P50] = (int64_t)log_histogram_percentile(durations, 50);
		row.figures[PROFILE_P99] = (int64_t)log_histogram_percentile(durations, 99);
	}
	if (durations->count || entry->cut)
		vec_push(rows, row);
}

void profile_rows_get(struct profile_rows *rows, struct profile *profile)
{
	add_batch(&profile->batch);
	rows->len = rows->cut = 0;
	map_each(slot, &profile->entries) {
		const struct profile_entry *entry = slot->value;

		rows->cut += entry->cut;
		if (entry->label->kind != LABEL_GAP)
			add_row(rows, entry);
	}
}

void profile_rows_choose(struct profile_rows *rows, struct profile *profile,
			 struct call_choice choice)
{
	AUTO(profile) struct profile groups = {0};

	add_batch(&profile->batch);
	rows->len = rows->cut = 0;
	map_each(slot, &profile->entries) {
		const struct profile_entry *entry = slot->value;
		const struct label *caller =
			entry->by ? profile->open.labeller->labels->at[entry->by - 1] : NULL;

		if (!caller || !call_choice_has(choice, entry->label, caller))
			continue;
		rows->cut += entry->cut;
		if (entry->label->kind != LABEL_GAP)
			add_entry(entry_of(&groups, choice.func ? caller : entry->label, 0), entry,
				  choice.func || choice.caller ? entry->pair_total : entry->total);
	}
	map_each(slot, &groups.entries)
		add_row(rows, slot->value);
}

int profile_row_compare(const struct profile_row *a, const struct profile_row *b,
			enum profile_column sort)
{
	if (a->figures[sort] != b->figures[sort])
		return a->figures[sort] < b->figures[sort] ? 1 : -1;
	return label_compare(a->label, b->label);
}

void profile_rows_release(struct profile_rows *rows)
{
	vec_free(rows);
}
