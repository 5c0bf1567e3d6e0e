/* Hits are made up with their events and samples. Both carry the hit's number. */
#include "replay.h"
#include "source/live/stack_join.h"
#include "unit.h"

enum {
	CPUS = 3,
	PROBE = 99, /* the type of the samples for the function tracer */
	READ = 0x100,
	WRITE = 0x200
};

/* A traced function, a tracepoint and a user probe. */
static const struct join_rule rules[] = {
	{PROBE, 0, .comes_after = true},
	{BUILT_TICK, BUILT_TICK, .comes_after = false},
	{BUILT_WAKING, BUILT_WAKING, .comes_after = true, .can_move = true},
};
static const struct join_rule *const function = &rules[0], *const point = &rules[1],
				     *const uprobe = &rules[2];

struct hit {
	const struct join_rule *rule;
	int tid;
	int cpu;
	int moves;     /* by this many CPUs, between the event and the sample */
	uint64_t func; /* for the function tracer */
	uint64_t lag;  /* between the two */
	bool no_event;
	bool no_sample;
	bool twice;
};

struct scene {
	struct replay replay;
	uint64_t until;
	size_t played; /* samples */
	struct builder builder;
	struct join join;
	struct samples samples;
	uint64_t now;
	uint32_t hits;
	uint64_t last_sample[CPUS];
	struct sample *open_loss[CPUS];
	struct buf found; /* for each event: + for its own stack, - for none, ! for another's */
};

static struct scene scene_new(void)
{
	struct scene scene = {.builder.machine = {false, 8, 512, NULL}, .now = NS_PER_S};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		vec_push(&scene.join.rules, rules[i]);
	return scene;
}

static void scene_release(struct scene *scene)
{
	builder_release(&scene->builder);
	join_release(&scene->join);
	samples_release(&scene->samples);
	buf_release(&scene->found);
}

static struct sample *add_sample(struct scene *scene, struct sample sample)
{
	vec_push(&scene->samples, memcpy(mem_zalloc(sizeof(sample)), &sample, sizeof(sample)));
	return *vec_last(&scene->samples);
}

/* The CPU's ring is full from its last sample until end_loss(). */
static void begin_loss(struct scene *scene, int cpu)
{
	scene->open_loss[cpu] = add_sample(
		scene, (struct sample){SAMPLE_STACKS_LOST, scene->last_sample[cpu],
				       scene->samples.len, cpu, .lost_until = UINT64_MAX / 2});
}

static void end_loss(struct scene *scene, int cpu)
{
	scene->open_loss[cpu]->lost_until = scene->last_sample[cpu] = ++scene->now;
	scene->open_loss[cpu] = NULL;
}

static void put_sample(struct scene *scene, const struct hit *hit)
{
	int cpu = (hit->cpu + hit->moves) % CPUS;

	for (int i = 0; i <= hit->twice && !hit->no_sample && !scene->open_loss[cpu]; i++)
		add_sample(scene,
			   (struct sample){
				   SAMPLE_STACK, scene->last_sample[cpu] = ++scene->now,
				   scene->samples.len, cpu, .tid = (int)scene->hits,
				   .global_tid = hit->tid,
				   .stack = {.type = hit->rule->hit_type, .ip = hit->func + 4}});
}

static void put_event(struct scene *scene, const struct hit *hit)
{
	struct origin at = {.cpu_buffer = (size_t)hit->cpu, .ts = ++scene->now, .tid = hit->tid};

	if (hit->no_event)
		return;
	if (hit->rule == function)
		builder_event(&scene->builder, at, BUILT_FUNCTION, hit->func, scene->hits);
	else
		builder_event(&scene->builder, at, (enum built_type)hit->rule->event_type,
			      scene->hits);
}

static void add_hit(struct scene *scene, struct hit hit)
{
	hit.tid = hit.tid ?: 1;
	hit.func = hit.func ?: READ;
	scene->hits++;
	(hit.rule->comes_after ? put_event : put_sample)(scene, &hit);
	scene->now += hit.lag;
	(hit.rule->comes_after ? put_sample : put_event)(scene, &hit);
}

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	(void)context;
	(void)module;
	*offset = addr % 0x100;
	return "function";
}

static enum user_stack_end find_stack(void *context, struct names *names, const struct event *event,
				      const uint32_t **frames, size_t *depth)
{
	return join_find(&((struct scene *)context)->join, names, event, frames, depth);
}

static void on_event(void *self, const struct event *event)
{
	struct scene *scene = (struct scene *)output_source(self);

	if (event->kind == EVENT_LOST)
		return;
	uint64_t number = event->call ? event->call->caller
				      : machine_number(&scene->builder.machine,
						       event->payload.data + COMMON_SIZE, 8, false);

	if (event->stack->user_end == USER_STACK_LOST)
		buf_putc(&scene->found, '-');
	else
		buf_putc(&scene->found, event->stack->frames[0] == number ? '+' : '!');
}

static int compare_samples(const void *left, const void *right)
{
	const struct sample *a = *(struct sample *const *)left, *b = *(struct sample *const *)right;

	return a->ts == b->ts  ? (a->order > b->order) - (a->order < b->order)
	       : a->ts < b->ts ? -1
			       : 1;
}

static void play_sample(struct join *join, const struct sample *sample)
{
	if (sample->type == SAMPLE_STACK)
		join_add(join, sample, USER_STACK_WHOLE, &(uint32_t){(uint32_t)sample->tid}, 1);
	else
		join_add_loss(join, sample->cpu, sample->ts, sample->lost_until);
}

