#include "format/own.h"

#define COMMON_FIELDS                                                                  \
	"format:\n"                                                                    \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

#define FROM_PROC "REC->from_proc ? \" (from /proc)\" : \"\""

static const struct {
	const char *name;
	int type;
	const char *fields;
	const char *print;
} own_formats[] = {
	{"task", OWN_TYPE_TASK,
	 "\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n"
	 "\tfield:unsigned int role;\toffset:12;\tsize:4;\tsigned:0;\n"
	 "\tfield:char comm[16];\toffset:16;\tsize:16;\tsigned:0;\n",
	 "\"pid=%d role=%x comm=%s\", REC->pid, REC->role, REC->comm"},
	{"comm", OWN_TYPE_COMM,
	 "\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n"
	 "\tfield:unsigned int from_proc;\toffset:12;\tsize:4;\tsigned:0;\n"
	 "\tfield:char comm[16];\toffset:16;\tsize:16;\tsigned:0;\n",
	 "\"pid=%d comm=%s%s\", REC->pid, REC->comm, " FROM_PROC},
	{"mmap", OWN_TYPE_MMAP,
	 "\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n"
	 "\tfield:unsigned int from_proc;\toffset:12;\tsize:4;\tsigned:0;\n"
	 "\tfield:void * start;\toffset:16;\tsize:8;\tsigned:0;\n"
	 "\tfield:u64 size;\toffset:24;\tsize:8;\tsigned:0;\n"
	 "\tfield:u64 offset;\toffset:32;\tsize:8;\tsigned:0;\n"
	 "\tfield:__data_loc char[] filename;\toffset:40;\tsize:4;\tsigned:0;\n",
	 "\"pid=%d start=0x%llx size=0x%llx offset=0x%llx filename=%s%s\", REC->pid, "
	 "REC->start, REC->size, REC->offset, __get_str(filename), " FROM_PROC},
	{"cgroup", OWN_TYPE_CGROUP,
	 "\tfield:int ns_tid;\toffset:8;\tsize:4;\tsigned:1;\n"
	 "\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;\n",
	 "\"ns_tid=%d path=%s\", REC->ns_tid, __get_str(path)"},
	{"user_frames", OWN_TYPE_USER_STACK,
	 "\tfield:unsigned int end;\toffset:8;\tsize:4;\tsigned:0;\n"
	 "\tfield:u32 frames[];\toffset:12;\tsize:0;\tsigned:0;\n",
	 "\"end=%u (kft report shows them)\", REC->end"},
	{"sample", OWN_TYPE_SAMPLE,
	 "\tfield:u64 size;\toffset:8;\tsize:8;\tsigned:0;\n"
	 "\tfield:unsigned long caller[];\toffset:16;\tsize:0;\tsigned:0;\n",
	 "\"in %s\", REC->size ? \"the kernel\" : \"the program\""},
	{"blocked", OWN_TYPE_BLOCKED,
	 "\tfield:u64 age;\toffset:8;\tsize:8;\tsigned:0;\n"
	 "\tfield:u32 state;\toffset:16;\tsize:4;\tsigned:0;\n"
	 "\tfield:char call[36];\toffset:20;\tsize:36;\tsigned:0;\n"
	 "\tfield:char file[256];\toffset:56;\tsize:256;\tsigned:0;\n"
	 "\tfield:u64 size;\toffset:312;\tsize:8;\tsigned:0;\n"
	 "\tfield:unsigned long caller[];\toffset:320;\tsize:0;\tsigned:0;\n",
	 "\"age=%llu call=%s\", REC->age, REC->call"},
	{"values", OWN_TYPE_VALUES, "\tfield:u64 values[];\toffset:8;\tsize:0;\tsigned:0;\n",
	 "\"(kft report shows them)\""},
};

const struct format *own_format_add(struct formats *formats, const char *name, int type,
				    const char *fields, const char *print, struct error *err)
{
	AUTO(mem)
	char *text = str_format("name: %s\nID: %d\n" COMMON_FIELDS "%s\nprint fmt: %s\n", name,
				type, fields, print);

	return formats_add(formats, OWN_SYSTEM, text, strlen(text), err);
}

int own_formats_add(struct formats *formats, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_formats); i++)
		if (!own_format_add(formats, own_formats[i].name, own_formats[i].type,
				    own_formats[i].fields, own_formats[i].print, err))
			return -1;
	return 0;
}

const struct format *own_mark_format(struct formats *formats)
{
	struct error ignored;

	return formats_by_name(formats, OWN_SYSTEM, "mark")
		       ?: own_format_add(formats, "mark", OWN_TYPE_MARK,
					 "\tfield:u32 kind;\toffset:8;\tsize:4;\tsigned:0;\n",
					 "\"kind=%u (kft report applies it)\", REC->kind",
					 &ignored);
}

