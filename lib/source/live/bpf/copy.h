/*
 * Copies the memory that a system call's arguments refer to into the current record. The verifier
 * checks a global function once, but a static one at every call site, so functions called in loops
 * are global. It assumes that their pointer arguments may be NULL, hence the checks.
 */
#pragma once

#include "source/live/bpf/state.h"

/* Stop copying an argv at this record size, to leave room for the other arguments. */
#define STRINGS_END 16384
#define MAX_PATH_DEPTH 64
#define MAX_FD_DIGITS 10

static __always_inline void end_piece(struct scratch *s, struct piece *piece, __u32 kind, __u64 len)
{
	*piece = (struct piece){(__u8)s->arg, (__u8)kind, (__u16)len};
	s->len += sizeof(*piece) + (__u32)len;
	s->faulted |= kind & PIECE_UNREADABLE;
}

/* Returns NULL if the record is full. Otherwise there is room for the largest piece. */
static __always_inline struct piece *next_piece(struct scratch *s)
{
	__u64 at = s->len;

	KEEP(at);
	return at > MAX_RECORD ? NULL : (struct piece *)(s->record + at);
}

__noinline int put_memory(scratch_ref scratch, __u32 kind, __u64 from, __u64 len, __u64 most)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct piece *piece = s ? next_piece(s) : NULL;

	if (!piece)
		return -1;
	if (len > most) {
		len = most;
		kind |= PIECE_CUT;
	}
	KEEP(len);
	if (len > MAX_FETCH_SIZE)
		return -1;
	if (len && bpf_probe_read_user(piece + 1, (__u32)len, (void *)from) < 0) {
		end_piece(s, piece, (kind & PIECE_KIND_MASK) | PIECE_UNREADABLE, 0);
		return -1;
	}
	end_piece(s, piece, kind, len);
	return 0;
}

/* Returns its length, or -1. */
__noinline int put_string(scratch_ref scratch, __u32 kind, __u64 from, __u64 most)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct piece *piece = s ? next_piece(s) : NULL;

	if (!piece || most > MAX_FETCH_SIZE)
		return -1;
	long len = bpf_probe_read_user_str(piece + 1, (__u32)most + 2, (void *)from);

	if (len < 0) {
		end_piece(s, piece, kind | PIECE_UNREADABLE, 0);
		return -1;
	}
	/* `len` includes the NUL, except that some kernels return 0 for an empty string. */
	len -= len > 0;
	end_piece(s, piece, (__u64)len > most ? kind | PIECE_CUT : kind, MIN((__u64)len, most));
	return (int)len;
}

static __always_inline long read_word(const struct scratch *s, __u64 *word, __u64 base, __u64 index)
{
	*word = 0;
	return bpf_probe_read_user(word, s->word == 4 ? 4 : 8, (void *)(base + index * s->word));
}

/* Returns 0 to continue, 1 at the end of the list, or -1 if it is cut or unreadable. */
__noinline int put_listed_string(scratch_ref scratch, __u64 list, __u32 index)
{
	struct scratch *s = SCRATCH_OF(scratch);
	__u64 string;

	if (!s)
		return 1;
	__u32 mark = read_word(s, &string, list, index) < 0 ? PIECE_UNREADABLE : 0;

	if (string && (index == MAX_STRINGS || s->len > STRINGS_END))
		mark = PIECE_CUT;
	if (mark || !string) {
		put_memory(REF(s), PIECE_VECTOR | mark, 0, 0, 0);
		return mark ? -1 : 1;
	}
	put_string(REF(s), PIECE_ITEM, string, MAX_FETCH_SIZE);
	return 0;
}

__noinline int put_strings(scratch_ref scratch, __u64 list)
{
	struct scratch *s = SCRATCH_OF(scratch);

	for (__u32 i = 0; i <= MAX_STRINGS; i++)
		if (put_listed_string(REF(s), list, i))
			break;
	return 0;
}

/* Copies the next of the consecutive strings at s->left. Returns 1 to continue. */
__noinline int put_next_string(scratch_ref scratch)
{
	struct scratch *s = SCRATCH_OF(scratch);
	int len = s && s->len <= STRINGS_END
			  ? put_string(REF(s), PIECE_ITEM, s->left, MAX_FETCH_SIZE)
			  : -1;

	if (len < 0 || len > MAX_FETCH_SIZE)
		return 0;
	s->left += (__u64)len + 1;
	return 1;
}

/* After an exec the old memory is gone, so read argv from the new stack. */
__noinline int put_new_strings(scratch_ref scratch)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct task_struct *task = CURRENT_TASK;
	struct mm_struct *mm = MEMBER(task, mm);
	__u32 argc = 0, kind = PIECE_VECTOR;

	if (!s || bpf_probe_read_user(&argc, sizeof(argc), (void *)MEMBER(mm, start_stack)) < 0)
		return 0;
	s->left = MEMBER(mm, arg_start);
	for (__u32 i = 0; i < MAX_STRINGS && i < argc && kind == PIECE_VECTOR; i++)
		kind |= put_next_string(REF(s)) ? 0 : PIECE_CUT;
	return put_memory(REF(s), argc > MAX_STRINGS ? kind | PIECE_CUT : kind, 0, 0, 0);
}

