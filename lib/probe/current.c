#include "probe/current.h"

#include "arch/arch.h"
#include "kernel/kcore.h"
#include "probe/types.h"

/* Its name is NULL if the kernel has no such member. */
static struct kmember member_of(struct prober *prober, const char *tag, const char *name)
{
	struct kmember member;
	struct error ignored;
	struct ktype type;

	if (ktype_find_struct(&type, prober->types, tag, NULL, &ignored) < 0 ||
	    ktype_dot(&member, type, name, &ignored) < 0)
		return (struct kmember){0};
	return member;
}

/*
 * Where per-CPU addresses do not fit in an offset, start from a nearby per-CPU object instead. The
 * root task group has an array with a pointer into each CPU's run queue.
 */
static const char *find_by_run_queues(struct current_path *path, struct prober *prober,
				      uint64_t current)
{
	const struct symbol *group = symbols_by_name(&prober->kernel->symbols, "root_task_group");
	const struct symbol *queues = symbols_by_name(&prober->kernel->symbols, "runqueues");
	struct kmember table = member_of(prober, "task_group", "cfs_rq");
	struct kmember queue = member_of(prober, "rq", "cfs");

	if (!group || !queues || !table.name || !queue.name ||
	    ktype_info(ktype_info(table.type).target).class != KTYPE_POINTER)
		return "CONFIG_FAIR_GROUP_SCHED and CONFIG_DEBUG_INFO_BTF";
	if (!kcore_read(group->addr + (uint64_t)table.offset, &path->table))
		return "to read /proc/kcore";
	path->offset = (int32_t)(current - queues->addr - (uint64_t)queue.offset);
	return NULL;
}

const char *current_path_find(struct current_path *path, struct prober *prober)
{
	const struct symbols *symbols = &prober->kernel->symbols;
	const struct symbol *table = symbols_by_name(symbols, "__per_cpu_offset"), *current = NULL;

	for (const char *const *name = host_arch->current_task; *name && !current; name++)
		current = symbols_by_name(symbols, *name);
	if (!host_arch->current_task[0])
		return "x86-64 or arm64";
	if (!table || !current)
		return "the per-CPU symbols (CONFIG_KALLSYMS_ALL)";
	*path = (struct current_path){table->addr, (int32_t)current->addr};
	/* An address at the top of memory fits, as it wraps. */
	return path->offset == (int64_t)current->addr
		       ? NULL
		       : find_by_run_queues(path, prober, current->addr);
}
