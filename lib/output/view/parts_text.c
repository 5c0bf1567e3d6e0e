#include "output/view/parts_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/table.h"
#include "event/frames.h"

#define TIME_WIDTH 11
#define WAKER_INDENT 4
#define SHOWN_FRAMES 3
#define SHOWN_USER_FRAMES 4
#define SHOWN_CAUSES 3

struct printer {
	struct strings *lines;
	struct names *names;
	const struct parts *parts;
	uint64_t least;
	struct buf line;
};

static void end_line(struct printer *printer)
{
	strings_add(printer->lines, buf_str(&printer->line));
	printer->line.len = 0;
}

static void begin_line(struct printer *printer, ptrdiff_t indent, uint64_t duration)
{
	AUTO(buf) struct buf time = {0};

	buf_duration(&time, (int64_t)duration);
	buf_fill(&printer->line, ' ', indent + TIME_WIDTH - (ptrdiff_t)time.len);
	buf_printf(&printer->line, "%s  ", buf_str(&time));
}

static void begin_cause(struct printer *printer, ptrdiff_t indent, const char *text)
{
	buf_fill(&printer->line, ' ', indent + TIME_WIDTH + 2);
	buf_puts(&printer->line, text);
}

/* With `skips`, it leaves out the mechanics of sleeping and waking, unless there is no more. */
static bool print_kernel_frames(struct buf *out, struct names *names, const struct stack *stack,
				const char *opening, bool skips)
{
	size_t shown = 0;

	for (size_t i = 0; stack && i < stack->depth && shown < SHOWN_FRAMES; i++) {
		if ((skips || i) && is_plumbing(names, stack->frames[i]))
			continue;
		buf_puts(out, shown++ ? " < " : opening);
		buf_puts(out, names_get(names, stack->frames[i])->text);
	}
	return shown || (skips && print_kernel_frames(out, names, stack, opening, false));
}

static void print_user_frames(struct buf *out, struct names *names, const struct stack *stack)
{
	for (size_t i = 0; i < MIN(stack->user_depth, SHOWN_USER_FRAMES); i++) {
		const struct user_frame *frame = names->source.user_frame(
			names->source.symbols.context, (uint32_t)stack->frames[stack->depth + i]);
		const char *file = frame && frame->file ? basename(frame->file) : NULL;

		buf_puts(out, i ? " < " : "");
		for (size_t call = 0; frame && call < frame->inlined_count; call++) {
			escape_text_str(out, frame->inlined[call].func);
			buf_puts(out, INLINED_MARK " < ");
		}
		escape_text_str(out, (frame ? frame->func : NULL) ?: file ?: "[unknown]");
		if (file && !frame->func)
			buf_printf(out, "+0x%" PRIx64, frame->offset);
	}
}

static void print_program(struct printer *printer, ptrdiff_t indent, const struct stack *stack)
{
	if (!stack || !stack->user_depth)
		return;
	begin_cause(printer, indent, "  called from ");
	print_user_frames(&printer->line, printer->names, stack);
	end_line(printer);
}

static void print_task(struct buf *out, const struct part *part)
{
	escape_text_str(out, part->comm);
	buf_printf(out, "-%d", part->tid);
}

static void print_states(struct printer *printer, const struct part *waker, ptrdiff_t indent);

static void print_waker(struct printer *printer, const struct part *state, const struct part *waker,
			ptrdiff_t indent)
{
	struct buf *line = &printer->line;
	bool has_states = part_skip(printer->parts, waker) != waker + 1;

	begin_cause(printer, indent, state->kind == PART_UNBORN ? "started by " : "woken by ");
	if (waker->context)
		buf_puts(line, waker->context == 1 ? "a soft interrupt" : "an interrupt");
	else
		print_task(line, waker);
	print_kernel_frames(line, printer->names, waker->stack, ", in ", true);
	if (waker->stack && waker->stack->user_depth) {
		end_line(printer);
		begin_cause(printer, indent, "  called from ");
		print_user_frames(line, printer->names, waker->stack);
	}
	buf_puts(line, has_states ? ", which spent" : "");
	end_line(printer);
	if (has_states)
		print_states(printer, waker, indent + WAKER_INDENT);
}

