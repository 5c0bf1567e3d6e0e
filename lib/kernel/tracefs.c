#include "kernel/tracefs.h"

#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <tracefs.h>
#include <unistd.h>

#define USUAL_MOUNT "/sys/kernel/tracing"

static bool is_tracefs(const char *path)
{
	struct statfs metadata;

	return statfs(path, &metadata) == 0 && metadata.f_type == TRACEFS_MAGIC;
}

/* Returns `inside` in the first mount of a type where that is a tracefs, or is closed to the user.
 */
static char *search_mounts(const char *type, const char *inside)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[4096], *found = NULL;

	if (!table)
		return NULL;
	while (!found && getmntent_r(table, &mount, line, sizeof(line))) {
		if (!str_eq(mount.mnt_type, type))
			continue;
		found = str_format("%s%s", mount.mnt_dir, inside);
		errno = 0;
		if (!is_tracefs(found) && errno != EACCES)
			mem_release(&found);
	}
	endmntent(table);
	return found;
}

static char *find_mount(void)
{
	return is_tracefs(USUAL_MOUNT) ? str_dup(USUAL_MOUNT) : search_mounts("tracefs", "");
}

const char *tracefs_without_automount(const char *dir)
{
	AUTO(mem) char *mount = dir ? NULL : find_mount();

	return dir || mount ? dir : USUAL_MOUNT;
}

static int not_mounted(struct error *err)
{
	AUTO(mem) char *known = file_read(AT_FDCWD, "/proc/filesystems");

	if (known && !strstr(known, "\ttracefs\n")) {
		error_fill(err, ENOSYS, STATUS_FAILURE, "cannot trace: this kernel has no tracefs");
		return error_hint(err, "boot a kernel that was built with CONFIG_FTRACE");
	}
	error_fill(err, ENOENT, STATUS_FAILURE, "cannot trace: tracefs is not mounted");
	return error_hint(err, "mount it with 'sudo mount -t tracefs tracefs " USUAL_MOUNT "'");
}

int tracefs_open(struct tracefs *fs, const char *dir, struct error *err)
{
	*fs = TRACEFS_INIT;
	/* The kernel mounts tracefs on debugfs's tracing/ at the first access, so that comes last.
	 */
	fs->path = dir ? str_dup(dir) : find_mount() ?: search_mounts("debugfs", "/tracing");
	if (!fs->path)
		return not_mounted(err);
	fs->fd = open(fs->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fs->fd < 0 && errno == EACCES)
		return tracefs_error(fs, "open", "", err);
	if (fs->fd >= 0 && is_tracefs(fs->path) && tracefs_has(fs, "README"))
		return 0;
	if (fs->fd < 0)
		error_fill_errno(err, "cannot open %s", fs->path);
	else if (is_tracefs(fs->path) && !tracefs_has(fs, "trace"))
		return errno = EPERM, tracefs_error(fs, "use", "", err);
	else
		error_fill(err, EINVAL, STATUS_FAILURE, "%s is not the top of a tracefs", fs->path);
	return error_hint(err, "give --tracefs the mount point, such as " USUAL_MOUNT);
}

void tracefs_release(struct tracefs *fs)
{
	mem_release(&fs->path);
	fd_release(&fs->fd);
}

void tracefs_take_list(struct strings *names, char **list)
{
	for (char **name = list; name && *name; name++)
		strings_add(names, *name);
	tracefs_list_free(list);
	strings_sort_unique(names);
}

bool tracefs_has(const struct tracefs *fs, const char *path)
{
	return faccessat(fs->fd, path, F_OK, AT_EACCESS) == 0;
}

static bool is_in_user_namespace(void)
{
	AUTO(mem) char *map = file_read(AT_FDCWD, "/proc/self/uid_map");

	return map && !strstr(map, " 4294967295\n");
}

static int explain_refusal(int code, struct error *err)
{
	AUTO(mem) char *modes = file_read(AT_FDCWD, "/sys/kernel/security/lockdown");

	if (code == EPERM && modes && strstr(modes, "[confidentiality]")) {
		error_fill(err, code, STATUS_FAILURE,
			   "cannot trace: the kernel is in lockdown, which forbids tracefs");
		return error_hint(err,
				  "lockdown lasts until a reboot: boot with lockdown=integrity");
	}
	if (geteuid() != 0)
		return error_hint(err, "tracing needs root: run kft with sudo");
	if (is_in_user_namespace())
		return error_hint(err, "kft is root only in a user namespace: run it on the host");
	if (code == EPERM && !modes)
		return error_hint(err, "kft cannot check for lockdown without securityfs: "
				       "see 'dmesg | grep -i lockdown'");
	return error_hint(err,
			  "the kernel refused root: look for the reason in dmesg or the audit log");
}

int tracefs_error(const struct tracefs *fs, const char *verb, const char *path, struct error *err)
{
	int code = errno;

	error_fill_errno(err, "cannot %s %s%s%s", verb, fs->path, *path ? "/" : "", path);
	if (code == EACCES || code == EPERM)
		return explain_refusal(code, err);
	if (code == EROFS)
		return error_hint(err, "remount it with 'mount -o remount,rw %s'", fs->path);
	return -1;
}

char *tracefs_read(const struct tracefs *fs, const char *path, struct error *err)
{
	char *text = file_read_value(fs->fd, path);

	if (!text)
		tracefs_error(fs, "read", path, err);
	return text;
}

int tracefs_check_writable(const struct tracefs *fs, struct error *err)
{
	/* The open changes nothing, but checks permissions and lockdown as a write does. */
	AUTO(fd) int fd = openat(fs->fd, "tracing_on", O_WRONLY | O_CLOEXEC);

	return fd < 0 ? tracefs_error(fs, "write", "tracing_on", err) : 0;
}

int tracefs_check_functions(const struct tracefs *fs, struct error *err)
{
	AUTO(mem) char *enabled = file_read_value(AT_FDCWD, "/proc/sys/kernel/ftrace_enabled");

	if (!tracefs_has(fs, "set_ftrace_filter")) {
		error_fill(err, ENOSYS, STATUS_FAILURE,
			   "cannot trace functions: this kernel lacks CONFIG_DYNAMIC_FTRACE");
		return error_hint(err, "trace events with -e, or boot a kernel that has it");
	}
	if (enabled && str_eq(enabled, "0")) {
		error_fill(err, ENODEV, STATUS_FAILURE,
			   "cannot trace functions: kernel.ftrace_enabled is 0");
		return error_hint(err, "turn it on with 'sudo sysctl kernel.ftrace_enabled=1'");
	}
	return 0;
}
