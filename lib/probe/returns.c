#include "probe/returns.h"

#include "elf/escapes.h"
#include "probe/lower.h"

static bool any_unwinds(const struct strings *programs)
{
	vec_each(program, programs) {
		AUTO(binary) struct binary binary = {0};
		struct error ignored;

		if (binary_open(&binary, *program, &ignored) == 0 && binary_unwinds(&binary))
			return true;
	}
	return false;
}

int probe_check_return(const struct probe *probe, const struct strings *programs, struct error *err)
{
	vec_each(site, &probe->detail->sites) {
		const char *cause = site->escapes;

		if (!cause && site->calls_back && any_unwinds(programs))
			cause = "may call back into a program that uses exceptions";
		if (!cause)
			continue;
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "a return probe could crash the program: '%s' %s",
			   probe->detail->sites.function, cause);
		error_add_hint(err,
			       "the probe replaces the return address; one on the entry is safe");
		return error_hint(err,
				  "if the function always returns normally, give --unsafe-returns");
	}
	return 0;
}
