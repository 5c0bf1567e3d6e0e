/* What the loaders of kft's BPF programs have in common. An error's message holds only the cause.
 */
#pragma once

#include "kernel/cgroups.h"
#include "kernel/features.h"

struct bpf_object;
struct traced_cgroup;

/* False if `make` found no libbpf or clang. Then loading fails with ENOPKG. */
bool built_with_bpf(void);

static inline int bpf_refuse(struct error *err, int code)
{
	if (code == EPERM)
		return error_set(err, code, "this process may not load BPF programs");
	if (code == ENOMEM)
		return error_set(err, code, "there is not enough memory for its buffer");
	return error_set(err, code, "the kernel refused kft's BPF program (%s)", strerror(code));
}

/* The same for a program that did not load, which names `feature` if the kernel lacks that. */
int bpf_refuse_load(const struct kernel *kernel, enum feature feature, int code, struct error *err);
/* Fails on a kernel that cannot run the programs. */
struct bpf_object *bpf_open(const void *code, size_t size, struct error *err);
/* Maps an array of a loaded object. NULL sets errno. */
void *bpf_map_memory(const struct bpf_object *object, const char *name, size_t size);
void bpf_unmap_memory(void *memory, size_t size);

/* The size of one ring buffer for all CPUs. */
uint32_t bpf_ring_size(const struct kernel *kernel, uint64_t size_for_each_cpu);
/* An fd that is readable only once a program has asked for a wake-up, until it is cleared; or -1.
 */
int bpf_wakeups_open(int ring);
void bpf_wakeups_clear(int wakeups);

/* Does nothing unless the tree has a path. */
void bpf_follow_cgroup(struct traced_cgroup *traced, const struct cgroup_tree *cgroup);
/* Whether a kernel that preempts its own code also preempts a program on a raw tracepoint. */
bool bpf_may_preempt_tracepoints(const struct btf *types);
/* How often the kernel has skipped the program, because it was running on that CPU already. */
uint64_t bpf_misses(int program);
