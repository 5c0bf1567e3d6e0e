#include "kernel/kallsyms.h"

#include <unistd.h>

#include "base/file.h"

#define KALLSYMS "/proc/kallsyms"

/* Takes ownership of `text`, which is NULL if reading failed. */
static int parse(struct symbols *symbols, char *text, struct error *err)
{
	*symbols = (struct symbols){0};
	if (!text) {
		error_fill_errno(err, "cannot read " KALLSYMS);
		if (err->code != ENOENT)
			return -1;
		return error_hint(err, access("/proc/version", F_OK) < 0
					       ? "mount /proc"
					       : "boot a kernel that has CONFIG_KALLSYMS");
	}
	symbols_parse(symbols, text);
	if (symbols->len)
		return 0;
	error_fill(err, EPERM, STATUS_FAILURE,
		   "cannot name kernel functions: " KALLSYMS " hides their addresses");
	AUTO(mem) char *level = file_read_value(AT_FDCWD, "/proc/sys/kernel/kptr_restrict");

	if (level && str_eq(level, "2"))
		return error_hint(
			err, "kernel.kptr_restrict is 2: run 'sudo sysctl kernel.kptr_restrict=1'");
	return error_hint(err,
			  geteuid() ? "run kft with sudo"
				    : "reading them needs CAP_SYSLOG in the host's user namespace");
}

int kallsyms_load(struct symbols *symbols, struct error *err)
{
	return parse(symbols, file_read(AT_FDCWD, KALLSYMS), err);
}

int kallsyms_check(struct error *err)
{
	AUTO(symbols) struct symbols first = {0};
	AUTO(fd) int fd = open(KALLSYMS, O_RDONLY | O_CLOEXEC);
	char start[4096];
	ssize_t len = fd < 0 ? -1 : read(fd, start, sizeof(start));

	return parse(&first, len < 0 ? NULL : str_ndup(start, (size_t)len), err);
}
