#include "output/view/user_frames.h"

#include "base/escape.h"

const struct user_frame *user_frame_at(const struct output *view, const struct stack *stack,
				       size_t i)
{
	/* Only a damaged recording lacks one. */
	static const struct user_frame unknown = {0};
	const struct name_source *source = &view->names->source;

	return source->user_frame(source->symbols.context,
				  (uint32_t)stack->frames[stack->depth + i])
		       ?: &unknown;
}

static void end_line(struct buf *out, const char *source, int line)
{
	if (source) {
		buf_puts(out, " at ");
		escape_text_str(out, source);
		buf_printf(out, ":%d", line);
	}
	buf_putc(out, '\n');
}

/*
 * "=> fsync (7f3a1c2) /usr/lib/libc.so.6", or "=> /usr/bin/app+0x11c2 (55d01c2)". Before it comes
 * "=> flush (inlined)" for each inlined call.
 */
static void print_frame(struct buf *out, const struct user_frame *frame, bool lines)
{
	const char *source = frame->source;
	int line = frame->line;

	for (size_t i = 0; i < frame->inlined_count; i++) {
		buf_puts(out, "=> ");
		escape_text_str(out, frame->inlined[i].func);
		buf_puts(out, INLINED_MARK);
		end_line(out, lines ? source : NULL, line);
		source = frame->inlined[i].source;
		line = frame->inlined[i].line;
	}
	buf_puts(out, "=> ");
	escape_text_str(out, frame->func ?: frame->file ?: "[unknown]");
	if (!frame->func && frame->file) {
		buf_putc(out, '+');
		buf_hex(out, frame->offset);
	}
	buf_printf(out, " (%llx)", (unsigned long long)frame->addr);
	if (frame->func && frame->file) {
		buf_putc(out, ' ');
		escape_text_str(out, frame->file);
	}
	end_line(out, lines ? source : NULL, line);
}

void print_user_frames(const struct output *view, const struct stack *stack)
{
	struct buf *out = &view->out->buf;

	for (size_t i = 0; i < stack->user_depth; i++)
		print_frame(out, user_frame_at(view, stack, i), view->display->show_lines);
	if (stack->user_end == USER_STACK_CUT)
		buf_puts(out, "=> [user stack cut short]\n");
	if (stack->user_end == USER_STACK_LOST)
		buf_puts(out, "=> [user stack lost]\n");
}

static void print_member(struct buf *out, const char *key, const char *text)
{
	if (!text)
		return;
	buf_puts(out, key);
	escape_json_str(out, text);
}

static void print_inlined_json(struct buf *out, const struct user_frame *frame, bool lines)
{
	for (size_t i = 0; i < frame->inlined_count; i++) {
		const struct inlined_call *call = &frame->inlined[i];

		print_member(out, i ? ",{\"func\":" : ",\"inlined\":[{\"func\":", call->func);
		if (lines && call->source) {
			print_member(out, ",\"call_source\":", call->source);
			buf_printf(out, ",\"call_line\":%d", call->line);
		}
		buf_puts(out, i + 1 < frame->inlined_count ? "}" : "}]");
	}
}

void print_user_frames_json(const struct output *view, const struct stack *stack)
{
	static const char *const ends[] = {
		[USER_STACK_WHOLE] = "whole", [USER_STACK_CUT] = "cut", [USER_STACK_LOST] = "lost"};
	struct buf *out = &view->out->buf;

	if (stack->user_end == USER_STACK_NONE)
		return;
	buf_puts(out, ",\"ustack\":[");
	for (size_t i = 0; i < stack->user_depth; i++) {
		const struct user_frame *frame = user_frame_at(view, stack, i);

		buf_puts(out, i ? ",{\"addr\":\"" : "{\"addr\":\"");
		buf_hex(out, frame->addr);
		buf_putc(out, '"');
		print_member(out, ",\"func\":", frame->func);
		if (frame->func ? !(view->display->lacks & LACKS_OFFSETS) : frame->file != NULL) {
			buf_puts(out, ",\"offset\":");
			buf_u64(out, frame->offset);
		}
		print_member(out, ",\"file\":", frame->file);
		if (view->display->show_lines && frame->source) {
			print_member(out, ",\"source\":", frame->source);
			buf_printf(out, ",\"line\":%d", frame->line);
		}
		print_inlined_json(out, frame, view->display->show_lines);
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
	print_member(out, ",\"ustack_end\":", ends[stack->user_end]);
}
