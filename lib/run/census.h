/* The tasks that exist as a run starts: which are traced, which are kft's, and what they are
 * called. */
#pragma once

#include "plan/selection.h"
#include "run/ids.h"
#include "stream/own.h"

struct local_id {
	int pid;
	int tid;
};

struct census {
	VEC(struct own_task); /* by global id */
	struct {
		VEC(struct local_id);
	} locals; /* for the same tasks */
	struct ids ids;
	struct map seen; /* local ids */
};

/* Adds one thread of process `pid`, unless it is there already. Both ids are local. */
int census_add(struct census *census, int pid, int tid, unsigned int role, struct error *err);
/* Adds the threads of -p and --tid. Threads come and go, so a second call may find more. */
int census_add_target(struct census *census, const struct target *target, struct error *err);
/* Adds every other task, for its name. */
int census_add_rest(struct census *census, struct error *err);
/* The global ids of the tasks from number `first` on that have the role, as one line to free. */
char *census_ids(const struct census *census, size_t first, unsigned int role);
void census_release(struct census *census);
