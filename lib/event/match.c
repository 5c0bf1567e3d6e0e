#include "event/match.h"

#include <zlib.h>

#include "base/pattern.h"
#include "event/syscall.h"
#include "event/unknown.h"

#define MAX_NAME 63 /* the kernel's limit */

static bool name_matches(const char *pattern, const char *system, const char *name)
{
	const char *colon = strpbrk(pattern, ":/");

	if (!colon)
		return glob_matches(pattern, name);
	if (str_eq(system, UNKNOWN_SYSTEM) && str_eq(colon + 1, name))
		return true;
	AUTO(mem) char *before = str_ndup(pattern, (size_t)(colon - pattern));

	return (!*before || glob_matches(before, system)) &&
	       (!colon[1] || glob_matches(colon + 1, name));
}

bool event_matches(const struct formats *formats, const char *typed, const struct format *format)
{
	AUTO(mem) char *pattern = event_shorten_name(typed);

	if (name_matches(pattern, format->system, format->name) ||
	    name_matches(typed, format->system, format->name) ||
	    (is_syscall_record(format) && name_matches(pattern, OWN_SYSTEM, "syscall")))
		return true;
	if (!str_ends(format->name, RETURN_SUFFIX))
		return false;
	AUTO(mem)
	char *entry = str_ndup(format->name, strlen(format->name) - strlen(RETURN_SUFFIX));

	return name_matches(pattern, format->system, entry) &&
	       !formats_by_name(formats, format->system, entry);
}

char *event_shorten_name(const char *event)
{
	const char *name = strpbrk(event, ":/") ? strpbrk(event, ":/") + 1 : event;
	const char *suffix = str_ends(name, RETURN_SUFFIX) ? RETURN_SUFFIX : "";
	size_t len = strlen(name) - strlen(suffix);
	int kept = MAX_NAME - (int)strlen("_12345678" RETURN_SUFFIX);

	if (strlen(name) <= MAX_NAME || is_glob(name))
		return str_dup(event);
	return str_format("%.*s_%08lx%s", (int)(name - event) + kept, event,
			  crc32(0, (const Bytef *)name, (uInt)len), suffix);
}
