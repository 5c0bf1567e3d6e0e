/* Finds the lengths and the branches of instructions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instruction {
	enum flow {
		FLOW_PLAIN,
		FLOW_CALL,
		FLOW_BRANCH, /* conditional */
		FLOW_JUMP,
		FLOW_INDIRECT_JUMP,
		FLOW_RETURN,
	} flow;
	size_t len;
	int64_t distance; /* to a direct branch's target, or an arm64 literal, from the
			     instruction's end */
};

/* False if the bytes are cut short, or are not an instruction that this knows. */
bool x86_decode(const unsigned char *code, size_t size, struct instruction *instruction);
bool arm64_decode(const unsigned char *code, size_t size, struct instruction *instruction);
