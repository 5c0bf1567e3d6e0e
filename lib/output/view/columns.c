#include "output/view/columns.h"

#include "base/table.h"
#include "event/unknown.h"

void column_tid(struct buf *out, struct shown_tid id)
{
	if (is_unknown_tid(id.tid))
		buf_putc(out, '?');
	else
		buf_i64(out, id.tid);
	if (id.ns_tid)
		buf_printf(out, "(%d)", id.ns_tid);
}

void column_timestamp(struct buf *out, const struct event_header *at)
{
	if (at->instance && at->instance->counts_ticks)
		buf_u64_padded(out, at->ts, 12, ' ');
	else
		buf_seconds(out, at->ts);
}

/* One of four letters, by two of the flags. */
static char letter(const char *letters, unsigned int flags, unsigned int low, unsigned int high)
{
	return letters[(flags & low ? 1 : 0) + (flags & high ? 2 : 0)];
}

void column_flags(struct buf *out, const struct event_header *at)
{
	static const char counts[] = ".123456789abcdef";
	unsigned int flags = at->flags;

	buf_putc(out, letter(".dbD", flags, FLAG_IRQS_OFF, FLAG_BH_OFF));
	buf_putc(out, letter(flags & FLAG_LAZY_RESCHED ? "lbLB" : ".npN", flags, FLAG_NEED_RESCHED,
			     FLAG_PREEMPT_RESCHED));
	buf_putc(out,
		 letter(flags & FLAG_NMI ? "zzZZ" : ".shH", flags, FLAG_SOFTIRQ, FLAG_HARDIRQ));
	buf_putc(out, counts[at->preempt_count % 16]);
	buf_putc(out, counts[at->preempt_count / 16]);
}
