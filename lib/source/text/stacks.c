/*
 * The records of a stack. kft prints a program's unwound frames after the kernel's, and a call's
 * stack before its entry. Those become the records that kft would have made of them.
 */
#include "format/own.h"
#include "source/text/reader.h"

#define MAX_FRAMES 1024
/* A stack that ends in this function is one that the kernel could not finish. */
#define RETURN_HOOK "return_to_handler"

struct stack_head {
	struct text_common common;
	int32_t size, unused;
};

struct stack_probe_record {
	struct text_common common;
	uint64_t ip;
};

static struct stack_head *head_of(const struct text_stack *stack)
{
	return (struct stack_head *)stack->addresses.data;
}

static void add_address(struct text_stack *stack, uint64_t addr)
{
	if (!addr || head_of(stack)->size >= MAX_FRAMES)
		return;
	head_of(stack)->size++;
	buf_add(&stack->addresses, &addr, sizeof(addr));
}

/* An address with no name. It needs a symbol too, or it would seem to be in the one before it. */
static uint64_t bare_address(struct text_reader *reader, uint64_t addr)
{
	AUTO(buf) struct buf hex = {0};

	buf_hex(&hex, addr);
	return addr ? text_address(reader, (struct span){hex.data, hex.data + hex.len}) : 0;
}

/* `trace-cmd report -R` prints "size=2 caller=ARRAY[32, a2, ...]", the bytes of the addresses. */
static void add_raw_frames(struct text_reader *reader, struct text_stack *stack, struct span text)
{
	uint64_t size, byte, addr = 0;

	if (!span_take(&text, "size=") || !span_take_decimal(&text, MAX_FRAMES, &size) ||
	    !span_take(&text, " caller=ARRAY["))
		return;
	for (size_t i = 0; i < size * sizeof(addr) && span_take_hex(&text, &byte); i++) {
		addr = addr >> 8 | byte << 56;
		if ((i + 1) % sizeof(addr) == 0)
			add_address(stack, bare_address(reader, addr));
		span_take(&text, ", ");
	}
}

void text_begin_stack(struct text_reader *reader, const struct line *line,
		      const struct text_place *place)
{
	const struct stack_head head = {
		.common = text_common(line->kind == LINE_STACK ? TYPE_STACK : TYPE_USER_STACK, line,
				      place)};
	struct text_stack *stack = &place->buffer->stack;

	buf_add(&stack->addresses, &head, sizeof(head));
	stack->ts = place->ts;
	stack->is_named = span_len(line->name);
	stack->has_high_address = false;
	reader->stack_buffer = place->buffer;
	add_raw_frames(reader, stack, line->text);
}

static struct own_user_stack *unwound_of(struct text_stack *stack)
{
	const struct text_common *common = &head_of(stack)->common;
	const struct own_user_stack start = {OWN_TYPE_USER_STACK, common->flags, .tid = common->tid,
					     .end = USER_STACK_WHOLE};

	if (!stack->unwound.len)
		buf_add(&stack->unwound, &start, offsetof(struct own_user_stack, frames));
	return (struct own_user_stack *)stack->unwound.data;
}

static void add_user_frame(struct text_reader *reader, struct text_stack *stack, uint32_t number)
{
	unwound_of(stack);
	if (stack->unwound.len < sizeof(struct own_user_stack))
		buf_add(&stack->unwound, &number, sizeof(number));
	else
		unwound_of(stack)->end = USER_STACK_CUT;
	reader->frame_lines.len = 0;
}

/* kft prints no mark between the kernel's frames and the program's. */
static bool is_users(const struct text_stack *stack, const struct frame_line *frame)
{
	struct span rest = frame->name;

	if (frame->is_inlined || span_len(frame->file) || stack->unwound.len ||
	    head_of(stack)->common.type == TYPE_USER_STACK)
		return true;
	if (frame->addr >> 63 || span_starts(rest, "0x"))
		return false;
	take_symbol(&rest);
	return span_len(rest) || !span_len(frame->name) || stack->has_high_address;
}

/* "NAME", "ADDRESS", "<ADDRESS>" or "FILE[+OFFSET] <ADDRESS>". */
static bool add_plain_frame(struct text_reader *reader, struct text_stack *stack, struct span frame)
{
	struct span rest = frame, name = take_symbol(&rest), digits = frame;
	uint64_t addr;

	/* No function's name starts with a digit, or is 16 hex digits. */
	if ((is_digit(span_peek(frame)) || span_len(frame) == 16) &&
	    span_take_hex(&digits, &addr) && !span_len(digits)) {
		add_address(stack, bare_address(reader, addr));
		return true;
	}
	if (span_len(name) && !span_len(rest)) {
		add_address(stack, text_address(reader, name));
		return true;
	}
	rest.at = span_find(frame, "<") ?: frame.end;
	if (!span_take(&rest, "<") || !span_take_hex(&rest, &addr))
		return span_is(frame, "??") || span_is(frame, "[FTRACE TRAMPOLINE]");
	add_address(stack, bare_address(reader, addr));
	return true;
}

