#include "kernel/kallsyms.h"

#include "base/file.h"

int kallsyms_load(struct symbols *symbols, struct error *err)
{
	char *text = file_read(AT_FDCWD, "/proc/kallsyms");

	*symbols = (struct symbols){0};
	if (!text) {
		error_fill_errno(err, "cannot read /proc/kallsyms");
		return error_hint(err, "kft needs /proc, and a kernel with CONFIG_KALLSYMS");
	}
	symbols_parse(symbols, text);
	if (symbols->len)
		return 0;
	error_fill(err, EPERM, STATUS_FAILURE,
	           "cannot name kernel functions: /proc/kallsyms hides their addresses");
	return error_hint(err, "run as root, after 'sudo sysctl kernel.kptr_restrict=1'");
}
