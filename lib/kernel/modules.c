#include "kernel/modules.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"

bool module_is_loaded(const char *name)
{
	AUTO(mem) char *path = str_format("/sys/module/%s/initstate", name);

	return access(path, F_OK) == 0;
}

bool module_is_installed(const char *name)
{
	struct utsname system;

	uname(&system);
	AUTO(mem) char *path = str_format("/lib/modules/%s/modules.dep", system.release);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);

	/* Each line starts like "kernel/drivers/md/dm-crypt.ko.xz:". */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		*strchrnul(line, ':') = '\0';
		char *file = basename(line);

		*strchrnul(file, '.') = '\0';
		for (char *dash = file; (dash = strchr(dash, '-'));)
			*dash = '_';
		if (*file && str_eq(file, name))
			return true;
	}
	return false;
}

uint64_t modules_signature(void)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/modules");
	uint64_t signature = 0;

	/* "NAME SIZE USES USERS STATE ADDRESS": the middle two change all the time. */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		int column = 0;

		for (char *word; (word = strsep(&line, " ")); column++)
			if (column != 2 && column != 3)
				signature = signature * 31 + hash_bytes(word, strlen(word));
	}
	return signature;
}
