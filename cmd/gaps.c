#include "cmd/gaps.h"

#include <inttypes.h>

#include "cmd/cmd.h"

void warn_of_gaps(const struct model *model, bool overwrite, const char *lost_hint)
{
	if (model->lost && overwrite) {
		note("%" PRIu64 " older events were overwritten", model->lost);
	} else if (model->lost) {
		warn("lost %" PRIu64 " events", model->lost);
		hint("%s", lost_hint);
	}
	if (model->uncounted_losses)
		warn("lost events in %" PRIu64 " places that have no count",
		     model->uncounted_losses);
	if (model->lost_stacks)
		warn("lost %" PRIu64 " user stacks", model->lost_stacks);
	if (model->lost_stacks && !model->lost)
		hint("each takes 16 KB of buffer: %s", lost_hint);
	if (model->lost_values) {
		warn("lost the return values or arguments of %" PRIu64 " calls",
		     model->lost_values);
		hint("the probes that take them missed those calls, or their buffer overflowed: narrow -T, or give -m more");
	}
	if (model->omitted_calls) {
		warn("trees were too large to hold, so their %" PRIu64
		     " quickest calls and events are left out",
		     model->omitted_calls);
		hint("trace less of each with --depth, -g or -T");
	}
	if (model->tasks.event_gaps)
		warn("lost %" PRIu64 " records of forks, execs and exits, so a task's name may be "
		     "wrong, and tasks outside the target may show",
		     model->lost_tasks);
	if (model->calls.too_deep)
		warn("%" PRIu64 " calls were nested too deep for the kernel to trace",
		     model->calls.too_deep);
}
