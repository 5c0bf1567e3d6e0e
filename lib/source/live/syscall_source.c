#include "source/live/syscall_source.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "btf/btf.h"
#include "kernel/events.h"
#include "source/live/bpf/shared.h"
#include "source/live/bpf_object.h"
#include "source/live/made_buffers.h"
#include "source/live/perf_ring.h"

#define MAX_WAKEUP_BYTES ((uint64_t)256 << 10)
/* The most data in one record. With its header, the record fits in the smallest page. */
#define RECORD_DATA 3968

static const char program[] __attribute__((aligned(8))) =
#include "syscalls.bpf.h"
	;
/* The same, for older kernels; see BASIC_BPF. */
static const char basic_program[] __attribute__((aligned(8))) =
#include "syscalls_basic.bpf.h"
	;

/* Each CPU has a buffer of each kind. Found calls are written from another CPU, so out of order. */
enum buffer_kind {
	FOR_CALLS,
	FOR_FOUND_CALLS,
	FOR_SIGNALS,
	BUFFER_KINDS
};

struct syscall_source {
	const struct machine *machine;
	const struct cgroup_tree *cgroup;
	struct bpf_object *object;
	struct {
		VEC(struct bpf_link *);
	} links;
	struct bpf_link *finder; /* among those, the iterator over tasks; or NULL */
	struct ints perf_hooks; /* the entry's and the exit's perf event, until attached; or none */
	struct control *control;
	struct ring_buffer *ring;
	bool watches_switches; /* so `control` says whether skipped calls matter */
	int seeds;
	int wakeups;
	struct made_buffers buffers;
	uint64_t reported; /* the part of control->lost already reported */
	uint64_t missed;   /* times that the kernel did not run a program */
	uint64_t now;	   /* of the drain in progress */
};

static size_t index_of(uint32_t cpu, enum buffer_kind kind)
{
	return (size_t)cpu * BUFFER_KINDS + kind;
}

static struct cpu_buffer cpu_buffer_at(size_t index)
{
	return (struct cpu_buffer){.cpu = (int)(index / BUFFER_KINDS),
				   .internal = index % BUFFER_KINDS == FOR_SIGNALS,
				   .holds_syscalls = true};
}

static void put(struct syscall_source *source, size_t buffer, uint64_t ts, const void *record,
		size_t size)
{
	made_buffer_put(&source->buffers, buffer, cpu_buffer_at(buffer), ts, record, size);
}

static void put_in_parts(struct syscall_source *source, size_t cpu_buffer, uint64_t ts,
			 const struct syscall_record *whole, size_t size)
{
	struct {
		struct syscall_record head;
		unsigned char rest[6 * sizeof(uint64_t) + RECORD_DATA];
	} part = {*whole, {0}};
	size_t left = whole->data_len, words = size - sizeof(*whole) - left;
	const unsigned char *data = (const unsigned char *)(whole + 1) + words;

	part.head.type = SYSCALL_TYPE_MORE;
	part.head.data_len = RECORD_DATA;
	for (; left > RECORD_DATA; left -= RECORD_DATA, data += RECORD_DATA) {
		memcpy(part.rest, data, RECORD_DATA);
		put(source, cpu_buffer, ts, &part, sizeof(*whole) + RECORD_DATA);
	}
	part.head.type = whole->type;
	part.head.data_len = (uint16_t)left;
	memcpy(mempcpy(part.rest, whole + 1, words), data, left);
	put(source, cpu_buffer, ts, &part, sizeof(*whole) + words + left);
}

static void mark_loss(struct syscall_source *source, uint32_t cpu, uint64_t ts, uint64_t lost)
{
	size_t buffer = index_of(cpu, FOR_CALLS);

	if (lost)
		made_buffer_lose(&source->buffers, buffer, cpu_buffer_at(buffer), ts, lost);
}

static void report_loss(struct syscall_source *source, uint32_t cpu, uint64_t ts, uint64_t total)
{
	if (total <= source->reported)
		return;
	mark_loss(source, cpu, ts, total - source->reported);
	source->reported = total;
}

