/* Decoders for file system calls. */
#include <fcntl.h>
#include <linux/falloc.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "syscall/tables.h"

/* The bit that stands for an enum open_flag here, whichever bit it has in the traced program. */
#define OPEN_BIT(flag) (040000U << (flag))
#define OPEN_TMPFILE 020000000
#define MAX_POLLED 32

/* A flag that includes another comes before it. */
static const struct constant open_flags[] = {
	FIELD(O_, WRONLY, O_ACCMODE),
	FIELD(O_, RDWR, O_ACCMODE),
	NAME(O_, CREAT),
	NAME(O_, EXCL),
	NAME(O_, NOCTTY),
	NAME(O_, TRUNC),
	NAME(O_, APPEND),
	NAME(O_, NONBLOCK),
	NAME(O_, SYNC),
	NAME(O_, DSYNC),
	NAME(O_, ASYNC),
	{"DIRECT", OPEN_BIT(OPEN_DIRECT), 0},
	{"LARGEFILE", OPEN_BIT(OPEN_LARGEFILE), 0},
	{"TMPFILE", OPEN_TMPFILE | OPEN_BIT(OPEN_DIRECTORY), 0},
	{"DIRECTORY", OPEN_BIT(OPEN_DIRECTORY), 0},
	{"NOFOLLOW", OPEN_BIT(OPEN_NOFOLLOW), 0},
	NAME(O_, NOATIME),
	NAME(O_, CLOEXEC),
	NAME(O_, PATH),
	{0},
};
static const struct constant at_flags[] = {
	NAME(AT_, SYMLINK_NOFOLLOW), NAME(AT_, SYMLINK_FOLLOW),
	NAME(AT_, NO_AUTOMOUNT),     NAME(AT_, EMPTY_PATH),
	NAME(AT_, STATX_FORCE_SYNC), NAME(AT_, STATX_DONT_SYNC),
	NAME(AT_, RECURSIVE),	     {0},
};
static const struct constant unlink_flags[] = {
	NAME(AT_, REMOVEDIR),
	{0},
};
static const struct constant access_flags[] = {
	NAME(AT_, EACCESS),
	NAME(AT_, SYMLINK_NOFOLLOW),
	NAME(AT_, EMPTY_PATH),
	{0},
};
static const struct constant access_modes[] = {
	NAME(, F_OK), NAME(, R_OK), NAME(, W_OK), NAME(, X_OK), {0},
};
static const struct constant rename_flags[] = {
	NAME(RENAME_, NOREPLACE),
	NAME(RENAME_, EXCHANGE),
	NAME(RENAME_, WHITEOUT),
	{0},
};
static const struct constant whences[] = {
	NAME(SEEK_, SET),  NAME(SEEK_, CUR),  NAME(SEEK_, END),
	NAME(SEEK_, DATA), NAME(SEEK_, HOLE), {0},
};
static const struct constant rw_flags[] = {
	NAME(RWF_, HIPRI),  NAME(RWF_, DSYNC),	NAME(RWF_, SYNC),
	NAME(RWF_, NOWAIT), NAME(RWF_, APPEND), {0},
};
static const struct constant fcntl_commands[] = {
	NAME(F_, DUPFD),	 NAME(F_, GETFD),
	NAME(F_, SETFD),	 NAME(F_, GETFL),
	NAME(F_, SETFL),	 NAME(F_, GETLK),
	NAME(F_, SETLK),	 NAME(F_, SETLKW),
	NAME(F_, SETOWN),	 NAME(F_, GETOWN),
	NAME(F_, SETSIG),	 NAME(F_, GETSIG),
	NAME(F_, SETOWN_EX),	 NAME(F_, GETOWN_EX),
	NAME(F_, OFD_GETLK),	 NAME(F_, OFD_SETLK),
	NAME(F_, OFD_SETLKW),	 NAME(F_, SETLEASE),
	NAME(F_, GETLEASE),	 NAME(F_, NOTIFY),
	NAME(F_, DUPFD_CLOEXEC), NAME(F_, SETPIPE_SZ),
	NAME(F_, GETPIPE_SZ),	 NAME(F_, ADD_SEALS),
	NAME(F_, GET_SEALS),	 {0},
};
static const struct constant fd_flags[] = {
	{"0", 0, 0},
	NAME(FD_, CLOEXEC),
	{0},
};
static const struct constant flock_flags[] = {
	NAME(LOCK_, SH), NAME(LOCK_, EX), NAME(LOCK_, UN), NAME(LOCK_, NB), {0},
};
static const struct constant advices[] = {
	NAME(POSIX_FADV_, NORMAL),
	NAME(POSIX_FADV_, RANDOM),
	NAME(POSIX_FADV_, SEQUENTIAL),
	NAME(POSIX_FADV_, WILLNEED),
	NAME(POSIX_FADV_, DONTNEED),
	NAME(POSIX_FADV_, NOREUSE),
	{0},
};
static const struct constant fallocate_flags[] = {
	NAME(FALLOC_FL_, KEEP_SIZE),
	NAME(FALLOC_FL_, PUNCH_HOLE),
	NAME(FALLOC_FL_, COLLAPSE_RANGE),
	NAME(FALLOC_FL_, ZERO_RANGE),
	NAME(FALLOC_FL_, INSERT_RANGE),
	NAME(FALLOC_FL_, UNSHARE_RANGE),
	{0},
};
static const struct constant splice_flags[] = {
	NAME(SPLICE_F_, MOVE),
	NAME(SPLICE_F_, NONBLOCK),
	NAME(SPLICE_F_, MORE),
	NAME(SPLICE_F_, GIFT),
	{0},
};
static const struct constant xattr_flags[] = {
	NAME(XATTR_, CREATE),
	NAME(XATTR_, REPLACE),
	{0},
};
static const struct constant eventfd_flags[] = {
	NAME(EFD_, SEMAPHORE),
	NAME(EFD_, NONBLOCK),
	NAME(EFD_, CLOEXEC),
	{0},
};
static const struct constant inotify_events[] = {
	NAME(IN_, ACCESS),	NAME(IN_, MODIFY),	  NAME(IN_, ATTRIB),
	NAME(IN_, CLOSE_WRITE), NAME(IN_, CLOSE_NOWRITE), NAME(IN_, OPEN),
	NAME(IN_, MOVED_FROM),	NAME(IN_, MOVED_TO),	  NAME(IN_, CREATE),
	NAME(IN_, DELETE),	NAME(IN_, DELETE_SELF),	  NAME(IN_, MOVE_SELF),
	NAME(IN_, ONLYDIR),	NAME(IN_, DONT_FOLLOW),	  NAME(IN_, EXCL_UNLINK),
	NAME(IN_, MASK_ADD),	NAME(IN_, ONESHOT),	  {0},
};
static const struct constant mount_flags[] = {
	FIELD(MS_, MGC_VAL, MS_MGC_MSK),
	NAME(MS_, RDONLY),
	NAME(MS_, NOSUID),
	NAME(MS_, NODEV),
	NAME(MS_, NOEXEC),
	NAME(MS_, SYNCHRONOUS),
	NAME(MS_, REMOUNT),
	NAME(MS_, DIRSYNC),
	NAME(MS_, NOATIME),
	NAME(MS_, NODIRATIME),
	NAME(MS_, BIND),
	NAME(MS_, MOVE),
	NAME(MS_, REC),
	NAME(MS_, SILENT),
	NAME(MS_, UNBINDABLE),
	NAME(MS_, PRIVATE),
	NAME(MS_, SLAVE),
	NAME(MS_, SHARED),
	NAME(MS_, RELATIME),
	NAME(MS_, STRICTATIME),
	NAME(MS_, LAZYTIME),
	{0},
};
static const struct constant umount_flags[] = {
	NAME(MNT_, FORCE), NAME(MNT_, DETACH), NAME(MNT_, EXPIRE), NAME(UMOUNT_, NOFOLLOW), {0},
};
static const struct constant statx_masks[] = {
	NAME(STATX_, BASIC_STATS), NAME(STATX_, TYPE),	 NAME(STATX_, MODE),
	NAME(STATX_, NLINK),	   NAME(STATX_, UID),	 NAME(STATX_, GID),
	NAME(STATX_, ATIME),	   NAME(STATX_, MTIME),	 NAME(STATX_, CTIME),
	NAME(STATX_, INO),	   NAME(STATX_, SIZE),	 NAME(STATX_, BLOCKS),
	NAME(STATX_, BTIME),	   NAME(STATX_, MNT_ID), {0},
};
static const struct constant file_kinds[] = {
	NAME(S_IF, REG), NAME(S_IF, DIR),      NAME(S_IF, LNK),	 NAME(S_IF, CHR),
	NAME(S_IF, BLK), {"FIFO", S_IFIFO, 0}, NAME(S_IF, SOCK), {0},
};
static const struct constant poll_events[] = {
	NAME(POLL, IN),	     NAME(POLL, PRI),	   NAME(POLL, OUT),    NAME(POLL, ERR),
	NAME(POLL, HUP),     NAME(POLL, NVAL),	   NAME(POLL, RDNORM), NAME(POLL, RDBAND),
	NAME(POLL, WRNORM),  NAME(POLL, WRBAND),   NAME(POLL, RDHUP),  NAME(EPOLL, EXCLUSIVE),
	NAME(EPOLL, WAKEUP), NAME(EPOLL, ONESHOT), NAME(EPOLL, ET),    {0},
};
static const struct constant epoll_ops[] = {
	NAME(EPOLL_CTL_, ADD),
	NAME(EPOLL_CTL_, DEL),
	NAME(EPOLL_CTL_, MOD),
	{0},
};
static const struct constant ioctls[] = {
	NAME(, TCGETS),
	NAME(, TCSETS),
	NAME(, TCSETSW),
	NAME(, TCSETSF),
	NAME(, TCFLSH),
	NAME(, TIOCSCTTY),
	NAME(, TIOCGPGRP),
	NAME(, TIOCSPGRP),
	NAME(, TIOCOUTQ),
	NAME(, TIOCGWINSZ),
	NAME(, TIOCSWINSZ),
	NAME(, TIOCNOTTY),
	NAME(, TIOCGPTN),
	NAME(, TIOCSPTLCK),
	NAME(, TIOCGPTPEER),
	NAME(, FIONREAD),
	NAME(, FIONBIO),
	NAME(, FIOCLEX),
	NAME(, FIONCLEX),
	NAME(, FIOASYNC),
	NAME(, SIOCGIFNAME),
	NAME(, SIOCGIFCONF),
	NAME(, SIOCGIFFLAGS),
	NAME(, SIOCSIFFLAGS),
	NAME(, SIOCGIFADDR),
	NAME(, SIOCGIFMTU),
	NAME(, SIOCGIFHWADDR),
	NAME(, SIOCGIFINDEX),
	NAME(, BLKSSZGET),
	NAME(, BLKGETSIZE64),
	{"FICLONE", _IOW(0x94, 9, int), 0},
	{0},
};

