/* The names of system calls by number, for arch.c. */
#pragma once

#include "arch/arch.h"

extern const syscall_names x86_64_syscalls, i386_syscalls, arm64_syscalls, arm_syscalls;
/* Those in the headers that kft was built with, for an architecture that has no table here. */
extern const syscall_names header_syscalls;
