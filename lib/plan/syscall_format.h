/* Builds the format of a system call's entry record from the kernel's tracepoint for it. */
#pragma once

#include "kernel/kernel.h"
#include "syscall/numbers.h"

/* The kernel has its own names for some calls, such as newstat. */
const char *syscall_kernel_name(const char *name);
/* "syscalls:sys_enter_NAME" or the same for "exit", to free. */
char *syscall_event(const char *name, const char *end);

/*
 * Adds the format to the kernel's set. A call without a tracepoint gets six untyped arguments. So
 * does SYSCALL_NUMBERS - 1, which stands for all unknown calls.
 */
const struct format *syscall_declare(struct kernel *kernel, struct syscall_number call, bool is_32,
				     struct error *err);
/* The kernel's own format of the entry, or NULL. */
const struct format *syscall_kernel_format(struct kernel *kernel, const char *name);
