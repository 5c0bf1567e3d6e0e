/* The program for system calls again, for older kernels; see BASIC_BPF in kernel.h. */
#define BASIC_BPF
#include "source/live/bpf/syscalls.c" /* NOLINT(bugprone-suspicious-include) */
