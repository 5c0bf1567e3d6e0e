/* Small pieces of text that several panes print. */
#include <inttypes.h>

#include "cmd/browse/browser.h"

void command_begin(struct strings *words, const struct browser *browser, const char *view)
{
	strings_add(words, view);
	reading_copy_options(browser->reading, "", words);
}

void command_add_label(struct strings *words, const char *option, const struct label *label)
{
	struct buf name = {0};

	label_print(&name, label);
	strings_add(words, option);
	vec_push(words, buf_detach(&name));
}

void command_add_task(struct strings *words, const struct indexed_task *task)
{
	strings_add(words, "--tid");
	strings_addf(words, "%d", task->id.tid);
	strings_add(words, "--no-inherit");
}

void command_add_time(struct strings *words, uint64_t from, uint64_t to)
{
	struct buf range = {0};

	buf_printf(&range, "%" PRIu64 ".%09" PRIu64 ",", from / NS_PER_S, from % NS_PER_S);
	if (to != UINT64_MAX)
		buf_printf(&range, "%" PRIu64 ".%09" PRIu64, to / NS_PER_S, to % NS_PER_S);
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
