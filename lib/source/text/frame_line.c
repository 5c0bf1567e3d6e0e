/*
 * A frame with its address, as trace-cmd and kft print it:
 *
 *   FUNCTION (ADDRESS) FILE at SOURCE:LINE
 *   FILE+OFFSET (ADDRESS)
 *   FUNCTION (inlined) at SOURCE:LINE
 *
 * A program's functions and files may have spaces and brackets in their names.
 */
#include "base/user_frame.h"
#include "source/text/line.h"

/* Takes the name, and the address or the mark after it. */
static bool take_name(struct frame_line *frame, struct span *text)
{
	for (struct span rest = *text; (rest.at = span_find(rest, " ("));) {
		frame->name = (struct span){text->at, rest.at};
		frame->is_inlined = span_take(&rest, INLINED_MARK);
		if ((frame->is_inlined ||
		     (span_take(&rest, " (") && span_take_hex(&rest, &frame->addr) &&
		      span_take(&rest, ")"))) &&
		    (!span_len(rest) || *rest.at == ' ')) {
			*text = rest;
			return span_len(frame->name);
		}
	}
	return false;
}

static void take_source(struct frame_line *frame, struct span *text)
{
	const char *at = span_find(*text, " at ");
	const char *colon = at ? memrchr(at, ':', (size_t)(text->end - at)) : NULL;
	uint64_t line;

	if (!colon)
		return;
	struct span digits = {colon + 1, text->end};

	if (!span_take_decimal(&digits, INT32_MAX, &line) || span_len(digits))
		return;
	frame->source = (struct span){at + strlen(" at "), colon};
	frame->line = (int)line;
	text->end = at;
}

/* A path, or a mapping such as [vdso], stands for a function that has no name. */
static void take_file_offset(struct frame_line *frame)
{
	const char *plus = memrchr(frame->name.at, '+', span_len(frame->name));

	if (!plus || (*frame->name.at != '/' && *frame->name.at != '['))
		return;
	struct span digits = {plus + 1, frame->name.end};

	if (!span_take_hex(&digits, &frame->offset) || span_len(digits))
		return;
	frame->file = (struct span){frame->name.at, plus};
	frame->name.end = frame->name.at;
}

bool frame_line_parse(struct frame_line *frame, struct span text)
{
	*frame = (struct frame_line){0};
	if (!take_name(frame, &text))
		return false;
	take_source(frame, &text);
	frame->file = span_trim(text);
	if (span_is(frame->name, "[unknown]") && !frame->is_inlined)
		frame->name.end = frame->name.at;
	else if (!span_len(frame->file) && !frame->is_inlined)
		take_file_offset(frame);
	return true;
}