/* libbpf consumes for as long as records arrive, so this callback has to stop it. */
static int take_record(void *context, void *data, size_t size)
{
	struct syscall_source *source = context;
	const struct ring_head *head = data;
	const struct syscall_record *record = (const void *)(head + 1);
	enum buffer_kind kind = record->type >= SIGNAL_TYPE_DELIVERED ? FOR_SIGNALS
				: record->flags & RECORD_FOUND	      ? FOR_FOUND_CALLS
								      : FOR_CALLS;

	report_loss(source, head->cpu, head->ts, head->lost);
	size_t cpu_buffer = index_of(head->cpu, kind);

	if (kind != FOR_SIGNALS && record->data_len > RECORD_DATA)
		put_in_parts(source, cpu_buffer, head->ts, record, size - sizeof(*head));
	else
		put(source, cpu_buffer, head->ts, record, size - sizeof(*head));
	return head->ts > source->now ? -EAGAIN : 0;
}

/* The kernel skips a BPF program on a CPU where it is preempted. See on_switch(). */
static uint64_t count_misses(const struct syscall_source *source)
{
	struct bpf_program *each;
	uint64_t misses = 0;

	bpf_object__for_each_program(each, source->object)
	{
		bool is_for_calls = has_word("on_enter on_exit", bpf_program__name(each));

		if (!is_for_calls || !source->watches_switches || source->control->may_have_missed)
			misses += bpf_misses(bpf_program__fd(each));
	}
	return misses;
}

void syscall_source_drain(struct syscall_source *source, struct batch *batch, size_t *cpu_buffers,
			  uint64_t now)
{
	if (!source)
		return;
	made_buffers_begin(&source->buffers, source->machine, batch, cpu_buffers);
	source->now = now;
	bpf_wakeups_clear(source->wakeups);
	if (ring_buffer__consume(source->ring) >= 0 || !source->control->on)
		report_loss(source, 0, now,
			    __atomic_load_n(&source->control->lost, __ATOMIC_RELAXED));
	if (!source->control->on) {
		uint64_t misses = count_misses(source);

		mark_loss(source, 0, now, misses - MIN(misses, source->missed));
		source->missed = misses;
	}
}

uint64_t syscall_source_misses(const struct syscall_source *source)
{
	return source ? source->missed : 0;
}

static void leave_out(struct syscall_source *source, const char *name)
{
	bpf_program__set_autoload(bpf_object__find_program_by_name(source->object, name), false);
}

static bool may_preempt_programs(void)
{
	struct btf *types = kernel_btf_load();
	bool found = bpf_may_preempt_tracepoints(types);

	btf_destroy(types);
	return found;
}

static void close_perf_hooks(struct syscall_source *source)
{
	vec_each(fd, &source->perf_hooks)
		fd_release(fd);
	vec_free(&source->perf_hooks);
}

static void open_perf_hooks(struct syscall_source *source, const struct kernel *kernel)
{
	static const char *const events[] = {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit"};
	struct error ignored;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const struct format *format =
			event_format_load(&kernel->fs, events[i], NULL, kernel->formats, &ignored);
		struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
					       .config = format ? (uint64_t)format->id : 0};
		/* A program on a tracepoint runs for every task, whichever one the event is for. */
		int fd = format ? perf_open(&attr, (struct perf_target){0}, -1, &ignored) : -1;

		if (fd < 0) {
			close_perf_hooks(source);
			return;
		}
		vec_push(&source->perf_hooks, fd);
	}
}

/*
 * A program that can be preempted makes the kernel skip calls, so perf's hook is then better. User
 * stacks rule that out: the program would run before their samples are taken.
 */
static void choose_hooks(struct syscall_source *source, const struct kernel *kernel,
			 const struct syscall_scope *scope)
{
	bool may_preempt = may_preempt_programs();

	if (may_preempt && !scope->needs_entries)
		open_perf_hooks(source, kernel);
	leave_out(source, source->perf_hooks.len ? "on_enter" : "on_perf_enter");
	leave_out(source, source->perf_hooks.len ? "on_exit" : "on_perf_exit");
	if (!may_preempt || source->perf_hooks.len)
		leave_out(source, "on_switch");
	else
		source->watches_switches = true;
}

