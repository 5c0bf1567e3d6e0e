#include "kernel/modules.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"

bool module_is_loaded(const char *name)
{
	AUTO(mem) char *path = str_format("/sys/module/%s/initstate", name);

	return access(path, F_OK) == 0;
}

/* The path of a module that `list` has, for the caller to free; or NULL. */
static char *find_listed(const char *list, const char *name)
{
	struct utsname system;

	uname(&system);
	AUTO(mem) char *path = str_format("/lib/modules/%s/%s", system.release, list);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);

	/* Each line starts like "kernel/drivers/md/dm-crypt.ko.xz:". */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		*strchrnul(line, ':') = '\0';
		AUTO(mem) char *file = str_dup(basename(line));

		*strchrnul(file, '.') = '\0';
		for (char *dash = file; (dash = strchr(dash, '-'));)
			*dash = '_';
		if (*file && str_eq(file, name))
			return str_format("/lib/modules/%s/%s", system.release, line);
	}
	return NULL;
}

static bool is_listed(const char *list, const char *name)
{
	AUTO(mem) char *path = find_listed(list, name);

	return path;
}

char *module_file(const char *name)
{
	return find_listed("modules.dep", name);
}

bool module_is_installed(const char *name)
{
	return is_listed("modules.dep", name);
}

bool module_is_built_in(const char *name)
{
	return is_listed("modules.builtin", name);
}

char *modules_snapshot(void)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/modules");
	struct buf now = {0};

	/* Of "NAME SIZE USES USERS STATE ADDRESS", USES and USERS change all the time. */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		int column = 0;

		for (char *word; (word = strsep(&line, " ")); column++)
			if (column != 2 && column != 3)
				buf_printf(&now, "%s ", word);
	}
	return buf_detach(&now);
}

bool modules_changed(const char *snapshot)
{
	AUTO(mem) char *now = modules_snapshot();

	return !snapshot || !str_eq(now, snapshot);
}
