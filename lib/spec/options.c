#include "spec/options.h"

#include "base/escape.h"
#include "base/units.h"
#include "event/event.h"
#include "format/filter.h"
#include "spec/patterns.h"
#include "syscall/fetch.h"

#define MAX_ID (1 << 22) /* PID_MAX_LIMIT */
#define SMALLEST_BUFFER 4096
#define SHOWN_DECIMALS 6

const struct word tracer_words[] = {
	[TRACER_FUNCTION] = {"function", "each call and its caller"},
	[TRACER_GRAPH] = {"function_graph", "nested calls with their durations"},
	[TRACER_NONE] = {"nop", "no functions: only events or system calls"},
	{0},
};

const struct word call_graph_words[] = {
	{"k", "kernel stacks"}, {"u", "user stacks"}, {"uk", "both"}, {"ku", "both"}, {0},
};

enum {
	GRAPH_DEPTH,
	GRAPH_THRESH,
	GRAPH_NOSLEEP,
	GRAPH_NOIRQS,
	GRAPH_TAIL,
	GRAPH_VERBOSE,
	GRAPH_ARGS,
	GRAPH_RETVAL,
	GRAPH_RETVAL_HEX,
	GRAPH_RETADDR,
};

const struct word graph_option_words[] = {
	[GRAPH_DEPTH] = {"depth=", "levels shown"},
	[GRAPH_THRESH] = {"thresh=", "only calls that take at least this many microseconds"},
	[GRAPH_NOSLEEP] = {"nosleep-time", "leave time off the CPU out of durations"},
	[GRAPH_NOIRQS] = {"noirqs", "leave interrupts out"},
	[GRAPH_TAIL] = {"tail", "name the function at each closing brace; always on"},
	[GRAPH_VERBOSE] = {"verbose", "show times and interrupt flags"},
	[GRAPH_ARGS] = {"args", "show arguments"},
	[GRAPH_RETVAL] = {"retval", "show return values"},
	[GRAPH_RETVAL_HEX] = {"retval-hex", "show return values in hex"},
	[GRAPH_RETADDR] = {"retaddr", "show callers"},
	{0},
};

enum {
	FUNCTION_STACKS,
	FUNCTION_IRQ_INFO
};

const struct word function_option_words[] = {
	[FUNCTION_STACKS] = {"call-graph", "a kernel stack at each function"},
	[FUNCTION_IRQ_INFO] = {"irq-info", "show interrupt and preemption flags"},
	{0},
};

static int split_list(const char *text, struct strings *items, struct error *err)
{
	strings_split(items, text, ", \t\r\n");
	if (items->len)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the value is empty");
	return error_hint(err, "give one or more names, with commas between them");
}

int set_ids(const struct option_spec *option, const char *text, struct error *err)
{
	if (parse_int_list(text, 1, MAX_ID, false, option->target, err) == 0)
		return 0;
	if (str_starts(text, "function")) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is a tracer, and -p takes process ids",
			   text);
		return error_hint(err, "that is trace-cmd's spelling; kft's is -t %s", text);
	}
	return -1;
}

/* A recording has the idle tasks too, whose id is 0. */
int set_recorded_tids(const struct option_spec *option, const char *text, struct error *err)
{
	return parse_int_list(text, 0, MAX_ID, false, option->target, err);
}

int set_cgroup(const struct option_spec *option, const char *text, struct error *err)
{
	if (!*(const char **)option->target)
		return option_set_text(option, text, err);
	error_fill(err, EINVAL, STATUS_USAGE, "it takes one cgroup");
	return error_hint(err, "name one that holds both, or run kft once for each");
}

int set_cpus(const struct option_spec *option, const char *text, struct error *err)
{
	return parse_int_list(text, 0, INT16_MAX, true, option->target, err);
}

int set_delay(const struct option_spec *option, const char *text, struct error *err)
{
	return parse_time(text, NS_PER_MS, option->target, err);
}

int set_timeout(const struct option_spec *option, const char *text, struct error *err)
{
	if (set_delay(option, text, err) < 0)
		return -1;
	if (*(uint64_t *)option->target)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' leaves no time to trace", text);
	return error_hint(err, "give a time such as 5s, or leave the option out");
}

int set_patterns(const struct option_spec *option, const char *text, struct error *err)
{
	return patterns_add(option->target, text, err);
}

int set_program(const struct option_spec *option, const char *text, struct error *err)
{
	struct program_request *programs = &((struct spec *)option->target)->programs;

	if (programs->binary && !programs->is_used) {
		error_fill(err, EINVAL, STATUS_USAGE, UNUSED_PROGRAM);
		return error_hint(err, UNUSED_PROGRAM_HINT);
	}
	programs->binary = text;
	programs->is_used = false;
	return *text ? 0 : error_usage(err, "the value is empty");
}

