/* The functions of an executable or a shared library, for user probes. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct binary_function {
	char *name;	 /* with any @VERSION or @@VERSION */
	uint64_t offset; /* in the file */
	uint64_t size;
	bool is_indirect; /* an IFUNC: this code only chooses the real function */
};

struct binary {
	VEC(struct binary_function); /* sorted by name */
	char *path;		     /* absolute, with links resolved */
	bool is_32_bit;
	bool is_go;
	/* These explain why a name is not among the functions. */
	bool is_stripped;
	struct strings variables;
	struct strings imports;
	struct strings libraries;    /* that it needs, by name */
	struct strings library_dirs; /* where those are likely to be */
};

/* `name` is a path, or a program on PATH. */
int binary_open(struct binary *binary, const char *name, struct error *err);
void binary_release(struct binary *binary);

/* What a name chose: each offset once. */
struct binary_match {
	VEC(const struct binary_function *);
	char *note; /* where the choice is not just what was typed */
};

/*
 * A plain name takes every version, every static function of that name and the compiler's copies;
 * NAME@VERSION takes one. No match is ENOENT, with the cause or the nearest names. An IFUNC is
 * refused with ENOTSUP, because a probe on it would see no call.
 */
int binary_match(const struct binary *binary, const char *name, struct binary_match *match,
		 struct error *err);
void binary_match_release(struct binary_match *match);
