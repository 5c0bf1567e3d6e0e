#include "source/live/tally_program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "btf/btf.h"
#include "kernel/memory.h"
#include "source/live/bpf_object.h"
#include "source/live/perf_ring.h"

/* Little passes through the ring, so by default it has this fraction of the buffers' size. */
#define RING_SHARE 4
/* Mostly for the kernel's BTF. */
#define LOADER_MEMORY ((uint64_t)8 << 20)
/* The values of the kernel's preempt_dynamic_mode from this one up preempt kernel code. */
#define PREEMPT_FULL 2
/* BPF_TRACE_KPROBE_SESSION, which older headers lack. */
#define ATTACH_SESSION 56

static const char object_code[] __attribute__((aligned(8))) =
#include "tally.bpf.h"
	;

struct code {
	VEC(struct bpf_insn);
};

struct loader {
	struct tally_program *program;
	enum tally_kind kind;
	struct btf *types;
	bool preempts; /* the kernel may preempt a program, and then skips it for other tasks */
	bool preempts_tracepoints;
};

static struct bpf_program *find_program(const struct tally_program *program, const char *name)
{
	return bpf_object__find_program_by_name(program->object, name);
}

static bool is_at_exit(const struct tally_site *site)
{
	return str_starts(site->format->name, "sys_exit_");
}

static const char *name_of(const struct tally_site *site)
{
	return site->function ?: site->format->name;
}

static void choose_programs(struct tally_program *program, enum tally_kind kind)
{
	bool has_syscalls[2] = {false, false};

	vec_each(site, &program->sites)
		if (site->syscall >= 0)
			has_syscalls[is_at_exit(site)] = true;
	const struct {
		const char *name;
		bool is_needed;
	} optional[] = {
		{"on_hit", kind == TALLY_COUNTS},
		{"on_plain_hit", program->config.by_site_alone},
		{"on_syscall_entry", has_syscalls[0]},
		{"on_syscall_exit", has_syscalls[1]},
		{"on_timed_entry", kind == TALLY_DURATIONS},
		{"on_timed_exit", kind == TALLY_DURATIONS},
		{"on_slow_entry", kind == TALLY_QUICK_CALLS},
		{"on_slow_exit", kind == TALLY_QUICK_CALLS},
		{"on_cgroup_made", program->config.by_cgroup},
	};

	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		bpf_program__set_autoload(find_program(program, optional[i].name),
					  optional[i].is_needed);
}

static struct tally_config config_for(const struct tally_program *program, const struct spec *spec,
				      int last_cpu)
{
	const struct tally_request *request = &spec->tally;
	struct tally_config config = {
		.interval = request->interval,
		.slower_than = spec->calltree.slower_than,
		.wake_bytes = program->ring_size / 8,
		.only_traced = target_is_narrow(&spec->target),
		.by_cgroup = spec->target.cgroup != NULL,
		.by_comm = request->by_comm,
		.by_pid = request->by_pid,
		.by_tid = request->by_tid,
		.by_cpu = request->by_cpu,
	};

	config.wanted_role = config.only_traced ? ROLE_TRACED : 0;
	config.role_mask = ROLE_KFT | ROLE_BEFORE_EXEC | config.wanted_role;
	config.by_site_alone = request->kind == TALLY_COUNTS &&
			       program->sites.len <= COUNTED_SITES && !config.interval &&
			       !config.by_comm && !config.by_pid && !config.by_tid &&
			       !config.by_cpu;
	/* A CPU that comes online later shares the slots of another. */
	while (config.cpu_mask < (uint32_t)last_cpu)
		config.cpu_mask = config.cpu_mask * 2 + 1;
	return config;
}

