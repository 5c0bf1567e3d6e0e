/* kft trace */
#include "base/units.h"
#include "cmd/cli/trace_options.h"
#include "cmd/cmd.h"
#include "cmd/trace_run.h"

enum {
	SUMMARY_THREAD,
	SUMMARY_TOTAL,
};

static const struct word summary_modes[] = {
	[SUMMARY_THREAD] = {"thread", "a table for each thread"},
	[SUMMARY_TOTAL] = {"total", "one table for all"},
	{0},
};

/* All mean user stacks: the kernel's part is the same at every call's entry. */
static const struct word stack_words[] = {
	{"u", "user stacks"},
	{"uk", "the same"},
	{"dwarf", "the same, as perf spells it"},
	{"fp", "the same"},
	{0},
};

static int set_stacks(const struct option_spec *option, const char *text, struct error *err)
{
	if (text && word_find(stack_words, text, "kind of stack", err) < 0)
		return error_hint(err, "a system call has only a user stack: write --call-graph");
	return option_set_true(option, NULL, err);
}

static int set_count(const struct option_spec *option, const char *text, struct error *err)
{
	int count;

	if (parse_int(text, 1, INT32_MAX, &count, err) < 0)
		return -1;
	*(uint64_t *)option->target = (uint64_t)count;
	return 0;
}

/* strace needs -f to follow children, and kft always does. */
static int set_nothing(const struct option_spec *option, const char *text, struct error *err)
{
	(void)option;
	(void)text;
	(void)err;
	return 0;
}

static int check_input(const struct spec *spec, struct error *err)
{
	const struct target *target = &spec->target;

	if (!target->command && !target->all && !target->no_inherit && !target->delay &&
	    !target->timeout && !spec->buffer_size && !spec->syscalls.data_size)
		return 0;
	error_fill(
		err, EINVAL, STATUS_USAGE,
		"-i reads a recording, so it takes no command, and none of -a, -D, -m, --timeout, --no-inherit and --data-size");
	return error_hint(err, "give those to 'kft record --syscalls'");
}

int cmd_trace(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	struct syscall_view_options view = {.request = &spec.syscalls};
	const char *input = NULL, *output = NULL;
	bool only_summary = false;
	int mode = -1;
	const struct option_spec options[] = {
		TARGET_OPTIONS_WITH(&spec.target, 't'),
		OPT_FILE('i', "input", &input, "read the calls of this recording; - for a pipe"),
		OPT_HEADING("Calls"),
		OPT_VALUE('e', "event", "LIST", set_syscalls, &spec.syscalls,
			  "only these, such as openat, 'recv*', %file or '!futex'", .alias = "expr",
			  .complete = COMPLETE_SYSCALL, .flags = OPTION_LIST),
		OPT_FLAG(0, "failure", &spec.syscalls.only_failures, "only calls that fail"),
		OPT_VALUE(0, "duration", "MS", set_delay, &spec.syscalls.least_duration,
			  "only calls that take at least this long"),
		OPT_VALUE(0, "max-events", "N", set_count, &view.most,
			  "stop after this many calls"),
		OPT_HEADING("Capture"),
		OPT_VALUE(0, "call-graph", "u", set_stacks, &spec.user_stacks,
			  "the user stack of each call", .complete = COMPLETE_WORDS,
			  .words = stack_words, .flags = OPTION_OPTIONAL),
		OPT_FLAG(0, "show-lines", &spec.show_lines,
			 "show the source file and line of user frames"),
		OPT_DATA_SIZE(&spec.syscalls),
		OPT_BUFFER_SIZE(&spec),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file, not stderr; - for stdout"),
		OPT_FLAG(0, "json", &view.json, "print JSON Lines"),
		OPT_FLAG('T', "time", &view.absolute_times,
			 "show the clock's time, not that since the first call"),
		OPT_FLAG('s', "summary", &only_summary, "show only a summary of the calls"),
		OPT_FLAG('S', "with-summary", &view.with_summary,
			 "show the calls, and then the summary"),
		OPT_FLAG(0, "errno-summary", &view.with_errors, "count each error in the summary"),
		OPT_VALUE(0, "summary-mode", "MODE", option_set_word, &mode, "thread or total",
			  .complete = COMPLETE_WORDS, .words = summary_modes),
		OPT_VALUE('f', "follow-forks", NULL, set_nothing, NULL, "", .flags = OPTION_HIDDEN),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "trace",
		.usage = (const char *const[]){"[OPTION]... [[--] COMMAND [ARGUMENT]...]",
					       "-i FILE [OPTION]...", NULL},
		.options = options,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	/* As in perf, an option of the summary asks for it. */
	only_summary |= !view.with_summary && (view.with_errors || mode >= 0);
	view.with_calls = view.with_summary || !only_summary;
	view.with_summary |= only_summary;
	view.sums_threads = mode == SUMMARY_TOTAL;
	spec.tracer = TRACER_NONE;
	spec.syscalls.on = true;
	spec.syscalls.without_memory = !view.with_calls;
	spec.target.command = rest.argc ? rest.argv : NULL;
	if (!input)
		return trace_live(&spec, &view, output);
	return check_input(&spec, &err) < 0 ? fail(&err)
					    : trace_recorded(input, &spec, &view, output);
}
