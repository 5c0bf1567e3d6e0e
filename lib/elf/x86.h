/* Finds the lengths and the branches of x86-64 instructions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct x86_instruction {
	enum x86_flow {
		X86_PLAIN,
		X86_CALL,
		X86_BRANCH, /* conditional */
		X86_JUMP,
		X86_INDIRECT_JUMP,
		X86_RETURN,
	} flow;
	size_t len;
	int64_t distance; /* of a direct branch or jump, from the instruction's end */
};

/* False if the bytes are cut short, or are not an instruction that this knows. */
bool x86_decode(const unsigned char *code, size_t size, struct x86_instruction *instruction);