static void print_file_mode(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	const char *kind = constant_name(decoder->names, value & S_IFMT);

	emit_quote(to);
	buf_printf(to->out, "%s%s%#o", kind ?: "", kind ? "|" : "",
		   (unsigned int)(kind ? value & ~(uint64_t)S_IFMT : value));
	emit_quote(to);
}

static void print_fd_set(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	struct memory bits;

	(void)decoder;
	if (!emitter_follow(to, PIECE_MEMORY, value, &bits))
		return;
	emit_open(to, '[');
	for (size_t fd = 0; fd < MIN(8 * bits.len, (uint32_t)to->call->args[0]); fd++) {
		if (!(bits.bytes[fd / 8] >> fd % 8 & 1))
			continue;
		emit_item(to);
		buf_u64(to->out, fd);
	}
	if (bits.is_cut)
		emit_more(to);
	emit_close(to, ']');
}

static uint64_t unify_open_flags(const struct signature *signature, uint64_t value)
{
	uint64_t moved = 0;

	for (int flag = 0; flag < OPEN_FLAGS; flag++) {
		moved |= value & signature->abi->open_flags[flag] ? OPEN_BIT(flag) : 0;
		value &= ~(uint64_t)signature->abi->open_flags[flag];
	}
	return value | moved;
}

