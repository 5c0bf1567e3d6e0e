#include "output/view/syscall_summary.h"

#include "base/dict.h"
#include "base/errnos.h"
#include "base/escape.h"

struct error_count {
	int error;
	uint64_t count;
};

struct tally {
	const char *name;
	uint64_t count, errors;
	uint64_t timed; /* how many had a duration */
	uint64_t total, least, most;
	struct {
		VEC(struct error_count);
	} by_error;
};

struct thread {
	int tid; /* 0 for all */
	uint64_t birth;
	char comm[COMM_SIZE];
	uint64_t count;
	struct dict tallies; /* by name, which 32-bit calls share */
};

struct pointers {
	VEC(void *);
};

static void count_error(struct tally *tally, int error)
{
	tally->errors++;
	vec_each(known, &tally->by_error) {
		if (known->error == error) {
			known->count++;
			return;
		}
	}
	vec_push(&tally->by_error, (struct error_count){error, 1});
}

void syscall_summary_add(struct syscall_summary *summary, const struct event *event)
{
	const struct syscall *call = event->syscall;
	const char *name = call->signature->name;
	int tid = summary->sums_threads ? 0 : event->task->tid;
	struct thread *thread = map_get(&summary->threads, (uint32_t)tid);

	if (!thread || (tid && thread->birth != event->task->birth)) {
		map_put(&summary->threads, (uint32_t)tid, thread = mem_zalloc(sizeof(*thread)));
		vec_push(&summary->all, thread);
	}
	struct tally *tally = dict_get(&thread->tallies, name);

	if (!tally)
		dict_put(&thread->tallies, name, tally = mem_zalloc(sizeof(*tally)));
	thread->tid = tid;
	thread->birth = event->task->birth;
	thread->count++;
	memcpy(thread->comm, event->comm, sizeof(thread->comm));
	tally->name = name;
	tally->count++;
	if (syscall_error(call))
		count_error(tally, syscall_error(call));
	if (!syscall_has_duration(call))
		return;
	tally->least = tally->timed++ ? MIN(tally->least, call->duration) : call->duration;
	tally->most = MAX(tally->most, call->duration);
	tally->total += call->duration;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->tid == b->tid)
		return (a->birth > b->birth) - (a->birth < b->birth);
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(void *const *)left, *b = *(void *const *)right;

	return a->total == b->total ? strcmp(a->name, b->name) : a->total < b->total ? 1 : -1;
}

static void print_errors(struct buf *out, const struct tally *tally, bool json)
{
	vec_each(each, &tally->by_error) {
		AUTO(mem) char *number = str_format("%d", each->error);

		buf_puts(out, each == tally->by_error.at ? "" : json ? "," : ", ");
		buf_printf(out, json ? "\"%s\":%llu" : "%s %llu", errno_name(each->error) ?: number,
			   (unsigned long long)each->count);
	}
}

static void print_json(struct buf *out, const struct thread *thread, const struct tally *tally,
		       const struct syscall_summary *summary)
{
	buf_putc(out, '{');
	if (summary->interval)
		buf_printf(out, "\"interval\":%llu,", (unsigned long long)*summary->interval);
	if (thread->tid) {
		buf_printf(out, "\"tid\":%d,\"comm\":", thread->tid);
		escape_json_str(out, thread->comm);
		buf_putc(out, ',');
	}
	buf_printf(out,
		   "\"event\":\"kft:syscall_summary\",\"fields\":{\"name\":\"%s\",\"count\":%llu,"
		   "\"errors\":%llu,\"errnos\":{",
		   tally->name, (unsigned long long)tally->count,
		   (unsigned long long)tally->errors);
	print_errors(out, tally, true);
	buf_putc(out, '}');
	if (tally->timed)
		buf_printf(out, ",\"total\":%llu,\"min\":%llu,\"avg\":%llu,\"max\":%llu",
			   (unsigned long long)tally->total, (unsigned long long)tally->least,
			   (unsigned long long)(tally->total / tally->timed),
			   (unsigned long long)tally->most);
	buf_puts(out, summary->is_incomplete ? ",\"incomplete\":true}}\n" : "}}\n");
}

static void add_row(struct table *table, const struct tally *tally)
{
	AUTO(buf) struct buf errors = {0};

	print_errors(&errors, tally, false);
	table_add(table, (const union cell[]){
				 {.text = tally->name},
				 {.number = (int64_t)tally->count},
				 {.number = (int64_t)tally->errors},
				 {.number = tally->timed ? (int64_t)tally->total : NO_NUMBER},
				 {.number = tally->timed ? (int64_t)tally->least : NO_NUMBER},
				 {.number = tally->timed ? (int64_t)(tally->total / tally->timed)
							 : NO_NUMBER},
				 {.number = tally->timed ? (int64_t)tally->most : NO_NUMBER},
				 {.text = errors.len ? buf_str(&errors) : NULL},
			 });
}

static void print_table(struct writer *out, const struct thread *thread,
			const struct pointers *tallies, bool with_errors)
{
	static const struct column columns[] = {
		{"name", "SYSCALL", COLUMN_TEXT},
		{"count", "CALLS", COLUMN_NUMBER},
		{"errors", "ERRORS", COLUMN_NUMBER},
		{"total", "TOTAL", COLUMN_TIME},
		{"min", "MIN", COLUMN_TIME},
		{"avg", "AVG", COLUMN_TIME},
		{"max", "MAX", COLUMN_TIME},
		{"errnos", "ERRNOS", COLUMN_TEXT},
		{0},
	};
	AUTO(table)
	struct table table = {.columns = columns,
			      .out = out,
			      .text_columns = ARRAY_SIZE(columns) - 2 + with_errors};

	buf_putc(&out->buf, '\n');
	escape_text_str(&out->buf, thread->tid ? thread->comm : "all threads");
	if (thread->tid)
		buf_printf(&out->buf, "/%d", thread->tid);
	buf_printf(&out->buf, ": %llu call%s\n", (unsigned long long)thread->count,
		   thread->count == 1 ? "" : "s");
	vec_each(tally, tallies)
		add_row(&table, *tally);
	table_finish(&table);
}

void syscall_summary_print(const struct syscall_summary *summary, struct writer *out, bool json)
{
	struct pointers threads = {0};

	vec_each(thread, &summary->all)
		vec_push(&threads, *thread);
	vec_sort(&threads, compare_threads);
	vec_each(each, &threads) {
		const struct thread *thread = *each;
		struct pointers tallies = {0};

		vec_each(entry, &thread->tallies)
			vec_push(&tallies, (*entry)->value);
		vec_sort(&tallies, compare_tallies);
		for (size_t i = 0; json && i < tallies.len; i++)
			print_json(&out->buf, thread, tallies.at[i], summary);
		if (!json)
			print_table(out, thread, &tallies, summary->with_errors);
		vec_free(&tallies);
		writer_step(out);
	}
	if (summary->is_incomplete && !json)
		buf_puts(&out->buf, "\nincomplete: events were lost\n");
	vec_free(&threads);
}

void syscall_summary_release(struct syscall_summary *summary)
{
	vec_each(each, &summary->all) {
		struct thread *thread = *each;

		vec_each(entry, &thread->tallies)
			vec_free(&((struct tally *)(*entry)->value)->by_error);
		dict_release_values(&thread->tallies);
		free(thread);
	}
	vec_free(&summary->all);
	map_release(&summary->threads);
}