static int load_object(struct syscall_source *source, const struct kernel *kernel,
		       const struct syscall_scope *scope, uint64_t ring_size, bool is_basic,
		       struct error *err)
{
	bpf_object__close(source->object);
	source->object = is_basic ? bpf_open(basic_program, sizeof(basic_program) - 1, err)
				  : bpf_open(program, sizeof(program) - 1, err);
	if (!source->object)
		return -1;
	struct bpf_map *ring = bpf_object__find_map_by_name(source->object, "ring");

	if (is_basic)
		leave_out(source, "on_switch");
	else
		choose_hooks(source, kernel, scope);
	if (!scope->cgroup->path) {
		leave_out(source, "on_cgroup_joined");
		leave_out(source, "on_cgroup_made");
	}
	if (!scope->request->signals) {
		leave_out(source, "on_signal_sent");
		leave_out(source, "on_signal_taken");
		leave_out(source, "on_task_exit");
		bpf_map__set_autocreate(bpf_object__find_map_by_name(source->object, "origins"),
					false);
	}
	if (bpf_map__set_max_entries(ring, (uint32_t)ring_size) < 0 ||
	    bpf_object__load(source->object) < 0)
		return bpf_refuse_load(kernel, FEATURE_SYSCALL_BPF, errno, err);
	return 0;
}

static int load(struct syscall_source *source, const struct kernel *kernel,
		const struct syscall_scope *scope, uint64_t ring_size, struct error *err)
{
	bool is_basic = !kernel_has(kernel, FEATURE_TASK_BPF);
	int result = load_object(source, kernel, scope, ring_size, is_basic, err);

	/* A verifier may be too old for the full program, though it has all its helpers. */
	if (result < 0 && !is_basic && err->code != ENOMEM && !may_preempt_programs())
		result = load_object(source, kernel, scope, ring_size, true, err);
	if (result < 0)
		return -1;
	const struct bpf_map *ring = bpf_object__find_map_by_name(source->object, "ring");

	if (!(source->control = bpf_map_memory(source->object, ".bss", sizeof(*source->control))))
		return bpf_refuse(err, errno);
	source->seeds = bpf_object__find_map_fd_by_name(source->object, "seeds");
	if (!(source->ring = ring_buffer__new(bpf_map__fd(ring), take_record, source, NULL)) ||
	    (source->wakeups = bpf_wakeups_open(bpf_map__fd(ring))) < 0)
		return bpf_refuse(err, errno);
	return 0;
}

struct syscall_source *syscall_source_load(const struct kernel *kernel,
					   const struct syscall_scope *scope, struct error *err)
{
	struct syscall_source *source = mem_zalloc(sizeof(*source));
	uint64_t size = bpf_ring_size(kernel, scope->buffer_size);

	source->machine = &kernel->machine;
	source->cgroup = scope->cgroup;
	source->wakeups = -1;
	if (load(source, kernel, scope, size, err) < 0) {
		syscall_source_free(source);
		return NULL;
	}
	struct control *control = source->control;

	memcpy(control->rules, scope->rules, sizeof(control->rules));
	control->others = scope->every_task || scope->cgroup->path ? FOLLOW_ALL : 0;
	bpf_follow_cgroup(&control->cgroup, scope->cgroup);
	if (scope->every_task)
		memset(control->watched, 0xff, sizeof(control->watched));
	control->wake_bytes = (uint32_t)MIN(size / 16 / kernel->cpus.len, MAX_WAKEUP_BYTES);
	control->only_failures = !scope->needs_entries && scope->request->only_failures;
	control->least_duration = scope->needs_entries ? 0 : scope->request->least_duration;
	control->repeats_paths = scope->repeats_paths;
	control->some_cpus = scope->cpus->len > 0;
	vec_each(cpu, scope->cpus)
		control->cpus[*cpu % MAX_BPF_CPUS] = 1;
	return source;
}

void syscall_source_free(struct syscall_source *source)
{
	if (!source)
		return;
	vec_each(link, &source->links)
		bpf_link__destroy(*link);
	vec_free(&source->links);
	close_perf_hooks(source);
	ring_buffer__free(source->ring);
	bpf_unmap_memory(source->control, sizeof(*source->control));
	fd_release(&source->wakeups);
	bpf_object__close(source->object);
	vec_free(&source->buffers);
	free(source);
}

