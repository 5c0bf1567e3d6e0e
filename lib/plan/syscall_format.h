/* Makes the event format of a call's entry record, from the running kernel's own for that call. */
#pragma once

#include "kernel/kernel.h"
#include "syscall/numbers.h"

/* The kernel has its own names for some calls, such as newstat. */
const char *syscall_kernel_name(const char *name);
/* "syscalls:sys_enter_NAME" or the same for "exit", to free. */
char *syscall_event(const char *name, const char *end);

/*
 * Adds the format to the kernel's set. A call that the kernel does not describe gets six plain
 * words. So does the number SYSCALL_NUMBERS - 1, which stands for those that have no name.
 */
const struct format *syscall_declare(struct kernel *kernel, struct syscall_number call, bool is_32,
				     struct error *err);
/* The kernel's own format of the entry, or NULL. */
const struct format *syscall_kernel_format(struct kernel *kernel, const char *name);
