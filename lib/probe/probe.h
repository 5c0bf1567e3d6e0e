/*
 * A probe, from the text of its SPEC to what this kernel accepts. Nothing here changes tracefs.
 *
 *	[[GROUP:]EVENT=]FUNC[+OFFSET][%return] [[NAME=]ARG[:TYPE]]...
 */
#pragma once

#include "kernel/kernel.h"
#include "spec/spec.h"

/* What resolving has loaded from the kernel, so that many probes pay for it once. */
struct prober;

struct prober *prober_new(struct kernel *kernel);
void prober_free(struct prober *prober); /* NULL is fine */
/*
 * A quick prober goes by ftrace's list of functions where that will do, and reads no symbols. The
 * kernel may then refuse a line, for a blacklisted function or a name that it also has for
 * something else: resolve again without this, to get the cause or lines that work.
 */
void prober_set_quick(struct prober *prober, bool is_quick);

struct probe {
	char *spec;  /* as it was typed, on one line */
	char *group; /* "probe", "probe_BINARY" or the user's */
	char *name;
	bool is_user;
	bool is_return;
	bool is_emulated;	     /* $cpu or $current needs the chain of probe_lower() */
	struct strings notes;	     /* what was chosen, where that is not just what was typed */
	struct probe_detail *detail; /* private */
};

/* An error's message quotes the spec, with a caret under the place. */
int probe_resolve(struct probe *probe, struct prober *prober, const struct probe_request *request,
		  struct error *err);
void probe_release(struct probe *probe);

/*
 * The text of a format file with the fields, types and signs that the event will have, so that a
 * filter can be checked before it exists. Its id and offsets mean nothing. The caller frees it.
 */
char *probe_format_preview(const struct probe *probe);

/* The group of the kprobe or uprobe behind an emulated probe. */
#define PROBE_HIT_GROUP "kft_hit"

/* A line for dynamic_events, and the line that removes all that it made. */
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
};

/* The event is made as `group`:probe->name. Any helper's name is unique to that pair. */
void probe_lower(const struct probe *probe, const char *group, struct probe_lowered *lowered);
void probe_lowered_release(struct probe_lowered *lowered);
