/* Follows the cgroup of --cgroup. */
#pragma once

#include "source/live/bpf/kernel.h"
#include "source/live/bpf/shared.h"

/* How far below the traced cgroup a task may be. */
#define MAX_CGROUP_LEVELS 64

/* At cgroup_mkdir. A service that restarts gets a new cgroup of the same path. */
static __always_inline void follow_new_cgroup(struct traced_cgroup *traced, const __u64 *args)
{
	const struct cgroup *cgroup = (const struct cgroup *)args[0];

	if (cgroup->root->hierarchy_id ||
	    bpf_probe_read_kernel_str(traced->made_path, CGROUP_PATH_SIZE, (const void *)args[1]) <
		    0)
		return;
	for (int i = 0; i < CGROUP_PATH_SIZE && traced->made_path[i] == traced->path[i]; i++) {
		if (!traced->made_path[i]) {
			traced->id = cgroup->kn->id;
			break;
		}
	}
}