int set_functions(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;
	struct strings *list = &spec->functions[option->letter == 'G' ? LIST_GRAPH : LIST_TRACE];

	spec->programs.is_used = true;
	return spec->programs.binary
		       ? patterns_add_in_program(list, text, spec->programs.binary, err)
		       : patterns_add(list, text, err);
}

int set_depth(const struct option_spec *option, const char *text, struct error *err)
{
	struct graph_options *graph = option->target;

	graph->given = true;
	return parse_int(text, 1, MAX_CALL_DEPTH, &graph->depth, err);
}

static int set_graph_option(const struct option_spec *option, const char *item, struct error *err)
{
	struct graph_options *graph = option->target;
	const char *value = strchr(item, '=') ? strchr(item, '=') + 1 : item + strlen(item);
	AUTO(mem) char *key = str_ndup(item, (size_t)(value - item));
	int which = word_find(graph_option_words, key, "graph option", err);
	bool *const flags[] = {
		[GRAPH_NOSLEEP] = &graph->no_sleep_time,
		[GRAPH_NOIRQS] = &graph->no_interrupts,
		[GRAPH_TAIL] = &graph->given,
		[GRAPH_VERBOSE] = &graph->verbose,
		[GRAPH_ARGS] = &graph->args,
		[GRAPH_RETVAL] = &graph->retval,
		[GRAPH_RETVAL_HEX] = &graph->retval_hex,
		[GRAPH_RETADDR] = &graph->retaddr,
	};

	if (which < 0)
		return -1;
	graph->given = true;
	if (which == GRAPH_DEPTH)
		return set_depth(option, value, err);
	if (which == GRAPH_THRESH)
		return parse_time(value, NS_PER_US, &graph->threshold, err);
	*flags[which] = true;
	graph->retval |= graph->retval_hex;
	return 0;
}

int set_graph_options(const struct option_spec *option, const char *text, struct error *err)
{
	AUTO(strings) struct strings items = {0};

	if (split_list(text, &items, err) < 0)
		return -1;
	vec_each(item, &items)
		if (set_graph_option(option, *item, err) < 0)
			return strchr(*item, '=') ? error_prefix(err, "%s", *item) : -1;
	return 0;
}

int set_function_options(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;
	AUTO(strings) struct strings items = {0};

	if (split_list(text, &items, err) < 0)
		return -1;
	vec_each(item, &items) {
		int which = word_find(function_option_words, *item, "function option", err);

		if (which < 0)
			return -1;
		spec->function_stacks |= which == FUNCTION_STACKS;
		spec->irq_info |= which == FUNCTION_IRQ_INFO;
	}
	return 0;
}

int set_event(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;

	vec_push(&spec->events, (struct event_request){0});
	return split_list(text, &vec_last(&spec->events)->patterns, err);
}

int set_probe(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;

	(void)err;
	spec->programs.is_used = true;
	spec_add_probe(spec, (struct probe_request){
				     .spec = text,
				     .binary = spec->programs.binary,
				     .vmlinux = spec->programs.binary ? NULL : spec->vmlinux});
	return 0;
}

int set_vmlinux(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;

	vec_each(event, &spec->events)
		event->probe.vmlinux = event->probe.binary ? NULL : text;
	return option_set_text(&(struct option_spec){.target = (void *)&spec->vmlinux}, text, err);
}

int set_event_filter(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;

	if (spec->stop.on == STOP_ON_EVENT && spec->stop.events_before == spec->events.len) {
		strings_add(&spec->stop.event.filters, text);
		return 0;
	}
	if (!spec->events.len) {
		error_fill(err, EINVAL, STATUS_USAGE, "there is no event before it to filter");
		return error_hint(err, "write -e EVENT -f EXPR; functions are chosen with -T");
	}
	strings_add(&vec_last(&spec->events)->filters, text);
	return 0;
}

int set_buffer_size(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;

	/* A bare number is bytes, kilobytes or pages to one tool or another, so it is refused. */
	if (parse_size(text, 0, &spec->buffer_size, err) < 0)
		return -1;
	if (spec->buffer_size >= SMALLEST_BUFFER)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' is less than a page", text);
	return error_hint(err, "give at least 4K");
}

int set_call_graph(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;

	if (text && word_find(call_graph_words, text, "kind of stack", err) < 0)
		return -1;
	spec->kernel_stacks |= !text || strchr(text, 'k');
	spec->user_stacks |= text && strchr(text, 'u');
	return 0;
}

int set_syscalls(const struct option_spec *option, const char *text, struct error *err)
{
	struct syscall_request *request = option->target;

	request->on = true;
	return text ? syscall_set_add(&request->set, text, err) : 0;
}

