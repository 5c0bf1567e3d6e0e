/* The part of a query that says who and where: -p, --tid, --comm and -C. */
#pragma once

#include "base/error.h"
#include "model/tasks.h"
#include "stage/query.h"

struct which_tasks {
	struct birth_watcher watcher;
	const struct query *query;
	struct tasks *tasks;
	struct map ids;	  /* those that were asked for */
	struct map heirs; /* by tid, the tasks that descend from those */
	struct map cpus;  /* by number, those that were seen */
	struct map comms; /* by a hash, the names that were seen */
	struct strings matched_comms;
	bool knows_threads; /* the recording tells new threads from new processes */
};

/* It must stay where it is, since it watches `tasks` until it is released. */
void which_tasks_init(struct which_tasks *which, const struct query *query, struct tasks *tasks);
void which_tasks_release(struct which_tasks *which);

/* Give it every event that has a task, in order. */
bool which_tasks_has(struct which_tasks *which, const struct event *event);
/* The same question again, of the same event, whatever its CPU. */
bool which_tasks_has_anywhere(struct which_tasks *which, const struct event *event);
/* Whether every id, name and CPU has been seen so far. If not, `err` explains, unless it is NULL.
 */
bool which_tasks_found(const struct which_tasks *which, struct error *err);
