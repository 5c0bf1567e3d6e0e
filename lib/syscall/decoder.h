/* A decoder describes what to copy for an argument, and how to print an argument or a member. */
#pragma once

#include "syscall/emit.h"
#include "syscall/fetch.h"

/* An enum value or a flag. With a `mask`, it is one value of that bit-field. */
struct constant {
	const char *name; /* NULL ends the table */
	uint64_t value;
	uint64_t mask;
};

/* In place of `words`: the offset that the traced program's ABI gives. */
#define BY_ABI(name) (-OFFSET_##name)

/* A struct member. Its offset is `bytes` + `words` * the traced program's sizeof(long). */
struct member {
	const char *name; /* NULL ends the table; that row's offset is the struct's size */
	uint16_t bytes;
	int16_t words;
	const struct decoder *decoder;
};

enum {
	COUNT_IS_NEXT = 1,
	COUNT_IS_FIRST = -SYSCALL_MAX_ARGS,
};

struct decoder {
	/* Prints a number, or the data that a pointer refers to. */
	void (*print)(struct emitter *to, const struct decoder *decoder, uint64_t value);
	/* Prints a value larger than 64 bits. For a struct, set `members` instead. */
	void (*print_memory)(struct emitter *to, struct memory memory);
	/* Selects the decoder from the other arguments. Returns NULL if this one is unused. */
	const struct decoder *(*choose)(const struct syscall *call);
	/* Turns the bits of the traced program's ABI into those of `names`, if they can differ. */
	uint64_t (*unify)(const struct signature *signature, uint64_t value);
	const struct constant *names;
	const struct member *members;
	const struct decoder *target; /* for a pointer, the pointee */
	uint16_t size;		      /* 0 for a long */
	bool is_signed;

	uint8_t how;   /* an enum fetch_how */
	uint8_t when;  /* enum fetch_when flags */
	int8_t count;  /* the position of the count argument, relative to this one */
	uint16_t most; /* the most bytes to copy; 0 for --data-size */
};

/* Chooses the signature's decoders, if that has not been done yet. */
void signature_decode(struct signature *signature);
/* Fills in the rule's fetches. Call signature_decode() first. */
void signature_fetches(const struct signature *signature, size_t data_size,
		       struct syscall_rule *rule);

size_t decoder_size(const struct decoder *decoder, const struct signature *signature);
/* Truncates the value to the decoder's size first. */
void decoder_print(struct emitter *to, const struct decoder *decoder, uint64_t value);
void decoder_print_memory(struct emitter *to, const struct decoder *decoder, struct memory memory);
/* Prints keys and values, without braces. Skips members that lie outside `memory`. */
void print_members(struct emitter *to, const struct member *members, struct memory memory);

/* Returns NULL if the value has no name. */
const char *constant_name(const struct constant *names, uint64_t value);

typedef void printer(struct emitter *to, const struct decoder *decoder, uint64_t value);

/* Printers for numbers. */
printer print_decimal, print_hex, print_octal, print_pointer, print_enum, print_flags, print_fd;
/* Printers for pointers: to a string, to bytes, to one `target`, and to arrays. */
printer print_string, print_bytes, print_target, print_array, print_strings, print_iovecs;

/* Prints a descriptor's path, if the next piece holds one. */
bool print_file(struct emitter *to);
/* Prints an iovec array, consuming its pieces. */
void print_iovecs_at(struct emitter *to, uint64_t pointer);

/* clang-format off */
#define ENUM(table) { .print = print_enum, .names = (table), .size = 4, .is_signed = true }
#define FLAGS(table) { .print = print_flags, .names = (table), .size = 4 }
#define LONG_FLAGS(table) { .print = print_flags, .names = (table) }
#define POINTER_TO(decoder, at) \
	{ .print = print_target, .target = (decoder), .how = FETCH_FIXED, .when = (at), \
	  .most = MAX_FETCH_SIZE }
#define NAME(prefix, name) { #name, (uint64_t)(prefix##name), 0 }
#define FIELD(prefix, name, mask) { #name, (uint64_t)(prefix##name), (mask) }
/* clang-format on */

extern const struct decoder as_u8, as_u16, as_int, as_uint, as_s64, as_u64, as_long, as_ulong;
extern const struct decoder as_hex, as_hex32, as_hex64, as_pointer, as_mode, as_fd, as_dir_fd;
extern const struct decoder as_string, as_strings, as_bytes_in, as_bytes_out, as_string_out;
extern const struct decoder as_iovecs_in, as_iovecs_out, as_int_in, as_int_out, as_offset_both;
