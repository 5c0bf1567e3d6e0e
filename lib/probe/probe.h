/*
 * A probe, from the text of its SPEC to what this kernel accepts. Nothing here changes tracefs.
 *
 *	[[GROUP:]EVENT=]PLACE[%return] [[NAME=]ARG[:TYPE]]...
 */
#pragma once

#include "kernel/kernel.h"
#include "probe/field.h"
#include "spec/spec.h"

/* Caches what resolving reads from the kernel, so that many probes share the cost. */
struct prober;

struct prober *prober_new(struct kernel *kernel);
void prober_free(struct prober *prober); /* accepts NULL */
/*
 * A quick prober uses ftrace's function list where it can, and does not read kallsyms. The kernel
 * may then refuse a blacklisted function or an ambiguous name. In that case, resolve again without
 * it, to get the cause or lines that work.
 */
void prober_set_quick(struct prober *prober, bool is_quick);

struct probe {
	char *spec;  /* as it was typed, on one line */
	char *group; /* "probe", "probe_BINARY" or the user's */
	char *name;
	bool is_user;
	bool is_return;
	bool is_emulated;	  /* $cpu or $current needs the chain of probe_lower() */
	bool has_cpu_placeholder; /* the kernel records 0 for $cpu, and the run fills it in */
	char *decodings;      /* for its format; see format/decoding.h. NULL if there are none. */
	struct strings notes; /* explains any match that differs from what was typed */
	struct probe_detail *detail; /* private */
};

/* An error's message quotes the spec, with a caret under the place. */
int probe_resolve(struct probe *probe, struct prober *prober, const struct probe_request *request,
		  struct error *err);
void probe_release(struct probe *probe);

/* NULL if the probe has no field of that name. */
const struct field_type *probe_field_type(const struct probe *probe, const char *name);
/*
 * A format file with the fields and types that the event will have, so that a filter can be checked
 * before the event exists. Its id and offsets are placeholders. The caller frees it.
 */
char *probe_format_preview(const struct probe *probe);

/* The group of the kprobe or uprobe behind an emulated probe. */
#define PROBE_HIT_GROUP "kft_hit"

/* A line for dynamic_events, and the line that removes what it creates. */
struct probe_line {
	char *add;
	char *remove; /* NULL where an earlier line's removal covers this one too */
};

/*
 * To make a probe, append each line to dynamic_events. Then, if there is a trigger, append that to
 * the trigger file of `hit_event` in an instance that has no pid filter. Undo it in reverse.
 */
struct probe_lowered {
	VEC(struct probe_line);
	char *hit_event; /* "group:name" of the kprobe or uprobe itself */
	char *trigger;	 /* or NULL */
	/* If not NULL, the probe is hit only while this event has two users. It is the probe's. */
	const char *tracepoint;
};

/* The event is created as `group`:probe->name. Helper events get names unique to that pair. */
void probe_lower(const struct probe *probe, const char *group, struct probe_lowered *lowered);
void probe_lowered_release(struct probe_lowered *lowered);
