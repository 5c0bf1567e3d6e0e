/* The kernel's tracepoints and dynamic events, and its tracers. */
#pragma once

#include "kernel/kernel.h"

/* Expands "[SYSTEM:]NAME" or "SYSTEM/NAME" to a "SYSTEM:NAME" glob. The caller frees it. */
char *event_glob(const char *pattern);
/* Adds "system:name" for every matching event that can be enabled, and sorts the list. */
void events_list(const struct tracefs *fs, const char *pattern, struct strings *events);
/* The same, but a pattern that matches nothing is an error that suggests the nearest names. */
int events_select(const struct tracefs *fs, const char *pattern, struct strings *events,
		  struct error *err);
/* Returns "events/system/name/FILE". The caller frees it. */
char *event_path(const char *event, const char *file);
/*
 * The kernel reserves the field names __probe_ip, __probe_func and __probe_ret_ip. An emulated
 * probe uses this prefix instead of __probe_, and event_format_load() renames the fields.
 */
#define CARRIED_PLACE "__kft_"

/* Adds its format to the set, under `shown_system` if that is not NULL. */
const struct format *event_format_load(const struct tracefs *fs, const char *event,
				       const char *shown_system, struct formats *formats,
				       struct error *err);
/* The same for a run's probe, with its decodings, which may be NULL; see format/decoding.h. */
const struct format *probe_format_load(const struct kernel *kernel, const char *event,
				       const char *shown_system, const char *decodings,
				       struct error *err);
/* The same for an event that the user chose: with its enums' values, and `kernel`'s decodings. */
const struct format *chosen_format_load(struct kernel *kernel, const char *event,
					struct error *err);

/* Returns "group:name" for a line such as "r64:group/name func". The caller frees it. */
char *dynamic_event_name(const char *line);
/* How many hits the kernel has missed so far on these "group:name" kprobes, system-wide. */
uint64_t kprobe_misses(const struct tracefs *fs, const struct strings *events);

int tracers_list(const struct tracefs *fs, struct strings *tracers, struct error *err);