static const struct decoder as_open_flags = {
	.print = print_flags, .names = open_flags, .size = 4, .unify = unify_open_flags};
static const struct decoder as_at_flags = FLAGS(at_flags);
static const struct decoder as_unlink_flags = FLAGS(unlink_flags);
static const struct decoder as_access_flags = FLAGS(access_flags);
static const struct decoder as_access_mode = FLAGS(access_modes);
static const struct decoder as_rename_flags = FLAGS(rename_flags);
static const struct decoder as_whence = ENUM(whences);
static const struct decoder as_rw_flags = FLAGS(rw_flags);
static const struct decoder as_fcntl_command = ENUM(fcntl_commands);
static const struct decoder as_fd_flags = FLAGS(fd_flags);
static const struct decoder as_flock_flags = FLAGS(flock_flags);
static const struct decoder as_advice = ENUM(advices);
static const struct decoder as_fallocate_flags = FLAGS(fallocate_flags);
static const struct decoder as_splice_flags = FLAGS(splice_flags);
static const struct decoder as_xattr_flags = FLAGS(xattr_flags);
static const struct decoder as_eventfd_flags = FLAGS(eventfd_flags);
static const struct decoder as_inotify_events = FLAGS(inotify_events);
static const struct decoder as_mount_flags = LONG_FLAGS(mount_flags);
static const struct decoder as_umount_flags = FLAGS(umount_flags);
static const struct decoder as_statx_mask = FLAGS(statx_masks);
static const struct decoder as_epoll_op = ENUM(epoll_ops);
static const struct decoder as_epoll_events = FLAGS(poll_events);
static const struct decoder as_poll_events = {
	.print = print_flags, .names = poll_events, .size = 2};
