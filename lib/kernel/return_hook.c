#include "kernel/return_hook.h"

#include <linux/hw_breakpoint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/arch.h"

struct perf_event_attr return_hook_event(uint64_t address)
{
	return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
					.size = sizeof(struct perf_event_attr),
					.bp_type = HW_BREAKPOINT_X,
					.bp_addr = address,
					.bp_len = host_arch->breakpoint_size,
					.disabled = 1,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_REGS_INTR,
					.sample_regs_intr = host_arch->perf_result};
}

uint64_t return_hook_find(const struct kernel *kernel)
{
	const struct symbol *hook = symbols_by_name(&kernel->symbols, "return_to_handler");

	if (!hook || !hook->addr || !host_arch->perf_result)
		return 0;
	struct perf_event_attr attr = return_hook_event(hook->addr);

	/* Debuggers may hold all of a CPU's debug registers, and a container may forbid perf. */
	vec_each(cpu, &kernel->cpus) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, -1, *cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return 0;
		close(fd);
	}
	return hook->addr;
}
