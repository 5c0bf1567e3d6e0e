#include "plan/syscall_format.h"

#include "event/syscall.h"
#include "kernel/events.h"

#define PLAIN_WORDS \
	"register_t arg0,register_t arg1,register_t arg2,register_t arg3,register_t arg4,register_t arg5"

/* The 32-bit calls whose arguments are not those of a 64-bit call. */
static const struct {
	const char *calls;
	const char *parameters;
} compat_calls[] = {
	{"clone",
	 "unsigned long clone_flags,unsigned long newsp,int * parent_tidptr,void * tls,int * child_tidptr"},
	{"pread64 pwrite64", "unsigned int fd,char * buf,size_t count,u32 pos_low,u32 pos_high"},
	{"_llseek",
	 "unsigned int fd,u32 offset_high,u32 offset_low,loff_t * result,unsigned int whence"},
	{"truncate64", "const char * path,u32 length_low,u32 length_high"},
	{"ftruncate64", "unsigned int fd,u32 length_low,u32 length_high"},
	{"stat64 lstat64", "const char * filename,struct stat64 * statbuf"},
	{"fstat64", "unsigned int fd,struct stat64 * statbuf"},
	{"fstatat64", "int dfd,const char * filename,struct stat64 * statbuf,int flag"},
	{"stat lstat oldstat oldlstat", "const char * filename,void * statbuf"},
	{"fstat oldfstat", "unsigned int fd,void * statbuf"},
	{"statfs64", "const char * pathname,size_t sz,void * buf"},
	{"fstatfs64", "unsigned int fd,size_t sz,void * buf"},
	{"waitpid", "pid_t pid,int * stat_addr,int options"},
	{"socketcall", "int call,u32 * args"},
	{"umount", "char * name"},
	{"sendfile", "int out_fd,int in_fd,void * offset,size_t count"},
	{"sigreturn", ""},
	/* Newer architectures have no 64-bit twins of these. */
	{"open", "const char * filename,int flags,umode_t mode"},
	{"access", "const char * filename,int mode"},
	{"chmod", "const char * filename,umode_t mode"},
	{"creat mkdir", "const char * pathname,umode_t mode"},
	{"rmdir unlink", "const char * pathname"},
	{"link rename symlink", "const char * oldname,const char * newname"},
	{"readlink", "const char * path,char * buf,int bufsiz"},
	{"poll", "struct pollfd * ufds,unsigned int nfds,int timeout_msecs"},
	{"dup2", "unsigned int oldfd,unsigned int newfd"},
	{"pipe", "int * fildes"},
	{"fork vfork pause getpgrp", ""},
	{"mmap select fadvise64 fadvise64_64 fallocate readahead sync_file_range fanotify_mark "
	 "lookup_dcookie",
	 PLAIN_WORDS},
};

/* The calls whose tracepoint has a different name. */
static const char *const renamed[][2] = {
	{"stat", "newstat"},   {"lstat", "newlstat"}, {"fstat", "newfstat"},
	{"uname", "newuname"}, {"umount2", "umount"}, {"sendfile", "sendfile64"},
};

/* A 32-bit call with one of these endings is the 64-bit call without it. */
static const char *const endings[] = {"_time64", "32", "64"};
static const char *const compat_names[][2] = {
	{"mmap2", "mmap"}, {"_newselect", "select"}, {"ugetrlimit", "getrlimit"}};

const char *syscall_kernel_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (str_eq(name, renamed[i][0]))
			return renamed[i][1];
	for (const struct renamed_syscall *call = host_arch->renamed_syscalls; call->name; call++)
		if (str_eq(name, call->name))
			return call->in_kernel;
	return name;
}

char *syscall_event(const char *name, const char *end)
{
	return str_format("syscalls:sys_%s_%s", end, syscall_kernel_name(name));
}

const struct format *syscall_kernel_format(struct kernel *kernel, const char *name)
{
	AUTO(mem) char *event = syscall_event(name, "enter");
	struct error ignored;

	return formats_by_name(kernel->formats, "syscalls", strchr(event, ':') + 1)
		       ?: event_format_load(&kernel->fs, event, NULL, kernel->formats, &ignored);
}

static const struct format *find_twin(struct kernel *kernel, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(compat_names); i++)
		if (str_eq(name, compat_names[i][0]))
			name = compat_names[i][1];
	const struct format *format = syscall_kernel_format(kernel, name);

	for (size_t i = 0; !format && i < ARRAY_SIZE(endings); i++) {
		if (!str_ends(name, endings[i]))
			continue;
		AUTO(mem) char *stem = str_ndup(name, strlen(name) - strlen(endings[i]));

		format = syscall_kernel_format(kernel, stem);
	}
	return format;
}

/* Lists each parameter as "TYPE NAME". */
static void find_parameters(struct strings *parameters, struct kernel *kernel, const char *name,
			    bool is_32)
{
	if (is_32 && has_word(host_arch->syscalls[is_32].padded_calls ?: "", name)) {
		strings_split(parameters, PLAIN_WORDS, ",");
		return;
	}
	for (size_t i = 0; is_32 && i < ARRAY_SIZE(compat_calls); i++) {
		if (has_word(compat_calls[i].calls, name)) {
			strings_split(parameters, compat_calls[i].parameters, ",");
			return;
		}
	}
	const struct format *format = (is_32 ? find_twin : syscall_kernel_format)(kernel, name);

	if (!format) {
		strings_split(parameters, PLAIN_WORDS, ",");
		return;
	}
	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		struct buf text = {0};

		if (str_starts(field->name, "__") || field->place != FIELD_FIXED ||
		    parameters->len == SYSCALL_MAX_ARGS)
			continue;
		buf_puts(&text, field->type);
		buf_putc(&text, ' ');
		buf_puts(&text, field->name);
		vec_push(parameters, buf_detach(&text));
	}
}

const struct format *syscall_declare(struct kernel *kernel, struct syscall_number call, bool is_32,
				     struct error *err)
{
	AUTO(mem)
	char *name = str_format("%s%s", is_32 ? ENTRY_PREFIX_32 : ENTRY_PREFIX, call.name);
	AUTO(strings) struct strings parameters = {0};
	AUTO(buf) struct buf fields = {0};
	AUTO(buf) struct buf print = {0};
	AUTO(buf) struct buf values = {0};

	find_parameters(&parameters, kernel, call.name, is_32);
	buf_puts(&fields, "\tfield:int __syscall_nr;\toffset:8;\tsize:4;\tsigned:1;\n");
	buf_putc(&print, '"');
	for (size_t i = 0; i < parameters.len; i++) {
		const char *field = strrchr(parameters.at[i], ' ') + 1;

		buf_puts(&fields, "\tfield:");
		buf_puts(&fields, parameters.at[i]);
		buf_puts(&fields, ";\toffset:");
		buf_u64(&fields, sizeof(struct syscall_record) + 8 * i);
		buf_puts(&fields, ";\tsize:8;\tsigned:0;\n");
		buf_puts(&print, i ? ", " : "");
		buf_puts(&print, field);
		buf_puts(&print, ": 0x%llx");
		buf_puts(&values, ", REC->");
		buf_puts(&values, field);
	}
	buf_putc(&print, '"');
	buf_puts(&print, buf_str(&values));
	return own_format_add(kernel->formats, name,
			      SYSCALL_TYPE_ENTRY + call.nr + (is_32 ? SYSCALL_NUMBERS : 0),
			      buf_str(&fields), buf_str(&print), err);
}
