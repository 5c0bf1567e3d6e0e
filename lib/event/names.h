/* The names of kernel addresses, looked up once each. */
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
	unsigned int marks;	 /* for the filter to remember what the name matched */
	unsigned int frame_kind; /* the same for the views */
	bool asked_prototype;
	struct prototype *prototype;
};

struct call_args;
struct event;
struct names;

/* Where a trace's names come from: the running kernel, or a file. A callback may be NULL. */
struct name_source {
	struct symbolizer symbols;
	/* These get symbols.context too. */
	bool (*prototype)(void *context, const char *function, const char *module,
			  struct prototype *prototype);
	/* For a task that no record has described. */
	const char *(*comm)(void *context, int tid);
	const struct user_frame *(*user_frame)(void *context, uint32_t number);
	/* Only a live trace has this. The frames last until the model's run ends. */
	enum user_stack_end (*user_stack)(void *context, struct names *names,
					  const struct event *event, const uint32_t **frames,
					  size_t *depth);
	/* Likewise. False if no probe is to give values for this entry or exit of a call. */
	bool (*values)(void *context, struct names *names, const struct event *event,
		       struct call_args *values);
};

struct names {
	struct name_source source;
	struct map by_addr;
	uint64_t releases; /* when this changes, an address may have another name */
};

struct name *names_add(struct names *names, uint64_t addr);

/* Never NULL. It lasts until names_release(), after which `names` can be used again. */
static inline struct name *names_get(struct names *names, uint64_t addr)
{
	struct name *name = map_get(&names->by_addr, addr);

	return name ? name : names_add(names, addr);
}

/* A probe and a tracer may give one function addresses a few bytes apart. */
static inline uint64_t names_start_of(struct names *names, uint64_t addr)
{
	return addr - names_get(names, addr)->offset;
}

/* NULL where it is not known. */
const struct prototype *names_prototype(struct names *names, struct name *function);
void names_release(struct names *names);
