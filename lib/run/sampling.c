#include "run/sampling.h"

#include "kernel/events.h"

int sampling_follow(struct capture *capture, const struct census *census, bool for_stacks,
		    bool narrow, struct error *err)
{
	AUTO(map) struct map described = {0};
	uint64_t before = capture_time(capture);

	if (sampler_follow_tasks(&capture->sampler, capture->kernel, for_stacks, err) < 0)
		return -1;
	/* First threads come first, since each one starts its process afresh. */
	for (size_t i = 0; i < 2 * census->len; i++) {
		const struct own_task *task = &census->at[i % census->len];
		const struct local_id *local = &census->locals.at[i % census->len];
		struct sample like = {.ts = before,
				      .pid = local->pid,
				      .tid = local->tid,
				      .global_tid = task->tid};

		if ((local->pid == local->tid) != (i < census->len))
			continue;
		like.wanted = !(task->role & (ROLE_KFT | ROLE_BEFORE_EXEC)) &&
			      (!narrow || task->role & ROLE_TRACED);
		memcpy(like.comm, task->comm, sizeof(like.comm));
		sampler_add_task(&capture->sampler, like,
				 like.wanted && !map_get(&described, (uint64_t)local->pid));
		if (like.wanted)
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

int sampling_arm(struct capture *capture, const struct plan *plan, const struct census *census,
		 const struct selection *what, uint64_t buffer_size, struct error *err)
{
	const struct kernel *kernel = capture->kernel;
	AUTO(ints) struct ints tids = {0};

	for (size_t i = 0; i < census->len; i++)
		if (census->at[i].role & ROLE_TRACED)
			vec_push(&tids, census->locals.at[i].tid);
	if (sampler_open_rings(&capture->sampler,
			       what->target.cpus.len ? &what->target.cpus : &kernel->cpus,
			       (size_t)buffer_size, err) < 0)
		return -1;
	vec_each(event, &plan->sampled) {
		struct join_rule rule = {.comes_after = event->comes_after};

		if ((rule.hit_type = type_of(&kernel->fs, event->hit, err)) < 0 ||
		    (event->shown &&
		     (rule.event_type = type_of(&kernel->fs, event->shown, err)) < 0) ||
		    sampler_add_event(&capture->sampler, rule.hit_type, event->filter, &tids, err) <
			    0)
			return error_prefix(err, "cannot take user stacks at %s",
					    event->shown ?: event->hit);
		vec_push(&capture->round->join_rules, rule);
	}
	return 0;
}