/* Unlike ftrace's buffers, these are charged to kft's cgroup, and the plan's budget lacks them. */
static int check_memory(const struct tally_program *program, struct error *err)
{
	struct free_memory memory = free_memory_read("");
	uint64_t needed = sizeof(*program->control) + program->ring_size +
			  program->slot_count * sizeof(*program->slots) + LOADER_MEMORY;

	return needed <= MIN(memory.machine, memory.cgroup) / 4
		       ? 0
		       : error_set(err, ENOMEM, "there is too little memory for a BPF program");
}

static int load_object(struct tally_program *program, const struct kernel *kernel,
		       enum tally_kind kind, struct error *err)
{
	struct bpf_object *object = program->object =
		bpf_open(object_code, sizeof(object_code) - 1, err);

	if (!object)
		return -1;
	struct bpf_map *ring = bpf_object__find_map_by_name(object, "ring");

	choose_programs(program, kind);
	if (bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"),
				       &program->config, sizeof(program->config)) < 0 ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "slots"),
				     (uint32_t)program->slot_count) < 0 ||
	    bpf_map__set_max_entries(ring, program->ring_size) < 0 ||
	    bpf_object__load(object) < 0 ||
	    !(program->control = bpf_map_memory(object, ".bss", sizeof(*program->control))) ||
	    !(program->slots = bpf_map_memory(object, "slots",
					      program->slot_count * sizeof(*program->slots))))
		return bpf_refuse_load(kernel, FEATURE_TALLIES, errno, err);
	program->ring = bpf_map__fd(ring);
	return 0;
}

/* Returns 0 if there is no such symbol. The int at that address is then in `symbol_value`. */
static uint64_t look_up(const struct tally_program *program, const char *symbol)
{
	struct tally_control *control = program->control;
	struct bpf_test_run_opts run = {.sz = sizeof(run)};

	strncpy(control->symbol, symbol, sizeof(control->symbol) - 1);
	return bpf_prog_test_run_opts(bpf_program__fd(find_program(program, "look_up")), &run) < 0
		       ? 0
		       : control->symbol_address;
}

static bool kernel_preempts(const struct tally_program *program)
{
	struct utsname system;

	if (look_up(program, "preempt_dynamic_mode"))
		return program->control->symbol_value >= PREEMPT_FULL;
	return uname(&system) < 0 || strstr(system.version, "PREEMPT");
}

static int placeholder_value(const struct tally_program *program, const struct tally_hook *hook,
			     int placeholder)
{
	const struct tally_site *site = hook->site;
	bool is_raw = hook->kind == HOOK_RAW_TRACEPOINT;

	switch (placeholder) {
	case HOOK_SITE:
		return (int)(site - program->sites.at);
	case HOOK_RESULT:
		/* With 0, the perf events of other tools would miss the hit. */
		return hook->kind == HOOK_PERF_TRACEPOINT;
	case HOOK_SUBJECT:
		if (!site->subject)
			return 0;
		return (site->subject->is_work ? SUBJECT_IS_WORK : 0) + 1 +
		       (is_raw ? site->subject_arg * (int)sizeof(uint64_t)
			       : (int)format_field(site->format, site->subject->field)->offset);
	case HOOK_SUBJECT_IS_TASK:
		return is_raw;
	default:
		return placeholder;
	}
}

/* Appends the named program, as libbpf has relocated it, with the hook's values filled in. */
static void copy_program(struct code *code, const struct tally_program *program, const char *name,
			 const struct tally_hook *hook)
{
	const struct bpf_program *model = find_program(program, name);

	for (size_t i = 0; i < bpf_program__insn_cnt(model); i++) {
		struct bpf_insn insn = bpf_program__insns(model)[i];

		if (insn.code == (BPF_ALU64 | BPF_MOV | BPF_K))
			insn.imm = placeholder_value(program, hook, insn.imm);
		vec_push(code, insn);
	}
}

static int function_id(const struct loader *loader, const char *name)
{
	return btf_find_kind(loader->types, name, BTF_KIND_FUNC);
}

