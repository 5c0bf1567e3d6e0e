/* The running kernel. Features are detected directly, never from its version number. */
#pragma once

#include "format/format.h"
#include "kernel/btf.h"
#include "kernel/functions.h"

struct kernel {
	struct tracefs fs;
	char *readme; /* tracefs's README, which announces features */
	struct machine machine;
	struct ints cpus; /* online, in order */
	struct ints possible_cpus;
	struct formats *formats; /* of the events loaded so far */
	struct dict decodings;	 /* of added probes, by event; see registry_read_decodings() */
	struct kernel_types
		types; /* loaded on first use; while tracing, only by the session's thread */
	/* Empty until kernel_load_functions(). */
	struct functions functions;
	struct symbols symbols;
	char *modules; /* modules_snapshot(), taken before those two were read */
};

#define KERNEL_INIT ((struct kernel){.fs = TRACEFS_INIT})

int kernel_open(struct kernel *kernel, const char *tracefs_dir, struct error *err);
int kernel_load_functions(struct kernel *kernel, bool with_symbols, struct error *err);
void kernel_release(struct kernel *kernel);

/* `which` is "online" or "possible". */
int kernel_list_cpus(const char *which, struct ints *cpus, struct error *err);
bool kernel_has_option(const struct kernel *kernel, const char *option);
bool kernel_has_tracer(const struct kernel *kernel, const char *tracer);
