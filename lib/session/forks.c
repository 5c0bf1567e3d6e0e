#include "session/forks.h"

#include "base/pool.h"
#include "model/root_trees.h"

/* A fork gets at least this many bytes of trees at a time. */
#define BATCH_SIZE (UINT32_C(256) << 10)

struct fork {
	struct job job;
	struct source source;
	struct machine machine; /* a page holds a whole batch */
	struct session session;
	struct buf batch;
};

struct forks {
	struct session *parent;
	struct pool *pool;
	struct root_trees *trees;
	struct buf batch; /* for the next fork */
	size_t next, count;
	struct fork at[];
};

/* The times in a batch mean nothing, so all of it is due at once. */
static bool fill(struct source *source, uint64_t *watermark)
{
	struct fork *fork = (struct fork *)((char *)source - offsetof(struct fork, source));

	merge_push(source->merge, 0, page_of_records(&fork->machine, &fork->batch));
	*watermark = UINT64_MAX - 1;
	return true;
}

static void close_source(struct source *source)
{
	merge_free(source->merge);
	names_release(&source->names);
}

static void step(struct job *job)
{
	session_step(&((struct fork *)job)->session);
}

/* It shares what the recording says of itself, which nothing changes while the records are read. */
static void open_source(struct fork *fork, const struct source *parent)
{
	static const struct source_type type = {.fill = fill, .close = close_source};

	fork->machine = *parent->machine;
	fork->machine.page_size = UINT32_MAX;
	fork->source = (struct source){.type = &type,
				       .form = parent->form,
				       .machine = &fork->machine,
				       .formats = parent->formats,
				       .merge = merge_new(&fork->machine),
				       .names.source = parent->names.source,
				       .metadata = parent->metadata};
	merge_add_cpu_buffer(fork->source.merge, (struct cpu_buffer){0});
}

static bool start(struct fork *fork, struct session *parent)
{
	struct session *session = &fork->session;
	struct error err;

	if (session_init(session, parent->spec, parent->output->type, NULL, &err) < 0) {
		session_release(session);
		return false;
	}
	fork->job.run = step;
	open_source(fork, parent->pipeline.source);
	session->pipeline.source = &fork->source;
	session->step_records = SIZE_MAX;
	session_start(session, NULL);
	struct task *task = tasks_get(&session->pipeline.model->tasks, ROOT_TREES_TID, 0);

	task->role = ROLE_TRACED;
	task->named = true;
	return true;
}

static bool can_fork(const struct session *session)
{
	const struct source *source = session->pipeline.source;

	for (size_t i = 0; i + 1 < session->chain.len; i++)
		if (!session->chain.at[i]->type->forks)
			return false;
	/* A threshold needs the times of calls that are cut. */
	return source->forks && session->output->forks && !session->output->streams &&
	       !source->metadata->filter.threshold;
}

struct forks *forks_new(struct session *parent)
{
	const struct source *source = parent->pipeline.source;
	struct root_trees *trees = can_fork(parent) ? root_trees_new(parent->pipeline.model) : NULL;

	if (!trees)
		return NULL;
	struct forks *forks = mem_zalloc(sizeof(*forks) + source->forks * sizeof(struct fork));

	*forks = (struct forks){.parent = parent, .pool = source->pool, .trees = trees};
	while (forks->count < source->forks && start(&forks->at[forks->count], parent))
		forks->count++;
	if (forks->count)
		return forks;
	forks_free(forks);
	return NULL;
}

static void send_batch(struct forks *forks)
{
	struct fork *fork = &forks->at[forks->next++ % forks->count];

	pool_wait(forks->pool, &fork->job);
	buf_swap(&fork->batch, &forks->batch);
	forks->batch.len = 0;
	pool_add(forks->pool, &fork->job);
}

bool forks_take(struct forks *forks, const struct record *record)
{
	if (forks->batch.len >= BATCH_SIZE)
		send_batch(forks);
	return root_trees_take(forks->trees, record, &forks->batch);
}

void forks_merge(struct forks *forks)
{
	struct session *parent = forks->parent;

	send_batch(forks);
	root_trees_give_back(forks->trees);
	for (struct fork *fork = forks->at; fork < forks->at + forks->count; fork++) {
		const struct session *session = &fork->session;

		pool_wait(forks->pool, &fork->job);
		parent->pipeline.traced += session->pipeline.traced;
		parent->output->stage.sink.taken += session->output->stage.sink.taken;
		parent->forked_records += session->pipeline.model->records;
		parent->output->type->merge(parent->output, session->output);
	}
}

void forks_free(struct forks *forks)
{
	if (!forks)
		return;
	for (struct fork *fork = forks->at; fork < forks->at + forks->count; fork++) {
		pool_wait(forks->pool, &fork->job);
		session_release(&fork->session);
		buf_release(&fork->batch);
	}
	root_trees_free(forks->trees);
	buf_release(&forks->batch);
	free(forks);
}
