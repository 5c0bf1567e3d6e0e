#include "source/live/resolver.h"

#include "kernel/code_maps.h"
#include "kernel/kallsyms.h"
#include "kernel/modules.h"
#include "kernel/procfs.h"

void resolver_init(struct resolver *resolver, struct kernel *kernel)
{
	*resolver = (struct resolver){.kernel = kernel,
				      .global_ids = procfs_ids_are_global(),
				      .symbols = kernel->symbols.len ? &kernel->symbols : NULL};
}

void resolver_release(struct resolver *resolver)
{
	symbols_release(&resolver->reloaded);
	symbols_release(&resolver->earlier);
	value_join_release(&resolver->values);
	programs_release(&resolver->programs);
	mem_release(&resolver->comms);
	mem_release(&resolver->modules);
}

static void note_modules(struct resolver *resolver)
{
	free(resolver->modules);
	resolver->modules = modules_snapshot();
	if (resolver->maps)
		code_maps_add_modules(resolver->maps);
}

static void reload(struct resolver *resolver)
{
	struct error ignored;

	symbols_release(&resolver->earlier);
	resolver->earlier = resolver->reloaded;
	note_modules(resolver);
	resolver->symbols_hidden = kallsyms_load(&resolver->reloaded, &ignored) < 0;
	resolver->symbols = &resolver->reloaded;
}

void resolver_prepare(struct resolver *resolver)
{
	if (!resolver->symbols && (resolver->kernel->functions.len || resolver->needs_symbols))
		reload(resolver);
}

bool resolver_refresh(struct resolver *resolver, const struct batch *batch)
{
	if (batch->until <= resolver->checked)
		return false;
	resolver->checked = batch->time;
	mem_release(&resolver->comms);
	if ((!resolver->symbols && !resolver->maps) ||
	    !modules_changed(resolver->modules ?: resolver->kernel->modules))
		return false;
	(resolver->symbols ? reload : note_modules)(resolver);
	return resolver->symbols;
}

static const char *find_symbol(void *context, uint64_t addr, uint64_t *offset, const char **module)
{
	struct resolver *resolver = context;
	const char *user = user_sites_find(&resolver->programs.sites, addr);

	*offset = 0;
	if (user)
		return user;
	if (!resolver->symbols)
		reload(resolver);
	const struct symbol *symbol = symbols_by_addr(resolver->symbols, addr);

	if (!symbol)
		symbol = symbols_by_addr(resolver->earlier.len ? &resolver->earlier
							       : &resolver->kernel->symbols,
					 addr);
	if (!symbol)
		return NULL;
	*offset = addr - symbol->addr;
	if (module)
		*module = symbol->module;
	return symbol->name;
}

static bool find_prototype(void *context, const char *function, const char *module,
			   struct prototype *prototype)
{
	struct resolver *resolver = context;

	/* A program's function may share its name with one of the kernel's, as strlen does. */
	return !user_sites_has_function(&resolver->programs.sites, function) &&
	       kernel_types_prototype(&resolver->kernel->types, function, module, prototype);
}

/* The fallback for a task whose records were lost, or that is outside kft's PID namespace. */
static const char *find_comm(void *context, int tid)
{
	struct resolver *resolver = context;

	if (resolver->global_ids && procfs_comm(tid, resolver->comm) == 0)
		return resolver->comm;
	if (!resolver->comms)
		resolver->comms = file_read(resolver->kernel->fs.fd, "saved_cmdlines");
	for (char *line = resolver->comms, *end; line && *line; line = end + (*end != '\0')) {
		char *name;

		end = strchrnul(line, '\n');
		if (strtol(line, &name, 10) != tid || name >= end || str_starts(name, " <...>"))
			continue;
		memset(resolver->comm, 0, sizeof(resolver->comm));
		return memcpy(resolver->comm, name + 1,
			      MIN((size_t)(end - name - 1), sizeof(resolver->comm) - 1));
	}
	return NULL;
}

static const struct user_frame *find_user_frame(void *context, uint32_t number)
{
	return unwinder_frame(((struct resolver *)context)->programs.unwinder, number);
}

static enum user_stack_end find_user_stack(void *context, struct names *names,
					   const struct event *event, const uint32_t **frames,
					   size_t *depth)
{
	struct resolver *resolver = context;
	const struct task *task = event->task;

	/* No sample is expected for the idle task, kft itself or a task outside the target. */
	if (!task->tid || task->role & (ROLE_KFT | ROLE_BEFORE_EXEC) ||
	    (resolver->only_traced && !(task->role & ROLE_TRACED)))
		return USER_STACK_NONE;
	enum user_stack_end end = join_find(&resolver->programs.join, names, event, frames, depth);

	/* A task's perf events are removed shortly before it dies, so this is not a loss. */
	return end == USER_STACK_LOST && task->death ? USER_STACK_NONE : end;
}

static bool find_values(void *context, struct names *names, const struct event *event,
			struct call_args *values)
{
	return value_join_find(&((struct resolver *)context)->values, names, event, values);
}

static char *find_task_cgroup(void *context, int tid, int *ns_tid)
{
	(void)context;
	*ns_tid = procfs_inner_id(tid);
	return procfs_cgroup(tid);
}

static char *find_cgroup_path(void *context, uint64_t id)
{
	return cgroup_tree_path_of(((struct resolver *)context)->cgroup, id);
}

struct name_source resolver_source(struct resolver *resolver)
{
	return (struct name_source){{find_symbol, resolver},
				    find_prototype,
				    find_comm,
				    find_user_frame,
				    resolver->programs.takes_stacks ? find_user_stack : NULL,
				    resolver->values.merge ? find_values : NULL,
				    resolver->follows_cgroups ? find_task_cgroup : NULL,
				    resolver->cgroup->path ? find_cgroup_path : NULL};
}
