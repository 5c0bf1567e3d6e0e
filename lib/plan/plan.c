#include "plan/plan.h"

#include <unistd.h>

#include "kernel/events.h"
#include "kernel/procfs.h"
#include "kernel/users.h"
#include "plan/probes.h"
#include "plan/setting.h"
#include "plan/sharing.h"

/* How full a buffer gets before kft is woken to drain it. The kernel's default is half. */
#define WAKE_PERCENT "10"
/* The recorder copies whole pages, but has to decode one at each waking. */
#define RECORDING_WAKE_PERCENT "25"
#define CLONED_INTO_CGROUP "clone_flags & 0x200000000"
#define MAX_NARROW_FUNCTIONS 100
/* The kernel scans every function for each name, so a longer list is restored by index. */
#define MAX_RESTORED_NAMES 4

struct planner {
	struct plan *plan;
	const struct kernel *kernel;
	const struct spec *spec;
	const struct resolved_spec *resolved;
	enum phase phase;
	const char *tasks; /* the instance that follows tasks */
	/* The first failure. Later steps are still planned, and then discarded. */
	struct error *err;
	bool failed;
};

char *run_id_new(void)
{
	return str_format("%d-%04x", getpid(), (unsigned int)(monotonic_ns() >> 10 & 0xffff));
}

/* Takes over `path`. */
static struct step *add(struct planner *planner, enum action action, char *path, const char *value)
{
	vec_push(planner->plan, (struct step){.phase = planner->phase,
					      .action = action,
					      .path = path,
					      .value = value ? str_dup(value) : NULL});
	return vec_last(planner->plan);
}

static char *current_value(struct planner *planner, const char *path)
{
	struct error later;
	char *value =
		setting_read(&planner->kernel->fs, path, planner->failed ? &later : planner->err);

	planner->failed |= !value;
	return value ? value : str_dup("");
}

/* Replaces names with indexes. Those are stable until a reboot, except in modules. */
static void names_to_indexes(const struct kernel *kernel, char **list)
{
	AUTO(strings) struct strings names = {0};
	struct buf numbered = {0};

	strings_split(&names, *list, " ");
	if (names.len <= MAX_RESTORED_NAMES)
		return;
	vec_each(name, &names) {
		const struct function *function = functions_find_sole(&kernel->functions, *name);

		if (function && !function->module)
			buf_printf(&numbered, "%u ", function->index);
		else
			buf_printf(&numbered, "%s ", *name);
	}
	free(*list);
	*list = buf_detach(&numbered);
}

/* An instance does not exist yet, but it will have no file that the top level lacks. */
static void check_file(struct planner *planner, const char *file)
{
	/* Events were checked as they were chosen, or are the run's own probes. */
	if (planner->failed || str_starts(file, "events/") ||
	    tracefs_has(&planner->kernel->fs, file))
		return;
	error_fill(planner->err, ENOSYS, STATUS_FAILURE,
		   "cannot trace: this kernel's tracefs lacks %s", file);
	error_add_hint(planner->err, "kft needs a newer kernel for this");
	planner->failed = true;
}

/*
 * Plans a write. At the top level the write gets an undo, and is skipped if it would change
 * nothing. Returns NULL if it was skipped.
 */
static struct step *set(struct planner *planner, const char *instance, const char *file,
			const char *value)
{
	check_file(planner, file);
	if (*instance)
		return add(planner, ACTION_WRITE, buffer_path(instance, file), value);
	char *old = current_value(planner, file);

	if (value && str_eq(old, value)) {
		free(old);
		return NULL;
	}
	struct step *step = add(planner, ACTION_WRITE, str_dup(file), value);

	step->undo = str_ends(file, "_pid") ? UNDO_WRITE_IDS : UNDO_WRITE;
	step->old_value = old;
	if (str_eq(file, "set_ftrace_filter") || str_eq(file, "set_ftrace_notrace"))
		names_to_indexes(planner->kernel, &step->old_value);
	return step;
}

/* Sets a default value, such as an empty list. A new instance already has it. */
static void reset(struct planner *planner, const char *instance, const char *file,
		  const char *value)
{
	if (!*instance)
		set(planner, instance, file, value);
}

/* A new instance starts with the options of the top level. */
static void set_option(struct planner *planner, const char *instance, const char *option, bool on)
{
	AUTO(mem) char *file = str_format("options/%s", option);

	if (!kernel_has_option(planner->kernel, option))
		return;
	AUTO(mem) char *inherited = current_value(planner, file);

	if (on != str_eq(inherited, "1"))
		set(planner, instance, file, on ? "1" : "0");
}

