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

/* Why a return probe at the site is unsafe, or NULL. `unwinds` caches any_unwinds(), from -1. */
static const char *find_hazard(const struct site *site, const struct strings *programs,
			       int *unwinds)
{
	if (site->escapes || !site->calls_back)
		return site->escapes;
	if (*unwinds < 0)
		*unwinds = any_unwinds(programs);
	return *unwinds ? "may call back into a program that uses exceptions" : NULL;
}

int probe_check_return(const struct probe *probe, const struct strings *programs, struct error *err)
{
	int unwinds = -1;

	vec_each(site, &probe->detail->sites) {
		const char *cause = find_hazard(site, programs, &unwinds);

		if (!cause)
			continue;
		AUTO(mem) char *name = symbol_demangle(site->name);

		error_fill(err, EINVAL, STATUS_FAILURE,
			   "a return probe could crash the program: '%s' %s", name, cause);
		error_add_hint(err,
			       "the probe replaces the return address; one on the entry is safe");
		return error_hint(err,
				  "if the function always returns normally, give --unsafe-returns");
	}
	return 0;
}

bool probe_drop_unsafe_returns(struct probe *probe, const struct strings *programs,
			       struct dict *functions, struct strings *names)
{
	int unwinds = -1;
	size_t safe = 0;

	vec_each(site, &probe->detail->sites)
		safe += !find_hazard(site, programs, &unwinds);
	if (!safe || safe == probe->detail->sites.len)
		return false;
	vec_each(site, &probe->detail->sites) {
		if (!find_hazard(site, programs, &unwinds))
			continue;
		dict_add(functions, site->start, strlen(site->start));
		vec_push(names, symbol_demangle(site->name));
	}
	probe_drop_functions(probe, functions);
	return true;
}