/* Batches of any length, with the samples a window ahead of the events, as in a live trace. */
static uint64_t feed(struct replay *replay)
{
	struct scene *scene = (struct scene *)replay;

	join_expire(&scene->join, scene->until);
	if (scene->until > scene->now + JOIN_WINDOW)
		return UINT64_MAX;
	scene->until += unit_random() % JOIN_WINDOW;
	while (scene->played < scene->samples.len &&
	       scene->samples.at[scene->played]->ts <= scene->until + JOIN_WINDOW)
		play_sample(&scene->join, scene->samples.at[scene->played++]);
	builder_push(&scene->builder, replay->source.merge, scene->until + JOIN_WINDOW);
	return scene->until;
}

static const char *play(struct scene *scene)
{
	static const struct output_type checker = {
		.stage = {.size = sizeof(struct output), .event = on_event}};

	scene->replay = (struct replay)REPLAY_INIT(CPUS, .symbols = {find_symbol, scene},
						   .user_stack = find_stack);
	scene->replay.feed = feed;
	vec_sort(&scene->samples, compare_samples);
	replay_open(&scene->replay, &scene->builder, &checker);
	scene->join.merge = scene->replay.source.merge;
	replay_run(&scene->replay);
	/* Nothing is kept that no event can want. */
	CHECK(!scene->join.oldest && !scene->join.queues.len);
	replay_release(&scene->replay);
	return buf_str(&scene->found);
}

TEST(join_gives_no_event_the_stack_of_a_neighbour)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		AUTO(scene) struct scene scene = scene_new();
		struct hit hit = {.rule = &rules[i]};

		add_hit(&scene, (struct hit){&rules[i], .no_event = true});
		add_hit(&scene, (struct hit){&rules[i], .twice = true});
		add_hit(&scene, (struct hit){&rules[i], .no_sample = true});
		add_hit(&scene, hit);
		add_hit(&scene, (struct hit){&rules[i], .no_event = true});
		begin_loss(&scene, 0);
		add_hit(&scene, hit);
		end_loss(&scene, 0);
		add_hit(&scene, (struct hit){&rules[i], .no_event = true});
		add_hit(&scene, hit);
		CHECK_STR(play(&scene), "+-+-+");
	}
}

TEST(join_tells_functions_apart_and_waits_only_so_long)
{
	AUTO(scene) struct scene scene = scene_new();

	add_hit(&scene, (struct hit){function, .func = WRITE, .no_sample = true});
	add_hit(&scene, (struct hit){function, .lag = JOIN_WINDOW - 1});
	add_hit(&scene, (struct hit){function, .lag = JOIN_WINDOW});
	add_hit(&scene, (struct hit){point, .lag = JOIN_WINDOW - 1});
	add_hit(&scene, (struct hit){point, .lag = JOIN_WINDOW});
	CHECK_STR(play(&scene), "-+-+-");
}

TEST(join_doubts_a_stack_whose_owner_may_be_a_lost_event)
{
	AUTO(scene) struct scene scene = scene_new();

	add_hit(&scene, (struct hit){function, .no_sample = true});
	add_hit(&scene, (struct hit){function, .no_event = true});
	builder_page(&scene.builder, 0, ++scene.now, 1);
	add_hit(&scene, (struct hit){function, .func = WRITE});
	CHECK_STR(play(&scene), "-+");
}

TEST(join_follows_a_task_that_changes_cpus_within_a_hit)
{
	AUTO(scene) struct scene scene = scene_new();

	add_hit(&scene, (struct hit){uprobe, .moves = 1});
	begin_loss(&scene, 1);
	add_hit(&scene, (struct hit){uprobe, .moves = 1});
	end_loss(&scene, 1);
	add_hit(&scene, (struct hit){uprobe, .no_event = true});
	CHECK_STR(play(&scene), "+-");
}

enum trouble {
	FULL_RINGS = 1 << 0,
	FILTERS = 1 << 1, /* an event is left out, and its sample is not */
	NESTING = 1 << 2, /* a sample is left out, and nothing says so */
};

static void add_random_hit(struct scene *scene, unsigned int trouble)
{
	struct hit hit = {&rules[unit_random() % ARRAY_SIZE(rules)],
			  .twice = unit_random() % 9 == 0};

	hit.tid = 1 + (int)(unit_random() % 3);
	hit.cpu = (int)(unit_random() % CPUS);
	hit.func = unit_random() % 2 ? READ : WRITE;
	hit.lag = unit_random() % (unit_random() % 20 ? 100 : JOIN_WINDOW - 2);
	hit.moves = hit.rule->can_move && unit_random() % 4 == 0;
	hit.no_event = trouble & FILTERS && unit_random() % 4 == 0;
	hit.no_sample = trouble & NESTING && !hit.rule->can_move && unit_random() % 4 == 0;
	if (trouble & FULL_RINGS && unit_random() % 10 == 0)
		(scene->open_loss[hit.cpu] ? end_loss : begin_loss)(scene, hit.cpu);
	add_hit(scene, hit);
}

TEST(join_finds_every_stack_or_says_that_it_is_lost)
{
	static const unsigned int troubles[] = {0, FILTERS, NESTING, FULL_RINGS | FILTERS,
						FULL_RINGS | NESTING};

	for (size_t batch = 0; batch < 20 * ARRAY_SIZE(troubles); batch++) {
		AUTO(scene) struct scene scene = scene_new();
		unsigned int trouble = troubles[batch % ARRAY_SIZE(troubles)];

		for (int i = 0; i < 500; i++)
			add_random_hit(&scene, trouble);
		const char *found = play(&scene);

		CHECK(!strchr(found, '!'));
		CHECK(strchr(found, '+'));
		CHECK_INT(strchr(found, '-') != NULL, (trouble & (FULL_RINGS | NESTING)) != 0);
	}
}
