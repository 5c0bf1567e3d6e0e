/* What stands in for the values that a trace's text does not have. No view shows these. */
#pragma once

#include "base/base.h"

/* The system of an event that kft cannot place. A filter finds it by its name alone. */
#define UNKNOWN_SYSTEM "unknown"
/* Functions that have only a name are given addresses from here on, where no code can be. */
#define STAND_IN_ADDRESSES UINT64_C(0xfeed000000000000)

static inline bool is_stand_in_address(uint64_t addr)
{
	return addr >> 48 == STAND_IN_ADDRESSES >> 48;
}

/* 0 for a stand-in. */
static inline uint64_t real_address(uint64_t addr)
{
	return is_stand_in_address(addr) ? 0 : addr;
}

/* System calls with only a name are given numbers from here on, below any that a kernel has. */
#define STAND_IN_SYSCALLS (-0x5eed0000)

static inline bool is_stand_in_syscall(int nr)
{
	return nr >> 16 == STAND_IN_SYSCALLS >> 16;
}

/* The id of whatever ran on that CPU, where the text does not say. */
static inline int unknown_tid(int cpu)
{
	return -1 - cpu;
}

static inline bool is_unknown_tid(int tid)
{
	return tid < 0;
}

/* -1 for a stand-in. */
static inline int real_tid(int tid)
{
	return is_unknown_tid(tid) ? -1 : tid;
}
