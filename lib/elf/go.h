/* How a Go function is called, and where probes can go in it. */
#pragma once

#include "elf/binary.h"
#include "elf/cfi.h"

enum convention {
	CONVENTION_C,
	CONVENTION_GO_REGISTERS, /* since Go 1.17, on 64-bit machines */
	CONVENTION_GO_STACK,
	CONVENTION_GO_UNKNOWN, /* assembly in a stripped program, which can have either */
};

/* True if it has Go's runtime, even if its function table cannot be read. */
bool binary_is_go(const struct binary *binary);
enum convention function_convention(const struct binary *binary, const struct elf_symbol *function);

/* These count from the function's start. */
struct go_edges {
	VEC(uint64_t); /* its return instructions */
	/* After the check of its stack, which runs again each time that the stack has to grow. */
	uint64_t entry;
	bool has_tail_call;
};

/* False unless every instruction of the function is certain. Release it either way. */
bool go_edges_find(struct go_edges *edges, const struct binary *binary,
		   const struct elf_symbol *function);
void go_edges_release(struct go_edges *edges);

/* The rule, to free, that unwinds the Go code at a link-time address; or NULL. */
struct cfi_rule *go_rule(const struct binary *binary, const struct unwind_abi *abi, uint64_t addr);
