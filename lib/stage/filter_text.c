#include "stage/filter_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "stage/stage.h"

static void add_flag(struct buf *out, const char *option)
{
	buf_fill(out, ' ', out->len > 0);
	buf_puts(out, option);
}

static void add_text(struct buf *out, const char *option, const char *text)
{
	if (!text)
		return;
	add_flag(out, option);
	buf_putc(out, ' ');
	escape_shell(out, text);
}

static void add_list(struct buf *out, const char *option, const struct strings *list)
{
	AUTO(mem) char *text = list->len ? strings_join(list, ",") : NULL;

	add_text(out, option, text);
}

static void add_numbers(struct buf *out, const char *option, const int *numbers, size_t count)
{
	if (count)
		add_flag(out, option);
	for (size_t i = 0; i < count; i++)
		buf_printf(out, "%c%d", i ? ',' : ' ', numbers[i]);
}

static void add_time(struct buf *out, const char *option, uint64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && ns % 1000 == 0; unit++)
		ns /= 1000;
	add_flag(out, option);
	buf_printf(out, " %" PRIu64 "%s", ns, units[unit]);
}

static void add_events(struct buf *out, const char *option, const struct event_request *request)
{
	add_list(out, option, &request->patterns);
	vec_each(filter, &request->filters)
		add_text(out, "-f", *filter);
}

static void add_range(struct buf *out, uint64_t from, uint64_t to)
{
	if (!from && to == UINT64_MAX)
		return;
	add_flag(out, "--time ");
	if (from)
		buf_exact_seconds(out, from);
	buf_putc(out, ',');
	if (to != UINT64_MAX)
		buf_exact_seconds(out, to);
}

static void add_setting(struct buf *out, const struct setting *setting)
{
	AUTO(mem) char *option = str_format("--%s", setting->name);
	const struct stage_type *const *type = stage_types;

	while (*type && !option_find((*type)->options, setting->name))
		type++;
	if (*type && setting->text)
		add_text(out, option, setting->text);
	else if (*type)
		add_flag(out, option);
}

char *filter_text(const struct spec *spec)
{
	static const char *const lists[LIST_COUNT] = {"-G", "-g", "-T", "-N"};
	const struct target *target = &spec->target;
	struct buf out = {0};

	for (size_t i = 0; i < LIST_COUNT; i++)
		add_list(&out, lists[i], &spec->functions[i]);
	add_numbers(&out, "--depth", &spec->graph.depth, spec->graph.depth > 0);
	vec_each(request, &spec->events)
		add_events(&out, "-e", request);
	if (spec->calltree.slow)
		add_time(&out, "--slower-than", spec->calltree.slower_than);
	if (spec->calltree.errors)
		add_flag(&out, "--errors");
	add_text(&out, "--where", spec->where);
	add_numbers(&out, "-p", target->pids.at, target->pids.len);
	add_numbers(&out, "--tid", target->tids.at, target->tids.len);
	if (target->no_inherit)
		add_flag(&out, "--no-inherit");
	add_text(&out, "--cgroup", target->cgroup);
	add_numbers(&out, "-C", target->cpus.at, target->cpus.len);
	vec_each(setting, &spec->settings)
		add_setting(&out, setting);
	add_range(&out, spec->from, spec->to);
	add_events(&out, "--stop-on", &spec->stop.event);
	if (spec->stop.after)
		add_time(&out, "--after", spec->stop.after);
	add_numbers(&out, "--max-events", &spec->stop.max_events, spec->stop.max_events > 0);
	return buf_detach(&out);
}
