/* What the browser says of the row of the trace that a cursor is on. */
#include <inttypes.h>

#include "cmd/browse/browser.h"

/* A remark stands for the call or event that it is about. */
static const struct cursor_step *event_step(const struct cursor *cursor)
{
	const struct cursor_step *step = vec_last(cursor);

	while (step->row.flags & ROW_REMARK)
		step--;
	return step;
}

struct subject subject_at(const struct browser *browser, const struct cursor *cursor)
{
	const struct cursor_step *step = event_step(cursor);

	/* Any other event stands for the call that it is in. */
	if (!step->row.func && !(step->row.flags & ROW_SYSCALL) && step[-1].row.func)
		step--;
	const struct row *row = &step->row;
	const struct label *func = index_function(browser->index, row);

	return (struct subject){
		.func = func && func->kind != LABEL_GAP ? func : NULL,
		.task = index_task(browser->index, row),
		.is_one_call = func || row->flags & ROW_SYSCALL,
		.cpu = row->cpu,
		.from = row->start - (func ? 0 : MIN(row->start, row->duration)),
		.to = row->flags & ROW_OPEN ? UINT64_MAX : row->start + row->span,
	};
}

void print_row_time(struct buf *out, const struct browser *browser, const struct row *row)
{
	unsigned int lacks = row->func ? LACKS_CALL_TIMES : LACKS_TIMES;
	AUTO(buf) struct buf time = {0};

	if (row->flags & ROW_REMARK || browser->index->output.display->lacks & lacks)
		return;
	column_timestamp(&time,
			 &(struct event_header){.ts = row->start,
						.instance = &(struct instance){
							.counts_ticks = row->flags & ROW_TICKS}});
	buf_puts(out, str_trim(buf_str(&time)));
}

static void print_facts(struct buf *out, const struct browser *browser, const struct cursor *cursor)
{
	const struct cursor_step *step = event_step(cursor);
	const struct row *row = &step->row;
	const struct indexed_task *task = index_task(browser->index, row);
	AUTO(buf) struct buf time = {0};

	if (task)
		print_task(out, task->comm, task->id);
	if (!(browser->index->output.display->lacks & LACKS_CPUS))
		buf_printf(out, "%sCPU %" PRIu64, task ? ", " : "", row->cpu);
	print_row_time(&time, browser, row);
	if (time.len)
		buf_printf(out, ", at %s", buf_str(&time));
	if (row->flags & ROW_CUT)
		buf_printf(out, ", its %s was not seen", row->flags & ROW_TIMED ? "entry" : "exit");
	if (row->flags & ROW_WHOLE && row->flags & ROW_TIMED) {
		buf_puts(out, ", self ");
		buf_duration(out, (int64_t)MIN(row->self, INT64_MAX));
	}
	for (const char *joint = ", in "; (--step)->row.func; joint = " < ")
		buf_printf(out, "%s%s", joint, index_function(browser->index, &step->row)->text);
}

void describe_row(const struct browser *browser, const struct cursor *cursor, bool with_text,
		  struct strings *details)
{
	AUTO(buf) struct buf text = {0};
	AUTO(buf) struct buf facts = {0};

	if (with_text) {
		index_print_row(&text, browser->index, cursor_row(cursor));
		strings_add(details, buf_str(&text));
	}
	print_facts(&facts, browser, cursor);
	strings_add(details, buf_str(&facts));
}
