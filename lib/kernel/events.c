#include "kernel/events.h"

#include <tracefs.h>

#include "base/pattern.h"
#include "base/suggest.h"

static void add_system(const struct tracefs *fs, const char *system, const char *name,
		       struct strings *events)
{
	char **names = tracefs_system_events(fs->path, system);

	for (char **at = names; at && *at; at++)
		if (glob_matches(name, *at))
			strings_addf(events, "%s:%s", system, *at);
	tracefs_list_free(names);
}

/* One small file has every name, which beats a walk through a hundred directories. */
static int add_from_all_systems(const struct tracefs *fs, const char *system, const char *name,
				struct strings *events, struct error *err)
{
	AUTO(mem) char *text = tracefs_read(fs, "available_events", err);

	if (!text)
		return -1;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *colon = strchr(line, ':');

		if (!colon)
			continue;
		*colon = '\0';
		if (glob_matches(system, line) && glob_matches(name, colon + 1))
			strings_addf(events, "%s:%s", line, colon + 1);
	}
	return 0;
}

int events_list(const struct tracefs *fs, const char *pattern, struct strings *events,
		struct error *err)
{
	AUTO(mem) char *copy = str_dup(pattern ? pattern : "*");
	char *colon = strpbrk(copy, ":/");
	const char *system = colon && colon != copy ? copy : "*";
	const char *name = !colon ? copy : colon[1] ? colon + 1 : "*";

	if (colon)
		*colon = '\0';
	AUTO(mem) char *enable = str_format("events/%s/enable", system);

	if (!is_glob(system) && tracefs_has(fs, enable))
		add_system(fs, system, name, events);
	else if (add_from_all_systems(fs, system, name, events, err) < 0)
		return -1;
	strings_sort_unique(events);
	return 0;
}

static int no_such_event(const struct tracefs *fs, const char *pattern, struct error *err)
{
	AUTO(strings) struct strings all = {0};
	AUTO(mem) char *as_system = str_format("%s:", pattern);
	const char *colon = strchr(pattern, ':');
	struct suggest whole = {.typed = pattern};
	struct suggest name = {.typed = colon ? colon + 1 : pattern};

	if (events_list(fs, NULL, &all, err) < 0)
		return -1;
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

	if (events_list(fs, pattern, &found, err) < 0)
		return -1;
	if (!found.len)
		return no_such_event(fs, pattern, err);
	vec_each(event, &found)
		strings_add(events, *event);
	return 0;
}

char *event_path(const char *event, const char *file)
{
	int system_len = (int)strcspn(event, ":");

	return str_format("events/%.*s/%s/%s", system_len, event, event + system_len + 1, file);
}

/* Takes over `text`. */
static char *restore_place(char *text)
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

const struct format *event_format_load(const struct tracefs *fs, const char *event,
				       const char *shown_system, struct formats *formats,
				       struct error *err)
{
	AUTO(mem) char *path = event_path(event, "format");
	AUTO(mem) char *system = str_ndup(event, strcspn(event, ":"));
	AUTO(mem) char *text = restore_place(file_read(fs->fd, path));

	if (text)
		return formats_add(formats, shown_system ?: system, text, strlen(text), err);
	tracefs_error(fs, "read", path, err);
	return NULL;
}

char *dynamic_event_name(const char *line)
{
	const char *start = strchr(line, ':') ? strchr(line, ':') + 1 : "";
	char *event = str_ndup(start, strcspn(start, " \t"));

	if (strchr(event, '/'))
		*strchr(event, '/') = ':';
	return event;
}

int tracers_list(const struct tracefs *fs, struct strings *tracers, struct error *err)
{
	AUTO(mem) char *text = tracefs_read(fs, "available_tracers", err);

	if (!text)
		return -1;
	strings_split(tracers, text, " ");
	strings_sort_unique(tracers);
	return 0;
}
