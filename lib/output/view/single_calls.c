#include "output/view/single_calls.h"

#include <inttypes.h>

#include "aggregate/open_calls.h"
#include "event/unknown.h"

void single_calls_take(struct slowest_calls *calls, const struct event *leave,
		       const struct label *caller, uint64_t self)
{
	uint64_t duration = leave->exit_lost ? 0 : leave->duration;

	if (!slowest_calls_offer(calls, duration, call_is_cut(leave)))
		return;
	struct single_call call = {.duration = duration,
				   .is_cut = call_is_cut(leave),
				   .is_timed = !leave->exit_lost,
				   .self = self,
				   .start = leave->call->start.ts,
				   .caller = caller,
				   .tid = leave->task->tid,
				   .cpu = leave->call->start.cpu};

	memcpy(call.comm, leave->comm, sizeof(call.comm));
	slowest_calls_add(calls, &call);
}

static int print_call(struct table *table, const struct single_call *call,
		      const struct output *view)
{
	int lacks = view->display->lacks;
	bool is_text = table->format == TABLE_TEXT;
	AUTO(buf) struct buf seconds = {0};
	union cell start = {.number = lacks & LACKS_CALL_TIMES ? NO_NUMBER : (int64_t)call->start};

	buf_seconds(&seconds, call->start);
	if (is_text)
		start.text = lacks & LACKS_CALL_TIMES ? NULL : str_trim(buf_str(&seconds));
	return table_add(table,
			 (union cell[]){
				 {.number = single_call_duration(call)},
				 {.number = single_call_self(call)},
				 start,
				 {.text = is_unknown_tid(call->tid) ? NULL : call->comm},
				 {.number = is_unknown_tid(call->tid) ? NO_NUMBER : call->tid},
				 {.number = lacks & LACKS_CPUS ? NO_NUMBER : call->cpu},
				 {.text = call->caller->text},
				 {.flag = call->is_cut},
				 {.flag = view->gaps},
			 });
}

void single_calls_print(struct slowest_calls *calls, const struct output *view)
{
	const struct column columns[] = {
		{"duration", "DURATION", COLUMN_TIME},
		{"self", "SELF", COLUMN_TIME},
		{"ts", "START", view->format == TABLE_TEXT ? COLUMN_TEXT : COLUMN_NUMBER},
		{"comm", "COMM", COLUMN_TEXT},
		{"tid", "TID", COLUMN_NUMBER},
		{"cpu", "CPU", COLUMN_NUMBER},
		{"caller", "CALLER", COLUMN_TEXT},
		{"cut", NULL, COLUMN_FLAG},
		{"incomplete", NULL, COLUMN_FLAG},
		{0},
	};
	AUTO(table)
	struct table table = output_table(view, columns, ARRAY_SIZE(columns) - 3, NULL, NULL);

	slowest_calls_sort(calls);
	vec_each(call, calls)
		if (print_call(&table, call, view) < 0)
			return;
	table_finish(&table);
	if (view->format != TABLE_TEXT)
		return;
	if (calls->offered > calls->len || calls->cut)
		buf_putc(&view->out->buf, '\n');
	if (calls->offered > calls->len)
		buf_printf(&view->out->buf, "the %zu slowest of %" PRIu64 " calls\n", calls->len,
			   calls->offered);
	if (calls->cut)
		buf_printf(&view->out->buf,
			   "%" PRIu64 " cut call%s, with an end not seen and so no self time\n",
			   calls->cut, plural(calls->cut));
}
