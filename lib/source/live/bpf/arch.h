/*
 * What differs between x86-64 and arm64 for the BPF programs. One object serves both: libbpf
 * answers IS_ARM64 as it loads, and the verifier removes the other branch.
 */
#pragma once

#include "source/live/bpf/kernel.h"

#define IS_ARM64 bpf_core_field_exists(((struct pt_regs *)0)->orig_x0)
#define TS_COMPAT 2	    /* x86: the call in progress is a 32-bit one */
#define PSR_MODE32_BIT 0x10 /* arm64: the program is a 32-bit one */

static __always_inline int is_32_bit_call(const struct task_struct *task,
					  const struct pt_regs *regs)
{
	if (IS_ARM64)
		return (regs->pstate & PSR_MODE32_BIT) != 0;
	return (MEMBER(task, thread_info.status) & TS_COMPAT) != 0;
}

/* Negative outside a system call. */
static __always_inline long call_number(const struct pt_regs *regs)
{
	if (IS_ARM64)
		return regs->syscallno;
	return (int)regs->orig_ax;
}

static __always_inline long call_result(const struct pt_regs *regs)
{
	if (!IS_ARM64)
		return (long)regs->ax;
	const __u64 result = regs->regs[0];

	return regs->pstate & PSR_MODE32_BIT ? (int)result : (long)result;
}

/* Until just before a call's exit, the result's register holds -ENOSYS, or the first argument. */
static __always_inline int is_in_call(const struct pt_regs *regs)
{
	if (call_number(regs) < 0)
		return 0;
	if (IS_ARM64)
		return regs->regs[0] == regs->orig_x0;
	return (long)regs->ax == -ENOSYS;
}

static __always_inline void read_arguments(__u64 *args, const struct pt_regs *regs, int is_32)
{
	if (IS_ARM64) {
		const __u64 mask = is_32 ? ~0U : ~0ULL;

		args[0] = regs->orig_x0 & mask;
		args[1] = regs->regs[1] & mask;
		args[2] = regs->regs[2] & mask;
		args[3] = regs->regs[3] & mask;
		args[4] = regs->regs[4] & mask;
		args[5] = regs->regs[5] & mask;
		return;
	}
	const __u64 bx = regs->bx, cx = regs->cx, dx = regs->dx, si = regs->si, di = regs->di;
	const __u64 bp = regs->bp, r8 = regs->r8, r9 = regs->r9, r10 = regs->r10;

	args[0] = is_32 ? (__u32)bx : di;
	args[1] = is_32 ? (__u32)cx : si;
	args[2] = is_32 ? (__u32)dx : dx;
	args[3] = is_32 ? (__u32)si : r10;
	args[4] = is_32 ? (__u32)di : r8;
	args[5] = is_32 ? (__u32)bp : r9;
}
