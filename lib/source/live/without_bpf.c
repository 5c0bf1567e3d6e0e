/* Replaces the sources that need libbpf and clang. Neither can be opened, so both are always NULL.
 */
#include "plan/resolve_tally.h"
#include "source/live/bpf_object.h"
#include "source/live/syscall_source.h"
#include "source/live/tally_source.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

bool built_with_bpf(void)
{
	return false;
}

static void *refuse(struct error *err)
{
	error_fill(err, ENOPKG, STATUS_FAILURE, "this kft was built without libbpf and clang");
	return NULL;
}

struct syscall_source *syscall_source_load(const struct kernel *kernel,
					   const struct syscall_scope *scope, struct error *err)
{
	return refuse(err);
}

struct tally_source *tally_source_open(const struct kernel *kernel, const struct spec *spec,
				       const struct resolved_spec *resolved, struct error *err)
{
	struct tally_sites sites = {0};
	int result = resolve_tally(&sites, resolved, kernel, spec, err);

	vec_free(&sites);
	/* The build is to blame only if the run could otherwise have counted in the kernel. */
	return result < 0 ? NULL : refuse(err);
}

void syscall_source_free(struct syscall_source *source)
{
}

int syscall_source_add_task(struct syscall_source *source, const struct own_task *task,
			    bool from_exec, struct error *err)
{
	return 0;
}

int syscall_source_attach(struct syscall_source *source, struct error *err)
{
	return 0;
}

void syscall_source_switch(struct syscall_source *source, bool on)
{
}

uint64_t syscall_source_misses(const struct syscall_source *source)
{
	return 0;
}

int syscall_source_fd(const struct syscall_source *source)
{
	return -1;
}

void syscall_source_drain(struct syscall_source *source, struct batch *batch, size_t *cpu_buffers,
			  uint64_t now)
{
}

bool syscall_source_can_find(const struct syscall_source *source)
{
	return false;
}

void syscall_source_find_unfinished(struct syscall_source *source)
{
}

void syscall_source_raise_floor(struct syscall_source *source, uint64_t least_duration)
{
}

void tally_source_free(struct tally_source *source)
{
}

void tally_source_name_functions(const struct tally_source *source, struct symbols *symbols)
{
}

void tally_source_add_task(struct tally_source *source, const struct own_task *task)
{
}

void tally_source_switch(struct tally_source *source, bool on)
{
}

void tally_source_detach(struct tally_source *source)
{
}

int tally_source_fd(const struct tally_source *source)
{
	return -1;
}

void tally_source_drain(struct tally_source *source, struct batch *batch, size_t *cpu_buffers,
			uint64_t until, uint64_t now)
{
}

uint64_t tally_source_misses(const struct tally_source *source)
{
	return 0;
}

uint64_t tally_source_excess_events(const struct tally_source *source)
{
	return 0;
}
/* NOLINTEND(misc-unused-parameters) */
