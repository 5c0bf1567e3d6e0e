#include "spec/spec.h"

#include "spec/patterns.h"

/* Not a multiple of the timer's rate, so that samples do not keep step with it. */
#define EXPLAIN_SAMPLE_HZ 499

bool target_is_command(const struct target *target)
{
	return target->command && !target->all && !target->pids.len && !target->tids.len &&
	       !target->cgroup;
}

bool target_is_narrow(const struct target *target)
{
	return target_is_command(target) || target->pids.len || target->tids.len || target->cgroup;
}

void spec_add_probe(struct spec *spec, struct probe_request request)
{
	vec_push(&spec->events, (struct event_request){.probe = request});
}

bool spec_stops(const struct spec *spec)
{
	return spec->stop.on || spec->stop.max_events;
}

bool spec_overwrites_in_kernel(const struct spec *spec)
{
	return spec->overwrite && !spec_stops(spec) && !spec->syscalls.on && !spec->user_stacks &&
	       !spec->sample_hz;
}

bool spec_traces_programs(const struct spec *spec)
{
	return patterns_in_programs(&spec->functions[LIST_GRAPH]) ||
	       patterns_in_programs(&spec->functions[LIST_TRACE]);
}

bool spec_times_calls(const struct spec *spec)
{
	return spec->tracer == TRACER_GRAPH || spec->programs.is_timed;
}

bool spec_probes_roots(const struct spec *spec)
{
	return spec->where || spec->probed_keys.len;
}

bool spec_has_stacks(const struct spec *spec)
{
	return spec->kernel_stacks || spec->user_stacks || spec->function_stacks;
}

bool spec_filters_nesting(const struct spec *spec)
{
	return spec->functions[LIST_GRAPH].len || spec->functions[LIST_NOGRAPH].len ||
	       spec->graph.depth;
}

bool spec_filters_functions(const struct spec *spec)
{
	return spec_filters_nesting(spec) || spec->functions[LIST_TRACE].len ||
	       spec->functions[LIST_NOTRACE].len;
}

bool spec_wants_calls(const struct spec *spec)
{
	return !spec->events.len || spec_filters_functions(spec) || spec->where ||
	       calltree_is_filtered(&spec->calltree);
}

static int conflict(struct error *err, const char *message, const char *hint)
{
	error_fill(err, EINVAL, STATUS_USAGE, "%s", message);
	return error_hint(err, "%s", hint);
}

int spec_explain(struct spec *spec, struct error *err)
{
	struct strings *roots = &spec->functions[LIST_TRACE];

	if (spec->calltree.slow) {
		spec->explain.has_threshold = true;
		spec->explain.threshold = spec->calltree.slower_than;
	}
	spec->calltree = (struct calltree_filter){0};
	spec->explain.on = true;
	if (spec->events.len)
		return conflict(err, "explain chooses its own events", "leave out -e and --probe");
	if (spec->input)
		return 0;
	vec_each(pattern, &spec->functions[LIST_GRAPH])
		strings_add(roots, *pattern);
	strings_release(&spec->functions[LIST_GRAPH]);
	if (spec->target.cpus.len)
		return conflict(err, "explain follows wakers to any CPU, so it cannot go with -C",
				"choose tasks with -p or --comm");
	if (roots->len && spec->syscalls.on)
		return conflict(err, "explain takes either functions or system calls as its roots",
				"leave out --syscalls, or -T and -G");
	if (spec->off_cpu)
		return conflict(
			err, "explain keeps only the slow calls, and --off-cpu needs every switch",
			"make a recording for each");
	if (spec->overwrite)
		return conflict(err,
				"explain keeps only the slow calls, so it needs no --overwrite",
				"leave it out");
	if (spec->tracer == TRACER_FUNCTION || spec->function_stacks ||
	    (!roots->len && spec_filters_functions(spec)) || spec->graph.given ||
	    spec_filters_nesting(spec))
		return conflict(err, "explain times its roots and traces no other function",
				"leave out -t, -g, -N, --depth, --graph-opts and --func-opts");
	spec->tracer = roots->len ? TRACER_GRAPH : TRACER_NONE;
	spec->syscalls.on = !roots->len;
	spec->syscalls.least_duration = roots->len ? 0 : MAX(spec->explain.threshold, 1);
	spec->kernel_stacks = false;
	spec->sample_hz = spec->sample_hz ?: EXPLAIN_SAMPLE_HZ;
	return 0;
}

