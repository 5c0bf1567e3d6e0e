/* The memory that kft finds free, and how a run is fitted to it. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plan/budget.h"
#include "unit.h"

#define MB ((uint64_t)1 << 20)

static int remove_entry(const char *path, const struct stat *metadata, int kind, struct FTW *walk)
{
	(void)metadata;
	(void)kind;
	(void)walk;
	return remove(path);
}

/* `files` has pairs of a path and its text, and ends with NULL. */
static struct free_memory free_memory_with(const char *const *files)
{
	char root[] = P_tmpdir "/kft-unit-XXXXXX";

	CHECK(mkdtemp(root));
	for (; *files; files += 2) {
		AUTO(mem) char *path = str_format("%s/%s", root, files[0]);

		for (char *slash = path + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}
		AUTO(fd) int fd = creat(path, 0600);

		CHECK_INT(fd_write_all(fd, files[1], strlen(files[1])), 0);
	}
	struct free_memory memory = free_memory_read(root);

	CHECK_INT(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
	return memory;
}

TEST(free_memory_is_under_the_tightest_cgroup_less_what_cannot_be_reclaimed)
{
	struct free_memory memory = free_memory_with((const char *const[]){
		"proc/meminfo", "MemTotal: 9 kB\nMemAvailable:    2048 kB\n", "proc/self/cgroup",
		"0::/a/b\n", "sys/fs/cgroup/a/b/memory.max", "9000\n", "sys/fs/cgroup/a/memory.max",
		"max\n", "sys/fs/cgroup/a/memory.high", "5000\n", "sys/fs/cgroup/a/memory.current",
		"4000\n", "sys/fs/cgroup/a/memory.stat",
		"anon 1\ninactive_file 200\nactive_file 30\n", NULL});

	CHECK_INT(memory.machine, 2 * MB);
	CHECK_INT(memory.cgroup, 1230);
}

TEST(free_memory_finds_a_containers_own_version_1_cgroup)
{
	struct free_memory memory = free_memory_with((const char *const[]){
		"proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/1\n0::/\n",
		"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n",
		"sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n", NULL});

	CHECK(memory.machine == UINT64_MAX);
	CHECK_INT(memory.cgroup, 6000);
}

struct fitting {
	struct spec spec;
	struct resolved_spec resolved;
	struct error err;
};

static int fit(struct fitting *run, int cpus, uint64_t machine_mb, uint64_t cgroup_mb)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;

	kernel.machine.page_size = 4096;
	for (int cpu = 0; cpu < cpus; cpu++) {
		vec_push(&kernel.cpus, cpu);
		vec_push(&kernel.possible_cpus, cpu);
	}
	run->spec.tracer = TRACER_FUNCTION;
	return resolve_budget(&run->resolved, &kernel, &run->spec,
			      (struct free_memory){machine_mb * MB, cgroup_mb * MB}, &run->err);
}

TEST(default_buffers_shrink_with_more_cpus_and_less_memory)
{
	struct fitting run = {0};

	CHECK_INT(fit(&run, 2, 8192, 8192), 0);
	CHECK_INT(run.resolved.buffer_size, 8 * MB);
	CHECK_INT(run.resolved.stack_buffer_size, 32 * MB);
	CHECK_INT(fit(&run, 256, 65536, 65536), 0);
	CHECK_INT(run.resolved.buffer_size, MB);
	CHECK_INT(run.resolved.task_buffer_size, MB / 4);
	CHECK_INT(fit(&run, 256, 65536, 256), 0);
	CHECK_INT(run.resolved.buffer_size, MB / 8);
}

TEST(a_run_that_cannot_fit_is_refused_with_a_size_that_does)
{
	struct fitting run = {.spec.buffer_size = UINT64_MAX};

	CHECK_INT(fit(&run, 4, 65536, 128), -1);
	run.spec.buffer_size = 64 * MB;
	CHECK_INT(fit(&run, 4, 65536, 128), -1);
	CHECK(str_ends(run.err.message, "128 MB of free memory in its cgroup"));
	CHECK_STR(run.err.hint, "each of 4 CPUs has its own buffers: -m 8M fits");
	run.spec.buffer_size = 8 * MB;
	CHECK_INT(fit(&run, 4, 65536, 128), 0);
	/* A new instance starts with 352 MB here, whatever its size will be. */
	CHECK_INT(fit(&run, 256, 400, 400), -1);
	CHECK_STR(run.err.hint, "free some memory first");
}
