/*
 * The members of the kernel's types that the program reads. libbpf finds their offsets in the
 * running kernel's BTF, so their order here means nothing.
 */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define CLONE_THREAD 0x10000
#define PF_KTHREAD 0x200000
#define EINTR 4
#define EEXIST 17
#define ENOSYS 38
#define ERESTART_RESTARTBLOCK 516
#define MAX_ERRNO 4095
#define NAME_MAX 255
/* A compiler barrier: the verifier knows bounds only for the register that was compared. */
#define KEEP(value) asm volatile("" : "+r"(value))

/*
 * The program for system calls is also built with BASIC_BPF, for kernels that lack task storage,
 * atomic bit operations, pointers as arguments of global functions, or a typed pointer to the
 * current task. Read a member of anything reached from that task with MEMBER().
 */
#ifdef BASIC_BPF
#define CURRENT_TASK ((struct task_struct *)bpf_get_current_task())
#define MEMBER(pointer, member) BPF_CORE_READ(pointer, member)
#else
#define CURRENT_TASK ((struct task_struct *)bpf_get_current_task_btf())
#define MEMBER(pointer, member) ((pointer)->member)
#endif

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

/* Of x86, and then of arm64. arch.h picks. */
struct pt_regs {
	unsigned long bx, cx, dx, si, di, bp, r8, r9, r10, ax, orig_ax;
	__u64 regs[31], pstate, orig_x0;
	__s32 syscallno;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned long i_ino;
};

struct qstr {
	__u64 hash_len;
	const unsigned char *name;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct mm_struct {
	unsigned long start_stack, arg_start, env_end;
};

struct linux_binprm {
	const char *filename, *interp, *fdpath;
};

struct thread_info {
	__u32 status;
	__u64 preempt_count;
	__u32 cpu;
};

struct signal_struct {
	struct {
		int counter;
	} live;
	int group_exit_code;
	unsigned int flags;
};

struct kernel_siginfo {
	int si_code;
	union {
		struct {
			int _pid;
		} _kill;
		struct {
			void *_addr;
		} _sigfault;
	} _sifields;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_subsys_state self; /* always the first member */
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct task_struct {
	struct css_set *cgroups;
	struct thread_info thread_info;
	int pid, tgid, exit_code;
	unsigned int cpu; /* before it moved to thread_info */
	unsigned int flags;
	unsigned short migration_disabled;
	char comm[16];
	__u64 start_time;
	struct task_struct *group_leader;
	struct signal_struct *signal;
	struct files_struct *files;
	struct mm_struct *mm;
};

struct pcpu_hot {
	int preempt_count;
};

struct bpf_iter__task {
	struct task_struct *task;
};

#pragma clang attribute pop
