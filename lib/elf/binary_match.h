/* Finds the functions of a binary that a probe's function name refers to. */
#pragma once

#include "elf/binary.h"

struct binary_match {
	VEC(const struct elf_symbol *); /* sorted by name; one for each offset */
	char *note; /* explains the match, unless it is exactly the name that was typed */
};

/*
 * A plain name matches every version, every static function of that name and the compiler's
 * clones. NAME@VERSION matches one version. If no symbol matches, demangled names are tried;
 * see spelling.h.
 * Fails with ENOENT if nothing matches, and with ENOTSUP for an IFUNC. Release it either way.
 */
int binary_match(const struct binary *binary, const char *name, struct binary_match *match,
		 struct error *err);
/* The same, but a glob matches symbols and demangled names. It skips IFUNCs, cold parts and
 * the C runtime's stubs, which have no size. */
int binary_match_glob(const struct binary *binary, const char *glob, struct binary_match *match,
		      struct error *err);
/* Whether the name matches a symbol. It saves the search for the hints of an error. */
bool binary_has_function(const struct binary *binary, const char *name);
void binary_match_release(struct binary_match *match);

/* True for the symbol of a compiler's clone, such as NAME.isra.0. */
bool symbol_is_clone(const char *name);
