/* Small pieces of text that several panes print. */
#include <inttypes.h>

#include "cmd/browse/browser.h"
#include "event/unknown.h"

void command_add_label(struct strings *words, const char *option, const struct label *label)
{
	struct buf name = {0};

	label_print(&name, label);
	strings_add(words, option);
	vec_push(words, buf_detach(&name));
}

void command_add_filters(struct strings *words, const struct browser *browser,
			 struct subject subject, const char *except)
{
	bool has_task = subject.task && !is_unknown_tid(subject.task->id.tid);
	/* Each CPU has an idle task, and they all have the id 0. */
	bool has_cpu = has_task && !subject.task->id.tid && subject.is_one_call &&
		       !(browser->index->output.display->lacks & LACKS_CPUS);
	AUTO(mem)
	char *replaced = str_format("%s %s %s", except ?: "", has_task ? "pid tid no-inherit" : "",
				    has_cpu ? "cpu" : "");

	if (except)
		reading_copy_options(browser->reading, replaced, words);
	if (has_task) {
		strings_add(words, "--tid");
		strings_addf(words, "%d", subject.task->id.tid);
		strings_add(words, has_cpu ? "-C" : "--no-inherit");
	}
	if (has_cpu)
		strings_addf(words, "%" PRIu64, subject.cpu);
}

void command_add_time(struct strings *words, uint64_t from, uint64_t to)
{
	struct buf range = {0};

	buf_exact_seconds(&range, from);
	buf_putc(&range, ',');
	if (to != UINT64_MAX)
		buf_exact_seconds(&range, to);
	strings_add(words, "--time");
	vec_push(words, buf_detach(&range));
}

void print_task(struct buf *out, const char *comm, struct shown_tid id)
{
	buf_printf(out, "%s-", comm);
	column_tid(out, id);
}

void print_time_cell(struct buf *out, int64_t ns)
{
	AUTO(buf) struct buf time = {0};

	if (ns != NO_NUMBER)
		buf_duration(&time, ns);
	buf_printf(out, " %*s", CELL_WIDTH - 1, time.len ? buf_str(&time) : "-");
}
