/* perf's records of tasks and mappings, made from kft's. What is not known is -1. */
#include "output/export/ctf.h"

/* As the export last described it. */
struct ctf_task {
	int ppid, ptid;
	bool named;
	char comm[COMM_SIZE];
};

static struct ctf_task *task_of(struct ctf *ctf, int tid)
{
	struct ctf_task *task = map_get(&ctf->tasks, (uint64_t)tid);

	if (!task) {
		task = mem_zalloc(sizeof(*task));
		task->ppid = task->ptid = -1;
		map_put(&ctf->tasks, (uint64_t)tid, task);
	}
	return task;
}

static int number_of(const struct event *event, const char *field)
{
	return (int)payload_number(&event->payload, format_field(event->payload.format, field));
}

static void begin(struct ctf *ctf, enum ctf_class class, const char *name, uint64_t ts, int pid)
{
	ctf_begin(&ctf->record, class, ts);
	ctf_name(&ctf->record, name);
	ctf_number(&ctf->record, "pid", CTF_S32, (uint64_t)(pid ?: -1));
}

static void put_comm(struct ctf *ctf, const struct event_header *at, const struct task *task,
		     int pid, const char *comm, size_t len)
{
	struct ctf_task *told = task_of(ctf, task->tid);
	char name[sizeof(told->comm)] = "";

	memcpy(name, comm, strnlen(comm, MIN(len, sizeof(name) - 1)));
	if (told->named && str_eq(told->comm, name))
		return;
	told->named = true;
	memcpy(told->comm, name, sizeof(name));
	begin(ctf, CLASS_TASK_COMM, "perf_comm", at->ts, pid);
	ctf_number(&ctf->record, "tid", CTF_S32, (uint64_t)task->tid);
	ctf_string(&ctf->record, "comm", name);
	ctf_emit(ctf, at->cpu, at->ts);
}

static void put_life(struct ctf *ctf, const struct event_header *at, bool is_birth, int pid,
		     int tid)
{
	const struct ctf_task *told = task_of(ctf, tid);

	begin(ctf, is_birth ? CLASS_TASK_FORK : CLASS_TASK_EXIT,
	      is_birth ? "perf_fork" : "perf_exit", at->ts, pid);
	ctf_number(&ctf->record, "ppid", CTF_S32, (uint64_t)told->ppid);
	ctf_number(&ctf->record, "tid", CTF_S32, (uint64_t)tid);
	ctf_number(&ctf->record, "ptid", CTF_S32, (uint64_t)told->ptid);
	ctf_number(&ctf->record, "time", CTF_U64, at->ts);
	ctf_emit(ctf, at->cpu, at->ts);
}

/* As in perf, the child has its parent's name without a record that says so. */
static void put_fork(struct ctf *ctf, const struct event_header *at, const struct event *event)
{
	const struct task *parent = event->task;
	int tid = number_of(event, "pid");
	struct ctf_task *child = task_of(ctf, tid);

	*child = *task_of(ctf, parent->tid);
	child->ppid = parent->pid ?: -1;
	child->ptid = parent->tid;
	put_life(ctf, at, true,
		 number_of(event, "clone_flags") & KERNEL_CLONE_THREAD ? parent->pid : tid, tid);
}

static void put_user_map(struct ctf *ctf, const struct event_header *at, const struct event *event)
{
	const struct payload *payload = &event->payload;
	size_t len;
	const char *path = payload_bytes(payload, format_field(payload->format, "filename"), &len);

	begin(ctf, CLASS_USER_MAP, "perf_mmap2", at->ts, number_of(event, "pid"));
	ctf_number(&ctf->record, "tid", CTF_S32, (uint64_t)event->task->tid);
	ctf_number(&ctf->record, "start", CTF_HEX,
		   payload_number(payload, format_field(payload->format, "start")));
	ctf_text(&ctf->record, "filename", "", path, len);
	ctf_emit(ctf, at->cpu, at->ts);
}

/* A stream may name a module after its first events. The time of the load is not known. */
void ctf_put_kernel_maps(struct ctf *ctf)
{
	const struct strings *maps = &output_source(ctf)->metadata->kernel_maps;

	while (ctf->kernel_maps < maps->len) {
		char *name;
		uint64_t start = strtoull(maps->at[ctf->kernel_maps++], &name, 16);

		begin(ctf, CLASS_KERNEL_MAP, "perf_mmap", 0, -1);
		ctf_number(&ctf->record, "tid", CTF_S32, 0);
		ctf_number(&ctf->record, "start", CTF_HEX, start);
		ctf_string(&ctf->record, "filename", name + (*name == ' '));
		ctf_emit(ctf, 0, 0);
	}
}

void ctf_put_task_records(struct ctf *ctf, const struct event *event)
{
	const struct task *task = event->task;
	const char *own = event->task_event;
	struct event_header at = event->at;
	size_t len;

	at.ts = own && number_of(event, "from_proc") ? 0 : ctf_time(ctf, at.ts);
	ctf_put_kernel_maps(ctf);
	if (own && str_eq(own, "comm")) {
		const char *comm = payload_bytes(&event->payload,
						 format_field(event->payload.format, "comm"), &len);

		put_comm(ctf, &at, task, number_of(event, "pid"), comm, len);
		return;
	}
	/* This covers an exec, and any task of trace-cmd's. A cut call ends under an old name. */
	if (task->tid && task->named && event->kind != EVENT_LEAVE)
		put_comm(ctf, &at, task, task->pid, event->comm, COMM_SIZE);
	if (!own)
		return;
	if (str_eq(own, "fork"))
		put_fork(ctf, &at, event);
	else if (str_eq(own, "exit"))
		put_life(ctf, &at, false, task->pid, task->tid);
	else if (str_eq(own, "mmap"))
		put_user_map(ctf, &at, event);
}
