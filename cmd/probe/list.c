/* kft probe list, and the completion of what it lists. */
#include "cmd/cli/complete.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "cmd/probe/verbs.h"

static const char *const owners[] = {
	[OWNER_OTHER] = "other",
	[OWNER_KFT] = "kft",
	[OWNER_RUN] = "run",
};

static const struct column brief_columns[] = {
	{"event", "EVENT", COLUMN_TEXT},
	{"owner", "OWNER", COLUMN_TEXT},
	{"kind", "KIND", COLUMN_TEXT},
	{"probe", "PROBE", COLUMN_TEXT},
	{0},
};

static const struct column full_columns[] = {
	{.key = "event"},      {.key = "owner"},
	{.key = "kind"},       {.key = "spec"},
	{.key = "binary"},     {.key = "emulated", .type = COLUMN_FLAG},
	{.key = "definition"}, {0},
};

void probe_patterns(const struct strings *words, struct strings *patterns)
{
	vec_each(word, words)
		strings_split(patterns, *word, ", \t\r\n");
}

/* Returns the probe's dynamic_events lines, without the leading event name. */
static char *definition_of(const struct placed_probe *probe)
{
	struct buf text = {0};

	vec_each(line, &probe->hit->lines)
		buf_printf(&text, "%s%s", text.len ? "; " : "", *line + strcspn(*line, " \t") + 1);
	return buf_detach(&text);
}

static char *binary_of(const struct placed_probe *probe)
{
	const char *target = probe->hit->target;

	if (!str_eq(dynamic_event_kind(probe->hit), "uprobe"))
		return NULL;
	return str_ndup(target, (size_t)(strrchr(target, ':') - target));
}

static int add_row(struct table *table, const struct placed_probe *probe)
{
	AUTO(mem) char *definition = definition_of(probe);
	AUTO(mem) char *binary = binary_of(probe);
	bool shows_binary = probe->spec && binary;
	AUTO(mem)
	char *brief = str_format("%s%s%s%s", probe->spec ?: definition, shows_binary ? " in " : "",
				 shows_binary ? binary : "", probe->trigger ? " (emulated)" : "");
	const union cell cells[] = {
		{probe->event},
		{owners[probe->owner]},
		{dynamic_event_kind(probe->hit)},
		{table->format == TABLE_TEXT ? brief : probe->spec},
		{binary},
		{.flag = probe->trigger},
		{definition},
	};

	return table_add(table, cells);
}

void probes_print(struct writer *out, const struct probe_set *probes, enum table_format format)
{
	AUTO(table)
	struct table table = {
		.columns = format == TABLE_TEXT ? brief_columns : full_columns,
		.format = format,
		.out = out,
	};

	vec_each(probe, probes)
		if (add_row(&table, *probe) < 0)
			break;
	table_finish(&table);
}

static int load(struct registry *registry, struct error *err)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;

	return tracefs_open(&fs, globals.tracefs, err) < 0 ? -1 : registry_load(registry, &fs, err);
}

int probe_list(const struct probe_options *options)
{
	AUTO(registry) struct registry registry = {0};
	AUTO(probe_set) struct probe_set chosen = {0};
	AUTO(strings) struct strings patterns = {0};
	struct error err;

	if (load(&registry, &err) < 0)
		return fail(&err);
	probe_patterns(&options->words, &patterns);
	if (!patterns.len && registry.len)
		strings_add(&patterns, "*");
	vec_each(pattern, &patterns)
		if (registry_select(&registry, *pattern, &chosen, &err) < 0)
			return fail(&err);
	if (!chosen.len && options->format == TABLE_TEXT) {
		note("there are no probes");
		return 0;
	}
	struct writer out = pager_open();

	probes_print(&out, &chosen, options->format);
	return pager_close(&out);
}

/* Offers names without their group only as a fallback. */
void complete_placed_probes(struct completions *all)
{
	AUTO(registry) struct registry registry = {0};
	const char *comma = strrchr(all->typed, ',');
	struct error err;

	if (comma)
		all->typed = comma + 1;
	if (load(&registry, &err) < 0)
		return;
	vec_each(probe, &registry)
		completions_offer(all, probe->event, probe->spec);
	if (all->lines.len)
		return;
	vec_each(probe, &registry)
		completions_offer(all, strchr(probe->event, ':') + 1, probe->spec);
}
