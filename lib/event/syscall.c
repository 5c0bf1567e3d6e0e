#include "event/syscall.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

int syscall_formats_add(struct formats *formats, struct error *err)
{
	return own_format_add(formats, "syscall_exit", SYSCALL_TYPE_EXIT,
			      "\tfield:int __syscall_nr;\toffset:8;\tsize:4;\tsigned:1;\n"
			      "\tfield:long ret;\toffset:16;\tsize:8;\tsigned:1;\n",
			      "\"NR %d = %ld\", REC->__syscall_nr, REC->ret", err) &&
			       own_format_add(formats, "syscall_data", SYSCALL_TYPE_MORE,
					      "\tfield:u16 len;\toffset:14;\tsize:2;\tsigned:0;\n",
					      "\"len=%u (kft report shows it)\", REC->len", err)
		       ? 0
		       : -1;
}

static bool is_plain_name(const char *name)
{
	return *name && !name[strspn(name, NAME_LETTERS)];
}

bool signature_read(struct signature *signature, const struct format *format)
{
	bool is_32 = str_starts(format->name, ENTRY_PREFIX_32);
	size_t first = format->common_count + 1;

	if ((!is_32 && !str_starts(format->name, ENTRY_PREFIX)) || format->field_count < first ||
	    format->field_count > first + SYSCALL_MAX_ARGS)
		return false;
	*signature =
		(struct signature){.name = strchr(format->name, '_') + 1,
				   .long_size = is_32 ? 4 : 8,
				   .abi = &(format->machine->arch ?: host_arch)->syscalls[is_32],
				   .count = format->field_count - first,
				   .args = format->fields + first};
	for (size_t i = 0; i < signature->count; i++)
		if (!is_plain_name(signature->args[i].name))
			return false;
	return is_plain_name(signature->name);
}

bool is_exec_record(const struct event *event)
{
	const struct format *format =
		event->syscall ? event->syscall->entry.format : event->payload.format;

	return is_syscall_record(format) &&
	       (format->id == SYSCALL_TYPE_MORE || str_eq(format->name, ENTRY_PREFIX "execve"));
}

bool is_timely_entry(const struct payload *payload)
{
	return payload->format->id < SYSCALL_TYPE_EXIT &&
	       !(syscall_record_flags(payload) & (RECORD_LATE | RECORD_HELD));
}
