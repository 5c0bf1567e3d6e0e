#include "source/live/reread.h"

#include "source/live/proc_maps.h"

struct reading {
	struct reading *newer;
	int pid;
	int tid;
	uint64_t began;
	uint64_t ended;
	struct samples mappings; /* emptied if the mappings changed during the read */
};

void rereads_ask(struct rereads *rereads, const struct sample *sample)
{
	if (!rereads->is_possible || map_get(&rereads->by_pid, (uint64_t)sample->pid))
		return;
	struct reading *reading = mem_zalloc(sizeof(*reading));

	reading->pid = sample->pid;
	reading->tid = sample->tid;
	reading->began = event_clock_now(rereads->clock);
	proc_maps_read(&reading->mappings, sample);
	reading->ended = event_clock_now(rereads->clock);
	map_put(&rereads->by_pid, (uint64_t)sample->pid, reading);
	*(rereads->oldest ? &rereads->newest->newer : &rereads->oldest) = reading;
	rereads->newest = reading;
}

static void drop_oldest(struct rereads *rereads)
{
	struct reading *reading = rereads->oldest;

	rereads->oldest = reading->newer;
	map_remove(&rereads->by_pid, (uint64_t)reading->pid);
	samples_release(&reading->mappings);
	free(reading);
}

static void apply(const struct reading *reading, struct unwinder *unwinder)
{
	if (!reading->mappings.len || unwinder_knows(unwinder, reading->pid))
		return;
	unwinder_task(unwinder, reading->pid, reading->pid, 0);
	unwinder_task(unwinder, reading->pid, reading->tid, 0);
	vec_each(sample, &reading->mappings)
		unwinder_map(unwinder, reading->pid, &(*sample)->mapping);
}

static bool changes_mappings(const struct sample *sample)
{
	if (sample->type == SAMPLE_TASK || sample->type == SAMPLE_EXIT)
		return sample->pid == sample->tid;
	return sample->type == SAMPLE_MAP || sample->type == SAMPLE_EXEC_BEGIN;
}

void rereads_advance(struct rereads *rereads, struct unwinder *unwinder,
		     const struct sample *sample)
{
	while (rereads->oldest && rereads->oldest->ended < sample->ts) {
		if (rereads->oldest->began > rereads->records_lost_until)
			apply(rereads->oldest, unwinder);
		drop_oldest(rereads);
	}
	struct reading *reading = map_get(&rereads->by_pid, (uint64_t)sample->pid);

	if (reading && sample->ts >= reading->began && changes_mappings(sample))
		samples_release(&reading->mappings);
	if (sample->type == SAMPLE_TASKS_LOST)
		rereads->records_lost_until = MAX(rereads->records_lost_until, sample->lost_until);
}

void rereads_release(struct rereads *rereads)
{
	while (rereads->oldest)
		drop_oldest(rereads);
	map_release(&rereads->by_pid);
}
