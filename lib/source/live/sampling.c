#include "source/live/sampling.h"

#include "kernel/events.h"
#include "plan/budget.h"

int sampling_follow(struct capture *capture, const struct task_snapshot *snapshot, bool for_stacks,
		    bool narrow, struct error *err)
{
	AUTO(map) struct map described = {0};

	if (sampler_follow_tasks(&capture->sampler, capture->kernel, for_stacks, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->len; i++) {
		const struct own_task *task = &snapshot->at[i];
		const struct local_task *local = &snapshot->locals.at[i];
		struct sample like = {
			.pid = local->pid, .tid = local->tid, .global_tid = task->tid};

		like.wanted = !(task->role & (ROLE_KFT | ROLE_BEFORE_EXEC)) &&
			      (!narrow || task->role & ROLE_TRACED);
		memcpy(like.comm, task->comm, sizeof(like.comm));
		if (sampler_add_task(&capture->sampler, like,
				     like.wanted && !map_get(&described, (uint64_t)local->pid)))
			map_put(&described, (uint64_t)local->pid, &described);
	}
	return 0;
}

static int type_of(const struct tracefs *fs, const char *event, struct error *err)
{
	AUTO(mem) char *path = event_path(event, "id");
	AUTO(mem) char *id = tracefs_read(fs, path, err);

	return id ? (int)strtol(id, NULL, 10) : -1;
}

static void list_targets(const struct task_snapshot *snapshot, size_t first, struct ints *tids)
{
	for (size_t i = first; i < snapshot->len; i++)
		if (snapshot->at[i].role & ROLE_TRACED)
			vec_push(tids, snapshot->locals.at[i].tid);
}

static int find_rule(const struct tracefs *fs, const struct sampled_event *event,
		     struct join_rule *rule, struct error *err)
{
	*rule = (struct join_rule){.comes_after = event->comes_after, .can_move = event->can_move};
	if (event->is_syscall)
		rule->event_type = SYSCALL_TYPE_ENTRY;
	if ((rule->hit_type = type_of(fs, event->hit, err)) < 0)
		return -1;
	return event->shown && (rule->event_type = type_of(fs, event->shown, err)) < 0 ? -1 : 0;
}

static int find_ip(struct capture *capture, const char *probe, struct error *err)
{
	struct formats *formats = formats_new(&capture->kernel->machine);
	const struct format *format =
		event_format_load(&capture->kernel->fs, probe, NULL, formats, err);
	const struct field *ip = format ? format_field(format, "__probe_ip") : NULL;
	int result = format ? 0 : -1;

	if (ip)
		capture->sampler.ip_offset = ip->offset;
	formats_free(formats);
	return result;
}

/* `rules` may be NULL. */
static int open_events(struct capture *capture, const struct plan *plan, const struct ints *tids,
		       struct join_rules *rules, struct error *err)
{
	struct join_rule rule;

	vec_each(event, &plan->sampled) {
		if (find_rule(&capture->kernel->fs, event, &rule, err) < 0 ||
		    (!rule.event_type && !capture->sampler.ip_offset &&
		     find_ip(capture, event->hit, err) < 0) ||
		    sampler_add_event(&capture->sampler, rule.hit_type, event->filter, tids, err) <
			    0)
			return error_prefix(err, "cannot take user stacks at %s",
					    event->shown ?: event->hit);
		if (rules)
			vec_push(rules, rule);
	}
	return 0;
}

int sampling_arm(struct capture *capture, const struct plan *plan,
		 const struct task_snapshot *snapshot, const struct spec *spec,
		 uint64_t buffer_size, struct error *err)
{
	AUTO(ints) struct ints tids = {0};

	if (!spec->explain.on && !spec->target.cgroup)
		list_targets(snapshot, 0, &tids);
	if (sampler_open_rings(&capture->sampler,
			       spec->target.cpus.len ? &spec->target.cpus : &capture->kernel->cpus,
			       (size_t)buffer_size, err) < 0)
		return -1;
	return open_events(capture, plan, &tids, &capture->batch->join_rules, err);
}

int sampling_add_targets(struct capture *capture, const struct plan *plan,
			 const struct task_snapshot *snapshot, size_t first, struct error *err)
{
	AUTO(ints) struct ints tids = {0};

	list_targets(snapshot, first, &tids);
	return tids.len ? open_events(capture, plan, &tids, NULL, err) : 0;
}

int sampling_start_timer(struct capture *capture, const struct task_snapshot *snapshot,
			 const struct spec *spec, const struct resolved_spec *resolved,
			 struct error *err)
{
	const struct timer_request timer = {spec->sample_hz, resolved->unwinds,
					    spec->target.cpus.len ? &spec->target.cpus
								  : &capture->kernel->cpus,
					    (size_t)timer_ring_size(resolved)};
	AUTO(ints) struct ints tids = {0};

	/* `explain` also tells what a waker was running. */
	if (!spec->explain.on && !spec->target.cgroup)
		list_targets(snapshot, 0, &tids);
	if (resolved->unwinds)
		vec_push(&capture->batch->join_rules,
			 (struct join_rule){OWN_TYPE_SAMPLE, .event_type = OWN_TYPE_SAMPLE});
	return sampler_add_timer(&capture->sampler, &timer, &tids, err) < 0
		       ? error_prefix(err, "cannot take timed samples")
		       : 0;
}
