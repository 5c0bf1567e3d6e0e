#include "plan/resolve_syscalls.h"

#include "event/signal.h"
#include "kernel/events.h"
#include "plan/syscall_format.h"
#include "syscall/decoder.h"

/* The kernel limits a filter to one page. */
#define MAX_HIT_FILTER 3000

/* These calls change what their arguments refer to, or never return. */
#define DESTRUCTIVE_CALLS                                                                        \
	"execve execveat exit exit_group close dup2 dup3 select _newselect pselect6 "            \
	"pselect6_time64 ppoll ppoll_time64 recvmmsg recvmmsg_time64 nanosleep clock_nanosleep " \
	"clock_nanosleep_time64 rt_sigaction rt_sigprocmask rename renameat renameat2"

static int add_rule(struct resolved_syscalls *resolved, struct kernel *kernel,
		    const struct syscall_request *request, struct syscall_number call, bool is_32,
		    struct error *err)
{
	struct syscall_rule *rule = &resolved->rules[call.nr + (is_32 ? SYSCALL_NUMBERS : 0)];
	struct signature signature;

	*rule = (struct syscall_rule){
		.flags = (str_starts(call.name, "execve") ? RULE_EXECS : 0) |
			 (has_word(DESTRUCTIVE_CALLS, call.name) ? RULE_DESTROYS : 0)};
	if (!syscall_set_has(&request->set, call.name))
		return 0;
	const struct format *format = syscall_declare(kernel, call, is_32, err);

	if (!format)
		return -1;
	if (!signature_read(&signature, format))
		return error_set(err, EINVAL, "cannot read the kernel's format of %s", call.name);
	rule->type = (uint16_t)format->id;
	rule->arg_count = (uint8_t)signature.count;
	if (request->without_memory)
		return 0;
	signature_decode(&signature);
	signature_fetches(&signature, request->data_size ?: DEFAULT_DATA_SIZE, rule);
	return 0;
}

static int add_rules(struct resolved_syscalls *resolved, struct kernel *kernel,
		     const struct syscall_request *request, bool is_32, struct error *err)
{
	const struct syscall_number unknown = {SYSCALL_UNKNOWN, SYSCALL_NUMBERS - 1};
	struct syscall_rule *rules = resolved->rules + (is_32 ? SYSCALL_NUMBERS : 0);
	struct syscall_numbers numbers = syscall_numbers(is_32);
	int result = add_rule(resolved, kernel, request, unknown, is_32, err);

	for (int nr = 0; nr < unknown.nr; nr++)
		rules[nr] = rules[unknown.nr];
	vec_each(call, &numbers)
		result = result ?: add_rule(resolved, kernel, request, *call, is_32, err);
	vec_free(&numbers);
	return result;
}

static char *hit_filter(const struct syscall_rule *rules)
{
	AUTO(buf) struct buf filter = {0};

	for (int nr = 0; nr < SYSCALL_NUMBERS; nr++)
		if (rules[nr].type || rules[nr + SYSCALL_NUMBERS].type)
			buf_printf(&filter, "%sid==%d", filter.len ? "||" : "", nr);
	return filter.len > MAX_HIT_FILTER || rules[SYSCALL_NUMBERS - 1].type ? NULL
									      : buf_detach(&filter);
}

int resolve_syscalls(struct resolved_syscalls *resolved, struct kernel *kernel,
		     const struct syscall_request *request, struct error *err)
{
	if (kernel->machine.long_size != sizeof(uint64_t) || sizeof(long) != sizeof(uint64_t)) {
		error_fill(err, ENOSYS, STATUS_FAILURE,
			   "tracing system calls needs a 64-bit kernel and a 64-bit kft");
		return error_hint(err, "'kft ftrace -e syscalls:*' shows their tracepoints");
	}
	resolved->rules = mem_zalloc(2 * SYSCALL_NUMBERS * sizeof(*resolved->rules));
	if (syscall_formats_add(kernel->formats, err) < 0 ||
	    signal_formats_add(kernel->formats, err) < 0 ||
	    add_rules(resolved, kernel, request, false, err) < 0 ||
	    add_rules(resolved, kernel, request, true, err) < 0)
		return -1;
	resolved->hit_filter = hit_filter(resolved->rules);
	for (size_t i = 0; i < 2 * (size_t)SYSCALL_NUMBERS; i++)
		if (resolved->rules[i].type)
			return 0;
	if (!request->set.unwanted.len) {
		error_fill(err, ENOENT, STATUS_USAGE,
			   "this architecture has none of those system calls");
		return error_hint(err, "'kft list syscalls' has them all");
	}
	error_fill(err, EINVAL, STATUS_USAGE,
		   "the list leaves out every system call that it names");
	return error_hint(err, "a ! leaves out the item that it starts, and those after it");
}