/* Frees the code. */
static int load_hook(const struct loader *loader, struct tally_hook hook, struct code *code,
		     struct error *err)
{
	static const enum bpf_prog_type types[] = {
		[HOOK_BY_BTF] = BPF_PROG_TYPE_TRACING,
		[HOOK_RAW_TRACEPOINT] = BPF_PROG_TYPE_RAW_TRACEPOINT,
		[HOOK_PERF_TRACEPOINT] = BPF_PROG_TYPE_TRACEPOINT,
		[HOOK_FPROBE] = BPF_PROG_TYPE_KPROBE,
	};
	int id = hook.kind == HOOK_BY_BTF ? function_id(loader, hook.site->function) : 0;
	const struct bpf_prog_load_opts options = {.sz = sizeof(options),
						   .expected_attach_type = hook.attach_type,
						   .attach_btf_id = (uint32_t)id};

	hook.link = -1;
	hook.program = id < 0 ? id
			      : bpf_prog_load(types[hook.kind], "kft_tally", "GPL", code->at,
					      code->len, &options);
	vec_free(code);
	if (hook.program < 0)
		return error_set(err, -hook.program, "the kernel takes no BPF program at %s (%s)",
				 name_of(hook.site),
				 id < 0 ? "it has no BTF" : strerror(-hook.program));
	vec_push(&loader->program->hooks, hook);
	return 0;
}

static int add_hook(const struct loader *loader, const char *name, const struct tally_site *site,
		    enum hook_kind kind, int attach_type, struct error *err)
{
	const struct tally_hook hook = {.kind = kind, .attach_type = attach_type, .site = site};
	struct code code = {0};

	copy_program(&code, loader->program, name, &hook);
	return load_hook(loader, hook, &code, err);
}

/*
 * An fprobe runs one program at both ends of a call. This one picks the entry's or the exit's, and
 * gives it the address of the call's cookie as its context. It is written out, because libbpf would
 * refuse the whole object on a kernel where the two functions are missing or take other arguments.
 */
static int add_session(const struct loader *loader, const char *entry, const char *exit,
		       const struct tally_site *site, struct error *err)
{
	const uint8_t move = BPF_ALU64 | BPF_MOV | BPF_X, call = BPF_JMP | BPF_CALL;
	const struct bpf_insn start[] = {
		{move, BPF_REG_6, BPF_REG_1, 0, 0},
		{call, 0, BPF_PSEUDO_KFUNC_CALL, 0, function_id(loader, "bpf_session_is_return")},
		{BPF_ALU64 | BPF_AND | BPF_K, BPF_REG_0, 0, 0, 1},
		{move, BPF_REG_7, BPF_REG_0, 0, 0},
		{move, BPF_REG_1, BPF_REG_6, 0, 0},
		{call, 0, BPF_PSEUDO_KFUNC_CALL, 0, function_id(loader, "bpf_session_cookie")},
		{move, BPF_REG_1, BPF_REG_0, 0, 0},
		{BPF_JMP | BPF_JNE | BPF_K, BPF_REG_7, 0,
		 (int16_t)bpf_program__insn_cnt(find_program(loader->program, entry)), 0},
	};
	const struct tally_hook hook = {
		.kind = HOOK_FPROBE, .attach_type = ATTACH_SESSION, .site = site};
	struct code code = {0};

	for (size_t i = 0; i < ARRAY_SIZE(start); i++)
		vec_push(&code, start[i]);
	copy_program(&code, loader->program, entry, &hook);
	copy_program(&code, loader->program, exit, &hook);
	return load_hook(loader, hook, &code, err);
}

