/* The kernel's tracepoints and dynamic events, and its tracers. */
#pragma once

#include "format/format.h"
#include "kernel/tracefs.h"

/* Expands "[SYSTEM:]NAME" or "SYSTEM/NAME" to a "SYSTEM:NAME" glob. The caller frees it. */
char *event_glob(const char *pattern);
/* Adds "system:name" for every matching event that can be enabled, and sorts the list. */
void events_list(const struct tracefs *fs, const char *pattern, struct strings *events);
/* The same, but a pattern that matches nothing is an error that suggests the nearest names. */
int events_select(const struct tracefs *fs, const char *pattern, struct strings *events,
		  struct error *err);
/* "events/system/name/FILE", to free. */
char *event_path(const char *event, const char *file);
/*
 * The kernel keeps the names __probe_ip, __probe_func and __probe_ret_ip to itself, so an emulated
 * probe has those fields with this in place of __probe_. They get their names back as they load.
 */
#define CARRIED_PLACE "__kft_"

/* Adds its format to the set, under `shown_system` if that is not NULL. */
const struct format *event_format_load(const struct tracefs *fs, const char *event,
				       const char *shown_system, struct formats *formats,
				       struct error *err);

/* "group:name", to free, from a line of dynamic_events such as "r64:group/name place". */
char *dynamic_event_name(const char *line);
/* How many hits the kernel has missed so far on these "group:name" kprobes, system-wide. */
uint64_t kprobe_misses(const struct tracefs *fs, const struct strings *events);

int tracers_list(const struct tracefs *fs, struct strings *tracers, struct error *err);
