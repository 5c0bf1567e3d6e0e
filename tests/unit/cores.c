/*
 * A view of a recording has the same bytes on any number of cores. The reference is the same trace
 * in the other byte order on one core, since that takes none of the model's shortcuts.
 */
#include <sys/mman.h>

#include "base/pool.h"
#include "world.h"

/* Of the sessions that had forks. */
struct shares {
	uint64_t records, forked;
};

static char *report(int fd, const struct output_type *type, size_t threads, struct shares *shares)
{
	AUTO(mem) char *path = str_format("/proc/self/fd/%d", fd);
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(session) struct session session = {0};
	AUTO(writer) struct writer out = {.fd = -1};
	struct error err;

	spec.input = path;
	spec.format = TABLE_JSON;
	if (!CHECK_INT(session_init(&session, &spec, type, NULL, &err), 0) ||
	    !CHECK_INT(session_open(&session, &err), 0))
		abort();
	struct source *source = session.pipeline.source;

	pool_free(source->pool);
	source->pool = pool_new(threads);
	source->forks = threads;
	/* Set only now, so that the recording still has the tasks that this leaves out. */
	source->metadata->filter.only_traced = source->metadata->events % 3 == 0;
	session_start(&session, &out);
	session_run(&session, &err);
	if (output_check(session.output, &err) == 0)
		session_finish(&session);
	const struct model *model = session.pipeline.model;

	/* The warnings are made of these. */
	buf_printf(&out.buf, "%llu records, %llu traced, %llu taken, %llu too deep, %llu execs",
		   (unsigned long long)model->records, (unsigned long long)session.pipeline.traced,
		   (unsigned long long)session.output->stage.sink.taken,
		   (unsigned long long)model->calls.too_deep,
		   (unsigned long long)model->tasks.thread_execs);
	shares->records += session.forks ? model->records : 0;
	shares->forked += session.forked_records;
	return buf_detach(&out.buf);
}

static bool check_world(struct world_options options, struct shares *shares)
{
	const struct output_type *const types[] = {&profile_output, &trace_output};
	AUTO(fd) int own = memfd_create("recording", MFD_CLOEXEC);
	AUTO(fd) int other = memfd_create("recording", MFD_CLOEXEC);
	uint64_t seed = unit_random();

	unit_reseed(seed);
	options.big_endian = HOST_BIG_ENDIAN;
	world_record(own, options);
	unit_reseed(seed);
	options.big_endian = !HOST_BIG_ENDIAN;
	world_record(other, options);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		AUTO(mem) char *wanted = report(other, types[i], 0, shares);
		AUTO(mem) char *on_one = report(own, types[i], 0, shares);
		AUTO(mem) char *on_many = report(own, types[i], 1 + unit_random() % 4, shares);

		if (!CHECK_STR(on_one, wanted) || !CHECK_STR(on_many, wanted))
			return false;
	}
	return true;
}

TEST(views_are_the_same_on_any_number_of_cores)
{
	struct shares shares = {0};

	for (int round = 0; round < 100; round++)
		if (!check_world((struct world_options){.steps = 300,
							.calm = round % 4,
							.is_rough = true},
				 &shares))
			return;
	CHECK(shares.forked > shares.records / 20);
}

TEST(forks_take_many_batches)
{
	struct shares shares = {0};

	while (shares.records < 100000)
		if (!check_world(
			    (struct world_options){.steps = 200, .calm = 100, .is_rough = true},
			    &shares))
			return;
	CHECK(shares.forked > shares.records / 4);
}
