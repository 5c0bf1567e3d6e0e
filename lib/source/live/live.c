#include "source/live/live.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "base/table.h"
#include "kernel/code_maps.h"
#include "kernel/procfs.h"
#include "plan/script.h"
#include "source/live/bpf_object.h"
#include "source/live/clock.h"
#include "source/live/cpu_fields.h"
#include "source/live/marker_sieve.h"
#include "source/live/resolver.h"
#include "source/live/run.h"

struct live {
	struct source source;
	const struct spec *spec;
	diag_fn *say;
	struct kernel kernel;
	struct resolved_spec resolved;
	struct syscall_source *syscalls; /* NULL if none are traced, or tracepoints stand in */
	struct tally_source *tallies;	 /* NULL if every event is delivered */
	struct resolver resolver;
	struct marker_sieve markers;
	struct trace_metadata metadata;
	struct buf strings;
	struct run_result result;

	/* These belong to the consumer's thread. */
	const struct consumer *consumer;
	struct spool *spool;
	uint64_t watermark;
	struct {
		VEC(struct route {
			struct merge *merge;
			size_t number;
			bool is_internal;
			int cpu;
		});
	} routes; /* where each of the capture's CPU buffers goes */
};

static void push_pages(struct live *live, struct batch *batch)
{
	bool fills_cpus = resolved_spec_has_cpu_placeholders(&live->resolved);

	vec_each(buffer, &batch->new_cpu_buffers) {
		struct merge *merge =
			buffer->holds_values ? live->resolver.values.merge : live->source.merge;

		vec_push(&live->routes, (struct route){merge, merge_add_cpu_buffer(merge, *buffer),
						       buffer->internal, buffer->cpu});
	}
	vec_each(item, &batch->pages) {
		const struct route *route = &live->routes.at[item->cpu_buffer];

		if (!route->is_internal) {
			resolved_syscalls_convert(&live->resolved.syscalls, &live->kernel.machine,
						  item->page);
			marker_sieve_page(&live->markers, item->page, route->cpu,
					  &live->source.names);
			if (fills_cpus)
				cpu_fields_fill(live->kernel.formats, &live->kernel.machine,
						item->page, route->cpu);
			user_sites_scan(&live->resolver.programs.sites, &live->kernel.machine,
					item->page, &batch->samples);
		}
		merge_push(route->merge, route->number, item->page);
		item->page = NULL;
	}
}

static bool fill(struct source *source, uint64_t *watermark)
{
	struct live *live = (struct live *)source;
	struct resolver *resolver = &live->resolver;

	if (resolver->values.merge)
		value_join_expire(&resolver->values, &source->names, live->watermark);
	join_expire(&resolver->programs.join, live->watermark);
	struct batch *batch = spool_take(live->spool);

	if (!batch)
		return false;
	syscall_source_raise_floor(live->syscalls, source->least_duration);
	source->snapshot_time = source->snapshot_time ?: batch->snapshot_time;
	push_pages(live, batch);
	if (resolver_refresh(resolver, batch))
		names_release(&source->names);
	uint64_t until =
		programs_take(&resolver->programs, batch, source->merge, resolver->symbols);

	/* A snapshot is wanted up to its last moment, even if a value is then missing. */
	if (resolver->values.merge && until != UINT64_MAX && !spec_overwrites_in_kernel(live->spec))
		until -= MIN(until, VALUE_WINDOW);
	if (until != UINT64_MAX)
		live->metadata.until = until;
	*watermark = live->watermark = until;
	return true;
}

static void consume(void *context, struct spool *spool)
{
	struct live *live = context;

	live->spool = spool;
	resolver_prepare(&live->resolver);
	live->consumer->loop(live->consumer->context);
}

static int run(struct source *source, const struct consumer *consumer, struct error *err)
{
	struct live *live = (struct live *)source;
	const struct run_request request = {
		&live->kernel,	live->spec,    &live->resolved,
		live->syscalls, live->tallies, live->consumer = consumer,
		consume,	live,	       live->say};
	int outcome = run_trace(&request, &live->result, err);

	source->never_traced = !live->result.traced;
	source->is_abandoned = live->result.abandoned;
	source->explained_loss = live->result.explained_loss;
	source->values_overflowed = live->resolver.values.lost_at;
	source->status = live->result.status;
	source->stacks_overflowed = live->resolver.programs.join.has_overflowed;
	source->incomplete = outcome < 0	      ? "the run failed"
			     : live->result.disturbed ? "another tool changed the tracer's settings"
						      : NULL;
	return outcome;
}

