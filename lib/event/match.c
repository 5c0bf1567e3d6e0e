#include "event/match.h"

#include "base/pattern.h"
#include "event/syscall.h"

static bool name_matches(const char *pattern, const char *system, const char *name)
{
	const char *colon = strpbrk(pattern, ":/");

	if (!colon)
		return glob_matches(pattern, name);
	AUTO(mem) char *before = str_ndup(pattern, (size_t)(colon - pattern));

	return (!*before || glob_matches(before, system)) &&
	       (!colon[1] || glob_matches(colon + 1, name));
}

bool event_matches(const struct formats *formats, const char *pattern, const struct format *format)
{
	if (name_matches(pattern, format->system, format->name) ||
	    (is_syscall_record(format) && name_matches(pattern, OWN_SYSTEM, "syscall")))
		return true;
	if (!str_ends(format->name, RETURN_SUFFIX))
		return false;
	AUTO(mem)
	char *entry = str_ndup(format->name, strlen(format->name) - strlen(RETURN_SUFFIX));

	return name_matches(pattern, format->system, entry) &&
	       !formats_by_name(formats, format->system, entry);
}
