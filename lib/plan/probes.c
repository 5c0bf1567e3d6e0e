#include "plan/probes.h"

#include "kernel/events.h"
#include "kernel/users.h"

/* Takes over `path` and `removal`. */
static void append(struct plan *plan, char *path, const char *line, char *removal)
{
	vec_push(plan, (struct step){.action = ACTION_APPEND,
				     .path = path,
				     .value = str_dup(line),
				     .undo = removal ? UNDO_APPEND : UNDO_NONE,
				     .old_value = removal});
}

void plan_add_instance(struct plan *plan, const char *instance, uint64_t size)
{
	AUTO(mem) char *path = str_format("instances/%s", instance);

	vec_each(step, plan)
		if (str_eq(step->path, path))
			return;
	vec_push(plan,
		 (struct step){.action = ACTION_MKDIR, .path = str_dup(path), .undo = UNDO_RMDIR});
	/*
	 * On 6.1, resizing any buffer stops the top-level one from expanding to its default size.
	 * This write expands it first.
	 */
	vec_push(plan, (struct step){.action = ACTION_WRITE,
				     .path = buffer_path(instance, "events/enable"),
				     .value = str_dup("0")});
	vec_push(plan,
		 (struct step){.action = ACTION_WRITE,
			       .path = buffer_path(instance, "buffer_size_kb"),
			       .value = str_format("%llu", (unsigned long long)(size >> 10))});
}

/* A trigger that changes nothing makes an instance a user of the tracepoint, and records nothing.
 */
static void add_tracepoint_user(struct plan *plan, const char *tracepoint, const char *instance)
{
	AUTO(mem) char *file = event_path(tracepoint, "trigger");
	AUTO(mem) char *path = buffer_path(instance, file);

	vec_each(step, plan)
		if (str_eq(step->path, path))
			return;
	plan_add_instance(plan, instance, SMALL_INSTANCE);
	append(plan, str_dup(path), "traceon", str_dup("!traceon"));
}

void plan_add_probe(struct plan *plan, const struct probe_lowered *probe, const char *instance)
{
	vec_each(line, probe)
		append(plan, str_dup("dynamic_events"), line->add,
		       line->remove ? str_dup(line->remove) : NULL);
	if (probe->tracepoint) {
		AUTO(mem) char *second = str_format("%s2", instance);

		add_tracepoint_user(plan, probe->tracepoint, instance);
		add_tracepoint_user(plan, probe->tracepoint, second);
	}
	if (!probe->trigger)
		return;
	AUTO(mem) char *file = event_path(probe->hit_event, "trigger");

	plan_add_instance(plan, instance, SMALL_INSTANCE);
	append(plan, buffer_path(instance, file), probe->trigger,
	       str_format("!%s", probe->trigger));
}

struct run_probes {
	struct plan *plan;
	const struct spec *spec;
	char *group;
};

/*
 * A uprobe can serve ftrace or perf but not both, so perf gets a duplicate at the same sites.
 * Returns its name, which the caller frees.
 */
static char *add_perf_uprobe(const struct run_probes *run, const struct strings *lines)
{
	size_t number = run->plan->sampled.len;

	vec_each(line, lines) {
		const char *place = *line + strcspn(*line, " ");
		AUTO(mem)
		char *duplicate = str_format("%c:%s/kft_twin_%zu%.*s", **line, run->group, number,
					     (int)strcspn(place + 1, " ") + 1, place);

		append(run->plan, str_dup("dynamic_events"), duplicate,
		       line == lines->at ? str_format("-:%s/kft_twin_%zu", run->group, number)
					 : NULL);
	}
	return str_format("%s:kft_twin_%zu", run->group, number);
}

/* `uprobes` has the event's lines if it is a uprobe. At one site, the newer uprobe runs first. */
static void add_sampled_event(const struct run_probes *run, struct sampled_event event,
			      const struct strings *uprobes, bool armed_earlier)
{
	struct plan *plan = run->plan;

	strings_add(&plan->hit_events, event.hit);
	if (!run->spec->user_stacks)
		return;
	event.can_move = uprobes->len || str_starts(event.hit, "syscalls:") ||
			 str_starts(event.hit, "raw_syscalls:");
	if (uprobes->len) {
		AUTO(mem) char *duplicate = add_perf_uprobe(run, uprobes);

		strings_add(&plan->hit_events, duplicate);
		event.filter = NULL;
		event.comes_after = !armed_earlier;
	}
	event.hit = *vec_last(&plan->hit_events);
	vec_push(&plan->sampled, event);
}