/* For a program that needs no copy. */
static int add_shared_hook(struct tally_program *program, const char *name, struct error *err)
{
	int fd = fcntl(bpf_program__fd(find_program(program, name)), F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return bpf_refuse(err, errno);
	vec_push(&program->hooks,
		 (struct tally_hook){.program = fd, .link = -1, .kind = HOOK_BY_BTF});
	return 0;
}

static const char *counter_for(const struct tally_program *program, const struct tally_site *site)
{
	return program->config.by_site_alone && !program->config.by_cgroup && !site->subject
		       ? "on_plain_hit"
		       : "on_hit";
}

/* fentry and fexit are the cheapest hooks, but only an fprobe is never preempted. */
static int hook_function(const struct loader *loader, const struct tally_site *site,
			 struct error *err)
{
	struct tally_program *program = loader->program;
	const char *entry = loader->kind == TALLY_DURATIONS ? "on_timed_entry" : "on_slow_entry";
	const char *exit = loader->kind == TALLY_DURATIONS ? "on_timed_exit" : "on_slow_exit";
	bool counts = loader->kind == TALLY_COUNTS;

	if (!(program->addresses[site - program->sites.at] = look_up(program, site->function)))
		return error_set(err, ENOENT, "the kernel gives no address for %s", site->function);
	if (!loader->preempts && counts)
		return add_hook(loader, counter_for(program, site), site, HOOK_BY_BTF,
				BPF_TRACE_FENTRY, err);
	if (!loader->preempts)
		return add_hook(loader, exit, site, HOOK_BY_BTF, BPF_TRACE_FEXIT, err)
			       ?: add_hook(loader, entry, site, HOOK_BY_BTF, BPF_TRACE_FENTRY, err);
	/* Before this type came, an fprobe missed all but a few of the calls that were open at
	 * once. */
	if (btf_find_kind(loader->types, "fprobe_hlist", BTF_KIND_STRUCT) < 0)
		return error_set(err, ENOTSUP,
				 "this kernel would preempt the program, and skip calls");
	return counts ? add_hook(loader, counter_for(program, site), site, HOOK_FPROBE,
				 BPF_TRACE_KPROBE_MULTI, err)
		      : add_session(loader, entry, exit, site, err);
}

static int add_hooks(const struct loader *loader, struct error *err)
{
	struct tally_program *program = loader->program;
	enum hook_kind for_events =
		loader->preempts_tracepoints ? HOOK_PERF_TRACEPOINT : HOOK_RAW_TRACEPOINT;
	bool has_syscalls[2] = {false, false};
	size_t hooked = 0;

	vec_each(site, &program->sites) {
		if (site->syscall >= 0 && site->syscall < SYSCALL_NUMBERS &&
		    for_events == HOOK_RAW_TRACEPOINT) {
			program->control->syscall_sites[is_at_exit(site)][site->syscall] =
				(uint16_t)(site - program->sites.at + 1);
			has_syscalls[is_at_exit(site)] = true;
		} else if (++hooked > MAX_TALLY_HOOKS) {
			return error_set(err, E2BIG, "there are more than %d places to hook",
					 MAX_TALLY_HOOKS);
		} else if (site->function ? hook_function(loader, site, err)
					  : add_hook(loader, counter_for(program, site), site,
						     for_events, 0, err)) {
			return -1;
		}
	}
	if ((has_syscalls[0] && add_shared_hook(program, "on_syscall_entry", err) < 0) ||
	    (has_syscalls[1] && add_shared_hook(program, "on_syscall_exit", err) < 0) ||
	    (program->config.by_cgroup && add_shared_hook(program, "on_cgroup_made", err) < 0))
		return -1;
	return add_shared_hook(program, "on_new_task", err)
		       ?: add_shared_hook(program, "on_rename", err)
			  ?: add_shared_hook(program, "on_exec", err);
}

int tally_program_load(struct tally_program *program, const struct kernel *kernel,
		       const struct spec *spec, const struct cgroup_tree *cgroup,
		       uint64_t buffer_size, struct error *err)
{
	const struct durations *edges = &spec->tally.edges;
	struct loader loader = {.program = program, .kind = spec->tally.kind};

	if (program->sites.len > MAX_SITES || edges->len > ARRAY_SIZE(program->control->edges))
		return error_set(err, E2BIG, "there are too many events or buckets");
	program->ring_size = bpf_ring_size(kernel, spec->buffer_size ?: buffer_size / RING_SHARE);
	program->config = config_for(program, spec, *vec_last(&kernel->cpus));
	program->slot_count = ((size_t)program->config.cpu_mask + 1) * TALLY_SLOTS;
	if (check_memory(program, err) < 0 || load_object(program, kernel, loader.kind, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(program->control->edges); i++)
		program->control->edges[i] = i < edges->len ? edges->at[i] : INT64_MAX;
	bpf_follow_cgroup(&program->control->cgroup, cgroup);
	loader.preempts = kernel_preempts(program);
	if (!program->control->sees_interrupts)
		return error_set(err, ENOSYS, "the kernel's BTF lacks the preempt count");
	if ((loader.preempts || program->sites.at->function) && !(loader.types = kernel_btf_load()))
		return bpf_refuse(err, errno);
	loader.preempts_tracepoints = loader.preempts && bpf_may_preempt_tracepoints(loader.types);
	int result = add_hooks(&loader, err);

	btf_destroy(loader.types);
	return result;
}

/* A program on a tracepoint runs for every task, whichever one the perf event is for. */
static int attach_by_perf(const struct tally_hook *hook)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
				       .config = (uint64_t)hook->site->format->id};
	struct error ignored;
	int fd = perf_open(&attr, (struct perf_target){0}, -1, &ignored);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, hook->program) < 0)
		fd_release(&fd);
	return fd;
}

