#include "output/interval.h"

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
	return output->format == TABLE_TEXT && output->out->is_terminal &&
	       !output->stage.pipeline->spec->input;
}

void interval_print(struct output *output)
{
	struct interval *interval = &output->interval;
	struct buf *out = &output->out->buf;
	AUTO(buf) struct buf time = {0};
	struct error lack;
	bool has_rows = output->type->stage.check(output, &lack) == 0;

	if (!has_rows && !(redraws(output) && interval->has_begun))
		return;
	buf_seconds(&time, interval->start);
	if (output->format == TABLE_TEXT)
		buf_printf(out, "%sfrom %s:\n",
			   redraws(output)	   ? CLEAR_SCREEN
			   : interval->has_printed ? "\n"
						   : "",
			   str_trim(buf_str(&time)));
	if (has_rows)
		output->type->finish(output);
	interval->has_printed |= has_rows;
}

static void move_to(struct output *output, uint64_t time)
{
	struct interval *interval = &output->interval;

	if (interval->has_begun && time - MIN(time, interval->start) < interval->length)
		return;
	if (interval->has_begun) {
		output->gaps = interval->has_loss ? "events were lost" : NULL;
		interval_print(output);
		output->gaps = NULL;
		output->type->reset(output);
	}
	interval->start = time - time % interval->length;
	interval->has_begun = true;
	interval->has_loss = false;
}

static void on_event(void *self, const struct event *event)
{
	struct output *output = self;

	/* The events were lost before the mark, which may be in the next interval. */
	output->interval.has_loss |= event->kind == EVENT_LOST;
	move_to(output, event->at.ts);
	output->interval.has_loss |= event->kind == EVENT_LOST;
	output->type->stage.event(output, event);
}

void interval_start(struct output *output)
{
	output->stage.sink.event = on_event;
}

void interval_advance(struct output *output, uint64_t time)
{
	if (output->interval.has_begun && time != UINT64_MAX)
		move_to(output, time);
}