bool text_add_frame(struct text_reader *reader, struct span text)
{
	struct frame_line frame;

	if (!reader->stack_buffer || span_find(text, " => ") || span_find(text, " | ") ||
	    has_event_columns(text))
		return false;
	struct text_stack *stack = &reader->stack_buffer->stack;

	if (span_is(text, "[kernel stack cut short]") ||
	    span_starts(text, "[unknown/kretprobe'd]")) {
		add_address(stack, text_address(reader, SPAN(RETURN_HOOK)));
	} else if (span_is(text, "[user stack cut short]")) {
		unwound_of(stack)->end = USER_STACK_CUT;
	} else if (span_is(text, "[user stack lost]")) {
		unwound_of(stack)->end = USER_STACK_LOST;
	} else if (!frame_line_parse(&frame, text)) {
		return add_plain_frame(reader, stack, text);
	} else if (!is_users(stack, &frame)) {
		stack->has_high_address |= frame.addr >> 63;
		add_address(stack, text_symbol_at(reader, frame.name, frame.addr));
	} else {
		if (reader->frame_lines.len > LINE_LIMIT)
			return false;
		buf_add(&reader->frame_lines, text.at, span_len(text));
		buf_putc(&reader->frame_lines, '\n');
		if (!frame.is_inlined)
			add_user_frame(reader, stack, text_user_frame(reader));
	}
	return true;
}

/* It follows its event, which `unwound` has already been put before. */
static void put_addresses(struct text_reader *reader, struct text_buffer *buffer, uint64_t ts)
{
	struct text_stack *stack = &buffer->stack;

	if (head_of(stack)->common.type == TYPE_STACK || head_of(stack)->size ||
	    !stack->unwound.len)
		text_put(reader, buffer, ts, stack->addresses.data, stack->addresses.len);
	stack->addresses.len = stack->unwound.len = 0;
}

/* The model joins it to the event before it, if there is one. */
static void put_alone(struct text_reader *reader, struct text_buffer *buffer)
{
	struct text_stack *stack = &buffer->stack;

	if (stack->unwound.len) {
		text_put(reader, buffer, stack->ts, stack->unwound.data, stack->unwound.len);
		/* Unwound frames need some record to belong to. */
		head_of(stack)->common.type = TYPE_STACK;
	}
	put_addresses(reader, buffer, stack->ts);
}

void text_end_stack(struct text_reader *reader)
{
	struct text_buffer *buffer = reader->stack_buffer;

	if (!buffer)
		return;
	struct text_stack *stack = &buffer->stack;
	bool has_event = text_ends_with_event(buffer, head_of(stack)->common.tid, stack->ts);
	/* Only kft prints a stack as trace-cmd does, and calls as the kernel does. */
	bool may_be_calls = stack->is_named &&
			    (reader->has & (HAS_INDENTATION | HAS_CALL_EVENT)) == HAS_INDENTATION;

	/* The text ends before the function that these calls are inlined in. */
	if (reader->frame_lines.len)
		unwound_of(stack)->end = USER_STACK_CUT;
	reader->frame_lines.len = 0;
	reader->stack_buffer = NULL;
	if (has_event && stack->unwound.len) {
		text_put_before_last(reader, buffer, stack->unwound.data, stack->unwound.len);
		put_addresses(reader, buffer, stack->ts);
	} else if (has_event || !may_be_calls ||
		   (head_of(stack)->common.type == TYPE_USER_STACK && !stack->unwound.len)) {
		put_alone(reader, buffer);
	}
}

void text_put_held_stack(struct text_reader *reader, const struct line *line,
			 struct text_place *place, uint64_t least)
{
	struct text_buffer *buffer = place->buffer;
	struct text_stack *stack = &buffer->stack;
	struct stack_probe_record probe = {head_of(stack)->common, 0};

	if ((line->kind != LINE_ENTER && line->kind != LINE_LEAF) ||
	    place->task->tid != probe.common.tid) {
		put_alone(reader, buffer);
		return;
	}
	if (!(line->has & HAS_TIME))
		place->ts = MAX(MAX(stack->ts, buffer->ts), least);
	probe.common.type = TYPE_STACK_PROBE;
	probe.ip = text_address(reader, line->name);
	if (stack->unwound.len)
		text_put(reader, buffer, place->ts, stack->unwound.data, stack->unwound.len);
	text_put(reader, buffer, place->ts, &probe, sizeof(probe));
	put_addresses(reader, buffer, place->ts);
}

void text_put_last_stacks(struct text_reader *reader)
{
	map_each(slot, &reader->buffers)
		if (((struct text_buffer *)slot->value)->stack.addresses.len)
			put_alone(reader, slot->value);
}