const struct format *own_tally_format_add(struct formats *formats, struct error *err)
{
	return own_format_add(formats, "tally", OWN_TYPE_TALLY, "", "\"\"", err);
}

bool own_has_stack(const struct format *format)
{
	return own_is(format, "sample") || own_is(format, "blocked") || own_is(format, "part");
}

const struct format *own_wakeup_format(struct formats *formats)
{
	AUTO(mem)
	char *text = str_format("name: sched_wakeup\nID: %d\n" COMMON_FIELDS
				"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
				"\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"
				"\nprint fmt: \"comm=%%s pid=%%d\", REC->comm, REC->pid\n",
				OWN_TYPE_WAKEUP);
	struct error ignored;

	return formats_by_name(formats, "sched", "sched_wakeup")
		       ?: formats_add(formats, "sched", text, strlen(text), &ignored);
}

bool own_is_stack_probe(const struct format *format)
{
	return str_eq(format->system, OWN_SYSTEM) && str_starts(format->name, OWN_STACK_PROBE);
}

bool own_is_where_probe(const struct format *format)
{
	return str_eq(format->system, OWN_SYSTEM) && str_starts(format->name, OWN_WHERE_PROBE);
}

uint32_t own_cgroup_encode(const struct machine *machine, struct own_cgroup *record, int tid,
			   int ns_tid, const char *path)
{
	size_t len = path ? strnlen(path, OWN_PATH_MAX - 1) : 0;
	size_t head = offsetof(struct own_cgroup, path);

	memset(record, 0, head + len + 1);
	machine_put(machine, &record->type, sizeof(record->type), OWN_TYPE_CGROUP);
	machine_put(machine, &record->tid, sizeof(record->tid), (uint32_t)tid);
	machine_put(machine, &record->ns_tid, sizeof(record->ns_tid), (uint32_t)ns_tid);
	machine_put(machine, &record->path_place, sizeof(record->path_place),
		    (len + 1) << 16 | head);
	memcpy(record->path, path ?: "", len);
	return (uint32_t)(head + len + 1);
}

void own_blocked_read(const struct payload *payload, struct own_blocked *blocked)
{
	*blocked = (struct own_blocked){0};
	memcpy(blocked, payload->data, MIN(payload->size, offsetof(struct own_blocked, depth)));
	blocked->state =
		(uint32_t)payload_number_at(payload, offsetof(struct own_blocked, state), 4);
	blocked->call[sizeof(blocked->call) - 1] = blocked->file[sizeof(blocked->file) - 1] = '\0';
}

bool own_is(const struct format *format, const char *name)
{
	return str_eq(format->system, OWN_SYSTEM) && str_eq(format->name, name);
}

const char *own_shown_name(const struct format *format)
{
	static const char *const names[][2] = {
		{"task_newtask", "fork"},
		{"sched_process_exec", "exec"},
		{"sched_process_exit", "exit"},
		{"comm", "comm"},
		{"mmap", "mmap"},
		{"signal", "signal"},
		{"process_end", "process_end"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (str_eq(format->name, names[i][0]))
			return names[i][1];
	return NULL;
}

uint32_t own_mark_encode(const struct machine *machine, struct own_mark *mark, size_t values)
{
	machine_put(machine, &mark->type, sizeof(mark->type), mark->type);
	machine_put(machine, &mark->tid, sizeof(mark->tid), (uint32_t)mark->tid);
	machine_put(machine, &mark->kind, sizeof(mark->kind), mark->kind);
	machine_put(machine, &mark->cpu, sizeof(mark->cpu), (uint32_t)mark->cpu);
	machine_put(machine, &mark->ts, sizeof(mark->ts), mark->ts);
	for (size_t i = 0; i < values; i++)
		machine_put(machine, &mark->values[i], sizeof(*mark->values), mark->values[i]);
	return (uint32_t)(offsetof(struct own_mark, values) + values * sizeof(*mark->values));
}

size_t own_mark_read(const struct payload *payload, struct own_mark *mark)
{
	size_t size = MIN(payload->size, sizeof(*mark)), start = offsetof(struct own_mark, values);
	size_t values = (MAX(size, start) - start) / sizeof(*mark->values);

	*mark = (struct own_mark){0};
	memcpy(mark, payload->data, size);
	mark->comm[sizeof(mark->comm) - 1] = '\0';
	/* A byte swap is its own inverse. */
	own_mark_encode(payload->format->machine, mark, values);
	return values;
}
