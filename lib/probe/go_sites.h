/*
 * Go moves its stacks, and aborts if it finds the address of a return probe's trampoline on one.
 * So a return from a Go function is probed at each of its return instructions.
 */
#pragma once

#include "elf/binary_match.h"
#include "probe/sites.h"

/* Adds the sites of a function of a Go program. A glob skips one whose returns cannot be probed. */
int go_sites_add(struct sites *sites, const struct probe_spec *spec, const struct binary *binary,
		 const struct elf_symbol *function, struct strings *notes, struct error *err);
