/* A cache of symbol lookups for kernel addresses. */
#pragma once

#include "base/map.h"
#include "base/prototype.h"
#include "base/user_frame.h"
#include "format/format.h"

struct name {
	const char *text; /* the symbol, or the address in hex; safe to print as it is */
	size_t len;
	const char *module;
	uint64_t offset;
	bool known;
	unsigned int frame_kind; /* cached by event/frames.c */
	bool asked_prototype;
	struct prototype *prototype;
};

struct call_args;
struct event;
struct names;

/* Name lookup callbacks, backed by the running kernel or by a recording. Any may be NULL. */
struct name_source {
	struct symbolizer symbols;
	/* These are also passed symbols.context. */
	bool (*prototype)(void *context, const char *function, const char *module,
			  struct prototype *prototype);
	/* The fallback for a task whose name is in no record. */
	const char *(*comm)(void *context, int tid);
	const struct user_frame *(*user_frame)(void *context, uint32_t number);
	/* Live traces only. The frames stay valid until the model's run ends. */
	enum user_stack_end (*user_stack)(void *context, struct names *names,
					  const struct event *event, const uint32_t **frames,
					  size_t *depth);
	/* Live traces only. False if no probe provides values for this call entry or exit. */
	bool (*values)(void *context, struct names *names, const struct event *event,
		       struct call_args *values);
	/* Live traces only. A running task's cgroup, to free, or NULL; and its `ns_tid`. */
	char *(*task_cgroup)(void *context, int tid, int *ns_tid);
	/* Live traces only. The path, to free, of the cgroup with this id; NULL outside the target.
	 */
	char *(*cgroup_path)(void *context, uint64_t id);
};

struct names {
	struct name_source source;
	struct map by_addr;
	uint64_t releases; /* counts names_release() calls, which invalidate cached names */
};

struct name *names_add(struct names *names, uint64_t addr);

/* Never returns NULL. The result is valid until names_release(), which only empties the cache. */
static inline struct name *names_get(struct names *names, uint64_t addr)
{
	struct name *name = map_get(&names->by_addr, addr);

	return name ? name : names_add(names, addr);
}

/* Returns the function's start. A probe and a tracer may report addresses a few bytes apart. */
static inline uint64_t names_start_of(struct names *names, uint64_t addr)
{
	return addr - names_get(names, addr)->offset;
}

/* Returns NULL if the prototype is unknown. */
const struct prototype *names_prototype(struct names *names, struct name *function);
void names_release(struct names *names);
