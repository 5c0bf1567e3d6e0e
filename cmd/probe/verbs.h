/* The verbs of kft probe. Each prints its own diagnostics, and returns the exit status. */
#pragma once

#include "cmd/cli/trace_options.h"
#include "probe/registry.h"

struct probe_options {
	struct strings words; /* the specs or the patterns */
	const char *binary;
	const char *module;
	const char *vmlinux;
	enum table_format format;
	bool force;
	bool unsafe_returns;
	bool dry_run;
};

int probe_add(const struct probe_options *options);
int probe_del(const struct probe_options *options);
int probe_list(const struct probe_options *options);
int probe_funcs(const struct probe_options *options);
int probe_lines(const struct probe_options *options);
/* It has the options of kft ftrace, so it parses its own words. argv[0] is the verb. */
int probe_run(int argc, char **argv);

/* Adds the table of kft probe list to `out`. */
void probes_print(struct writer *out, const struct probe_set *probes, enum table_format format);
/* Takes tracefs_lock(), and undoes what dead runs left. Returns the descriptor to close, or -1. */
int probes_lock(const struct tracefs *fs, struct error *err);
/* Adds the patterns in `words`, each of which may be a list. */
void probe_patterns(const struct strings *words, struct strings *patterns);

completer complete_placed_probes, complete_loaded_modules;
/* const char *: as option_set_text(), but a second value is an error. */
int set_only_text(const struct option_spec *option, const char *text, struct error *err);
int check_one_place(const char *binary, const char *module, struct error *err);

/* clang-format off */
#define OPT_BINARY(to) \
	{ .letter = 'x', .name = "exec", .value = "BINARY", .set = set_only_text, .target = (to), \
	  .help = "a program or library, in place of the kernel", .complete = COMPLETE_FILE }
#define OPT_VMLINUX(l, to) \
	{ .letter = (l), .name = "vmlinux", .value = "FILE", .set = set_only_text, .target = (to), \
	  .help = "the kernel or module with debug information", .complete = COMPLETE_FILE }
#define OPT_MODULE(l, to) \
	{ .letter = (l), .name = "module", .value = "MODULE", .set = set_only_text, .target = (to), \
	  .help = "only this kernel module", .completer = complete_loaded_modules }
/* clang-format on */
