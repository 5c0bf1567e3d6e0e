/* A binary's USDT markers, from the notes that <sys/sdt.h> writes. */
#pragma once

#include "elf/binary.h"

/* One place of a marker. Its texts belong to the binary. */
struct marker {
	const char *provider, *name;
	const char *arguments; /* such as "-4@%eax 8@16(%rsp)" */
	uint64_t addr, offset;
	uint64_t semaphore; /* the offset in the file of the counter that enables it, or 0 */
};

struct markers {
	VEC(struct marker);
};

/* Fails if a note is damaged. Release it either way. */
int markers_read(struct markers *markers, const struct binary *binary, struct error *err);
void markers_release(struct markers *markers);
/* "usdt:PROVIDER:NAME", to free. */
char *marker_spell(const struct marker *marker);
void marker_split_arguments(const struct marker *marker, struct strings *arguments);

struct marker_argument {
	enum {
		OPERAND_CONSTANT,
		OPERAND_REGISTER,
		OPERAND_MEMORY, /* at `number` from the register, or from the symbol if it has one
				 */
	} kind;
	int64_t number;
	char reg[8]; /* by the kernel's name for all of it */
	char symbol[256];
	uint32_t size;
	bool is_signed, is_float;
};

/* False if it is not something that a probe can fetch. */
bool marker_argument_parse(struct marker_argument *argument, const char *text);
/* The link-time address of a variable. False unless exactly one has that name. */
bool binary_variable(const struct binary *binary, const char *name, uint64_t *addr);