static bool wants_graph(const struct spec *spec)
{
	return spec->graph.given || spec_probes_roots(spec) ||
	       calltree_is_filtered(&spec->calltree) || spec_filters_nesting(spec);
}

static enum tracer default_tracer(const struct spec *spec)
{
	if (wants_graph(spec))
		return TRACER_GRAPH;
	if (spec->functions[LIST_TRACE].len || spec->functions[LIST_NOTRACE].len ||
	    spec->function_stacks)
		return TRACER_FUNCTION;
	return spec->events.len || spec->off_cpu || spec->sample_hz ? TRACER_NONE : TRACER_GRAPH;
}

static int check_stacks(const struct spec *spec, struct error *err)
{
	bool at_functions = spec_has_stacks(spec);

	if (spec->tracer == TRACER_GRAPH && spec->function_stacks)
		return conflict(err, "--func-opts call-graph needs the function tracer",
				"use --call-graph, which works with a graph too");
	bool somewhere = spec->functions[LIST_TRACE].len ||
			 (spec->tracer == TRACER_GRAPH && (spec->functions[LIST_GRAPH].len ||
							   spec->events.len || spec->syscalls.on));

	if (spec->tracer != TRACER_NONE && at_functions && !somewhere)
		return conflict(err, "a stack at every kernel function would stall the machine",
				"choose the functions with -T or -G");
	return 0;
}

static int check_no_tracer(const struct spec *spec, struct error *err)
{
	if (!spec->events.len && !spec->syscalls.on && !spec->off_cpu && !spec->sample_hz)
		return conflict(err, "'-t nop' traces no functions, and nothing else is chosen",
				"add -e EVENT, or leave it out");
	if (default_tracer(spec) == TRACER_FUNCTION || wants_graph(spec))
		return conflict(err, "'-t nop' traces no functions, and other options ask for some",
				"leave out one or the other");
	return 0;
}

int spec_settle_stop(struct spec *spec, struct error *err)
{
	const struct stop_request *stop = &spec->stop;

	if (stop->after && !stop->on)
		return conflict(err, "--after counts from --stop-on, which is not given",
				"add it, or use --timeout");
	if (spec->input)
		return 0;
	if (stop->on == STOP_ON_SLOW && !spec->calltree.slow && !spec->explain.has_threshold &&
	    !spec->syscalls.least_duration)
		return conflict(err, SLOW_IS_UNDEFINED, SLOW_IS_UNDEFINED_HINT);
	if (stop->on != STOP_ON_ERROR || spec->syscalls.on || spec->graph.retval ||
	    spec->calltree.errors)
		return 0;
	if (!spec_wants_calls(spec))
		return conflict(err, "--stop-on error is for calls, and only events are traced",
				"write --stop-on EVENT -f 'ret < 0', or add -G, -T or --syscalls");
	if (spec->explain.on)
		return conflict(err,
				"--stop-on error needs return values, which explain does not take",
				"add --errors");
	spec->graph.given = spec->graph.retval = true;
	spec->graph.retval_of_roots = spec->functions[LIST_GRAPH].len;
	return 0;
}

static int check_matching(const struct spec *spec, struct error *err)
{
	if (spec->where && !spec->functions[LIST_GRAPH].len && !spec->functions[LIST_TRACE].len)
		return conflict(err,
				"--where tests the arguments of a function, and none is chosen",
				"add -G or -T; an event is filtered with -f");
	if (spec->where && spec->tracer == TRACER_FUNCTION)
		return conflict(err, "--where needs the graph tracer", "leave out '-t function'");
	if (spec->only_matches && spec->explain.on)
		return conflict(err,
				"explain keeps only the slow calls, so it needs no --only-matches",
				"leave it out");
	if (spec->only_matches && !spec->where && !calltree_is_filtered(&spec->calltree))
		return conflict(err, "--only-matches needs something to match",
				"add --slower-than, --errors or --where");
	if (spec->only_matches && (spec->overwrite || spec->syscalls.on || spec->off_cpu))
		return conflict(
			err,
			"--only-matches keeps trees of calls alone, so it cannot go with --overwrite, --syscalls or --off-cpu",
			"leave out one or the other");
	return 0;
}

