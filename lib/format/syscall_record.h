/*
 * The records of system calls, as the BPF program writes them and recordings keep them. Each kind
 * of call has an event format of its own, so a recording names and types the calls that it has.
 */
#pragma once

#include <linux/types.h>

#define ENTRY_PREFIX "sys_"
#define ENTRY_PREFIX_32 "sys32_"
/* The name used for an unknown system call number. */
#define SYSCALL_UNKNOWN "unknown"

enum {
	SYSCALL_NUMBERS = 512,	     /* for each ABI; the last stands for all higher ones */
	SYSCALL_TYPE_ENTRY = 0xf800, /* plus the number, plus SYSCALL_NUMBERS for a 32-bit call */
	SYSCALL_TYPE_EXIT = SYSCALL_TYPE_ENTRY + 2 * SYSCALL_NUMBERS,
	SYSCALL_TYPE_MORE, /* the start of data that is too long for the record after it */
	SIGNAL_TYPE_DELIVERED,
	SIGNAL_TYPE_PROCESS_END,
};

enum syscall_record_flags {
	RECORD_LATE = 1 << 0,	    /* the entry was missed, and was written at the exit */
	RECORD_HELD = 1 << 1,	    /* the entry was delayed to the exit by PIECE_AGE */
	RECORD_TRACEPOINT = 1 << 2, /* from ftrace, which may lose any record */
	RECORD_FOUND = 1 << 3,	/* the call was in progress at the start, or with RECORD_AT_END */
	RECORD_AT_END = 1 << 4, /* of the run; this entry replaces any that the call has had */
};

/* A record's header. The arguments or the result follow, 8 bytes each, and then the data. */
struct syscall_record {
	__u16 type;
	__u8 common_flags;
	__u8 preempt_count;
	__s32 tid;
	__s32 nr;
	__u16 flags;
	__u16 data_len;
};

/* The data is a sequence of pieces, with no padding. Those of one argument are together. */
struct piece {
	__u8 arg;
	__u8 kind; /* may have PIECE_CUT or PIECE_UNREADABLE set */
	__u16 len; /* of the bytes that follow */
};

enum piece_kind {
	PIECE_MEMORY,	 /* what the argument points at; a string has no NUL */
	PIECE_VECTOR,	 /* an array of iovecs; or, with no bytes, the end of a list of strings */
	PIECE_ITEM,	 /* the data of one iovec, or one string */
	PIECE_ADDRESS,	 /* a message's msg_name */
	PIECE_CONTROL,	 /* a message's msg_control */
	PIECE_FILE,	 /* a struct file_head, then the names on its path, last first, with NULs */
	PIECE_SAME_FILE, /* as the task's last PIECE_FILE in the slot of this descriptor */
	PIECE_AGE,	 /* nanoseconds, in 8 bytes */
	PIECE_KIND_MASK = 0x0f,

	PIECE_CUT = 0x10,
	PIECE_UNREADABLE = 0x20,
};

enum {
	SENDER_KERNEL = 0,
	SENDER_UNKNOWN = -1, /* the signal was sent before the trace began */
};

struct signal_origin {
	__s32 sig;
	__s32 code;   /* si_code */
	__s32 sender; /* the process that called kill() or the like, or a SENDER_ value */
	char sender_comm[16];
};

/* A signal that a thread takes, or the end of its process. These count as records of tasks. */
struct signal_record {
	__u16 type;
	__u8 common_flags;
	__u8 preempt_count;
	__s32 tid;
	struct signal_origin origin; /* zeros for a process that exits */
	__s32 pid;
	union {
		__u64 addr; /* of a fault */
		struct {
			__u32 exit_code;
			__u32 core_dumped;
			char comm[16];
		};
	};
};

/* A descriptor's slot is its number modulo this. */
#define FILE_SLOTS 16

struct file_head {
	__u64 inode;
	__u32 magic; /* of its file system */
	__u32 flags;
};

enum file_flags {
	FILE_DELETED = 1 << 0,
	FILE_PATHLESS = 1 << 1, /* a socket, a pipe or the like, which has no path */
};