/* Plans the settings that every buffer needs so that lost events are reported. */
static void open_buffer(struct planner *planner, const char *instance, bool internal)
{
	if (internal)
		plan_add_instance(planner->plan, instance, planner->resolved->task_buffer_size);
	else if (*instance)
		add(planner, ACTION_MKDIR, str_format("instances/%s", instance), NULL)->undo =
			UNDO_RMDIR;
	if (!internal)
		set(planner, instance, "tracing_on", "0");
	/* The one clock that all CPUs, all buffers and user space agree on. */
	set(planner, instance, "trace_clock", "mono");
	/* Without overwrite, the kernel drops new events and marks no page as following a loss. */
	set_option(planner, instance, "overwrite", true);
	set_option(planner, instance, "pause-on-trace", false);
	set_option(planner, instance, "userstacktrace", false);
	set_option(planner, instance, "stacktrace",
		   *instance && !internal && planner->spec->kernel_stacks);
	vec_push(&planner->plan->buffers,
		 (struct plan_buffer){str_dup(instance), .internal = internal});
}

static void enable_event(struct planner *planner, const char *instance, const char *event,
			 const char *filter)
{
	AUTO(mem) char *filter_file = event_path(event, "filter");
	AUTO(mem) char *enable_file = event_path(event, "enable");

	if (filter)
		set(planner, instance, filter_file, filter);
	set(planner, instance, enable_file, "1");
}

/* Task events get their own buffer, where a flood, -C, -D or -f cannot drop them. */
static void enable_task_events(struct planner *planner, const char *run_id)
{
	open_buffer(planner, planner->tasks, true);
	for (const char *const *event = task_events; *event; event++)
		enable_event(planner, planner->tasks, *event, NULL);
	if (planner->resolved->follows_cgroups)
		enable_event(planner, planner->tasks, CGROUP_EVENT, CGROUP_FILTER);
	vec_each(event, &planner->plan->made)
		if (event->buffer == FOR_TASKS)
			enable_event(planner, planner->tasks, event->name, NULL);
	if (procfs_ids_are_global())
		return;
	const char *ids = planner->plan->id_instance = str_format(INSTANCE_PREFIX "%s-ids", run_id);

	plan_add_instance(planner->plan, ids, SMALL_INSTANCE);
	set_option(planner, ids, "markers", true);
	set_option(planner, ids, "stacktrace", false);
	set_option(planner, ids, "userstacktrace", false);
	enable_event(planner, ids, WAIT_EVENT, NULL);
}

static char *cpu_mask(const struct ints *cpus)
{
	struct buf text = {0};

	for (int word = *vec_last(cpus) / 32; word >= 0; word--) {
		uint32_t bits = 0;

		vec_each(cpu, cpus)
			bits |= *cpu / 32 == word ? UINT32_C(1) << *cpu % 32 : 0;
		buf_printf(&text, text.len ? ",%08x" : "%x", bits);
	}
	return buf_detach(&text);
}

static void size_buffer(struct planner *planner, const char *instance)
{
	AUTO(mem)
	char *kb = str_format("%llu", (unsigned long long)(planner->resolved->buffer_size >> 10));
	AUTO(mem) char *old = *instance ? NULL : current_value(planner, "buffer_size_kb");

	/* "X" means that the CPUs' sizes differ, so each must be restored separately. */
	if (!old || !str_eq(old, "X")) {
		set(planner, instance, "buffer_size_kb", kb);
		return;
	}
	vec_each(cpu, &planner->kernel->cpus) {
		AUTO(mem) char *file = str_format("per_cpu/cpu%d/buffer_size_kb", *cpu);

		set(planner, instance, file, kb);
	}
}

/*
 * A read gives one sub-buffer, and kft reads pages. A new instance has that size. The change rounds
 * the buffer's size, so it follows size_buffer(), whose undo then comes last.
 */
static void size_sub_buffers(struct planner *planner, const char *instance)
{
	AUTO(mem) char *kb = str_format("%u", planner->kernel->machine.page_size >> 10);

	if (tracefs_has(&planner->kernel->fs, "buffer_subbuf_size_kb"))
		reset(planner, instance, "buffer_subbuf_size_kb", kb);
}

