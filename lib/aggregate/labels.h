/*
 * What aggregates count by: functions, frames, tasks and events, each named once. A label goes by
 * name and not by address, so two traces can share a set, and two labels are the same if their
 * pointers are.
 */
#pragma once

#include "base/dict.h"
#include "event/event.h"
#include "event/names.h"

enum label_kind {
	LABEL_KERNEL,
	LABEL_USER,
	LABEL_INLINED, /* a program's function, inlined in the one before it */
	LABEL_TASK,
	LABEL_EVENT,
	LABEL_GAP, /* it stands for frames that are missing */
};

struct label {
	size_t id; /* from 0, in the order of making */
	enum label_kind kind;
	const char *text; /* UTF-8 with no control characters */
	const char
		*module; /* likewise: a kernel module, or the name of a program's file; or NULL */
	bool is_interrupt_edge;
};

/* It owns its labels. One that is zeros is empty. */
struct labels {
	VEC(struct label *);
	struct dict by_name; /* the key is text, module and kind */
};

/* Escapes both texts. `module` may be NULL. */
const struct label *labels_get(struct labels *labels, enum label_kind kind, const char *text,
			       const char *module);
/* This set's label for a kernel function or a gap of another set. Their texts have no escapes. */
const struct label *labels_adopt(struct labels *labels, const struct label *other);
void labels_release(struct labels *labels);

/* By text, then module, then kind. */
int label_compare(const struct label *a, const struct label *b);
const char *label_kind_name(enum label_kind kind);
/* "text", "text (inlined)", or "text [module]" for a function of the kernel's. */
void label_print(struct buf *out, const struct label *label);
/*
 * Whether label_print() gives `name`. Unless `is_exact`, that may also lack the module, or be the
 * sys_NAME of a system call's function.
 */
bool label_is(const struct label *label, const char *name, bool is_exact);

/* Finds the labels of one trace quickly. Set the first two members, and leave the rest zero. */
struct labeller {
	struct labels *labels;
	struct names *names;
	uint64_t releases;
	struct map by_addr, by_frame, by_format;
	const struct label *root;
};

const struct label *label_of_new_address(struct labeller *labeller, uint64_t addr);

/* The kernel function that holds `addr`. For 0, which is a lost entry's, it is a LABEL_GAP. */
static inline const struct label *label_of_address(struct labeller *labeller, uint64_t addr)
{
	const struct label *label = labeller->releases == labeller->names->releases
					    ? map_get(&labeller->by_addr, addr)
					    : NULL;

	return label ? label : label_of_new_address(labeller, addr);
}

/* The frame's function and then its inlined calls, outermost first, with NULL after the last. */
const struct label *const *labels_of_user_frame(struct labeller *labeller, uint32_t number);
/* A LABEL_GAP that stands for the caller of a root call. */
const struct label *label_of_root(struct labeller *labeller);
const struct label *label_of_task(struct labeller *labeller, const struct event *event);
/* "system:name", for an EVENT_PLAIN. */
const struct label *label_of_event(struct labeller *labeller, const struct event *event);
void labeller_release(struct labeller *labeller);