static void watch_process(struct syscall_source *source, int pid)
{
	__atomic_fetch_or(&WATCHED_WORD(source->control, pid), UINT64_C(1) << WATCHED_BIT(pid),
			  __ATOMIC_SEQ_CST);
}

/* Those that joined after the task snapshot, while no program was there to see it. */
static void watch_members(struct syscall_source *source)
{
	AUTO(ints) struct ints members = {0};

	cgroup_tree_threads(source->cgroup, &members);
	vec_each(tid, &members)
		watch_process(source, *tid);
}

int syscall_source_add_task(struct syscall_source *source, const struct own_task *task,
			    bool from_exec, struct error *err)
{
	if (!source || !task->role)
		return 0;
	uint32_t role = (task->role & ROLE_TRACED ? FOLLOW_TASK : 0) |
			(task->role & ROLE_WITH_THREADS ? FOLLOW_THREADS : 0) |
			(task->role & ROLE_WITH_CHILDREN ? FOLLOW_CHILDREN : 0);

	bool by_cgroup = source->control->cgroup.id;

	if (by_cgroup && task->role == ROLE_BEFORE_EXEC)
		return 0;
	if (task->role & ROLE_BEFORE_EXEC)
		role |= source->control->others | (from_exec ? FOLLOW_FROM_EXEC : 0);
	if (role & ~FOLLOW_FROM_EXEC)
		watch_process(source, task->pid);
	if ((by_cgroup && task->role == ROLE_TRACED) ||
	    bpf_map_update_elem(source->seeds, &task->tid, &role, BPF_ANY) == 0)
		return 0;
	error_fill_errno(err, "cannot follow thread %d", task->tid);
	if (err->code != E2BIG)
		return -1;
	return error_hint(err, "the limit is %d threads at the start: use -a", MAX_SEEDS);
}

static struct bpf_link *attach(struct syscall_source *source, const struct bpf_program *each)
{
	if (bpf_program__type(each) != BPF_PROG_TYPE_TRACEPOINT)
		return bpf_program__attach(each);
	int *fd = &source->perf_hooks.at[str_eq(bpf_program__name(each), "on_perf_exit")];
	struct bpf_link *link = bpf_program__attach_perf_event(each, *fd);

	/* The link closes it. */
	if (link)
		*fd = -1;
	return link;
}

int syscall_source_attach(struct syscall_source *source, struct error *err)
{
	struct bpf_program *each;

	if (!source)
		return 0;
	bpf_object__for_each_program(each, source->object)
	{
		if (!bpf_program__autoload(each))
			continue;
		vec_push(&source->links, attach(source, each));
		if (!*vec_last(&source->links))
			return error_errno(err, "cannot attach to the tracepoints of system calls");
		if (bpf_program__expected_attach_type(each) == BPF_TRACE_ITER)
			source->finder = *vec_last(&source->links);
	}
	if (source->cgroup->path)
		watch_members(source);
	return 0;
}

/* The iterator writes to the ring, so a read gives nothing, and ends after the last task. */
static void find_calls(const struct syscall_source *source)
{
	AUTO(fd) int iterator = bpf_iter_create(bpf_link__fd(source->finder));
	char nothing;

	while (read(iterator, &nothing, 1) < 0 && errno == EAGAIN)
		continue;
}

void syscall_source_switch(struct syscall_source *source, bool on)
{
	if (!source)
		return;
	__atomic_store_n(&source->control->on, on, __ATOMIC_SEQ_CST);
	if (on && source->finder)
		find_calls(source);
}

bool syscall_source_can_find(const struct syscall_source *source)
{
	return source && source->finder;
}

void syscall_source_find_unfinished(struct syscall_source *source)
{
	if (!syscall_source_can_find(source))
		return;
	__atomic_store_n(&source->control->is_ending, true, __ATOMIC_SEQ_CST);
	find_calls(source);
}

void syscall_source_raise_floor(struct syscall_source *source, uint64_t least_duration)
{
	if (source && least_duration > source->control->least_duration)
		__atomic_store_n(&source->control->least_duration, least_duration,
				 __ATOMIC_RELAXED);
}

int syscall_source_fd(const struct syscall_source *source)
{
	return source ? source->wakeups : -1;
}