static const struct decoder as_ioctl = {.print = print_enum, .names = ioctls, .size = 4};
static const struct decoder as_file_mode = {
	.print = print_file_mode, .names = file_kinds, .size = 2};
const struct decoder as_cloexec_nonblock = FLAGS(open_flags);

static const struct member stat_members[] = {
	{"st_mode", 0, BY_ABI(STAT_MODE), &as_file_mode},
	{"st_size", 0, BY_ABI(STAT_SIZE), &as_s64},
	{"st_ino", 0, BY_ABI(STAT_INO), &as_u64},
	{"st_uid", 0, BY_ABI(STAT_OWNER), &as_uint},
	{"st_gid", 4, BY_ABI(STAT_OWNER), &as_uint},
	{"st_mtime", 0, BY_ABI(STAT_MTIME), &as_s64},
	{.bytes = 8, .words = BY_ABI(STAT_MTIME)},
};
static const struct member stat64_members[] = {
	{"st_mode", 0, BY_ABI(STAT_MODE), &as_file_mode},
	{"st_size", 0, BY_ABI(STAT_SIZE), &as_s64},
	{"st_ino", 0, BY_ABI(STAT_INO), &as_u64},
	{"st_uid", 0, BY_ABI(STAT_OWNER), &as_uint},
	{"st_gid", 4, BY_ABI(STAT_OWNER), &as_uint},
	{"st_mtime", 0, BY_ABI(STAT_MTIME), &as_uint},
	{.bytes = 8, .words = BY_ABI(STAT_INO)},
};
static const struct member statx_members[] = {
	{"stx_mask", 0, 0, &as_statx_mask}, {"stx_mode", 28, 0, &as_file_mode},
	{"stx_size", 40, 0, &as_u64},	    {"stx_ino", 32, 0, &as_u64},
	{"stx_uid", 20, 0, &as_uint},	    {"stx_gid", 24, 0, &as_uint},
	{"stx_mtime", 112, 0, &as_s64},	    {.bytes = 120},
};
static const struct member statfs_members[] = {
	{"f_type", 0, 0, &as_hex},    {"f_bsize", 0, 1, &as_long},   {"f_blocks", 0, 2, &as_ulong},
	{"f_bfree", 0, 3, &as_ulong}, {"f_bavail", 0, 4, &as_ulong}, {.words = 5},
};
static const struct member open_how_members[] = {
	{"flags", 0, 0, &as_open_flags},
	{"mode", 8, 0, &as_mode},
	{"resolve", 16, 0, &as_hex64},
	{.bytes = 24},
};
static const struct member pollfd_members[] = {
	{"fd", 0, 0, &as_int},
	{"events", 4, 0, &as_poll_events},
	{"revents", 6, 0, &as_poll_events},
	{.bytes = 8},
};
static const struct member epoll_members[] = {
	{"events", 0, 0, &as_epoll_events},
	{"data", 0, BY_ABI(EPOLL_DATA), &as_hex64},
	{.bytes = 8, .words = BY_ABI(EPOLL_DATA)},
};

