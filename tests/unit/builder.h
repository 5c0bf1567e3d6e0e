/* Makes up traces. It lays out pages by itself, so that it shares no mistake with their readers. */
#pragma once

#include "model/model.h"

#define BUILDER_CPU_BUFFERS 24

/* The values that builder_event() takes for each, in order. */
enum built_type {
	BUILT_FUNCTION = 1, /* ip, parent_ip */
	BUILT_STACK,	    /* size, then the frames */
	BUILT_ENTRY,	    /* func, depth, then any arguments */
	BUILT_EXIT,	    /* func, depth, calltime, rettime, retval, overrun */
	BUILT_NEWTASK,	    /* pid, clone_flags; has a name */
	BUILT_RENAME,	    /* pid; has a name */
	BUILT_EXEC,	    /* old_pid */
	BUILT_DEATH,	    /* has a name */
	BUILT_FOUND,	    /* pid, role; has a name */
	BUILT_WAKING,	    /* pid */
	BUILT_TICK,	    /* n */
	BUILT_SWITCH,	    /* prev_state, next_pid */
	BUILT_WAKEUP,	    /* pid */
	BUILT_IRQ,	    /* irq */
	BUILT_IRQ_END,	    /* irq */
	BUILT_VALUES,	    /* any number of them */
	BUILT_RETURNED,	    /* __probe_func, ret */
};

struct built_cpu_buffer {
	VEC(struct page *);
	size_t pushed;
	uint32_t used; /* of the last page, after its header */
	uint64_t ts;
};

struct builder {
	struct machine machine;
	struct built_cpu_buffer cpu_buffers[BUILDER_CPU_BUFFERS];
};

struct origin {
	size_t cpu_buffer;
	uint64_t ts;
	int tid;
	uint8_t flags;
	const char *name; /* for the types that have one */
};

void builder_release(struct builder *builder);
/* The formats of every built_type, to give to formats_free(). Their longs have 8 bytes. */
struct formats *builder_formats(const struct builder *builder);

void builder_put(const struct machine *machine, unsigned char *at, size_t size, uint64_t value);
/* Starts a page, which follows a loss unless `lost` is 0. */
void builder_page(struct builder *builder, size_t cpu_buffer, uint64_t ts, uint64_t lost);
/* `size` is a multiple of 4. A CPU buffer's times must not go back. */
void builder_record(struct builder *builder, size_t cpu_buffer, uint64_t ts, const void *data,
		    uint32_t size);
void builder_values(struct builder *builder, struct origin origin, enum built_type type,
		    const uint64_t *values, size_t count);
#define builder_event(builder, origin, type, ...)                        \
	builder_values(builder, origin, type, (uint64_t[]){__VA_ARGS__}, \
		       sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Pushes a copy of each page that starts by `until` and has not been pushed yet. */
void builder_push(struct builder *builder, struct merge *merge, uint64_t until);
/* Lets the same pages be pushed again. */
void builder_rewind(struct builder *builder);
