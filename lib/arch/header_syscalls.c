#include "arch/syscall_names.h"

/* A number can have two names, and the last slot takes the numbers that are too high. */
#pragma GCC diagnostic ignored "-Woverride-init"
#define CALL(name, nr) [(nr) < SYSCALL_NAMES ? (nr) : SYSCALL_NAMES] = (name),

const syscall_names header_syscalls = {
#include "syscall_numbers.h"
};