static void warn(const struct source *source, diag_fn *say)
{
	const struct live *live = (const struct live *)source;

	if (merge_damaged_pages(source->merge))
		say(DIAG_WARNING,
		    "%" PRIu64 " pages from the kernel could not be read to their end",
		    merge_damaged_pages(source->merge));
	if (live->resolver.programs.lost_tasks)
		say(DIAG_WARNING,
		    "lost records of mappings, so some are missing, and user stacks of that time have no names");
	/* Only a reader knows which of the calls show. */
	if (live->spec->is_recording && !spec_overwrites_in_kernel(live->spec) &&
	    live->resolver.values.lost_at)
		say(DIAG_WARNING,
		    "the buffer of values overflowed, so calls may lack theirs; 'kft report' counts them");
	if (live->resolver.symbols_hidden)
		say(DIAG_WARNING,
		    "/proc/kallsyms hides its addresses, so functions show as numbers");
}

static void explain_silence(const struct source *source, diag_fn *say)
{
	const struct spec *spec = ((const struct live *)source)->spec;
	const struct run_result *result = &((const struct live *)source)->result;
	const struct target *target = &spec->target;
	bool filtered = false;

	if (result->output_closed)
		return;
	vec_each(event, &spec->events)
		filtered |= event->filters.len > 0;
	say(DIAG_NOTE, "no events were traced");
	if (!result->traced)
		say(DIAG_HINT, "the run ended before tracing started%s",
		    target->delay ? ": try a shorter -D" : "");
	else if (spec->graph.threshold)
		say(DIAG_HINT,
		    "only calls that take as long as the threshold show: try a lower one");
	else if (filtered)
		say(DIAG_HINT, "only events that pass their filter show: try without -f");
	else if (target->cpus.len)
		say(DIAG_HINT, "only the chosen CPUs were traced: try without -C");
	else if (target->delay)
		say(DIAG_HINT, "nothing was traced during the delay: try a shorter -D");
	else if (spec->syscalls.only_failures && spec->calltree.errors)
		say(DIAG_HINT, "the failure must happen while kft runs");
	else if (spec->syscalls.only_failures || spec->syscalls.least_duration)
		say(DIAG_HINT, "no call passed the filters: try without --failure and --duration");
	else if (((const struct live *)source)->resolved.markers.on && spec->events.len == 1)
		say(DIAG_HINT,
		    "only writes to the top-level trace_marker are traced, not those to an instance's");
	else if (spec->syscalls.on)
		say(DIAG_HINT, "the traced tasks made none of those system calls");
	else if (spec->tracer != TRACER_NONE || spec_traces_programs(spec))
		say(DIAG_HINT,
		    "the functions were not called, or are inlined where they are used: try one that calls them");
	else
		say(DIAG_HINT, "the kernel recorded none of those events for the traced tasks");
	if (result->traced && target_is_narrow(target) && !spec->syscalls.on &&
	    !spec_traces_programs(spec))
		say(DIAG_HINT,
		    "work that is done in an interrupt or by a kernel thread shows only with -a");
}

static void close_live(struct source *source)
{
	struct live *live = (struct live *)source;

	if (source->merge)
		merge_free(source->merge);
	names_release(&source->names);
	resolver_release(&live->resolver);
	marker_sieve_release(&live->markers);
	vec_free(&live->routes);
	syscall_source_free(live->syscalls);
	tally_source_free(live->tallies);
	live->metadata.filter = (struct stored_filter){0};
	metadata_release(&live->metadata);
	free(live->metadata.command);
	free(live->metadata.kernel);
	buf_release(&live->strings);
	resolved_spec_release(&live->resolved);
	kernel_release(&live->kernel);
	free(live);
}

