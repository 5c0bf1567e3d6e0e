/* Writes values as text or as JSON, so that each decoder is written once. */
#pragma once

#include "event/syscall.h"

struct emitter {
	struct buf *out;
	bool json;
	bool is_first; /* nothing has been written since the last bracket opened */
	const struct syscall *call;
	struct syscall_data rest; /* the pieces of the argument in hand that have not been taken */
	uint8_t arg;
};

/* A piece of the program's memory. */
struct memory {
	const unsigned char *bytes;
	size_t len;
	bool is_cut;
	bool is_unreadable;
};

/* Goes to the pieces of an argument: those from the exit if there are any, or else the entry's. */
void emitter_seek(struct emitter *to, size_t arg);
/* Takes the next piece if it is of that kind. */
bool emitter_take(struct emitter *to, enum piece_kind kind, struct memory *memory);
/* The same for what `pointer` points at. If there is nothing to show, it prints the pointer. */
bool emitter_follow(struct emitter *to, enum piece_kind kind, uint64_t pointer,
		    struct memory *memory);
/* 0 if it lies outside the memory. */
uint64_t memory_number(const struct emitter *to, struct memory memory, size_t at, size_t size);

static inline struct memory memory_part(struct memory memory, size_t at, size_t len)
{
	at = MIN(at, memory.len);
	return (struct memory){.bytes = memory.bytes + at, .len = MIN(len, memory.len - at)};
}

static inline size_t emitter_word(const struct emitter *to)
{
	return to->call->signature->long_size;
}

/* '{' or '['. In a struct, call emit_key() before each value, and in a list emit_item(). */
void emit_open(struct emitter *to, char bracket);
void emit_close(struct emitter *to, char bracket);
void emit_key(struct emitter *to, const char *name);
void emit_item(struct emitter *to);
/* A list's last item, which says that there are more. */
void emit_more(struct emitter *to);

/* Around text that needs no escaping, and that is a string in JSON. */
static inline void emit_quote(struct emitter *to)
{
	if (to->json)
		buf_putc(to->out, '"');
}

void emit_word(struct emitter *to, const char *word);
void emit_hex(struct emitter *to, uint64_t value);
void emit_pointer(struct emitter *to, uint64_t pointer);
void emit_unreadable(struct emitter *to, uint64_t pointer);
/* Any bytes, between quotes. */
void emit_data(struct emitter *to, struct memory data);
/* A path or the like, which gets quotes only if it could be taken for something else. */
void emit_name(struct emitter *to, struct memory name);
