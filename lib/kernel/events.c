#include "kernel/events.h"

#include <tracefs.h>
#include <unistd.h>

#include "base/pattern.h"
#include "base/suggest.h"
#include "event/marker.h"
#include "format/decoding.h"
#include "kernel/enums.h"

char *event_glob(const char *pattern)
{
	const char *name = strpbrk(pattern, ":/");

	if (!name)
		return str_format("*:%s", pattern);
	return str_format("%.*s%s:%s", (int)(name - pattern), pattern, name == pattern ? "*" : "",
			  name[1] ? name + 1 : "*");
}

void events_list(const struct tracefs *fs, const char *pattern, struct strings *events)
{
	AUTO(strings) struct strings systems = {0};
	AUTO(mem) char *glob = event_glob(pattern);
	char *name_glob = glob;
	const char *system_glob = strsep(&name_glob, ":");

	tracefs_take_list(&systems, tracefs_event_systems(fs->path));
	vec_each(system, &systems) {
		AUTO(strings) struct strings names = {0};

		/* Linux 5.10 lets the tracers' own records look like events. */
		if (glob_matches(system_glob, *system) && !str_eq(*system, "ftrace"))
			tracefs_take_list(&names, tracefs_system_events(fs->path, *system));
		vec_each(name, &names)
			if (glob_matches(name_glob, *name))
				strings_addf(events, "%s:%s", *system, *name);
	}
	if (markers_are_named(pattern) && tracefs_has(fs, "trace_marker"))
		strings_add(events, MARKER_EVENT);
	strings_sort_unique(events);
}

static int no_such_event(const struct tracefs *fs, const char *pattern, struct error *err)
{
	AUTO(strings) struct strings all = {0};
	AUTO(mem) char *as_system = str_format("%s:", pattern);
	const char *colon = strchr(pattern, ':');
	struct suggest whole = {.typed = pattern};
	struct suggest name = {.typed = colon ? colon + 1 : pattern};

	events_list(fs, "*", &all);
	/* libtracefs returns no names, and no cause, if it cannot read the directory. */
	if (!all.len && faccessat(fs->fd, "events", R_OK | X_OK, AT_EACCESS) < 0)
		return tracefs_error(fs, "read", "events", err);
	events_list(fs, MARKER_EVENT, &all);
	error_fill(err, ENOENT, STATUS_FAILURE, "no event matches '%s'", pattern);
	vec_each(event, &all) {
		if (str_starts(*event, as_system))
			return error_hint(err, "for every event of that system, write '%s*'",
					  as_system);
		suggest_offer(&whole, *event);
		suggest_offer(&name, strchr(*event, ':') + 1);
	}
	if (!(colon && suggest_hint(&whole, err)) && !suggest_hint(&name, err))
		return error_hint(err, "'kft list events' shows them all");
	return -1;
}

int events_select(const struct tracefs *fs, const char *pattern, struct strings *events,
		  struct error *err)
{
	AUTO(strings) struct strings found = {0};

	events_list(fs, pattern, &found);
	vec_each(event, &found)
		strings_add(events, *event);
	return found.len ? 0 : no_such_event(fs, pattern, err);
}

char *event_path(const char *event, const char *file)
{
	int system_len = (int)strcspn(event, ":");

	return str_format("events/%.*s/%s/%s", system_len, event, event + system_len + 1, file);
}

/* Renames the __kft_ fields to __probe_ in a format file. Takes ownership of `text`. */
static char *rename_probe_fields(char *text)
{
	static const char *const changes[][2] = {
		{"\" " CARRIED_PLACE "func=0x%Lx " CARRIED_PLACE "ret_ip=0x%Lx", "\"(%lx <- %lx)"},
		{"\" " CARRIED_PLACE "ip=0x%Lx", "\"(%lx)"},
		{CARRIED_PLACE, "__probe_"},
	};

	for (size_t i = 0; text && i < ARRAY_SIZE(changes); i++) {
		for (const char *at; (at = strstr(text, changes[i][0]));) {
			char *changed = str_format("%.*s%s%s", (int)(at - text), text,
						   changes[i][1], at + strlen(changes[i][0]));

			free(text);
			text = changed;
		}
	}
	return text;
}

static char *read_format(const struct tracefs *fs, const char *event, struct error *err)
{
	AUTO(mem) char *path = event_path(event, "format");
	char *text = rename_probe_fields(file_read(fs->fd, path));

	if (!text)
		tracefs_error(fs, "read", path, err);
	return text;
}

static const struct format *add_format(struct formats *formats, const char *event,
				       const char *shown_system, const char *text,
				       struct error *err)
{
	AUTO(mem) char *system = str_ndup(event, strcspn(event, ":"));

	return text ? formats_add(formats, shown_system ?: system, text, strlen(text), err) : NULL;
}

const struct format *event_format_load(const struct tracefs *fs, const char *event,
				       const char *shown_system, struct formats *formats,
				       struct error *err)
{
	AUTO(mem) char *text = read_format(fs, event, err);

	return add_format(formats, event, shown_system, text, err);
}

const struct format *probe_format_load(const struct kernel *kernel, const char *event,
				       const char *shown_system, const char *decodings,
				       struct error *err)
{
	AUTO(mem) char *text = decodings_apply(read_format(&kernel->fs, event, err), decodings);

	return add_format(kernel->formats, event, shown_system, text, err);
}

const struct format *chosen_format_load(struct kernel *kernel, const char *event, struct error *err)
{
	AUTO(mem) char *text = read_format(&kernel->fs, event, err);

	text = enums_resolve(text, strchr(event, ':') + 1, &kernel->types);
	text = decodings_apply(text, dict_get(&kernel->decodings, event));
	return add_format(kernel->formats, event, NULL, text, err);
}

char *dynamic_event_name(const char *line)
{
	const char *start = strchr(line, ':') ? strchr(line, ':') + 1 : "";
	char *event = str_ndup(start, strcspn(start, " \t"));

	if (strchr(event, '/'))
		*strchr(event, '/') = ':';
	return event;
}

uint64_t kprobe_misses(const struct tracefs *fs, const struct strings *events)
{
	AUTO(mem) char *definitions = events->len ? file_read(fs->fd, "kprobe_events") : NULL;
	AUTO(mem) char *profile = definitions ? file_read(fs->fd, "kprobe_profile") : NULL;
	char *left = definitions, *right = profile;
	uint64_t misses = 0;

	/* kprobe_profile has "NAME HITS MISSES" with no group, in the order of kprobe_events. */
	for (char *definition, *counts;
	     (definition = strsep(&left, "\n")) && (counts = strsep(&right, "\n"));) {
		AUTO(mem) char *event = dynamic_event_name(definition);

		if (strings_has(events, event) && strrchr(counts, ' '))
			misses += strtoull(strrchr(counts, ' '), NULL, 10);
	}
	return misses;
}

int tracers_list(const struct tracefs *fs, struct strings *tracers, struct error *err)
{
	if (faccessat(fs->fd, "available_tracers", R_OK, AT_EACCESS) < 0)
		return tracefs_error(fs, "read", "available_tracers", err);
	strings_add(tracers, "nop"); /* libtracefs leaves it out */
	tracefs_take_list(tracers, tracefs_tracers(fs->path));
	return 0;
}
