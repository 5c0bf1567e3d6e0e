#include "plan/selection.h"

bool target_is_command(const struct target *target)
{
	return target->command && !target->all && !target->pids.len && !target->tids.len;
}

bool target_is_narrow(const struct target *target)
{
	return target_is_command(target) || target->pids.len || target->tids.len;
}

void selection_add_probe(struct selection *what, struct probe_request request)
{
	vec_push(&what->events, (struct event_request){.probe = request});
}

bool selection_has_stacks(const struct selection *what)
{
	return what->kernel_stacks || what->user_stacks || what->function_stacks;
}

static int conflict(struct error *err, const char *message, const char *hint)
{
	error_fill(err, EINVAL, STATUS_USAGE, "%s", message);
	return error_hint(err, "%s", hint);
}

static bool wants_graph(const struct selection *what)
{
	return what->graph.given || why_is_asked(&what->why) || what->functions[LIST_GRAPH].len ||
	       what->functions[LIST_NOGRAPH].len;
}

static enum tracer default_tracer(const struct selection *what)
{
	if (wants_graph(what))
		return TRACER_GRAPH;
	if (what->functions[LIST_TRACE].len || what->functions[LIST_NOTRACE].len ||
	    what->function_stacks)
		return TRACER_FUNCTION;
	return what->events.len ? TRACER_NONE : TRACER_GRAPH;
}

static int check_stacks(const struct selection *what, struct error *err)
{
	bool at_functions = selection_has_stacks(what);

	if (what->tracer == TRACER_GRAPH && what->function_stacks)
		return conflict(err, "--func-opts call-graph needs the function tracer",
				"use --call-graph, which works with a graph too");
	bool somewhere = what->functions[LIST_TRACE].len ||
			 (what->tracer == TRACER_GRAPH && (what->functions[LIST_GRAPH].len ||
							   what->events.len || what->syscalls.on));

	if (what->tracer != TRACER_NONE && at_functions && !somewhere)
		return conflict(err, "a stack at every kernel function would stall the machine",
				"choose the functions with -T or -G");
	return 0;
}

static int check_no_tracer(const struct selection *what, struct error *err)
{
	if (!what->events.len && !what->syscalls.on)
		return conflict(err, "'-t nop' traces no functions, and nothing else is chosen",
				"add -e EVENT, or leave it out");
	if (default_tracer(what) == TRACER_FUNCTION || wants_graph(what))
		return conflict(err, "'-t nop' traces no functions, and other options ask for some",
				"leave out one or the other");
	return 0;
}

int selection_finish(struct selection *what, struct error *err)
{
	const struct target *target = &what->target;

	if (why_is_asked(&what->why) && what->tracer == TRACER_FUNCTION)
		return conflict(err, "--slower-than and --errors need the graph tracer",
				"leave out '-t function'");
	if (what->tracer == TRACER_NONE && check_no_tracer(what, err) < 0)
		return -1;
	what->graph.retval |= what->why.errors;
	if (what->tracer == TRACER_DEFAULT)
		what->tracer = default_tracer(what);
	if (target->all && (target->pids.len || target->tids.len))
		return conflict(err, "-a traces every task, so it cannot go with -p or --tid",
				"leave one of them out");
	if (target->no_inherit && !target_is_narrow(target))
		return conflict(err, "--no-inherit means nothing when the whole system is traced",
				"give a command, -p or --tid, without -a");
	if (what->tracer == TRACER_FUNCTION && wants_graph(what))
		return conflict(err, "-G, -g, --depth and --graph-opts need the graph tracer",
				"leave out '-t function', or choose functions with -T and -N");
	if (what->show_lines && !what->user_stacks)
		return conflict(err, "--show-lines is for user stacks", "add --call-graph u");
	if (what->overwrite && what->user_stacks)
		return conflict(
			err,
			"user stacks must be unwound as they come, and --overwrite reads nothing until the end",
			"use --call-graph k, or leave out --overwrite");
	if (what->overwrite && what->syscalls.on)
		return conflict(err, "the buffer of system calls cannot overwrite its oldest",
				"use -e 'syscalls:*', or leave out --overwrite");
	if (what->syscalls.data_size && !what->syscalls.on)
		return conflict(err, "--data-size is for system calls", "add --syscalls");
	return check_stacks(what, err);
}

void selection_release(struct selection *what)
{
	ints_release(&what->target.pids);
	ints_release(&what->target.tids);
	ints_release(&what->target.cpus);
	for (size_t list = 0; list < LIST_COUNT; list++)
		strings_release(&what->functions[list]);
	vec_each(event, &what->events) {
		strings_release(&event->patterns);
		strings_release(&event->filters);
	}
	vec_free(&what->events);
	syscall_set_release(&what->syscalls.set);
}