/*
 * The number follows the common header, which is longer on real-time kernels. Returns 0 unless the
 * values after it are where kft's own records have them. Entries have the layout of exits.
 */
static uint32_t find_nr_offset(const struct kernel *kernel, const char *exit)
{
	struct error ignored;
	struct formats *formats = formats_new(&kernel->machine);
	const struct format *format = event_format_load(&kernel->fs, exit, NULL, formats, &ignored);
	const struct field *nr = format ? format_field(format, "__syscall_nr") : NULL;
	const struct field *ret = format ? format_field(format, "ret") : NULL;
	uint32_t offset =
		nr && ret && ret->offset == sizeof(struct syscall_record) ? nr->offset : 0;

	formats_free(formats);
	return offset;
}

static void add_events(struct resolved_syscalls *resolved, struct kernel *kernel,
		       struct syscall_number call, bool one_by_one)
{
	const struct format *entry =
		resolved->rules[call.nr].type ? syscall_kernel_format(kernel, call.name) : NULL;
	AUTO(mem) char *exit = syscall_event(call.name, "exit");
	AUTO(mem) char *path = event_path(exit, "id");
	AUTO(mem) char *id = entry ? file_read(kernel->fs.fd, path) : NULL;

	if (!id)
		return;
	if (!resolved->nr_offset && !(resolved->nr_offset = find_nr_offset(kernel, exit)))
		return;
	map_put(&resolved->types, (uint64_t)entry->id, &resolved->rules[call.nr]);
	map_put(&resolved->types, strtoull(id, NULL, 10), &resolved->types);
	if (!one_by_one)
		return;
	strings_addf(&resolved->events, "%s:%s", entry->system, entry->name);
	strings_add(&resolved->events, exit);
}

/* The kernel omits 32-bit calls from these events; raw_syscalls would misname them. */
int resolve_syscall_events(struct resolved_syscalls *resolved, struct kernel *kernel,
			   const struct syscall_request *request, struct error *err)
{
	struct syscall_numbers numbers = syscall_numbers(false);
	bool all = syscall_set_is_all(&request->set);

	vec_each(call, &numbers)
		add_events(resolved, kernel, *call, !all);
	vec_free(&numbers);
	if (all)
		strings_add(&resolved->events, "syscalls:.");
	if (resolved->types.len)
		return 0;
	error_fill(err, ENOSYS, STATUS_FAILURE, "this kernel has no tracepoints for those calls");
	return error_hint(err, "kft list events 'syscalls:*' shows those that it has");
}

void resolved_syscalls_convert(const struct resolved_syscalls *resolved,
			       const struct machine *machine, struct page *page)
{
	struct page_reader at;

	if (!resolved->types.len)
		return;
	for (page_open(machine, page, &at); page_step(machine, &at) > 0;) {
		struct syscall_record record;

		if (at.size < sizeof(record))
			continue;
		memcpy(&record, at.data, sizeof(record));
		const void *found = map_get(&resolved->types, record.type);

		if (!found)
			continue;
		record.type = found == &resolved->types
				      ? SYSCALL_TYPE_EXIT
				      : ((const struct syscall_rule *)found)->type;
		memcpy(&record.nr, at.data + resolved->nr_offset, sizeof(record.nr));
		record.flags = RECORD_TRACEPOINT;
		record.data_len = 0;
		memcpy(at.data, &record, sizeof(record));
	}
}

void resolved_syscalls_release(struct resolved_syscalls *resolved)
{
	mem_release(&resolved->rules);
	mem_release(&resolved->hit_filter);
	strings_release(&resolved->events);
	map_release(&resolved->types);
}
