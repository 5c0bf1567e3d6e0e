#include "probe/registry.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "event/match.h"
#include "kernel/events.h"
#include "kernel/users.h"
#include "probe/probe.h"
#include "probe/registry_record.h"

#define SYNTHETIC "synthetic:"

bool group_is_temporary(const char *group)
{
	return glob_matches("kft_[0-9]*_[0-9a-f]*", group);
}

const char *dynamic_event_kind(const struct dynamic_event *event)
{
	switch (event->type) {
	case 'e':
		return "eprobe";
	case 'f':
		return "fprobe";
	case 's':
		return "synthetic";
	case 't':
		return "tprobe";
	default:
		return strstr(event->target, ":0x") ? "uprobe" : "kprobe";
	}
}

bool dynamic_event_reads(const struct dynamic_event *event, const struct dynamic_event *source)
{
	AUTO(mem) char *dotted = str_dup(source->event);

	*strchrnul(dotted, ':') = '.';
	return event->type == 'e' && str_eq(event->target, dotted);
}

static struct dynamic_event *find_event(const struct registry *registry, const char *name)
{
	vec_each(event, &registry->events)
		if (str_eq(event->event, name))
			return event;
	return NULL;
}

/* "r16:GROUP/NAME TARGET ARGS". The events of user programs have no group, and are no probes. */
static void add_line(struct registry *registry, const char *line)
{
	AUTO(strings) struct strings words = {0};

	strings_split(&words, line, " \t");
	if (words.len < 2 || !glob_matches("[prfets]*:?*/?*", words.at[0]))
		return;
	AUTO(mem) char *name = dynamic_event_name(line);

	if (!find_event(registry, name))
		vec_push(&registry->events, (struct dynamic_event){.event = str_dup(name),
								   .type = *words.at[0],
								   .target = str_dup(words.at[1])});
	strings_add(&find_event(registry, name)->lines, line);
}

/* The synthetic event of a trigger's action, ".trace(NAME,...)". */
static const struct dynamic_event *find_fed(const struct registry *registry, const char *trigger)
{
	static const char action[] = ").trace(";
	const char *name = strstr(trigger, action);

	if (!name)
		return NULL;
	name += strlen(action);
	AUTO(mem) char *event = str_format(SYNTHETIC "%.*s", (int)strcspn(name, ",)"), name);

	return find_event(registry, event);
}

/* The kernel adds the trigger's state, and some kernels print the name of the CPU field twice. */
static char *trigger_as_written(const char *shown)
{
	static const char cpu[] = "common_cpu";
	char *text = str_ndup(shown, strcspn(shown, " "));

	for (char *at = text; (at = strstr(at, cpu)); at++)
		if (str_starts(at + strlen(cpu), cpu))
			memmove(at, at + strlen(cpu), strlen(at + strlen(cpu)) + 1);
	return text;
}

/* The kernel's links make a chain, so that one is known without any record of kft's. */
static void find_chain(const struct registry *registry, const struct tracefs *fs,
		       const char *instance, struct placed_probe *probe)
{
	AUTO(mem) char *path = buffer_event_path(instance, probe->hit->event, "trigger");
	AUTO(mem) char *text = file_read(fs->fd, path);

	for (char *rest = text, *line; !probe->synthetic && (line = strsep(&rest, "\n"));) {
		probe->synthetic = *line == '#' ? NULL : find_fed(registry, line);
		if (!probe->synthetic)
			continue;
		probe->instance = str_dup(instance);
		probe->trigger = trigger_as_written(line);
		vec_each(event, &registry->events)
			if (!probe->front && dynamic_event_reads(event, probe->synthetic))
				probe->front = event;
	}
}

static void add_probe(struct registry *registry, const struct tracefs *fs,
		      const struct strings *instances, const struct dynamic_event *hit)
{
	struct placed_probe probe = {.hit = hit};

	vec_each(instance, instances)
		if (str_starts(*instance, "kft-") && !probe.synthetic)
			find_chain(registry, fs, *instance, &probe);
	probe.event = (probe.front ?: hit)->event;
	if (probe.instance)
		probe.owner =
			str_starts(probe.instance, PROBE_INSTANCE_PREFIX) ? OWNER_KFT : OWNER_RUN;
	if (group_is_temporary(probe.event))
		probe.owner = OWNER_RUN;
	vec_push(registry, probe);
}