/* On the new stack, the path follows the environment. It may be /dev/fd/N or /dev/fd/N/PATH. */
__noinline int put_new_path(scratch_ref scratch, __u32 has_fd_path, __u64 most)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct task_struct *task = CURRENT_TASK;
	struct mm_struct *mm = MEMBER(task, mm);
	__u64 at = MEMBER(mm, env_end);
	char byte = has_fd_path ? '0' : '\0';

	at += has_fd_path ? sizeof("/dev/fd/") - 1 : 0;
	for (int i = 0; i <= MAX_FD_DIGITS && byte && byte != '/'; i++) {
		bpf_probe_read_user(&byte, 1, (void *)at);
		at += byte != '\0';
	}
	return put_string(REF(s), PIECE_MEMORY, at, most);
}

__noinline int put_iovec(scratch_ref scratch, __u64 at, __u64 most)
{
	struct scratch *s = SCRATCH_OF(scratch);
	__u64 base, len;

	if (!s)
		return 0;
	read_word(s, &base, at, 0);
	read_word(s, &len, at, 1);
	len = MIN(len, s->left);
	s->left -= len;
	return put_memory(REF(s), PIECE_ITEM, base, len, most);
}

__noinline int put_iovecs(scratch_ref scratch, __u64 at, __u64 count, __u64 most)
{
	struct scratch *s = SCRATCH_OF(scratch);

	if (!s)
		return 0;
	__u64 size = 2 * (__u64)s->word;

	if (put_memory(REF(s), PIECE_VECTOR, at, MIN(count, MAX_IOVECS + 1) * size,
		       MAX_IOVECS * size))
		return 0;
	for (__u64 i = 0; i < MAX_IOVECS && i < count; i++)
		put_iovec(REF(s), at + i * size, most);
	return 0;
}

/* Each member of a msghdr is word-aligned. An mmsghdr has one more word, for the length. */
__noinline int put_message(scratch_ref scratch, __u64 at, __u64 words, __u32 room, __u64 most)
{
	struct scratch *s = SCRATCH_OF(scratch);
	__u64 first, second;

	if (!s || put_memory(REF(s), PIECE_MEMORY, at, words * s->word, MAX_FETCH_SIZE))
		return -1;
	if (words == 8 && s->left != ~0ULL) {
		read_word(s, &first, at, 7);
		s->left = (__u32)first;
	}
	read_word(s, &first, at, 0);
	read_word(s, &second, at, 1);
	if (first)
		put_memory(REF(s), PIECE_ADDRESS, first, (__u32)second, MIN(room, MAX_ADDRESS));
	read_word(s, &first, at, 2);
	read_word(s, &second, at, 3);
	put_iovecs(REF(s), first, second, most);
	read_word(s, &first, at, 4);
	read_word(s, &second, at, 5);
	if (first && second)
		put_memory(REF(s), PIECE_CONTROL, first, second, MAX_CONTROL);
	return 0;
}

/* Inlined, because BPF allows only eight stack frames. */
static __always_inline void put_messages(struct scratch *s, __u64 at, __u64 count, __u64 most)
{
	int is_entry = s->left == ~0ULL;

	for (__u64 i = 0; i < MAX_MESSAGES && i < count; i++) {
		s->left = is_entry ? ~0ULL : 0;
		if (put_message(REF(s), at + i * 8 * s->word, 8, MAX_ADDRESS, most))
			break;
	}
}

static __always_inline int put_name(struct scratch *s, struct dentry *dentry)
{
	void *to = next_piece(s);
	long len =
		to ? bpf_probe_read_kernel_str(to, NAME_MAX + 1, BPF_CORE_READ(dentry, d_name.name))
		   : -1;

	if (len <= 0)
		return -1;
	s->len += (__u32)len;
	return 0;
}

/* Moves one path component towards the root. Returns 1 at the root, and -1 on failure. */
__noinline int walk_to_parent(scratch_ref scratch, __u32 end)
{
	struct scratch *s = SCRATCH_OF(scratch);

	if (!s || s->len > end)
		return -1;
	struct dentry *dentry = (void *)s->dentry;
	struct mount *mount = (void *)s->mount;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		s->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
		s->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		return s->mount == (__u64)mount;
	}
	s->dentry = (__u64)BPF_CORE_READ(dentry, d_parent);
	return s->dentry == (__u64)dentry ? -1 : put_name(s, dentry);
}