/* The kernel runs no tracer if a program's functions are all that can show. */
static int settle_programs(struct spec *spec, struct error *err)
{
	const struct strings *roots = &spec->functions[LIST_GRAPH];
	const struct strings *traced = &spec->functions[LIST_TRACE];

	if (spec->programs.binary && !spec->programs.is_used)
		return conflict(err, UNUSED_PROGRAM, UNUSED_PROGRAM_HINT);
	if (!spec_traces_programs(spec))
		return 0;
	spec->programs.is_timed = spec->tracer == TRACER_GRAPH;
	if (patterns_in_programs(roots) < roots->len ||
	    patterns_in_programs(traced) < traced->len ||
	    (roots->len && !traced->len && spec->graph.depth != 1))
		return 0;
	if (spec->functions[LIST_NOTRACE].len || spec->functions[LIST_NOGRAPH].len)
		return conflict(err, "-N and -g leave out kernel functions, and none is traced",
				"narrow the patterns after -x instead");
	if (spec->calltree.errors || spec->stop.on == STOP_ON_ERROR)
		return conflict(
			err, "kft cannot tell which results of a program's function are errors",
			"use --where '$retval:s32 < 0', or -G for the kernel's errors under it");
	if (spec->graph.args)
		return conflict(err,
				"--graph-opts args shows the arguments of kernel functions only",
				"add --probe 'FUNC ARG...' after -x");
	spec->tracer = TRACER_NONE;
	return 0;
}

int spec_finish(struct spec *spec, struct error *err)
{
	const struct target *target = &spec->target;

	if (check_matching(spec, err) < 0)
		return -1;
	if (calltree_is_filtered(&spec->calltree) && spec->tracer == TRACER_FUNCTION)
		return conflict(err, "--slower-than and --errors need the graph tracer",
				"leave out '-t function'");
	if (spec->tracer == TRACER_NONE && check_no_tracer(spec, err) < 0)
		return -1;
	spec->graph.retval |= spec->calltree.errors;
	if (spec->tracer == TRACER_DEFAULT)
		spec->tracer = default_tracer(spec);
	if (target->all && (target->pids.len || target->tids.len))
		return conflict(err, "-a traces every task, so it cannot go with -p or --tid",
				"leave one of them out");
	if (target->cgroup &&
	    (target->all || target->pids.len || target->tids.len || target->no_inherit))
		return conflict(
			err,
			"--cgroup chooses the tasks, so it cannot go with -a, -p, --tid or --no-inherit",
			"leave out one or the other");
	if (target->no_inherit && !target_is_narrow(target))
		return conflict(err, "--no-inherit means nothing when the whole system is traced",
				"give a command, -p or --tid, without -a");
	if (spec->tracer == TRACER_FUNCTION && wants_graph(spec))
		return conflict(err, "-G, -g, --depth and --graph-opts need the graph tracer",
				"leave out '-t function', or choose functions with -T and -N");
	if (spec->show_lines && !spec->user_stacks && !spec->sample_hz)
		return conflict(err, "--show-lines is for user stacks", "add --call-graph u");
	if (spec->no_inline && !spec->user_stacks && !spec->sample_hz)
		return conflict(err, "--no-inline is for user stacks", "add --call-graph u");
	if (spec->off_cpu && target->cpus.len)
		return conflict(err,
				"a task may come back on any CPU, so --off-cpu cannot go with -C",
				"choose tasks with -p");
	if (spec->syscalls.data_size && !spec->syscalls.on)
		return conflict(err, "--data-size is for system calls", "add --syscalls");
	return check_stacks(spec, err) < 0 ? -1 : settle_programs(spec, err);
}

void spec_release(struct spec *spec)
{
	ints_release(&spec->target.pids);
	ints_release(&spec->target.tids);
	ints_release(&spec->target.cpus);
	for (size_t list = 0; list < LIST_COUNT; list++)
		strings_release(&spec->functions[list]);
	vec_each(event, &spec->events) {
		strings_release(&event->patterns);
		strings_release(&event->filters);
	}
	vec_free(&spec->events);
	strings_release(&spec->stop.event.patterns);
	strings_release(&spec->stop.event.filters);
	mem_release(&spec->where);
	strings_release(&spec->probed_keys);
	vec_free(&spec->tally.edges);
	vec_free(&spec->settings);
	syscall_set_release(&spec->syscalls.set);
}
