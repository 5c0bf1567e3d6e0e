#include "syscall/numbers.h"

#include <ctype.h>
#include <string.h>

#include "base/pattern.h"
#include "base/suggest.h"
#include "format/syscall_record.h"

_Static_assert(SYSCALL_NAMES == SYSCALL_NUMBERS - 1, "the last number stands for unknown calls");

const struct syscall_class syscall_classes[] = {
	{"%file", "calls that take a path",
	 "access acct chdir chmod chown chown32 chroot creat execve execveat faccessat faccessat2 "
	 "fanotify_mark fchmodat fchmodat2 fchownat file_?etattr fsconfig fspick fstatat64 futimesat "
	 "getcwd [gs]etxattr l[gs]etxattr listxattr llistxattr removexattr lremovexattr *xattrat "
	 "inotify_add_watch lchown lchown32 link linkat lstat lstat64 mkdir mkdirat mknod mknodat "
	 "mount mount_setattr move_mount name_to_handle_at newfstatat oldlstat oldstat open openat "
	 "openat2 open_tree* pivot_root quotactl readlink readlinkat rename* rmdir stat stat64 "
	 "statfs statfs64 statx swapo* symlink* truncate* umount* unlink* uselib utime*"},
	{"%desc", "calls that take or make a descriptor",
	 "_llseek _newselect bpf cachestat close close_range copy_file_range creat dup* epoll_* "
	 "eventfd* execveat faccessat* fadvise* fallocate fanotify_* fch* fcntl* fdatasync "
	 "f[gs]etxattr flistxattr fremovexattr *xattrat file_?etattr finit_module flock fsconfig "
	 "fsmount fsopen fspick fstat* fsync ftruncate* futimesat getdents* inotify_* io_uring_* "
	 "ioctl kexec_file_load landlock_* linkat lseek memfd_* mkdirat mknodat mmap mmap2 "
	 "mount_setattr move_mount mq_* name_to_handle_at newfstatat open* perf_event_open pidfd_* "
	 "pipe* poll ppoll* pread* process_madvise process_mrelease pselect6* pwrite* quotactl_fd "
	 "read readahead readdir readlinkat readv renameat* select sendfile* setns signalfd* splice "
	 "statx symlinkat sync_file_range syncfs tee timerfd_* unlinkat userfaultfd utimensat* "
	 "vmsplice write writev"},
	{"%network", "sockets",
	 "accept* bind connect getpeername getsockname [gs]etsockopt listen recv* send* shutdown "
	 "socket*"},
	{"%process", "the lives of processes",
	 "clone* execve* exit exit_group fork kill pidfd_send_signal rt_*sigqueueinfo tgkill tkill "
	 "vfork wait*"},
	{"%signal", "signals", "kill pause pidfd_send_signal rt_* s[gs]etmask sig* tgkill tkill"},
	{"%memory", "mappings",
	 "brk [gs]et_mempolicy* io_destroy io_setup madvise map_shadow_stack mbind migrate_pages "
	 "mincore mlock* mmap* move_pages mprotect mremap mseal msync munlock* munmap pkey_mprotect "
	 "remap_file_pages shmat shmdt"},
	{"%ipc", "System V messages, semaphores and shared memory", "ipc msg* sem* shm*"},
	{"%stat", "the status of files", "*stat *stat64 *statat *statat64 statx"},
	{"%creds", "user and group ids, and capabilities",
	 "cap[gs]et [gs]et*[ug]id32 [gs]et[ug]id [gs]ete[ug]id [gs]etre*[ug]id setfs[ug]id "
	 "[gs]etgroups* prctl"},
	{"%clock", "reading and setting clocks",
	 "adjtimex clock_adjtime* clock_getres* clock_[gs]ettime* [gs]ettimeofday stime time"},
	{0},
};

struct syscall_numbers syscall_numbers(bool is_32)
{
	const char *const *names = host_arch->syscalls[is_32].names;
	struct syscall_numbers numbers = {0};

	for (int nr = 0; names && nr < SYSCALL_NAMES; nr++)
		if (names[nr])
			vec_push(&numbers, (struct syscall_number){names[nr], nr});
	return numbers;
}

bool syscall_class_has(const struct syscall_class *group, const char *name)
{
	AUTO(mem) char *globs = str_dup(group->members);

	for (char *rest = globs, *glob; (glob = strsep(&rest, " "));)
		if ((*glob == *name || !isalpha(*glob)) && glob_matches(glob, name))
			return true;
	return false;
}

