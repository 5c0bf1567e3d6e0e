#include "kernel/kernel.h"

#include <pthread.h>
#include <stdio.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/units.h"
#include "kernel/kallsyms.h"
#include "kernel/modules.h"

int kernel_list_cpus(const char *which, struct ints *cpus, struct error *err)
{
	AUTO(mem) char *path = str_format("/sys/devices/system/cpu/%s", which);
	AUTO(mem) char *list = file_read_value(AT_FDCWD, path);

	if (!list)
		return error_errno(err, "cannot read %s", path);
	return parse_int_list(list, 0, INT16_MAX, true, cpus, err);
}

/* A 32-bit kft may run on a 64-bit kernel, so the size of `long` comes from header_page. */
static int read_machine(struct kernel *kernel, struct error *err)
{
	AUTO(mem) char *header = tracefs_read(&kernel->fs, "events/header_page", err);

	if (!header)
		return -1;
	const char *commit = strstr(header, " commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;

	kernel->machine = (struct machine){
		.big_endian = HOST_BIG_ENDIAN,
		.long_size = size && str_starts(size, "size:4") ? 4 : 8,
		.page_size = (uint32_t)getpagesize(),
		.arch = host_arch,
	};
	kernel->formats = formats_new(&kernel->machine);
	return 0;
}

int kernel_open(struct kernel *kernel, const char *tracefs_dir, struct error *err)
{
	*kernel = KERNEL_INIT;
	if (tracefs_open(&kernel->fs, tracefs_dir, err) < 0 || read_machine(kernel, err) < 0)
		return -1;
	if (!(kernel->readme = tracefs_read(&kernel->fs, "README", err)) ||
	    kernel_list_cpus("online", &kernel->cpus, err) < 0)
		return -1;
	return kernel_list_cpus("possible", &kernel->possible_cpus, err);
}

struct symbols_job {
	struct symbols *symbols;
	struct error err;
	int result;
};

static void *load_symbols(void *context)
{
	struct symbols_job *job = context;

	job->result = kallsyms_load(job->symbols, &job->err);
	return NULL;
}

static int load_functions(struct kernel *kernel, struct error *err)
{
	if (!kernel->functions.text && functions_load(&kernel->functions, &kernel->fs, err) < 0)
		return -1;
	functions_index(&kernel->functions);
	return 0;
}

/* The kernel is slow to print either list, so two threads read them in parallel. */
int kernel_load_functions(struct kernel *kernel, bool with_symbols, struct error *err)
{
	struct symbols_job job = {.symbols = &kernel->symbols};
	pthread_t thread;

	kernel->modules = kernel->modules ?: modules_snapshot();
	if (!with_symbols || kernel->symbols.len)
		return kallsyms_check(err) < 0 ? -1 : load_functions(kernel, err);
	errno = pthread_create(&thread, NULL, load_symbols, &job);
	if (errno)
		return error_errno(err, "cannot start a thread");
	int result = load_functions(kernel, err);

	pthread_join(thread, NULL);
	if (result == 0 && job.result < 0)
		*err = job.err;
	return result < 0 ? result : job.result;
}

void kernel_release(struct kernel *kernel)
{
	tracefs_release(&kernel->fs);
	ints_release(&kernel->cpus);
	ints_release(&kernel->possible_cpus);
	if (kernel->formats)
		formats_free(kernel->formats);
	dict_release_values(&kernel->decodings);
	kernel_types_release(&kernel->types);
	functions_release(&kernel->functions);
	symbols_release(&kernel->symbols);
	free(kernel->modules);
	free(kernel->readme);
}

bool kernel_has_option(const struct kernel *kernel, const char *option)
{
	AUTO(mem) char *path = str_format("options/%s", option);

	return tracefs_has(&kernel->fs, path);
}

bool kernel_has_tracer(const struct kernel *kernel, const char *tracer)
{
	AUTO(strings) struct strings tracers = {0};

	tracefs_take_list(&tracers, tracefs_tracers(kernel->fs.path));
	return strings_has(&tracers, tracer);
}
