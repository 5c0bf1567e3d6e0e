/*
 * The static program is linked with this in place of dlopen(), with which libtraceevent would load
 * its plugins, and libdw debuginfod. They would bring in the server's own C library, which need not
 * be one that the program's can work with.
 */
#include <stddef.h>

void *load_nothing(const char *path, int flags) __asm__("__wrap_dlopen");

void *load_nothing(const char *path, int flags)
{
	(void)path;
	(void)flags;
	return NULL;
}
