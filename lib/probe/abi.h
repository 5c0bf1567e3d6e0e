/* Registers in probe arguments, by the host's calling convention. */
#pragma once

#include "base/error.h"
#include "elf/go.h"
#include "probe/field.h"

/* The kernel's name for a register, such as "ax" for RAX. The caller frees it. */
char *abi_register(const char *name, struct error *err);
/* Sets the root and loads that fetch a user function's integer argument, counted from 1. */
int abi_user_argument(struct probe_field *field, uint64_t number, bool is_32_bit,
		      enum convention convention, struct error *err);
/* The same for the first word of a Go function's results, at its return instruction. */
int abi_go_result(struct probe_field *field, enum convention convention, struct error *err);
