/* Rules that tell the BPF program what to copy for each system call. Shared with that program. */
#pragma once

#include "format/syscall_record.h"

#define MAX_FETCHES 8
#define MAX_FETCH_SIZE 4096 /* bytes per piece */
#define MAX_STRINGS 128	    /* per argv */
#define MAX_IOVECS 8
#define MAX_MESSAGES 4
#define MAX_ADDRESS 128
#define MAX_CONTROL 256

enum fetch_how {
	FETCH_NOTHING,
	FETCH_FILE,	/* the path of a file descriptor */
	FETCH_STRING,	/* up to `most` bytes */
	FETCH_STRINGS,	/* a NULL-terminated array of strings */
	FETCH_FIXED,	/* `size` bytes */
	FETCH_COUNTED,	/* elements of `size` bytes; at the exit, capped by the result */
	FETCH_ALL,	/* like FETCH_COUNTED, but not capped by the result */
	FETCH_BITS,	/* the count is in bits */
	FETCH_ROOM,	/* copies nothing; saves the buffer size at word `size` for the exit */
	FETCH_SIZED,	/* the count is behind a pointer, and capped by FETCH_ROOM */
	FETCH_IOVECS,	/* with up to `most` bytes of each */
	FETCH_MESSAGE,	/* a msghdr, with up to `most` bytes of each iovec */
	FETCH_MESSAGES, /* an array of mmsghdr, likewise */
};

enum fetch_when {
	AT_ENTRY = 1 << 0,
	AT_SUCCESS = 1 << 1,
	AT_POSITIVE = 1 << 2, /* at an exit with a result above 0 */
	AT_INTERRUPT = 1 << 3,
};

struct fetch {
	__u8 how;
	__u8 when;
	__u8 arg;
	__u8 count_arg;
	__u16 size;
	__u16 most; /* bytes */
};

enum rule_flags {
	RULE_EXECS = 1 << 0,
	RULE_DESTROYS = 1 << 1, /* its arguments cannot be read at the exit */
};

struct syscall_rule {
	__u16 type; /* the entry record's event ID; 0 if the call is not traced */
	__u8 arg_count;
	__u8 flags;
	__u32 fetch_count;
	struct fetch fetches[MAX_FETCHES];
};
