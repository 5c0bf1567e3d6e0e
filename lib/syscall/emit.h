/* Writes values as text or as JSON, so that each decoder is written once. */
#pragma once

#include "event/syscall.h"

struct emitter {
	struct buf *out;
	bool json;
	bool is_first; /* nothing written since the last opening bracket */
	const struct syscall *call;
	struct syscall_data rest; /* the current argument's unread pieces */
	uint8_t arg;
};

/* Memory copied from the traced program. */
struct memory {
	const unsigned char *bytes;
	size_t len;
	bool is_cut;
	bool is_unreadable;
};

/* Selects an argument's pieces: those copied at the exit if any, otherwise those of the entry. */
void emitter_seek(struct emitter *to, size_t arg);
/* Consumes the next piece if it has this kind. */
bool emitter_take(struct emitter *to, enum piece_kind kind, struct memory *memory);
/* Like emitter_take(), for the data at `pointer`. If there is none, prints the pointer instead. */
bool emitter_follow(struct emitter *to, enum piece_kind kind, uint64_t pointer,
		    struct memory *memory);
/* Returns 0 if the number lies outside `memory`. */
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
/* Ends a truncated list with a marker. */
void emit_more(struct emitter *to);

/* Call before and after text that needs no escaping, to make it a string in JSON. */
static inline void emit_quote(struct emitter *to)
{
	if (to->json)
		buf_putc(to->out, '"');
}

void emit_word(struct emitter *to, const char *word);
void emit_hex(struct emitter *to, uint64_t value);
void emit_pointer(struct emitter *to, uint64_t pointer);
void emit_unreadable(struct emitter *to, uint64_t pointer);
/* Prints arbitrary bytes as a quoted string. */
void emit_data(struct emitter *to, struct memory data);
/* Prints a path or other name. It is quoted only if it would otherwise be ambiguous. */
void emit_name(struct emitter *to, struct memory name);
