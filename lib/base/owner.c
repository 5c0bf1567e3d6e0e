#include "base/owner.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

/* Returns -1, which fchown() ignores, unless kft runs as root under sudo. */
static uid_t sudo_id(const char *variable)
{
	const char *text = geteuid() ? NULL : getenv(variable);
	struct error ignored;
	int id;

	return text && parse_int(text, 0, INT32_MAX, &id, &ignored) == 0 ? (uid_t)id : (uid_t)-1;
}

static bool is_trusted(uid_t user)
{
	return user == 0 || user == geteuid() || user == sudo_id("SUDO_UID");
}

int owner_check_output(const char *path, struct error *err)
{
	AUTO(mem) char *copy = str_dup(path);
	struct stat file, folder;

	if (lstat(path, &file) < 0)
		return O_NOFOLLOW;
	bool is_link = S_ISLNK(file.st_mode);

	if (is_trusted(file.st_uid) ||
	    (!is_link && stat(dirname(copy), &folder) == 0 && !(folder.st_mode & S_IWOTH)))
		return is_link ? 0 : O_NOFOLLOW;
	error_fill(err, EACCES, STATUS_FAILURE, "cannot write %s: it is another user's %s", path,
		   is_link ? "symbolic link" : "file, in a folder that all can write");
	return error_hint(err, "remove it, or give another name");
}

void owner_give(int fd)
{
	/* Ignore failure, because some file systems do not support owners. */
	if (sudo_id("SUDO_UID") != (uid_t)-1)
		(void)!fchown(fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID"));
}
