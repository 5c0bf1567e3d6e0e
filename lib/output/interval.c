#include "output/interval.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/units.h"
#include "output/output.h"

#define CLEAR_SCREEN "\033[H\033[2J"

int set_interval(const struct option_spec *option, const char *text, struct error *err)
{
	struct interval *interval = option->target;

	if (parse_time(text, NS_PER_S, &interval->length, err) < 0)
		return -1;
	if (interval->length)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "an interval cannot be empty");
	return error_hint(err, "give a time such as 1s");
}

static bool redraws(const struct output *output)
{
	return output->format == TABLE_TEXT && !output->interval.scrolls &&
	       !output->stage.pipeline->spec->input && isatty(output->out->fd);
}

static void print_table(struct output *output, const char *before, bool has_rows)
{
	AUTO(buf) struct buf time = {0};

	buf_seconds(&time, output->interval.start);
	if (output->format == TABLE_TEXT)
		buf_printf(&output->out->buf, "%sfrom %s:\n", before, str_trim(buf_str(&time)));
	if (has_rows)
		output->type->finish(output);
	output->interval.has_printed |= has_rows;
}

/* The largest rows are first, so a table that is taller than the terminal loses its end. */
static void redraw(struct output *output, bool has_rows)
{
	struct writer *terminal = output->out;
	struct writer whole = {.fd = -1, .color = terminal->color};
	struct winsize size = {0};
	size_t lines = 0, kept = 0;

	output->out = &whole;
	print_table(output, CLEAR_SCREEN, has_rows);
	output->out = terminal;
	ioctl(terminal->fd, TIOCGWINSZ, &size);
	/* One line is for the cursor, and one says how many are left out. */
	size_t room = size.ws_row > 2 ? size.ws_row - 2U : SIZE_MAX - 1;

	for (size_t at = 0; at < whole.buf.len; at++)
		if (whole.buf.data[at] == '\n' && ++lines == room)
			kept = at + 1;
	buf_add(&terminal->buf, whole.buf.data, lines > room + 1 ? kept : whole.buf.len);
	if (lines > room + 1)
		buf_printf(&terminal->buf, "... %zu more lines\n", lines - room);
	writer_release(&whole);
}

static const char *separator(const struct output *output)
{
	return output->interval.has_printed || output->interval.scrolls ? "\n" : "";
}

/* The last table is whole. If it is empty, the one before it stays on a terminal. */
void interval_finish(struct output *output)
{
	if (output->type->has_rows(output))
		print_table(output, redraws(output) ? CLEAR_SCREEN : separator(output), true);
}

bool interval_has_loss(const struct output *output)
{
	uint64_t lost_until = merge_lost_until(output->stage.pipeline->source->merge);

	return output->interval.length && lost_until && lost_until >= output->interval.start;
}

static void end_interval(struct output *output)
{
	bool has_rows = output->type->has_rows(output);

	output->gaps = interval_has_loss(output) ? "events were lost" : NULL;
	if (redraws(output))
		redraw(output, has_rows);
	else if (has_rows)
		print_table(output, separator(output), true);
	output->gaps = NULL;
	output->type->reset(output);
}

static void move_to(struct output *output, uint64_t time)
{
	struct interval *interval = &output->interval;

	if (interval->has_begun && time - MIN(time, interval->start) < interval->length)
		return;
	if (interval->has_begun)
		end_interval(output);
	interval->start = time - time % interval->length;
	interval->has_begun = true;
}

static void on_event(void *self, const struct event *event)
{
	struct output *output = self;

	move_to(output, event->at.ts);
	output->type->stage.event(output, event);
}

void interval_start(struct output *output)
{
	output->stage.sink.event = on_event;
}

void interval_advance(struct output *output, uint64_t time)
{
	/* The end of the trace comes as the largest times, before the calls that it cuts. */
	if (output->interval.has_begun && time <= INT64_MAX)
		move_to(output, time);
}