static const struct decoder as_stat = {.members = stat_members};
static const struct decoder as_stat64 = {.members = stat64_members};
static const struct decoder as_statx = {.members = statx_members};
static const struct decoder as_statfs = {.members = statfs_members};
static const struct decoder as_open_how = {.members = open_how_members};
static const struct decoder as_pollfd = {.members = pollfd_members};
static const struct decoder as_epoll_event = {.members = epoll_members};
static const struct decoder as_stat_out = POINTER_TO(&as_stat, AT_SUCCESS);
static const struct decoder as_stat64_out = POINTER_TO(&as_stat64, AT_SUCCESS);
static const struct decoder as_statx_out = POINTER_TO(&as_statx, AT_SUCCESS);
static const struct decoder as_statfs_out = POINTER_TO(&as_statfs, AT_SUCCESS);
static const struct decoder as_open_how_in = POINTER_TO(&as_open_how, AT_ENTRY);
static const struct decoder as_epoll_event_in = POINTER_TO(&as_epoll_event, AT_ENTRY);
const struct decoder as_two_fds_out = {.print = print_array,
				       .target = &as_int,
				       .how = FETCH_FIXED,
				       .when = AT_SUCCESS,
				       .count = 2,
				       .most = MAX_FETCH_SIZE};
static const struct decoder as_pollfds = {.print = print_array,
					  .target = &as_pollfd,
					  .how = FETCH_ALL,
					  .when = AT_ENTRY | AT_SUCCESS,
					  .count = COUNT_IS_NEXT,
					  .most = MAX_POLLED * 8};
static const struct decoder as_epoll_events_out = {.print = print_array,
						   .target = &as_epoll_event,
						   .how = FETCH_COUNTED,
						   .when = AT_SUCCESS,
						   .count = COUNT_IS_NEXT,
						   .most = MAX_POLLED * 12};
static const struct decoder as_fd_set = {.print = print_fd_set,
					 .how = FETCH_BITS,
					 .when = AT_ENTRY | AT_SUCCESS,
					 .count = COUNT_IS_FIRST,
					 .most = 128};

static const struct decoder *mode_if_made(uint64_t flags)
{
	return flags & (O_CREAT | OPEN_TMPFILE) ? &as_mode : NULL;
}

static const struct decoder *choose_open_mode(const struct syscall *call)
{
	return mode_if_made(call->args[1]);
}

static const struct decoder *choose_openat_mode(const struct syscall *call)
{
	return mode_if_made(call->args[2]);
}

static const struct decoder *choose_fcntl_arg(const struct syscall *call)
{
	switch ((int)call->args[1]) {
	case F_GETFD:
	case F_GETFL:
	case F_GETOWN:
	case F_GETSIG:
	case F_GETLEASE:
	case F_GETPIPE_SZ:
	case F_GET_SEALS:
		return NULL;
	case F_SETFD:
		return &as_fd_flags;
	case F_SETFL:
		return &as_open_flags;
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
	case F_SETOWN:
	case F_SETPIPE_SZ:
		return &as_int;
	default:
		return &as_hex;
	}
}

static const struct decoder as_open_mode = {.choose = choose_open_mode};
static const struct decoder as_openat_mode = {.choose = choose_openat_mode};
static const struct decoder as_fcntl_arg = {.choose = choose_fcntl_arg};

