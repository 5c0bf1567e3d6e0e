/* -C on a recording. */
#include "stage/stage.h"

#define LISTED_CPUS 16

struct cpus {
	struct stage stage;
	const struct ints *asked;
	struct map seen; /* by number: a bool, whether it was asked for */
};

static bool start(void *self)
{
	struct cpus *cpus = self;

	cpus->asked = &cpus->stage.pipeline->spec->target.cpus;
	return cpus->asked->len;
}

static bool selects(void *self, const struct event *event)
{
	struct cpus *cpus = self;
	bool *is_asked = map_get(&cpus->seen, (uint64_t)event->at.cpu);

	if (!is_asked) {
		is_asked = mem_zalloc(sizeof(*is_asked));
		*is_asked = ints_has(cpus->asked, event->at.cpu);
		map_put(&cpus->seen, (uint64_t)event->at.cpu, is_asked);
	}
	return *is_asked;
}

static int refuse(const struct cpus *cpus, int missing, struct error *err)
{
	AUTO(buf) struct buf list = {0};
	size_t listed = 0;

	error_fill(err, ENOENT, STATUS_FAILURE, "the recording has no event on CPU %d", missing);
	for (int cpu = 0; cpu <= INT16_MAX && listed < LISTED_CPUS; cpu++)
		if (map_get(&cpus->seen, (uint64_t)cpu))
			buf_printf(&list, "%s%d", listed++ ? "," : "", cpu);
	return error_hint(err, "its events are on %s%s", listed ? buf_str(&list) : "none",
			  listed < cpus->seen.len ? " and more" : "");
}

static int check(void *self, struct error *err)
{
	const struct cpus *cpus = self;

	vec_each(cpu, cpus->asked)
		if (!map_get(&cpus->seen, (uint64_t)*cpu))
			return err ? refuse(cpus, *cpu, err) : -1;
	return 0;
}

static void release(void *self)
{
	map_release_values(&((struct cpus *)self)->seen);
}

const struct stage_type cpu_stage = {
	.size = sizeof(struct cpus),
	.only_recordings = true,
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_CPU,
	.check = check,
	.release = release,
};
