/* A decoder says what to copy for one argument, and how to print it or a member of a struct. */
#pragma once

#include "syscall/emit.h"
#include "syscall/fetch.h"

/* A value of an enum, or a flag. With a `mask`, it is one value of the bits in that. */
struct constant {
	const char *name; /* NULL ends the table */
	uint64_t value;
	uint64_t mask;
};

/* It lies `bytes` bytes and `words` of the program's longs into its struct. */
struct member {
	const char *name; /* NULL ends the table, and lies at the end of the struct */
	uint16_t bytes;
	uint16_t words;
	const struct decoder *decoder;
};

enum {
	COUNT_IS_NEXT = 1,
	COUNT_IS_FIRST = -SYSCALL_MAX_ARGS,
};

struct decoder {
	/* Prints a number, or what a pointer leads to. */
	void (*print)(struct emitter *to, const struct decoder *decoder, uint64_t value);
	/* Prints a value that is too large for that. For a struct, leave it and set `members`. */
	void (*print_memory)(struct emitter *to, struct memory memory);
	/* For an argument whose meaning depends on the others. NULL means that it is not used. */
	const struct decoder *(*choose)(const struct syscall *call);
	const struct constant *names;
	const struct member *members;
	const struct decoder *target; /* of a pointer */
	uint16_t size;		      /* 0 for a long */
	bool is_signed;

	uint8_t how;   /* an enum fetch_how */
	uint8_t when;  /* of enum fetch_when */
	int8_t count;  /* how many arguments on the count is */
	uint16_t most; /* bytes; 0 for as many as the user asked of data */
};

/* Gives the signature its decoders, unless it has them. */
void signature_decode(struct signature *signature);
/* Fills in the fetches for a signature that has its decoders. */
void signature_fetches(const struct signature *signature, size_t data_size,
		       struct syscall_rule *rule);

size_t decoder_size(const struct decoder *decoder, size_t word);
/* Cuts the value to the decoder's size first. */
void decoder_print(struct emitter *to, const struct decoder *decoder, uint64_t value);
void decoder_print_memory(struct emitter *to, const struct decoder *decoder, struct memory memory);
/* The keys and values, without the braces. Members that lie outside the memory are left out. */
void print_members(struct emitter *to, const struct member *members, struct memory memory);

/* NULL if the value has none. */
const char *constant_name(const struct constant *names, uint64_t value);

typedef void printer(struct emitter *to, const struct decoder *decoder, uint64_t value);

/* Of numbers. */
printer print_decimal, print_hex, print_octal, print_pointer, print_enum, print_flags, print_fd;
/* Of pointers: to a name, to bytes, to one `target`, and to an array of them. */
printer print_string, print_bytes, print_target, print_array, print_strings, print_iovecs;

/* Prints what a descriptor refers to as a name, if the next piece says. */
bool print_file(struct emitter *to);
/* Takes the pieces of an array of iovecs. */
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