static const struct syscall_class *find_class(const char *name)
{
	for (const struct syscall_class *group = syscall_classes; group->name; group++)
		if (str_eq(group->name, name))
			return group;
	return NULL;
}

static bool item_has(const char *item, const char *name)
{
	return *item == '%' ? syscall_class_has(find_class(item), name) : glob_matches(item, name);
}

static int refuse_class(const char *item, struct error *err)
{
	struct suggest near = {.typed = item};
	AUTO(strings) struct strings all = {0};

	error_fill(err, ENOENT, STATUS_USAGE, "'%s' is no class of system calls", item);
	for (const struct syscall_class *group = syscall_classes; group->name; group++) {
		suggest_offer(&near, group->name);
		strings_add(&all, group->name);
	}
	AUTO(mem) char *list = strings_join(&all, " ");

	return suggest_hint(&near, err) ? -1 : error_hint(err, "there are %s", list);
}

static bool arch_has(const struct arch *arch, const char *glob)
{
	for (size_t is_32 = 0; is_32 < ARRAY_SIZE(arch->syscalls); is_32++) {
		const char *const *names = arch->syscalls[is_32].names;

		for (int nr = 0; names && nr < SYSCALL_NAMES; nr++)
			if (names[nr] && glob_matches(glob, names[nr]))
				return true;
	}
	return false;
}

/* The list may be for a recording, which any architecture may have made. */
static int check_item(const char *item, struct error *err)
{
	const char *const *names = host_arch->syscalls[0].names;
	struct suggest near = {.typed = item};

	if (*item == '%')
		return find_class(item) ? 0 : refuse_class(item, err);
	if (str_eq(item, SYSCALL_UNKNOWN) || arch_has(host_arch, item))
		return 0;
	for (const struct arch *const *arch = known_archs; *arch; arch++)
		if (arch_has(*arch, item))
			return 0;
	for (int nr = 0; nr < SYSCALL_NAMES; nr++)
		if (names[nr])
			suggest_offer(&near, names[nr]);
	error_fill(err, ENOENT, STATUS_USAGE, "no system call matches '%s'", item);
	if (strchr(item, ':'))
		return error_hint(err, "'kft record --syscalls -e %s' takes events with the calls",
				  item);
	return suggest_hint(&near, err) ? -1 : error_hint(err, "'kft list syscalls' has them all");
}

/* Normalizes strace's and the kernel's spellings of a name. The caller frees the result. */
static char *normalize_name(char *item)
{
	for (char *letter = item; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	item += str_starts(item, ENTRY_PREFIX) ? strlen(ENTRY_PREFIX) : 0;
	char *group = str_format("%%%s", str_eq(item, "%net") ? "network" : item);

	/* "stat" and "signal" are system calls as well as classes. */
	if (find_class(group) && !has_word("stat signal", item))
		return group;
	free(group);
	return str_dup(str_eq(item, "all") ? "*" : item);
}

int syscall_set_add(struct syscall_set *set, const char *list, struct error *err)
{
	AUTO(strings) struct strings items = {0};
	struct strings *to = &set->wanted;
	size_t before = set->wanted.len + set->unwanted.len;

	strings_split(&items, list + (str_starts(list, "trace=") ? strlen("trace=") : 0),
		      ", \t\r\n");
	vec_each(text, &items) {
		to = **text == '!' ? &set->unwanted : to;
		AUTO(mem) char *item = normalize_name(*text + (**text == '!'));

		if (*item && check_item(item, err) < 0)
			return -1;
		if (*item)
			strings_add(to, item);
	}
	if (set->wanted.len + set->unwanted.len > before)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "the list names no system call");
	return error_hint(err, "give names, globs or classes, such as openat,%%network");
}

static bool any_has(const struct strings *items, const char *name)
{
	vec_each(item, items)
		if (item_has(*item, name))
			return true;
	return false;
}

bool syscall_set_has(const struct syscall_set *set, const char *name)
{
	return (!set->wanted.len || any_has(&set->wanted, name)) && !any_has(&set->unwanted, name);
}

void syscall_set_release(struct syscall_set *set)
{
	strings_release(&set->wanted);
	strings_release(&set->unwanted);
}
