/* The completions that come from the running kernel. Whatever cannot be read offers nothing. */
#include <unistd.h>

#include "base/pattern.h"
#include "cmd/cli/complete.h"
#include "cmd/cmd.h"
#include "kernel/events.h"
#include "kernel/kernel.h"
#include "kernel/procfs.h"
#include "kernel/users.h"
#include "probe/describe.h"
#include "syscall/numbers.h"

/* Offers `name` as the first part of a longer word. */
static void offer_part(struct completions *all, const char *name, size_t len)
{
	AUTO(mem) char *part = str_ndup(name, len);

	completions_offer(all, part, NULL);
}

static void load_functions(struct functions *functions)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	struct error err;

	if (tracefs_open(&fs, tracefs_without_automount(globals.tracefs), &err) == 0 &&
	    functions_load(functions, &fs, &err) == 0)
		return;
	/* A tracefs that was asked for by name has no substitute. */
	if (!globals.tracefs)
		describe_functions(functions);
}

/* sys_read, for an entry such as __x64_sys_read; otherwise NULL. */
static const char *syscall_name(const char *name)
{
	const char *rest = str_starts(name, "__") ? strchr(name + 2, '_') : NULL;

	if (!rest || rest == name + 2 || !str_starts(rest, "_sys_") || strchr(rest, '.'))
		return NULL;
	return rest + 1;
}

/* What follows "NAME:", which is "mod:" and a module that has such a function. */
static void complete_module(struct completions *all, const char *colon)
{
	AUTO(mem) char *name = str_ndup(all->typed, (size_t)(colon - all->typed));
	AUTO(functions) struct functions functions = {0};

	all->typed = colon + 1;
	if (!str_starts(all->typed, "mod:")) {
		completions_offer(all, "mod:", NULL);
		return;
	}
	all->typed += strlen("mod:");
	load_functions(&functions);
	vec_each(function, &functions)
		if (function->module && (!*name || glob_matches(name, function->name)))
			completions_offer(all, function->module, NULL);
}

void complete_functions_in(struct completions *all, const char *module)
{
	AUTO(functions) struct functions functions = {0};
	AUTO(pattern) struct pattern pattern = {0};
	AUTO(mem) char *text = module ? str_format(":mod:%s", module) : str_dup("*");
	struct error err;
	bool syscalls = str_starts(all->typed, "sys_");

	if (pattern_parse(&pattern, text, &err) < 0)
		return;
	load_functions(&functions);
	vec_each(function, &functions) {
		const char *syscall = syscalls ? syscall_name(function->name) : NULL;

		if (!module || pattern_matches(&pattern, function->name, function->module))
			completions_offer(all, syscall ?: function->name, NULL);
	}
}

void complete_functions(struct completions *all)
{
	const char *colon = strchr(all->typed, ':');

	if (colon)
		complete_module(all, colon);
	else
		complete_functions_in(all, NULL);
}

/* Systems come first, to keep the list short; a name without its system is the last resort. */
void complete_events(struct completions *all)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	AUTO(strings) struct strings events = {0};
	AUTO(mem) char *pattern = strchr(all->typed, ':') ? str_format("%s*", all->typed) : NULL;
	size_t before = all->lines.len;
	struct error err;

	if (tracefs_open(&fs, tracefs_without_automount(globals.tracefs), &err) == 0) {
		events_list(&fs, pattern ?: "*", &events);
		events_list(&fs, pattern ?: "ftrace:", &events);
	}
	vec_each(event, &events)
		offer_part(all, *event, pattern ? strlen(*event) : strcspn(*event, ":") + 1);
	if (pattern || all->lines.len > before)
		return;
	vec_each(event, &events)
		completions_offer(all, strchr(*event, ':') + 1, NULL);
}

void complete_instances(struct completions *all)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	AUTO(strings) struct strings names = {0};
	struct error err;

	if (tracefs_open(&fs, tracefs_without_automount(globals.tracefs), &err) == 0)
		instances_list(&fs, &names);
	vec_each(name, &names)
		completions_offer(all, *name, NULL);
}

void complete_tracers(struct completions *all)
{
	AUTO(tracefs) struct tracefs fs = TRACEFS_INIT;
	AUTO(strings) struct strings tracers = {0};
	struct error err;

	if (tracefs_open(&fs, tracefs_without_automount(globals.tracefs), &err) == 0)
		tracers_list(&fs, &tracers, &err);
	vec_each(tracer, &tracers)
		completions_offer(all, *tracer, NULL);
}

void complete_syscalls(struct completions *all)
{
	struct syscall_numbers numbers = syscall_numbers(false);

	all->typed += *all->typed == '!';
	vec_each(call, &numbers)
		completions_offer(all, call->name, NULL);
	for (const struct syscall_class *group = syscall_classes; group->name; group++)
		completions_offer(all, group->name, group->help);
	vec_free(&numbers);
}

static void offer_tasks(struct completions *all, const struct ints *ids)
{
	vec_each(id, ids) {
		AUTO(mem) char *number = str_format("%d", *id);
		char comm[COMM_SIZE];

		if (*id != getpid() && str_starts(number, all->typed) &&
		    procfs_comm(*id, comm) == 0)
			completions_offer(all, number, comm);
	}
}

void complete_pids(struct completions *all)
{
	AUTO(ints) struct ints pids = {0};

	procfs_processes(&pids);
	offer_tasks(all, &pids);
}

void complete_tids(struct completions *all)
{
	AUTO(ints) struct ints pids = {0};

	procfs_processes(&pids);
	vec_each(pid, &pids) {
		AUTO(ints) struct ints tids = {0};

		procfs_threads(*pid, &tids);
		offer_tasks(all, &tids);
	}
}

void complete_cpus(struct completions *all)
{
	AUTO(ints) struct ints cpus = {0};
	const char *dash = strrchr(all->typed, '-');
	struct error err;

	if (dash)
		all->typed = dash + 1;
	kernel_list_cpus("online", &cpus, &err);
	vec_each(cpu, &cpus) {
		AUTO(mem) char *number = str_format("%d", *cpu);

		completions_offer(all, number, NULL);
	}
}
