/* kft trace */
#include "cmd/cli/trace_options.h"
#include "cmd/cli/views.h"
#include "cmd/cmd.h"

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
	AUTO(options) struct options options = {0};
	const char *output = NULL;
	const struct option_spec rows[] = {
		TARGET_OPTIONS_WITH(&spec.target, 't'),
		OPT_FILE('i', "input", &spec.input,
			 "read the calls of this recording; - for a pipe"),
		OPT_HEADING("Calls"),
		OPT_VALUE('e', "event", "LIST", set_syscalls, &spec.syscalls,
			  "only these, such as openat, 'recv*', %file or '!futex'", .alias = "expr",
			  .complete = COMPLETE_SYSCALL, .flags = OPTION_LIST),
		OPT_FLAG(0, "failure", &spec.syscalls.only_failures, "only calls that fail"),
		OPT_VALUE(0, "duration", "MS", set_delay, &spec.syscalls.least_duration,
			  "only calls that take at least this long"),
		STOP_OPTIONS(&spec),
		OPT_VALUE(0, "filter", "EXPR", set_event_filter, &spec,
			  "filter the event of --stop-on"),
		OPT_HEADING("Capture"),
		OPT_VALUE(0, "call-graph", "u", set_stacks, &spec.user_stacks,
			  "the user stack of each call", .complete = COMPLETE_WORDS,
			  .words = stack_words, .flags = OPTION_OPTIONAL),
		OPT_FLAG(0, "show-lines", &spec.show_lines,
			 "show the source file and line of user frames"),
		OPT_NO_INLINE(&spec),
		OPT_DATA_SIZE(&spec.syscalls),
		OPT_BUFFER_SIZE(&spec),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file, not stderr; - for stdout"),
		OPT_VALUE(0, "json", NULL, option_set_format, &spec.format, "print JSON Lines"),
		OPT_VALUE('f', "follow-forks", NULL, set_nothing, NULL, "", .flags = OPTION_HIDDEN),
		OPT_END(),
	};

	options_append(&options, rows);
	stage_add_options(&syscalls_output.stage, &options, &spec);
	const struct syntax syntax = {
		.name = "trace",
		.usage = (const char *const[]){"[OPTION]... [[--] COMMAND [ARGUMENT]...]",
					       "-i FILE [OPTION]...", NULL},
		.options = options.at,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	spec.target.command = rest.argc ? rest.argv : NULL;
	if (spec.input && check_input(&spec, &err) < 0)
		return fail(&err);
	return view_show(&syntax, &spec, &syscalls_output, output);
}
