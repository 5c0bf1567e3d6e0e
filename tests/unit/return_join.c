/* A graph's exits find the samples that the breakpoint took as they returned. */
#include "source/live/return_join.h"

#include "builder.h"
#include "source/live/return_sampler.h"
#include "unit.h"

enum {
	TID = 7,
	MAX_DEPTH = 6
};

struct graph_record {
	enum event_kind kind;
	uint64_t ts, value;
	int depth;
};

struct scene {
	VEC(struct graph_record);
	struct builder samples;
	uint64_t ts;
	unsigned int loss_odds; /* one sample in so many is lost; or 0 */
};

static void scene_release(struct scene *scene)
{
	vec_free(scene);
	builder_release(&scene->samples);
}

static void add_call(struct scene *scene, int depth, bool in_interrupt)
{
	vec_push(scene, (struct graph_record){EVENT_ENTER, ++scene->ts, 0, depth});
	while (depth < MAX_DEPTH && unit_random() % 2)
		add_call(scene, depth + 1, in_interrupt);
	const struct return_sample sample = {.tid = TID, .value = ++scene->ts};

	if (scene->loss_odds && unit_random() % scene->loss_odds == 0)
		builder_page(&scene->samples, 0, scene->ts, 1);
	else
		builder_record(&scene->samples, 0, scene->ts, &sample, sizeof(sample));
	/* An interrupt comes after the sample, and before or after the kernel lowers the depth. */
	for (int at = depth + (int)(unit_random() % 2);
	     depth && !in_interrupt && unit_random() % 4 == 0;)
		add_call(scene, at, true);
	vec_push(scene, (struct graph_record){EVENT_LEAVE, ++scene->ts, sample.value, depth});
}

/* Returns how many exits got no value, and checks that each of the others got its own. */
static size_t join_all(struct scene *scene)
{
	struct merge *merge = merge_new(&scene->samples.machine);
	AUTO(return_join) struct return_join join = {.checks_tids = true};
	size_t missing = 0;

	for (int root = 0; root < 300; root++)
		add_call(scene, 0, false);
	merge_add_cpu_buffer(merge, (struct cpu_buffer){0});
	builder_push(&scene->samples, merge, UINT64_MAX);
	vec_each(record, scene) {
		const struct event event = {.kind = record->kind,
					    .at.ts = record->ts,
					    .task = &(struct task){.tid = TID},
					    .call = &(struct call){.depth = record->depth}};
		uint64_t value;

		if (return_join_find(&join, merge, &event, &value))
			CHECK_INT(value, record->value);
		else
			missing += record->kind == EVENT_LEAVE;
	}
	merge_free(merge);
	return missing;
}

TEST(each_exit_gets_its_own_sample_across_interrupts)
{
	AUTO(scene) struct scene scene = {.samples.machine = {false, 8, 512, NULL}};

	CHECK_INT(join_all(&scene), 0);
}

TEST(an_exit_whose_sample_was_lost_takes_no_other)
{
	AUTO(scene)
	struct scene scene = {.samples.machine = {false, 8, 512, NULL}, .loss_odds = 20};
	size_t missing = join_all(&scene);

	CHECK(missing > 0 && missing < scene.len / 4);
}
