#include "cmd/why.h"

#include <inttypes.h>

#include "base/units.h"
#include "cmd/cmd.h"

int set_slower_than(const struct option_spec *option, const char *text, struct error *err)
{
	struct why_spec *spec = option->target;

	spec->slow = true;
	/* A bare number would be microseconds to thresh= and milliseconds to --duration. */
	return parse_time(text, 0, &spec->slower_than, err);
}

static void explain_slow(const struct why_totals *totals)
{
	if (!totals->slow && totals->roots) {
		note("no root call took that long");
		hint("the slowest of %" PRIu64 " took %.3f ms", totals->roots,
		     (double)totals->slowest / NS_PER_MS);
	}
}

static void explain_errors(const struct why_totals *totals)
{
	AUTO(mem) char *names = strings_join(&totals->in_doubt, ",");

	if (!totals->chains && totals->results) {
		note("none of the outermost calls returned an error");
		hint("one that a caller dealt with shows if -G names the function that returned it");
	} else if (!totals->chains) {
		note("no call had a value that could be an error");
		hint("only functions that return an int, a long or a pointer can: trace one of those");
	}
	if (!totals->unknown)
		return;
	note("the error may have come from a call whose value was not taken, shown as ret=?");
	if (totals->in_doubt.len <= MAX_IN_DOUBT)
		hint("for their values, trace again with -T %s", names);
	else
		hint("for their values, name them with -T");
}

void why_explain(const struct why *why)
{
	if (why->spec.slow)
		explain_slow(&why->totals);
	if (why->spec.errors && (!why->spec.slow || why->totals.slow))
		explain_errors(&why->totals);
}