static void open_buffer_on(struct planner *planner, const char *instance, const struct ints *cpus)
{
	AUTO(mem) char *mask = cpu_mask(cpus->len ? cpus : &planner->kernel->possible_cpus);

	open_buffer(planner, instance, false);
	size_buffer(planner, instance);
	size_sub_buffers(planner, instance);
	if (tracefs_has(&planner->kernel->fs, "buffer_percent"))
		set(planner, instance, "buffer_percent",
		    planner->spec->is_recording ? RECORDING_WAKE_PERCENT : WAKE_PERCENT);
	if (cpus->len)
		set(planner, instance, "tracing_cpumask", mask);
	else
		reset(planner, instance, "tracing_cpumask", mask);
}

static void open_trace_buffer(struct planner *planner, const char *instance)
{
	open_buffer_on(planner, instance, &planner->spec->target.cpus);
}

/* With --no-inherit the kernel still follows forks, to get threads; kft drops the children. */
static void set_pid_filter(struct planner *planner, const char *instance, const char *fork_option,
			   const char *list)
{
	if (target_is_narrow(&planner->spec->target)) {
		set(planner, instance, fork_option, "1");
		set(planner, instance, list, NULL)->action = ACTION_WRITE_TARGETS;
	} else {
		reset(planner, instance, fork_option, "0");
		reset(planner, instance, list, "");
	}
}

/*
 * set_ftrace_notrace_pid also hides the interrupts that arrive while kft runs. So it is used only
 * where reading kft's own calls could cause a feedback loop.
 */
static void exclude_own_threads(struct planner *planner, const char *instance)
{
	const struct function_set *hooked = &planner->resolved->sets[LIST_TRACE];
	bool is_narrow = target_is_narrow(&planner->spec->target) ||
			 (hooked->words.len && hooked->lines.len <= MAX_NARROW_FUNCTIONS);

	if (kernel_has(planner->kernel, FEATURE_NOTRACE_PID)) {
		if (is_narrow)
			reset(planner, instance, "set_ftrace_notrace_pid", "");
		else
			set(planner, instance, "set_ftrace_notrace_pid", NULL)->action =
				ACTION_WRITE_OWN;
	} else if (!is_narrow && !planner->failed) {
		feature_refuse(FEATURE_NOTRACE_PID, "keep kft's own calls out of the trace",
			       planner->err);
		error_add_hint(planner->err,
			       "trace a command or -p, or at most %d functions with -T",
			       MAX_NARROW_FUNCTIONS);
		planner->failed = true;
	}
}

static void set_function_list(struct planner *planner, const char *instance, const char *file,
			      const struct function_set *functions)
{
	AUTO(mem) char *words = strings_join(&functions->words, " ");
	struct buf quick = {0};

	if (!*words) {
		reset(planner, instance, file, "");
		return;
	}
	struct step *step = set(planner, instance, file, words);

	if (!step)
		return;
	vec_each(line, &functions->lines)
		buf_printf(&quick, "%d ", *line);
	vec_each(word, &functions->awaited)
		buf_printf(&quick, "%s ", *word);
	step->quick_value = buf_detach(&quick);
	planner->plan->needs_modules |= functions->in_modules;
}

/*
 * Sets an option that a tracer reads when it starts. On most kernels it is global, and a leftover
 * func_stack_trace would stall the next function tracer, so it is restored at once. It is written
 * through an instance with no tracer, so that no running tracer is affected.
 */
static void set_startup_option(struct planner *planner, const char *instance, const char *option,
			       bool on)
{
	AUTO(mem) char *file = str_format("options/%s", option);

	if (!kernel_has_option(planner->kernel, option))
		return;
	AUTO(mem) char *old = current_value(planner, file);

	if (on != str_eq(old, "1")) {
		struct step *step = set(planner, planner->tasks, file, on ? "1" : "0");

		step->undo = UNDO_WRITE;
		step->old_value = str_dup(old);
	}
	if (*instance)
		set(planner, instance, file, on ? "1" : "0");
}

static void undo_steps_now(struct planner *planner, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		if (planner->plan->at[i].undo)
			add(planner, ACTION_GIVE_BACK, str_dup(planner->plan->at[i].path), NULL);
}

/*
 * Linux 6.15.0 to 6.15.3 start an unfiltered graph in any instance that has none when its
 * funcgraph-args is set. So this follows the start of the graph. Clearing the option is harmless
 * in an instance that never had it. That restores it where it is global, and this graph keeps it.
 */
