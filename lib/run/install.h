/* Makes probes that outlive kft. */
#pragma once

#include "probe/probe.h"

struct installation {
	VEC(struct probe); /* resolved */
	bool renumber;	   /* a name that is taken gets a number, and is not refused */
};

void installation_release(struct installation *probes);

/*
 * Makes and records all of the probes, or else leaves tracefs as it was, even if kft is killed. It
 * changes the names that it renumbers. Call it under tracefs_lock().
 */
int install_probes(struct installation *probes, const struct kernel *kernel, struct error *err);
/* Makes the same checks, and then adds the changes to `out` as a script. */
int install_script(struct buf *out, struct installation *probes, const struct kernel *kernel,
		   struct error *err);