static void add_run_probe(const struct run_probes *run, const struct resolved_probe *chosen,
			  const char *instance)
{
	AUTO(probe_lowered) struct probe_lowered lowered = {0};
	AUTO(strings) struct strings uprobes = {0};
	bool perf_only = chosen->use == PROBE_FOR_STACKS && run->spec->tracer == TRACER_FUNCTION;
	struct made_event made = {str_format("%s:%s", run->group, chosen->probe.name),
				  chosen->use == PROBE_FOR_USER ? chosen->probe.group : OWN_SYSTEM,
				  .filter = chosen->filter, .decodings = chosen->probe.decodings};

	probe_lower(&chosen->probe, run->group, &lowered);
	plan_add_probe(run->plan, &lowered, instance);
	if (perf_only)
		made.shown_group = NULL;
	if (chosen->is_trigger) {
		struct made_event trigger = {made.name, made.shown_group, chosen->trigger_filter,
					     FOR_TRIGGER, made.decodings};

		/* Without a filter of its own, the trigger takes every hit. */
		if (chosen->trigger_filter) {
			trigger.name = str_dup(made.name);
			vec_push(&run->plan->made, trigger);
		} else {
			made = trigger;
		}
	}
	vec_push(&run->plan->made, made);
	if (chosen->use == PROBE_FOR_WHERE || chosen->use == PROBE_FOR_RETURNS ||
	    (chosen->use == PROBE_FOR_ENTRIES && run->spec->explain.on)) {
		strings_add(&run->plan->hit_events, lowered.hit_event);
		return;
	}
	vec_each(line, &lowered)
		if (chosen->probe.is_user && strchr("pr", line->add[0]))
			strings_add(&uprobes, line->add);
	add_sampled_event(run,
			  (struct sampled_event){
				  lowered.hit_event, perf_only ? NULL : made.name,
				  lowered.trigger || chosen->is_trigger ? NULL : chosen->filter,
				  .comes_after = !perf_only || !host_arch->kprobes_come_first},
			  &uprobes, lowered.trigger);
}

static void add_birth_probe(const struct run_probes *run, const struct probe *probe)
{
	AUTO(probe_lowered) struct probe_lowered lowered = {0};

	probe_lower(probe, run->group, &lowered);
	plan_add_probe(run->plan, &lowered, NULL);
	vec_push(&run->plan->made, (struct made_event){str_format("%s:%s", run->group, probe->name),
						       OWN_SYSTEM, .buffer = FOR_TASKS});
}

static char *run_group(const char *own)
{
	char *group = str_dup(own);

	for (char *dash = group; (dash = strchr(dash, '-'));)
		*dash = '_';
	return group;
}

void plan_add_run_probes(struct plan *plan, const struct spec *spec,
			 const struct resolved_spec *resolved, const char *own)
{
	AUTO(mem) char *instance = str_format("%s-probes", own);
	AUTO(mem) char *group = run_group(own);
	const struct run_probes run = {plan, spec, group};

	plan_add_value_probes(plan, &resolved->values, group);
	if (resolved->birth_probe.spec)
		add_birth_probe(&run, &resolved->birth_probe);
	vec_each(chosen, &resolved->probes)
		add_run_probe(&run, chosen, instance);
	vec_each(event, &resolved->events)
		if (!event->is_hidden)
			add_sampled_event(&run,
					  (struct sampled_event){event->hit ?: event->name,
								 event->name,
								 event->hit ? NULL : event->filter,
								 .comes_after = event->is_probe},
					  &event->uprobes, event->is_armed);
	vec_each(name, &resolved->waits)
		if ((spec->explain.on || spec->off_cpu) && !str_ends(*name, "migrate_task"))
			add_sampled_event(&run, (struct sampled_event){*name, .shown = *name},
					  &(struct strings){0}, false);
	if (spec->syscalls.on && !spec->explain.on)
		add_sampled_event(&run,
				  (struct sampled_event){(char *)SYSCALL_HIT_EVENT,
							 .filter = resolved->syscalls.hit_filter,
							 .is_syscall = true},
				  &(struct strings){0}, false);
}