static void start_graph_args(struct planner *planner, const char *instance)
{
	const char *file = "options/funcgraph-args";
	AUTO(mem) char *old = current_value(planner, file);
	size_t first = planner->plan->len;

	if (*instance && str_eq(old, "0")) {
		struct step *step =
			add(planner, ACTION_SAVE, buffer_path(planner->tasks, file), NULL);

		step->undo = UNDO_WRITE;
		step->old_value = str_dup(old);
	}
	size_t end = planner->plan->len;

	set(planner, instance, file, "1");
	undo_steps_now(planner, first, end);
}

static void start_tracer(struct planner *planner, const char *instance)
{
	const struct spec *spec = planner->spec;
	bool graph = spec->tracer == TRACER_GRAPH;

	set_function_list(planner, instance, "set_ftrace_filter",
			  &planner->resolved->sets[LIST_TRACE]);
	set_function_list(planner, instance, "set_ftrace_notrace",
			  &planner->resolved->sets[LIST_NOTRACE]);
	set_pid_filter(planner, instance, "options/function-fork", "set_ftrace_pid");
	exclude_own_threads(planner, instance);
	size_t first = planner->plan->len;

	if (!graph) {
		set_startup_option(planner, instance, "func_stack_trace",
				   spec->kernel_stacks || spec->function_stacks);
		set_startup_option(planner, instance, "func-no-repeats", false);
		set_startup_option(planner, instance, "func-args", false);
	}
	size_t end = planner->plan->len;

	set(planner, instance, "current_tracer", graph ? "function_graph" : "function");
	/* On older kernels, an instance notices the option only if it changes while it traces. */
	if (!graph && (spec->kernel_stacks || spec->function_stacks) &&
	    !kernel_has(planner->kernel, FEATURE_STACKS_AT_START)) {
		set(planner, instance, "options/func_stack_trace", "0");
		set(planner, instance, "options/func_stack_trace", "1");
	}
	undo_steps_now(planner, first, end);
	if (graph && planner->resolved->values.graph_has_args)
		start_graph_args(planner, instance);
}

/* Write the shared settings first, so that the undo stops the tracer before restoring them. */
static void start_graph(struct planner *planner, const char *instance,
			const struct sharing *sharing)
{
	static const char *const top_level[] = {"set_ftrace_filter", "set_ftrace_notrace"};

	for (size_t i = 0; i < sharing->count; i++) {
		set(planner, "", sharing->settings[i].path, sharing->settings[i].wanted);
		vec_push(&planner->plan->relies_on,
			 (struct reliance){.path = sharing->settings[i].path});
	}
	for (size_t i = 0; !*instance && i < ARRAY_SIZE(top_level); i++)
		vec_push(&planner->plan->relies_on, (struct reliance){.path = top_level[i]});
	open_trace_buffer(planner, instance);
	/* On newer kernels, these options are per instance. */
	for (size_t i = 0; *instance && i < sharing->count; i++)
		if (str_starts(sharing->settings[i].path, "options/"))
			set(planner, instance, sharing->settings[i].path,
			    sharing->settings[i].wanted);
	start_tracer(planner, instance);
}

static void start_events(struct planner *planner, const char *instance)
{
	set_pid_filter(planner, instance, "options/event-fork", "set_event_pid");
	vec_each(event, &planner->resolved->events)
		if (!event->is_unfiltered && !event->is_trigger)
			enable_event(planner, instance, event->name, event->filter);
	vec_each(event, &planner->resolved->syscalls.events)
		enable_event(planner, instance, *event, NULL);
	vec_each(event, &planner->plan->made)
		if (event->shown_group && event->buffer == FOR_TRACE)
			enable_event(planner, instance, event->name, event->filter);
}

/* A stack at every event is an option of the buffer, so these have their own. */
static void start_waits(struct planner *planner, const char *instance)
{
	open_trace_buffer(planner, instance);
	set(planner, instance, "options/stacktrace", "1");
	if (planner->resolved->filter.waits == WAITS_OF_TARGET)
		set_pid_filter(planner, instance, "options/event-fork", "set_event_pid");
	vec_each(event, &planner->resolved->waits)
		enable_event(planner, instance, *event, NULL);
}

/* set_event_pid would drop what other tasks write about the target, so kft filters these itself. */
static void start_unfiltered_events(struct planner *planner, const char *own)
{
	AUTO(mem) char *instance = str_format("%s-others", own);

	open_trace_buffer(planner, instance);
	vec_each(event, &planner->resolved->events)
		if (event->is_unfiltered && !event->is_trigger)
			enable_event(planner, instance, event->name, event->filter);
}

