/* Compares a C++ or Rust name as a user typed it with a symbol. */
#pragma once

#include <stdbool.h>

/* True if it is the symbol's demangled name or its signature. Spaces do not count. */
bool spelling_is_exact(const char *typed, const char *symbol);
/* The same, but it may leave out template arguments, ABI tags and a method's qualifiers. */
bool spelling_is_short(const char *typed, const char *symbol);
