/* Loads the BPF program that tallies, and attaches it. It disappears when kft exits. */
#pragma once

#include <linux/types.h>

#include "kernel/cgroups.h"
#include "plan/resolve_tally.h"
#include "source/live/bpf/tally.h"

struct tally_hook {
	int program;
	int link; /* or -1 */
	enum hook_kind {
		HOOK_BY_BTF, /* the program was loaded for its function or tracepoint */
		HOOK_RAW_TRACEPOINT,
		HOOK_PERF_TRACEPOINT,
		HOOK_FPROBE,
	} kind;
	int attach_type;
	const struct tally_site *site; /* or NULL */
};

struct tally_program {
	struct tally_sites sites;
	uint64_t addresses[MAX_SITES]; /* of the sites that are functions */
	struct tally_config config;
	struct tally_control *control;
	struct tally_slot *slots;
	size_t slot_count;
	int ring;
	uint32_t ring_size;

	/* Private. */
	struct bpf_object *object;
	struct {
		VEC(struct tally_hook);
	} hooks;
};

/* Set `sites` first. On failure, the message of these two holds only the cause. */
int tally_program_load(struct tally_program *program, const struct kernel *kernel,
		       const struct spec *spec, const struct cgroup_tree *cgroup,
		       uint64_t buffer_size, struct error *err);
/* It tallies nothing until `control->on` is set. */
int tally_program_attach(struct tally_program *program, struct error *err);
void tally_program_detach(struct tally_program *program);
/* How often the kernel has skipped the program, because it was running on that CPU already. */
uint64_t tally_program_misses(const struct tally_program *program);
void tally_program_release(struct tally_program *program);
