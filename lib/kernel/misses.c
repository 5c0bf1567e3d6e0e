#include "kernel/misses.h"

#include "kernel/events.h"

uint64_t kprobe_misses(const struct tracefs *fs, const struct strings *events)
{
	AUTO(mem) char *definitions = events->len ? file_read(fs->fd, "kprobe_events") : NULL;
	AUTO(mem) char *profile = definitions ? file_read(fs->fd, "kprobe_profile") : NULL;
	char *left = definitions, *right = profile;
	uint64_t misses = 0;

	/* The profile, "NAME HITS MISSES", has no groups, but it is in the order of the
	 * definitions. */
	for (char *definition, *counts;
	     (definition = strsep(&left, "\n")) && (counts = strsep(&right, "\n"));) {
		AUTO(mem) char *event = dynamic_event_name(definition);

		if (strings_has(events, event) && strrchr(counts, ' '))
			misses += strtoull(strrchr(counts, ' '), NULL, 10);
	}
	return misses;
}
