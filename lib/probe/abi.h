/* Registers in probe arguments, by the host's calling convention. */
#pragma once

#include "base/error.h"
#include "probe/field.h"

/* The kernel's name for a register, such as "ax" for RAX. The caller frees it. */
char *abi_register(const char *name, struct error *err);
/* Sets the root and loads that fetch a user function's integer argument, counted from 1. */
int abi_user_argument(struct probe_field *field, uint64_t number, bool is_32_bit,
		      struct error *err);