static int load_syscalls(struct live *live, const struct spec *spec, struct error *err)
{
	const struct syscall_scope scope = {
		.rules = live->resolved.syscalls.rules,
		.request = &spec->syscalls,
		.cpus = &spec->target.cpus,
		.every_task = !target_is_narrow(&spec->target),
		.cgroup = &live->resolved.cgroup,
		.repeats_paths = spec->overwrite,
		.needs_entries = spec->user_stacks && !spec->explain.on,
		.buffer_size = live->resolved.buffer_size,
	};
	struct error cause;

	if (spec->dry_run && built_with_bpf()) {
		live->say(DIAG_NOTE,
			  "system calls come from a BPF program, which the script leaves out");
		return 0;
	}
	if ((live->syscalls = syscall_source_load(&live->kernel, &scope, &cause)))
		return 0;
	if (resolve_syscall_events(&live->resolved.syscalls, &live->kernel, &spec->syscalls, err) <
	    0)
		return error_prefix(err, "%s", cause.message);
	live->say(
		DIAG_WARNING,
		"%s, so strings, structures, the names of descriptors, 32-bit calls and signals are missing",
		cause.message);
	if (cause.code == EPERM)
		live->say(
			DIAG_HINT,
			"BPF needs CAP_BPF and CAP_PERFMON, and a kernel that is not locked down");
	return 0;
}

/* The output is the same either way, so a run says which it is only if the build is the cause. */
static void choose_tallies(struct live *live, struct spec *spec)
{
	struct error cause;

	live->tallies = tally_source_open(&live->kernel, spec, &live->resolved, &cause);
	if (spec->dry_run && live->tallies)
		live->say(
			DIAG_NOTE,
			"this run would count in the kernel, with a BPF program; the script is that of --every-event");
	else if (spec->dry_run)
		live->say(DIAG_NOTE, "this run would take every event: %s", cause.message);
	else if (!live->tallies && cause.code == ENOPKG)
		live->say(DIAG_NOTE, "this run takes every event, which costs more: %s",
			  cause.message);
	spec->tally.is_used = live->tallies && !spec->dry_run;
	if (!spec->tally.is_used || spec->tally.kind == TALLY_QUICK_CALLS)
		return;
	resolved_spec_drop_events(&live->resolved);
	if (!live->kernel.symbols.len)
		tally_source_name_functions(live->tallies, &live->kernel.symbols);
}

/* Times are the clock's own, as in a recording, so a range may be over before the run begins. */
static int fit_to_time(struct spec *spec, struct error *err)
{
	struct target *target = &spec->target;
	AUTO(buf) struct buf text = {0};
	uint64_t now = monotonic_ns();

	if (spec->to > now) {
		if (spec->to != UINT64_MAX && !target->timeout && !target->command)
			target->timeout = spec->to - now;
		return 0;
	}
	buf_seconds(&text, now);
	error_fill(err, EINVAL, STATUS_USAGE, "--time: that time is past, as the clock is at %s",
		   str_trim(buf_str(&text)));
	return error_hint(err, "-D and --timeout count from now");
}

static void describe(struct live *live)
{
	const struct spec *spec = live->spec;
	const struct resolved_probe *probe = live->resolved.probes.at;
	struct trace_metadata *metadata = &live->metadata;
	struct utsname system;

	uname(&system);
	*metadata = (struct trace_metadata){
		.command = procfs_own_command(),
		.kernel = str_format("%s %s %s %s", system.sysname, system.nodename, system.release,
				     system.machine),
		.filter = live->resolved.filter,
		.display = {.last_cpu = *vec_last(&live->kernel.cpus),
			    .show_times = spec->graph.verbose,
			    .show_flags = spec->graph.verbose || spec->irq_info,
			    .show_lines = spec->show_lines,
			    .show_tasks = spec->show_task_events,
			    .show_mappings = spec->show_mmap_events,
			    .show_ns_tids = spec->target.cgroup,
			    .show_args = spec->graph.args,
			    .show_retval = spec->graph.retval,
			    .retval_hex = spec->graph.retval_hex},
		.sample_hz = spec->sample_hz,
		.overwrite = spec->overwrite,
		.only_matches = spec->only_matches,
		.date_offset = event_clock_date(event_clock_find(), 0),
	};
	for (size_t i = 0; spec->pairs_events && i < spec->events.len; i++) {
		if (spec->events.at[i].probe.spec)
			strings_add(&metadata->between, probe++->probe.name);
		vec_each(pattern, &spec->events.at[i].patterns)
			strings_add(&metadata->between, *pattern);
	}
	if (spec->is_recording) {
		resolved_spec_probe_definitions(&live->resolved, &live->kernel.fs,
						&metadata->probes);
		code_maps_add_kernel(&metadata->kernel_maps);
		code_maps_add_modules(&metadata->kernel_maps);
	}
	buf_puts(&live->strings, live->resolved.strings ?: "");
}