/* libbpf 1.1 knows no sessions. */
static int attach_fprobe(const struct tally_hook *hook)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.link_create.prog_fd = (uint32_t)hook->program;
	attr.link_create.attach_type = (uint32_t)hook->attach_type;
	attr.link_create.kprobe_multi.cnt = 1;
	attr.link_create.kprobe_multi.syms = (uintptr_t)&hook->site->function;
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
}

static int attach(const struct tally_hook *hook)
{
	switch (hook->kind) {
	case HOOK_BY_BTF:
		return bpf_raw_tracepoint_open(NULL, hook->program);
	case HOOK_RAW_TRACEPOINT:
		return bpf_raw_tracepoint_open(hook->site->format->name, hook->program);
	case HOOK_PERF_TRACEPOINT:
		return attach_by_perf(hook);
	case HOOK_FPROBE:
		return attach_fprobe(hook);
	}
	return -1;
}

int tally_program_attach(struct tally_program *program, struct error *err)
{
	vec_each(hook, &program->hooks)
		if ((hook->link = attach(hook)) < 0)
			return error_errno(err, "cannot attach to %s",
					   hook->site ? name_of(hook->site) : "a tracepoint");
	return 0;
}

void tally_program_detach(struct tally_program *program)
{
	vec_each(hook, &program->hooks)
		fd_release(&hook->link);
}

/* The calls that did not fit on their task's stack of returns. Older headers lack these members. */
static uint64_t fprobe_misses(int link)
{
	struct {
		uint32_t type, id, program_id;
		uint64_t addresses;
		uint32_t count, flags;
		uint64_t missed;
	} info = {0};
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(link, &info, &size) == 0 ? info.missed : 0;
}

uint64_t tally_program_misses(const struct tally_program *program)
{
	uint64_t misses = 0;

	vec_each(hook, &program->hooks)
		misses += bpf_misses(hook->program) +
			  (hook->kind == HOOK_FPROBE ? fprobe_misses(hook->link) : 0);
	return misses;
}

void tally_program_release(struct tally_program *program)
{
	tally_program_detach(program);
	vec_each(hook, &program->hooks)
		fd_release(&hook->program);
	vec_free(&program->hooks);
	bpf_unmap_memory(program->control, sizeof(*program->control));
	bpf_unmap_memory(program->slots, program->slot_count * sizeof(*program->slots));
	bpf_object__close(program->object);
	vec_free(&program->sites);
}