/* The events of --stop-on have a buffer that wakes kft at once, and that no flood can fill. */
static void start_triggers(struct planner *planner, const char *own)
{
	AUTO(mem) char *instance = str_format("%s-trigger", own);
	bool is_unfiltered = false;

	open_trace_buffer(planner, instance);
	vec_last(&planner->plan->buffers)->holds_triggers = true;
	if (tracefs_has(&planner->kernel->fs, "buffer_percent"))
		set(planner, instance, "buffer_percent", "0");
	vec_each(event, &planner->resolved->events)
		is_unfiltered |= event->is_trigger && event->is_unfiltered;
	if (!is_unfiltered)
		set_pid_filter(planner, instance, "options/event-fork", "set_event_pid");
	vec_each(event, &planner->resolved->events)
		if (event->is_trigger)
			enable_event(planner, instance, event->name, event->filter);
	vec_each(event, &planner->plan->made)
		if (event->buffer == FOR_TRIGGER)
			enable_event(planner, instance, event->name, event->filter);
}

/* Ftrace filters by ids, so the run has to add each task that joins a cgroup, and at once. */
static void watch_joins(struct planner *planner, const char *own)
{
	AUTO(mem) char *instance = str_format("%s-joins", own);
	bool has_pid_filter = false;

	vec_each(step, planner->plan)
		has_pid_filter |= step->action == ACTION_WRITE_TARGETS;
	if (!has_pid_filter)
		return;
	plan_add_instance(planner->plan, instance, SMALL_INSTANCE);
	if (tracefs_has(&planner->kernel->fs, "buffer_percent"))
		set(planner, instance, "buffer_percent", "0");
	enable_event(planner, instance, CGROUP_EVENT, CGROUP_FILTER);
	enable_event(planner, instance, "task:task_newtask", CLONED_INTO_CGROUP);
	planner->plan->joins_pipe = buffer_path(instance, "trace_pipe");
}

static void enable_values(struct planner *planner, const char *instance)
{
	vec_each(event, &planner->plan->made) {
		if (event->buffer != FOR_VALUES)
			continue;
		struct step *step = add(planner, ACTION_WRITE,
					buffer_event_path(instance, event->name, "enable"), "1");

		step->undo = UNDO_WRITE;
		step->old_value = str_dup("0");
	}
}

/* Value probes mostly fire outside the graph. In their own buffer they cannot overwrite it. */
static void start_values(struct planner *planner, const char *instance)
{
	open_trace_buffer(planner, instance);
	vec_last(&planner->plan->buffers)->holds_values = true;
	if (planner->spec->kernel_stacks)
		set(planner, instance, "options/stacktrace", "0");
	set_pid_filter(planner, instance, "options/event-fork", "set_event_pid");
	if (!planner->resolved->values.hooks_when_made)
		enable_values(planner, instance);
}

/* The value probes' buffer is on from before the graph starts until after it stops. */
static void switch_values(struct planner *planner, const char *value)
{
	vec_each(buffer, &planner->plan->buffers)
		if (buffer->holds_values)
			add(planner, ACTION_WRITE, buffer_path(buffer->instance, "tracing_on"),
			    value);
}

static void switch_buffers(struct planner *planner, enum phase phase, const char *value)
{
	planner->phase = phase;
	vec_each(buffer, &planner->plan->buffers) {
		if (buffer->internal || buffer->holds_values)
			continue;
		struct step *step = add(planner, ACTION_WRITE,
					buffer_path(buffer->instance, "tracing_on"), value);

		if (phase == PHASE_START && !*buffer->instance) {
			step->undo = UNDO_WRITE;
			step->old_value = str_dup("0");
		}
	}
}

/*
 * A copy that fails makes the program's write fail, and keeps the marker from the buffers after it.
 * So an instance gets copies only while it is on, and it is on for every CPU.
 */
static void switch_markers(struct planner *planner, const char *instance,
			   const struct marker_route *route, enum phase phase)
{
	static const char *const options[] = {"options/copy_trace_marker",
					      "options/trace_printk_dest"};

	planner->phase = phase;
	for (size_t i = 0; !route->top_level && i < 1U + route->takes_printk; i++) {
		if (phase == PHASE_STOP) {
			add(planner, ACTION_GIVE_BACK, buffer_path(instance, options[i]), NULL);
			continue;
		}
		struct step *step = set(planner, instance, options[i], "1");

		step->undo = UNDO_WRITE;
		step->old_value = str_dup("0");
	}
}

