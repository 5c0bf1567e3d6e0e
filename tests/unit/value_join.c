/* A graph's records find the hits of the probes that take their values. */
#include "source/live/value_join.h"

#include "builder.h"
#include "unit.h"

enum {
	CPUS = 2,
	TASKS = 3,
	FUNCTIONS = 2,
	STEPS = 4000,
	TICK = 1000
};

struct graph_record {
	struct event_header at;
	enum event_kind kind;
	int tid;
	uint64_t func;
	uint64_t value; /* 0 if its hit is missing */
	uint64_t delay; /* between it and its hit */
};

struct scene {
	VEC(struct graph_record);
	struct builder hits;
	uint64_t ts;
	bool hits_come_after;
};

static void scene_release(struct scene *scene)
{
	vec_free(scene);
	builder_release(&scene->hits);
}

/* The tracer gives a function an address a few bytes into it. */
static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context;
	(void)module;
	*offset = addr % 0x100;
	return addr < 0x200 ? "first" : "second";
}

static void add_hit(struct scene *scene, const struct graph_record *record, uint64_t value)
{
	builder_event(&scene->hits,
		      ((struct origin){(size_t)record->at.cpu, scene->ts += 10, record->tid,
				       record->at.flags, NULL}),
		      BUILT_RETURNED, record->func - 4, value);
}

static void add_record(struct scene *scene, struct graph_record record)
{
	if (record.value && !scene->hits_come_after)
		add_hit(scene, &record, record.value);
	record.at.ts = scene->ts += 10 + (scene->hits_come_after ? 0 : record.delay);
	vec_push(scene, record);
	scene->ts += scene->hits_come_after ? record.delay : 0;
	if (record.value && scene->hits_come_after)
		add_hit(scene, &record, record.value);
	scene->ts += TICK;
}

/* Returns how many records got a value, and checks that each got its own. */
static size_t join_all(struct scene *scene, const struct probed *probed)
{
	struct formats *formats = builder_formats(&scene->hits);
	AUTO(names) struct names names = {.source.symbols = {find_symbol, NULL}};
	AUTO(value_join) struct value_join join = {0};
	size_t found = 0;

	value_join_init(&join, &scene->hits.machine, formats, probed);
	for (int cpu = 0; cpu < CPUS; cpu++)
		merge_add_cpu_buffer(join.merge, (struct cpu_buffer){.cpu = cpu});
	builder_rewind(&scene->hits);
	vec_each(record, scene) {
		struct event event = {.kind = record->kind,
				      .at = record->at,
				      .task = &(struct task){.tid = record->tid},
				      .call = &(struct call){.func = record->func}};
		struct call_args values;

		builder_push(&scene->hits, join.merge, record->at.ts + VALUE_WINDOW);
		if (!value_join_find(&join, &names, &event, &values))
			continue;
		CHECK_INT(values.count ? values.values[0] : 0, record->value);
		found += values.count;
	}
	value_join_expire(&join, &names, scene->ts + 2 * VALUE_WINDOW);
	CHECK_INT(join.returns.end - join.returns.first, 0);
	CHECK_INT(join.returns.oldest.len + join.returns.newest.len, 0);
	formats_free(formats);
	return found;
}

TEST(each_exit_gets_its_own_hit_whichever_comes_first)
{
	for (int after = 0; after < 2; after++) {
		AUTO(scene)
		struct scene scene = {.hits.machine = {false, 8, 512, NULL},
				      .hits_come_after = after};
		uint64_t open[TASKS][8];
		size_t depths[TASKS] = {0}, exits = 0, firsts = 0;

		for (uint64_t step = 1; step <= STEPS; step++) {
			size_t task = unit_random() % TASKS, *depth = &depths[task];
			struct graph_record record = {.at.cpu = (int)(unit_random() % CPUS),
						      .kind = EVENT_ENTER,
						      .tid = (int)task + 1,
						      .func = 0x104 +
							      unit_random() % FUNCTIONS * 0x100};

			scene.ts += unit_random() % 200 ? 0 : VALUE_WINDOW;
			/* The probes also hit calls that are not graphed. */
			if (step > 100 && unit_random() % 4 == 0) {
				add_hit(&scene, &record, UINT64_MAX);
				scene.ts += TICK;
			} else if (unit_random() % ARRAY_SIZE(open[0]) >= *depth + 1) {
				open[task][(*depth)++] = record.func;
				add_record(&scene, record);
			} else if (*depth) {
				record.kind = EVENT_LEAVE;
				record.func = open[task][--*depth];
				record.value = step;
				add_record(&scene, record);
				exits++;
				firsts += record.func == 0x104;
			}
		}
		struct probed probed = {.returns = true};

		CHECK_INT(join_all(&scene, &probed), exits);
		strings_add(&probed.functions, "first");
		CHECK_INT(join_all(&scene, &probed), firsts);
		strings_release(&probed.functions);
	}
}

TEST(an_exit_whose_hit_was_lost_takes_no_neighbours)
{
	for (int after = 0; after < 2; after++) {
		AUTO(scene)
		struct scene scene = {.hits.machine = {false, 8, 512, NULL},
				      .hits_come_after = after};

		for (uint64_t call = 1; call <= 100; call++) {
			struct graph_record record = {.kind = EVENT_ENTER, .tid = 1, .func = 0x104};

			if (call == 80)
				builder_page(&scene.hits, 0, scene.ts, 60);
			add_record(&scene, record);
			record.kind = EVENT_LEAVE;
			record.value = call < 20 || call >= 80 ? call : 0;
			add_record(&scene, record);
		}
		CHECK_INT(join_all(&scene, &(struct probed){.returns = true}), 40);
	}
}

TEST(a_first_exit_that_is_far_from_its_hit_shifts_no_values)
{
	for (int after = 0; after < 2; after++) {
		AUTO(scene)
		struct scene scene = {.hits.machine = {false, 8, 512, NULL},
				      .hits_come_after = after};

		for (uint64_t call = 1; call <= 30; call++) {
			struct graph_record record = {.kind = EVENT_ENTER, .tid = 1, .func = 0x104};

			add_record(&scene, record);
			record.kind = EVENT_LEAVE;
			record.value = call;
			record.delay = call == 1 ? 50 * TICK : 0;
			add_record(&scene, record);
		}
		CHECK_INT(join_all(&scene, &(struct probed){.returns = true}), 30);
	}
}