static bool is_link(const struct registry *registry, const struct dynamic_event *event)
{
	vec_each(probe, registry)
		if (probe->front == event || probe->synthetic == event)
			return true;
	return false;
}

static int by_event(const void *a, const void *b)
{
	return strcmp(((const struct placed_probe *)a)->event,
		      ((const struct placed_probe *)b)->event);
}

static void gather_probes(struct registry *registry, const struct tracefs *fs)
{
	AUTO(strings) struct strings instances = {0};
	const struct strings none = {0};

	if (tracefs_has(fs, "events/synthetic"))
		instances_list(fs, &instances);
	vec_each(event, &registry->events)
		if (!strchr("es", event->type))
			add_probe(registry, fs, &instances, event);
	vec_each(event, &registry->events)
		if (strchr("es", event->type) && !is_link(registry, event))
			add_probe(registry, fs, &none, event);
	vec_sort(registry, by_event);
}

int registry_load(struct registry *registry, const struct tracefs *fs, struct error *err)
{
	AUTO(mem) char *text = tracefs_read(fs, "dynamic_events", err);

	*registry = (struct registry){0};
	if (!text)
		return -1;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_line(registry, line);
	gather_probes(registry, fs);
	return record_apply(registry, err);
}

void registry_release(struct registry *registry)
{
	vec_each(probe, registry) {
		free(probe->spec);
		free(probe->decodings);
		free(probe->instance);
		free(probe->trigger);
	}
	vec_free(registry);
	vec_each(event, &registry->events) {
		free(event->event);
		free(event->target);
		strings_release(&event->lines);
	}
	vec_free(&registry->events);
}

bool probe_set_has(const struct probe_set *set, const struct placed_probe *probe)
{
	vec_each(member, set)
		if (*member == probe)
			return true;
	return false;
}

void probe_set_add(struct probe_set *set, const struct placed_probe *probe)
{
	if (!probe_set_has(set, probe))
		vec_push(set, probe);
}

void probe_set_release(struct probe_set *set)
{
	vec_free(set);
}

static int no_match(const struct registry *registry, const char *pattern, struct error *err)
{
	struct suggest near = {.typed = pattern};

	error_fill(err, ENOENT, STATUS_FAILURE, "no probe matches '%s'", pattern);
	vec_each(probe, registry)
		suggest_offer(&near, strpbrk(pattern, ":/") ? probe->event
							    : strchr(probe->event, ':') + 1);
	if (!is_glob(pattern) && suggest_hint(&near, err))
		return -1;
	return error_hint(err, "%s",
			  registry->len ? "'kft probe list' shows those that there are"
					: "there are none; 'kft probe add' makes one");
}

int registry_select(const struct registry *registry, const char *pattern, struct probe_set *set,
		    struct error *err)
{
	AUTO(mem) char *shortened = event_shorten_name(pattern);
	AUTO(mem) char *glob = event_glob(shortened);
	bool found = false;

	vec_each(probe, registry) {
		if (!glob_matches(glob, probe->event))
			continue;
		probe_set_add(set, probe);
		found = true;
	}
	return found ? 0 : no_match(registry, pattern, err);
}

int registry_select_own(const struct registry *registry, const char *pattern, struct probe_set *set,
			struct probe_set *spared, struct error *err)
{
	AUTO(probe_set) struct probe_set matches = {0};
	bool found = false;

	if (registry_select(registry, pattern, &matches, err) < 0)
		return -1;
	bool is_exact = matches.len == 1 && !is_glob(pattern) && !glob_matches("*[:/]", pattern);

	vec_each(match, &matches) {
		bool taken = is_exact || (*match)->owner == OWNER_KFT;

		probe_set_add(taken ? set : spared, *match);
		found |= taken;
	}
	if (found)
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "no probe that kft added matches '%s'", pattern);
	return error_hint(err, "any other is deleted only by its whole name, such as '%s'",
			  matches.len ? matches.at[0]->event : "GROUP:NAME");
}

void registry_read_decodings(const struct tracefs *fs, struct dict *decodings)
{
	AUTO(registry) struct registry registry = {0};
	struct error ignored;

	if (!tracefs_has(fs, "dynamic_events") || registry_load(&registry, fs, &ignored) < 0)
		return;
	vec_each(probe, &registry)
		if (probe->decodings && !dict_get(decodings, probe->event))
			dict_put(decodings, probe->event, str_dup(probe->decodings));
}