int plan_make(struct plan *plan, const struct kernel *kernel, const struct spec *spec,
	      const struct resolved_spec *resolved, const char *run_id, struct error *err)
{
	AUTO(sharing) struct sharing sharing = {0};
	AUTO(mem) char *own = str_format(INSTANCE_PREFIX "%s", run_id);
	AUTO(mem) char *tasks = str_format("%s-tasks", own);
	AUTO(mem) char *values = str_format("%s-values", own);
	AUTO(mem) char *waits = str_format("%s-waits", own);
	AUTO(mem) char *markers = str_format("%s-markers", own);
	struct marker_route route = {0};
	struct planner planner = {plan, kernel, spec, resolved, PHASE_PREPARE, tasks, err, false};
	/* A BPF program that tallies takes the place of the tracer. */
	enum tracer tracer = spec->tally.is_used ? TRACER_NONE : spec->tracer;
	bool graph = tracer == TRACER_GRAPH;

	*plan = (struct plan){0};
	if (graph && sharing_check(&sharing, kernel, spec, resolved, err) < 0)
		return -1;
	if (sharing.note)
		strings_add(&plan->notes, sharing.note);
	if (resolved->markers.on && sharing_route_markers(&route, kernel, err) < 0)
		return -1;
	if (route.note)
		strings_add(&plan->notes, route.note);
	/* Probes come first, so that they are removed last, when no buffer uses them. */
	plan_add_run_probes(plan, spec, resolved, own);
	enable_task_events(&planner, run_id);
	planner.phase = PHASE_ARM;
	/* The value probes hook functions before the graph does, so they see every call that it
	 * does. */
	if (value_probes_exist(&resolved->values))
		start_values(&planner, values);
	if (tracer == TRACER_FUNCTION ||
	    ((!graph || sharing.top_level) && resolved_spec_has_events(resolved)))
		open_trace_buffer(&planner, own);
	if (graph)
		start_graph(&planner, sharing.top_level ? "" : own, &sharing);
	else if (tracer == TRACER_FUNCTION)
		start_tracer(&planner, own);
	/*
	 * Enabled fprobes slow the kernel's own patching of code threefold. A signal cannot cut
	 * that short, so they are on only between the start of the graph and its end.
	 */
	if (resolved->values.hooks_when_made)
		enable_values(&planner, values);
	if (resolved_spec_has_events(resolved))
		start_events(&planner, own);
	if (resolved->markers.on && !(route.top_level && sharing.top_level))
		open_buffer_on(&planner, route.top_level ? "" : markers, &(struct ints){0});
	if (resolved->waits.len)
		start_waits(&planner, waits);
	if (resolved_spec_has_unfiltered(resolved))
		start_unfiltered_events(&planner, own);
	if (spec->stop.on == STOP_ON_EVENT)
		start_triggers(&planner, own);
	if (resolved->cgroup.path && !spec->dry_run)
		watch_joins(&planner, own);
	planner.phase = PHASE_START;
	if (plan->id_instance)
		add(&planner, ACTION_GIVE_BACK, str_format("instances/%s", plan->id_instance),
		    NULL);
	switch_values(&planner, "1");
	switch_buffers(&planner, PHASE_START, "1");
	if (resolved->markers.on) {
		switch_markers(&planner, markers, &route, PHASE_START);
		switch_markers(&planner, markers, &route, PHASE_STOP);
	}
	switch_buffers(&planner, PHASE_STOP, "0");
	switch_values(&planner, "0");
	return planner.failed ? -1 : 0;
}

void plan_release(struct plan *plan)
{
	vec_each(step, plan) {
		free(step->path);
		free(step->value);
		free(step->quick_value);
		free(step->old_value);
	}
	vec_free(plan);
	vec_each(buffer, &plan->buffers)
		free(buffer->instance);
	vec_free(&plan->buffers);
	mem_release(&plan->id_instance);
	mem_release(&plan->joins_pipe);
	vec_free(&plan->relies_on);
	vec_each(event, &plan->made)
		free(event->name);
	vec_free(&plan->made);
	vec_free(&plan->sampled);
	strings_release(&plan->hit_events);
	strings_release(&plan->notes);
}