int set_sample_rate(const struct option_spec *option, const char *text, struct error *err)
{
	AUTO(mem) char *copy = str_dup(text);
	char *unit = strcasestr(copy, "hz");

	if (unit && !*str_trim(unit + 2))
		*unit = '\0';
	return parse_int(copy, 1, MAX_SAMPLE_HZ, option->target, err);
}

int set_data_size(const struct option_spec *option, const char *text, struct error *err)
{
	struct syscall_request *request = option->target;

	if (parse_size(text, 1, &request->data_size, err) < 0)
		return -1;
	if (request->data_size && request->data_size <= MAX_FETCH_SIZE)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' is out of range", text);
	return error_hint(err, "give 1 to %d bytes", MAX_FETCH_SIZE);
}

int set_foreign(const struct option_spec *option, const char *text, struct error *err)
{
	(void)text;
	error_fill(err, EINVAL, STATUS_USAGE, "that is trace-cmd's spelling");
	return error_hint(err, "kft's is %s", option->help);
}

/*
 * Text shows times rounded to a microsecond, so a time that is no finer stands for all that would
 * show as it. `*slack` is then half a microsecond.
 */
static int parse_edge(char *text, uint64_t *ns, uint64_t *slack, struct error *err)
{
	const char *point = strchr(text, '.');

	*slack = 0;
	if (!*str_trim(text))
		return 0;
	if (parse_time(text, NS_PER_S, ns, err) < 0)
		return -1;
	if (*ns % NS_PER_US == 0 && !strcasestr(text, "ns") &&
	    (!point || strspn(point + 1, "0123456789") <= SHOWN_DECIMALS))
		*slack = NS_PER_US / 2;
	return 0;
}

static int bad_range(const char *text, const char *fault, struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' %s", text, fault);
	return error_hint(err,
			  "give FROM,TO as the output shows them, such as 10.25,10.5 or 10.25,");
}

int set_time_range(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;
	AUTO(mem) char *copy = str_dup(text);
	char *last = copy, *first = strsep(&last, ",");
	uint64_t from = 0, to = UINT64_MAX, before, after;

	if (!last || strchr(last, ','))
		return bad_range(text, "is not two times with a comma between them", err);
	if (parse_edge(first, &from, &before, err) < 0 || parse_edge(last, &to, &after, err) < 0)
		return -1;
	if (from > to)
		return bad_range(text, "ends before it starts", err);
	spec->from = from - MIN(from, before);
	spec->to = after ? to + after - 1 : to;
	return 0;
}

int set_slower_than(const struct option_spec *option, const char *text, struct error *err)
{
	struct calltree_filter *filter = option->target;

	filter->slow = true;
	/* A bare number would be microseconds to thresh= and milliseconds to --duration. */
	return parse_time(text, 0, &filter->slower_than, err);
}

int set_where(const struct option_spec *option, const char *text, struct error *err)
{
	char **where = option->target;
	AUTO(operands) struct operands operands = {0};
	AUTO(buf) struct buf shown = {0};
	AUTO(mem) char *line = *where ? str_format("(%s) && (%s)", *where, text) : str_dup(text);
	struct expr *expr = expr_parse_operands(*where ? line : text, &operands, err);

	if (!expr)
		return -1;
	expr_free(expr);
	for (char *space = line; (space = strpbrk(space, "\t\r\n"));)
		*space = ' ';
	/* A recording stores it as a line of text. */
	escape_text_str(&shown, line);
	if (!str_eq(buf_str(&shown), line)) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "a string has an invisible or invalid character");
		return error_hint(err, "match it with * in a glob");
	}
	free(*where);
	*where = str_dup(str_trim(line));
	return 0;
}

int set_stop_on(const struct option_spec *option, const char *text, struct error *err)
{
	struct spec *spec = option->target;
	struct stop_request *stop = &spec->stop;

	if (stop->on) {
		error_fill(err, EINVAL, STATUS_USAGE, "it is given twice");
		return error_hint(err, "list several events with commas between them");
	}
	if (split_list(text, &stop->event.patterns, err) < 0)
		return -1;
	const char *sole = stop->event.patterns.len == 1 ? *stop->event.patterns.at : "";

	stop->on = strcasecmp(sole, "slow") == 0    ? STOP_ON_SLOW
		   : strcasecmp(sole, "error") == 0 ? STOP_ON_ERROR
						    : STOP_ON_EVENT;
	stop->events_before = spec->events.len;
	return 0;
}

int set_after(const struct option_spec *option, const char *text, struct error *err)
{
	return parse_time(text, 0, option->target, err);
}

int set_later(const struct option_spec *option, const char *text, struct error *err)
{
	(void)err;
	vec_push(&((struct spec *)option->target)->settings, (struct setting){option->name, text});
	return 0;
}
