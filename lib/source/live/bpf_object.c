#include "source/live/bpf_object.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "btf/btf.h"
#include "source/live/bpf/shared.h"

#define MIN_RING_SIZE ((uint64_t)64 << 10)
#define MAX_RING_SIZE ((uint64_t)1 << 30)

bool built_with_bpf(void)
{
	return true;
}

static int check_kernel(struct error *err)
{
	if (!host_arch->has_bpf)
		return error_set(err, ENOSYS, "kft's BPF program is only for x86-64 and arm64");
	return kernel_has_btf() ? 0
				: error_set(err, ENOSYS, "this kernel lacks CONFIG_DEBUG_INFO_BTF");
}

struct bpf_object *bpf_open(const void *code, size_t size, struct error *err)
{
	const struct bpf_object_open_opts options = {.sz = sizeof(options), .object_name = "kft"};

	if (check_kernel(err) < 0)
		return NULL;
	libbpf_set_print(NULL);
	struct bpf_object *object = bpf_object__open_mem(code, size, &options);

	if (!object)
		bpf_refuse(err, errno);
	return object;
}

int bpf_refuse_load(const struct kernel *kernel, enum feature feature, int code, struct error *err)
{
	if (code == EPERM || code == ENOMEM || kernel_has(kernel, feature))
		return bpf_refuse(err, code);
	return error_set(err, ENOSYS, "this kernel lacks %s (%s)", features[feature].noun,
			 features[feature].needs);
}

void *bpf_map_memory(const struct bpf_object *object, const char *name, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_object__find_map_fd_by_name(object, name), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void bpf_unmap_memory(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}

uint32_t bpf_ring_size(const struct kernel *kernel, uint64_t size_for_each_cpu)
{
	uint64_t wanted =
		MIN(MAX(size_for_each_cpu * kernel->cpus.len, MIN_RING_SIZE), MAX_RING_SIZE);

	return UINT32_C(1) << (63 - __builtin_clzll(wanted));
}

/* The ring's fd is readable whenever it has a record, so use edge-triggered polling. */
int bpf_wakeups_open(int ring)
{
	int wakeups = epoll_create1(EPOLL_CLOEXEC);

	if (wakeups >= 0 && epoll_ctl(wakeups, EPOLL_CTL_ADD, ring,
				      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
		fd_release(&wakeups);
	return wakeups;
}

void bpf_wakeups_clear(int wakeups)
{
	struct epoll_event ignored;

	epoll_wait(wakeups, &ignored, 1, 0);
}

void bpf_follow_cgroup(struct traced_cgroup *traced, const struct cgroup_tree *cgroup)
{
	if (!cgroup->path)
		return;
	traced->id = cgroup_tree_id(cgroup) ?: UINT64_MAX;
	strncpy(traced->path, cgroup->path, sizeof(traced->path) - 1);
}

/* System call tracepoints can be preempted from the version that added this type, and later all. */
bool bpf_may_preempt_tracepoints(const struct btf *types)
{
	return types && btf_find_kind(types, "tracepoint_ext", BTF_KIND_STRUCT) > 0;
}

uint64_t bpf_misses(int program)
{
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(program, &info, &size) == 0 ? info.recursion_misses : 0;
}
