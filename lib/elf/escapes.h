/*
 * Finds out whether a function can be left other than by one return to its caller. A return probe
 * replaces the return address, so an unwinder or a second return then crashes the program.
 */
#pragma once

#include "elf/binary.h"

/* Why the function may not return normally, as a phrase to follow its name; or NULL. */
const char *function_escapes(const struct binary *binary, const struct elf_symbol *function);

/* True if the binary has code that throws, catches or switches stacks. */
bool binary_unwinds(const struct binary *binary);
/* True if the function may call code of its caller's, which could throw. */
bool function_calls_back(const struct binary *binary, const struct elf_symbol *function);
