/*
 * A system call's parameters. Its entry point takes only a struct pt_regs, so their names and types
 * come from its tracepoint.
 */
#pragma once

#include "probe/prober.h"
#include "probe/types.h"

struct syscall_parameter {
	const char *name; /* lasts as long as the kernel's formats */
	struct ktype type;
	int64_t offset; /* in struct pt_regs */
};

struct syscall_parameters {
	VEC(struct syscall_parameter);
};

/* `name` is "sys_NAME". */
int syscall_parameters_find(struct syscall_parameters *parameters, struct prober *prober,
			    const char *name, struct error *err);
void syscall_parameters_release(struct syscall_parameters *parameters);
