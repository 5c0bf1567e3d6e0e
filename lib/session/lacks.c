#include "session/lacks.h"

static const struct {
	unsigned int lack;
	const char *what, *hint;
} columns[] = {
	{LACKS_DURATIONS, "durations", "turn on the trace option funcgraph-duration"},
	{LACKS_TIMES | LACKS_CALL_TIMES, "the times of calls",
	 "turn on the trace option funcgraph-abstime, or give kft --show-times"},
	{LACKS_TASKS, "tasks", "turn on the trace option funcgraph-proc"},
	{LACKS_CPUS, "CPUs", "turn on the trace option funcgraph-cpu"},
};

static const struct {
	const struct output_type *type;
	unsigned int needs;
} outputs[] = {
	{&profile_output, LACKS_DURATIONS},
	{&tree_output, LACKS_DURATIONS},
	{&flame_output, LACKS_DURATIONS},
	{&diff_output, LACKS_DURATIONS},
	{&pprof_output, LACKS_DURATIONS},
	{&explain_output, LACKS_DURATIONS | LACKS_CALL_TIMES},
	{&chrome_output, LACKS_DURATIONS | LACKS_CALL_TIMES},
	{&ctf_output, LACKS_DURATIONS | LACKS_CALL_TIMES},
	{&syscalls_output, LACKS_TIMES},
};

static int need(const struct source *source, const char *who, unsigned int needs, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (!(columns[i].lack & needs & (unsigned int)source->metadata->display.lacks))
			continue;
		error_fill(err, ENODATA, STATUS_FAILURE, "%s needs %s, which %s does not have", who,
			   columns[i].what, source->name);
		return error_hint(err, "%s, and save the trace again", columns[i].hint);
	}
	return 0;
}

static unsigned int needs_of_setting(const struct setting *setting)
{
	AUTO(strings) struct strings keys = {0};

	if (str_eq(setting->name, "comm") || str_eq(setting->name, "by-task"))
		return LACKS_TASKS;
	if (str_eq(setting->name, "interval") || str_eq(setting->name, "off-cpu"))
		return LACKS_CALL_TIMES;
	if (!str_eq(setting->name, "by"))
		return 0;
	strings_split(&keys, setting->text, ",");
	return (strings_has(&keys, "cpu") ? LACKS_CPUS : 0) |
	       (strings_has(&keys, "comm") || strings_has(&keys, "pid") ||
				strings_has(&keys, "tid") || strings_has(&keys, "common_pid")
			? LACKS_TASKS
			: 0);
}

int lacks_check(const struct output *output, const struct spec *spec, struct error *err)
{
	const struct source *source = output_source(output);
	const struct {
		bool is_asked;
		const char *who;
		unsigned int needs;
	} uses[] = {
		{output->type == &latency_output, "latency",
		 spec->pairs_events ? LACKS_TIMES : LACKS_DURATIONS},
		{spec->from || spec->to != UINT64_MAX, "--time", LACKS_CALL_TIMES},
		{spec->show_times, "--show-times", LACKS_CALL_TIMES},
		{spec->calltree.slow, "--slower-than", LACKS_DURATIONS},
		{spec->graph.threshold > 0, "thresh", LACKS_DURATIONS},
		{spec->target.pids.len || spec->target.tids.len, "a filter by task", LACKS_TASKS},
		{spec->target.cpus.len > 0, "--cpu", LACKS_CPUS},
	};

	if (!source->metadata->display.lacks)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		if (output->type == outputs[i].type &&
		    need(source, output->type->name, outputs[i].needs, err) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (uses[i].is_asked && need(source, uses[i].who, uses[i].needs, err) < 0)
			return -1;
	vec_each(setting, &spec->settings) {
		AUTO(mem) char *option = str_format("--%s", setting->name);

		if (need(source, option, needs_of_setting(setting), err) < 0)
			return -1;
	}
	return 0;
}
