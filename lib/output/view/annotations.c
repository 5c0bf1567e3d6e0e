#include "output/view/annotations.h"

void print_repeat(struct buf *out, const struct repeat *repeat)
{
	if (repeat->calls > 1)
		buf_printf(out, "the last %u calls, ", repeat->calls);
	buf_printf(out, "%u more time%s", repeat->times, repeat->times > 1 ? "s" : "");
}

/* All in one unit, so that the largest part is the longest number. */
static void print_part(struct buf *out, const char *label, uint64_t ns, bool in_ms)
{
	uint64_t thousandths = in_ms ? (ns + NS_PER_US / 2) / NS_PER_US : ns;

	buf_puts(out, label);
	buf_u64(out, thousandths / 1000);
	buf_putc(out, '.');
	buf_u64_padded(out, thousandths % 1000, 3, '0');
	buf_puts(out, in_ms ? " ms" : " us");
}

void print_split(struct buf *out, const struct time_split *split)
{
	bool in_ms = time_split_total(split) >= NS_PER_MS;

	print_part(out, split->unfinished ? "until the trace ended: on CPU " : "on CPU ",
		   split->on_cpu, in_ms);
	print_part(out, ", asleep ", split->asleep, in_ms);
	print_part(out, ", waiting for a CPU ", split->waiting, in_ms);
	if (split->has_interrupts)
		print_part(out, ", interrupts ", split->interrupts, in_ms);
	if (split->unknown)
		print_part(out, ", asleep or waiting ", split->unknown, in_ms);
	if (split->incomplete)
		buf_puts(out, "; events were lost meanwhile");
}

static void print_member(struct buf *out, const char *opening, uint64_t ns)
{
	buf_puts(out, opening);
	buf_u64(out, ns);
}

void print_split_json(struct buf *out, const struct time_split *split)
{
	print_member(out, "{\"on_cpu\":", split->on_cpu);
	print_member(out, ",\"asleep\":", split->asleep);
	print_member(out, ",\"waiting\":", split->waiting);
	if (split->has_interrupts)
		print_member(out, ",\"interrupts\":", split->interrupts);
	print_member(out, ",\"unknown\":", split->unknown);
	buf_puts(out, split->incomplete ? ",\"incomplete\":true}" : "}");
}