static void start_resolver(struct live *live)
{
	const struct spec *spec = live->spec;
	struct kernel *kernel = &live->kernel;
	const struct value_probes *values = &live->resolved.values;

	resolver_init(&live->resolver, kernel);
	live->resolver.maps = spec->is_recording ? &live->metadata.kernel_maps : NULL;
	live->resolver.only_traced = live->resolved.filter.only_traced && !spec->explain.on;
	live->resolver.follows_cgroups = live->resolved.follows_cgroups;
	live->resolver.cgroup = &live->resolved.cgroup;
	live->resolver.needs_symbols = live->resolved.waits.len;
	/* A recording cannot look lines up later, so it has them whether or not they are shown. */
	programs_init(&live->resolver.programs, &kernel->machine, live->resolved.unwinds,
		      (spec->show_lines || spec->is_recording ? FRAME_LINES : 0) |
			      (spec->no_inline ? 0 : FRAME_INLINED_CALLS));
	/* A flight recorder's pages are read too late to be matched with the mappings. */
	if (resolved_spec_has_user_probes(&live->resolved) && !spec_overwrites_in_kernel(spec))
		programs_name_probes(&live->resolver.programs, kernel->formats);
	if (value_probes_exist(values) || values->return_hook)
		value_join_init(&live->resolver.values, &kernel->machine, kernel->formats,
				&(struct probed){values->at_entry.len, values->at_return.len,
						 values->functions, values->return_hook});
}

struct source *live_open(struct spec *spec, const char *tracefs, diag_fn *say, struct error *err)
{
	static const struct source_type type = {run,	   fill, NULL, NULL, warn, explain_silence,
						close_live};
	struct live *live = mem_zalloc(sizeof(*live));
	struct kernel *kernel = &live->kernel;

	*live = (struct live){.spec = spec, .say = say, .kernel = KERNEL_INIT};
	if (fit_to_time(spec, err) < 0 || spec_finish(spec, err) < 0 ||
	    kernel_open(kernel, tracefs, err) < 0 ||
	    (!spec->dry_run && tracefs_check_writable(&kernel->fs, err) < 0) ||
	    resolved_spec_make(&live->resolved, kernel, spec, err) < 0 ||
	    marker_sieve_init(&live->markers, kernel, spec, &live->resolved, &live->strings, err) <
		    0 ||
	    (spec->syscalls.on && load_syscalls(live, spec, err) < 0)) {
		close_live(&live->source);
		return NULL;
	}
	vec_each(text, &live->resolved.notes)
		say(DIAG_NOTE, "%s", *text);
	if (spec->tally.kind && !spec->is_recording)
		choose_tallies(live, spec);
	describe(live);
	start_resolver(live);
	live->source = (struct source){
		.type = &type,
		.machine = &kernel->machine,
		.formats = kernel->formats,
		.merge = merge_new(&kernel->machine),
		.names.source = resolver_source(&live->resolver),
		.metadata = &live->metadata,
		.strings = &live->strings,
		.history_size = live->resolved.history_size,
		.joins_are_late = (spec->tracer != TRACER_NONE && !spec->tally.is_used) ||
				  resolved_spec_has_events(&live->resolved),
		.may_wait = true};
	live->resolver.values.graph = live->source.merge;
	return &live->source;
}

int live_script(struct source *source, struct buf *script, struct error *err)
{
	struct live *live = (struct live *)source;
	AUTO(mem) char *id = run_id_new();
	AUTO(plan) struct plan plan = {0};
	struct target target = live->spec->target;

	/* The script lists the cgroup's tasks from its folder. */
	target.cgroup = live->resolved.cgroup.dir;
	if (plan_make(&plan, &live->kernel, live->spec, &live->resolved, id, err) < 0 ||
	    plan_script(script, &plan, live->kernel.fs.path, &target, err) < 0)
		return -1;
	vec_each(text, &plan.notes)
		live->say(DIAG_NOTE, "%s", *text);
	return 0;
}