static void print_behind(struct printer *printer, const struct part *state)
{
	struct buf *line = &printer->line;
	size_t shown = 0;

	buf_printf(line, "waiting for CPU %d", state->cpu);
	parts_each(task, printer->parts, state) {
		if (shown == SHOWN_CAUSES || task->duration < state->duration / 20)
			break;
		if (!task->tid && task->duration > state->duration / 2) {
			buf_puts(line, ", which was idle");
			break;
		}
		if (!task->tid)
			continue;
		buf_puts(line, shown++ ? ", " : ", behind ");
		print_task(line, task);
		if (task->duration >= state->duration - state->duration / 20)
			continue;
		buf_puts(line, " (");
		buf_duration(line, (int64_t)task->duration);
		buf_putc(line, ')');
	}
}

static void print_hot(struct printer *printer, const struct part *state, ptrdiff_t indent)
{
	size_t shown = 0;

	parts_each(place, printer->parts, state) {
		/* A single sample says too little. */
		if (shown++ == SHOWN_CAUSES || place->count < MAX(state[1].count / 10, 2))
			break;
		begin_cause(printer, indent, "");
		buf_printf(&printer->line, "%" PRIu32 " samples in ", place->count);
		if (place->stack && place->stack->user_depth)
			print_user_frames(&printer->line, printer->names, place->stack);
		else if (!print_kernel_frames(&printer->line, printer->names, place->stack, "",
					      false))
			buf_puts(&printer->line, "the program's own code");
		end_line(printer);
	}
}

static void print_state_line(struct printer *printer, const struct part *state, ptrdiff_t indent)
{
	static const char *const words[PART_KINDS] = {
		[PART_RUNNING] = "on a CPU",
		[PART_ASLEEP] = "asleep",
		[PART_INTERRUPT] = "in interrupts",
		[PART_UNKNOWN] = "unknown: the events of that time were lost, or are missing",
		[PART_UNBORN] = "not yet started",
	};
	struct buf *line = &printer->line;

	begin_line(printer, indent, state->duration);
	if (state->kind == PART_RUNNABLE)
		print_behind(printer, state);
	buf_puts(line, words[state->kind] ?: "");
	if (state->kind == PART_ASLEEP) {
		if (state->count > 1)
			buf_printf(line, " %" PRIu32 " times", state->count);
		print_kernel_frames(line, printer->names, state->stack, " in ", true);
	}
	end_line(printer);
}

static void print_state(struct printer *printer, const struct part *state, ptrdiff_t indent)
{
	print_state_line(printer, state, indent);
	print_program(printer, indent, state->stack);
	if (state->kind == PART_RUNNING || state->kind == PART_INTERRUPT)
		print_hot(printer, state, indent);
	parts_each(cause, printer->parts, state) {
		if (cause->kind == PART_WAKER)
			print_waker(printer, state, cause, indent);
	}
}

static void print_states(struct printer *printer, const struct part *waker, ptrdiff_t indent)
{
	const struct part *last = NULL;
	uint64_t rest = 0;
	size_t others = 0, shown = 0;

	parts_each(state, printer->parts, waker) {
		if (!shown++ || state->duration >= printer->least) {
			print_state(printer, state, indent);
			continue;
		}
		rest += state->duration;
		others++;
		last = state;
	}
	/* The call's own lines always add up. */
	if (!others || (waker && rest < printer->least))
		return;
	if (others == 1) {
		print_state_line(printer, last, indent);
		return;
	}
	begin_line(printer, indent, rest);
	buf_printf(&printer->line, "in %zu shorter parts", others);
	end_line(printer);
}

void parts_print(struct strings *lines, struct names *names, const struct parts *parts,
		 uint64_t least)
{
	struct printer printer = {lines, names, parts, least, {0}};

	print_states(&printer, NULL, 0);
	buf_release(&printer.line);
}

void parts_print_cause(struct buf *out, struct names *names, const struct parts *parts)
{
	for (size_t i = 0; i < parts->len && parts->at[i].level == i; i++) {
		const struct part *part = &parts->at[i];

		/* What takes less than half of the time differs from call to call by chance. */
		if (part->duration < parts->at->duration / 2)
			break;
		buf_printf(out, "\n%d %s", part->kind, part->comm);
		print_kernel_frames(out, names, part->stack, " ", true);
	}
}
