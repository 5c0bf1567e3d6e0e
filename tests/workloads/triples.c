/*
 * triples COUNT [LIBRARY]
 *
 * Calls triple(1) to triple(COUNT), which return minus three times as much, and after each the C
 * library's sched_getaffinity(), which has two versions. With LIBRARY, which is this file built as
 * libtriples.so, it calls the triple() there in place of its own.
 */
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

int triple(int value);

int triple(int value)
{
	return -3 * value;
}

int main(int argc, char **argv)
{
	/* The compiler cannot see through this, so each call is made. */
	int (*volatile function)(int) = triple;
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	cpu_set_t cpus;

	if (argc > 2)
		function = dlsym(dlopen(argv[2], RTLD_NOW), "triple");
	for (int i = 1; i <= count; i++)
		if (!function || function(i) != -3 * i ||
		    sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
			return 1;
	return 0;
}
