/* The probes that the kernel has now, and whose each one is. Nothing here changes tracefs. */
#pragma once

#include "base/dict.h"
#include "kernel/tracefs.h"

/* Starts the name of an instance that holds the triggers of added probes. */
#define PROBE_INSTANCE_PREFIX "kft-probe-"

/* The lines of dynamic_events that have one name: one for each site. */
struct dynamic_event {
	char *event; /* "group:name" */
	char type;   /* the first letter of its lines */
	struct strings lines;
	char *target; /* the first line's second word: a function, PATH:OFFSET or SYSTEM.EVENT */
};

enum probe_owner {
	OWNER_OTHER,
	OWNER_KFT, /* added, to stay */
	OWNER_RUN, /* goes with the kft that made it */
};

/* What a user sees as one probe. The last four members are NULL unless it is a chain. */
struct placed_probe {
	const char *event;
	enum probe_owner owner;
	char *spec;	 /* NULL unless kft has a record of it */
	char *decodings; /* from that record, or NULL; see format/decoding.h */
	const struct dynamic_event *hit;
	char *instance;
	char *trigger; /* on `hit`, in `instance` */
	const struct dynamic_event *synthetic;
	const struct dynamic_event *front; /* also NULL if somebody removed it by hand */
};

struct registry {
	VEC(struct placed_probe); /* by event */
	struct {
		VEC(struct dynamic_event);
	} events;
};

int registry_load(struct registry *registry, const struct tracefs *fs, struct error *err);
void registry_release(struct registry *registry);
/* Maps each added probe that has decodings to them. If the registry cannot be read, none has. */
void registry_read_decodings(const struct tracefs *fs, struct dict *decodings);

/* Whether a group has the name that a run gives to its own. */
bool group_is_temporary(const char *group);
/* "kprobe", "uprobe", "fprobe", "tprobe", "eprobe" or "synthetic". */
const char *dynamic_event_kind(const struct dynamic_event *event);
/* Whether `event` is an event probe on `source`. */
bool dynamic_event_reads(const struct dynamic_event *event, const struct dynamic_event *source);

/* Some of a registry's probes, each once. */
struct probe_set {
	VEC(const struct placed_probe *);
};

bool probe_set_has(const struct probe_set *set, const struct placed_probe *probe);
void probe_set_add(struct probe_set *set, const struct placed_probe *probe);
void probe_set_release(struct probe_set *set);

/* Adds those that match "[GROUP:]NAME", with globs. None is ENOENT, with the nearest names. */
int registry_select(const struct registry *registry, const char *pattern, struct probe_set *set,
		    struct error *err);
/*
 * The same for deletion: a probe that kft did not add is taken only by a name that is its alone,
 * and is otherwise put in `spared`.
 */
int registry_select_own(const struct registry *registry, const char *pattern, struct probe_set *set,
			struct probe_set *spared, struct error *err);