/* Builds the path by hand, because tracepoint programs cannot call bpf_d_path(). */
__noinline int put_path(scratch_ref scratch, __u64 inode)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct piece *piece = s ? next_piece(s) : NULL;

	if (!piece)
		return -1;
	struct dentry *dentry = (void *)s->dentry;
	struct mount *mount = (void *)s->mount;
	struct file_head *head = (void *)(piece + 1);
	__u32 start = s->len + sizeof(*piece);
	int is_top = dentry == BPF_CORE_READ(dentry, d_parent), result = 0;

	*head = (struct file_head){inode, (__u32)BPF_CORE_READ(dentry, d_sb, s_magic), 0};
	s->len = start + sizeof(*head);
	if (is_top && dentry != BPF_CORE_READ(mount, mnt.mnt_root)) {
		head->flags = FILE_PATHLESS;
		result = put_name(s, dentry) ?: 1;
	} else if (!is_top && !BPF_CORE_READ(dentry, d_hash.pprev)) {
		head->flags = FILE_DELETED;
	}
	for (int i = 0; i < MAX_PATH_DEPTH && !result; i++)
		result = walk_to_parent(REF(s), start + MAX_FETCH_SIZE - NAME_MAX - 1);
	*piece = (struct piece){(__u8)s->arg, result == 1 ? PIECE_FILE : PIECE_FILE | PIECE_CUT,
				(__u16)(s->len - start)};
	return 0;
}

/* Building a path is slow, so send it only if the descriptor refers to a different file now. */
__noinline int put_open_file(scratch_ref scratch, state_ref owner, __u32 fd, __u64 address)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct state *state = STATE_OF(owner);
	const __u64 odd = 0x9e3779b97f4a7c15;
	struct file *file = (void *)address;

	if (!s || !state || !file)
		return 0;
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	__u64 inode = BPF_CORE_READ(dentry, d_inode, i_ino);
	__u64 name = BPF_CORE_READ(dentry, d_name.hash_len);
	__u64 hash = ((((__u64)file + fd) * odd + (__u64)dentry) * odd + inode) * odd + name;
	__u64 *known = &state->files[fd % FILE_SLOTS];

	if (*known == hash)
		return put_memory(REF(s), PIECE_SAME_FILE, 0, 0, 0);
	s->dentry = (__u64)dentry;
	s->mount =
		(__u64)BPF_CORE_READ(file, f_path.mnt) - bpf_core_field_offset(struct mount, mnt);
	if (put_path(REF(s), inode) == 0)
		*known = hash;
	return 0;
}

static __always_inline int put_file(struct scratch *s, struct state *state,
				    const struct fdtable *table, __u32 fd)
{
	__u64 file = 0;

	if (fd < MEMBER(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), MEMBER(table, fd) + fd);
	return put_open_file(REF(s), REF(state), fd, file);
}

static __always_inline __u64 arg_of(const struct state *state, __u64 index)
{
	KEEP(index);
	return index < 6 ? state->args[index] : 0;
}

static __always_inline __u32 read_int(__u64 from)
{
	__u32 value = 0;

	bpf_probe_read_user(&value, sizeof(value), (void *)from);
	return value;
}

/* `result` is all ones at the entry. Returns true if some memory could not be read. */
__noinline int run_fetch(scratch_ref scratch, state_ref owner, __u64 index, __u64 result)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct state *state = STATE_OF(owner);

	if (!s || !state || index >= MAX_FETCHES)
		return 0;
	const struct fetch *fetch = &rule_of(state)->fetches[index];
	__u64 at = arg_of(state, fetch->arg), other = arg_of(state, fetch->count_arg);
	/* Some counts are ints, so the upper half of the register may be garbage. */
	__u64 count = (__u32)other, most = fetch->most;

	s->arg = fetch->arg;
	s->left = result;
	s->faulted = 0;
	if (fetch->how == FETCH_FILE) {
		const struct task_struct *task = CURRENT_TASK;
		const struct files_struct *files = MEMBER(task, files);

		return put_file(s, state, MEMBER(files, fdt), (__u32)at) & 0;
	}
	switch (at ? fetch->how : FETCH_NOTHING) {
	case FETCH_STRING:
		put_string(REF(s), PIECE_MEMORY, at, most);
		break;
	case FETCH_STRINGS:
		put_strings(REF(s), at);
		break;
	case FETCH_FIXED:
		put_memory(REF(s), PIECE_MEMORY, at, fetch->size, most);
		break;
	case FETCH_COUNTED:
		count = MIN(fetch->size == 1 ? other : count, result);
		put_memory(REF(s), PIECE_MEMORY, at, count * fetch->size, most);
		break;
	case FETCH_ALL:
		put_memory(REF(s), PIECE_MEMORY, at, count * fetch->size, most);
		break;
	case FETCH_BITS:
		put_memory(REF(s), PIECE_MEMORY, at, (count + 7) / 8, most);
		break;
	case FETCH_ROOM:
		state->room = read_int(at + (__u64)fetch->size * s->word);
		break;
	case FETCH_SIZED:
		put_memory(REF(s), PIECE_MEMORY, at, read_int(other), MIN(most, state->room));
		break;
	case FETCH_IOVECS:
		put_iovecs(REF(s), at, count, most);
		break;
	case FETCH_MESSAGE:
		put_message(REF(s), at, 7, state->room, most);
		break;
	case FETCH_MESSAGES:
		put_messages(s, at, MIN(count, result), most);
		break;
	default:
		break;
	}
	return s->faulted != 0;
}