const struct call_row file_calls[] = {
	{"read pread64", .args = {[1] = &as_bytes_out}},
	{"write pwrite64 mq_timedsend mq_timedsend_time64", .args = {[1] = &as_bytes_in}},
	{"readv preadv preadv2", .args = {[1] = &as_iovecs_out, [5] = &as_rw_flags}},
	{"writev pwritev pwritev2", .args = {[1] = &as_iovecs_in, [5] = &as_rw_flags}},
	{"open mq_open", .args = {[1] = &as_open_flags, [2] = &as_open_mode}},
	{"openat", .args = {[2] = &as_open_flags, [3] = &as_openat_mode}},
	{"open_by_handle_at dup3", .args = {[2] = &as_open_flags}},
	{"pipe pipe2", .args = {&as_two_fds_out, &as_open_flags}},
	{"epoll_create1 inotify_init1", .args = {&as_open_flags}},
	{"eventfd2", .args = {[1] = &as_eventfd_flags}},
	{"close_range", .args = {&as_uint}},
	{"access", .args = {[1] = &as_access_mode}},
	{"faccessat faccessat2", .args = {[2] = &as_access_mode, [3] = &as_access_flags}},
	{"newfstatat fstatat64 fchmodat2", .args = {[3] = &as_at_flags}},
	{"utimensat utimensat_time64", .args = {[2] = &as_two_times_in, [3] = &as_at_flags}},
	{"linkat fchownat name_to_handle_at", .args = {[4] = &as_at_flags}},
	{"execveat", .args = {&as_dir_fd, NULL, &as_strings, NULL, &as_at_flags}},
	{"statx", .args = {[2] = &as_at_flags, [3] = &as_statx_mask}},
	{"unlinkat", .args = {[2] = &as_unlink_flags}},
	{"renameat2", .args = {[4] = &as_rename_flags}},
	{"mknod", .args = {[1] = &as_file_mode}},
	{"mknodat", .args = {[2] = &as_file_mode}},
	{"umask", {&as_mode}, &as_mode},
	{"getcwd", .args = {&as_string_out}},
	{"readlink", .args = {[1] = &as_string_out}},
	{"readlinkat", .args = {[2] = &as_string_out}},
	{"lseek", .args = {[2] = &as_whence}},
	{"_llseek", .args = {[4] = &as_whence}},
	{"fcntl fcntl64", .args = {[1] = &as_fcntl_command, [2] = &as_fcntl_arg}},
	{"ioctl", .args = {[1] = &as_ioctl}},
	{"flock", .args = {[1] = &as_flock_flags}},
	{"fadvise64", .args = {[3] = &as_advice}},
	{"fallocate", .args = {[1] = &as_fallocate_flags}},
	{"splice", .args = {[5] = &as_splice_flags}},
	{"setxattr lsetxattr fsetxattr", .args = {[2] = &as_bytes_in, [4] = &as_xattr_flags}},
	{"getxattr lgetxattr fgetxattr", .args = {[2] = &as_bytes_out}},
	{"listxattr llistxattr flistxattr", .args = {[1] = &as_bytes_out}},
	{"inotify_add_watch", .args = {[2] = &as_inotify_events}},
	{"mount", .args = {[3] = &as_mount_flags, [4] = &as_string}},
	{"umount2", .args = {[1] = &as_umount_flags}},
	{"epoll_ctl", .args = {[1] = &as_epoll_op, [3] = &as_epoll_event_in}},
	{"epoll_wait epoll_pwait epoll_pwait2", .args = {[1] = &as_epoll_events_out}},
	{"select _newselect", .args = {[4] = &as_timeval_in}},
	{0},
};

const struct type_row file_types[] = {
	{"struct stat *", &as_stat_out},
	{"struct stat64 *", &as_stat64_out},
	{"struct statx *", &as_statx_out},
	{"struct statfs *", &as_statfs_out},
	{"struct open_how *", &as_open_how_in},
	{"struct pollfd *", &as_pollfds},
	{"fd_set *", &as_fd_set},
	{"loff_t *", &as_offset_both},
	{0},
};
