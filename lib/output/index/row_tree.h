/*
 * A trace as one tree of rows, which can be read in any order while it grows.
 *
 * A row's children are stored together, in chunks. A chunk goes to a spill once none of its rows is
 * open, and never changes again. So memory holds only the chunks of open rows, and the addresses of
 * the chunks of a row that has several.
 */
#pragma once

#include <sys/queue.h>

#include "output/index/spill.h"

#define CHUNK_ROWS 64
#define CACHED_CHUNKS 128

enum row_flag {
	ROW_OPEN = 1 << 0, /* it may yet get more children, and its duration */
	ROW_TIMED = 1 << 1,
	ROW_WHOLE = 1 << 2, /* a call of which both ends were seen */
	ROW_CUT = 1 << 3,
	ROW_SYSCALL = 1 << 4,
	ROW_LOSS = 1 << 5,
	ROW_REMARK = 1 << 6, /* a further line about its parent, and no event of its own */
	ROW_TICKS = 1 << 7,  /* its clock does not count nanoseconds */
};

/* All its members are 64 bits wide, so that it can be stored as an array. */
struct row {
	uint64_t flags;
	uint64_t start, span; /* the time of its first record, and from there to its last */
	uint64_t duration, self;
	uint64_t func; /* the id of a call's label, plus 1; or 0 */
	uint64_t task, cpu;
	uint64_t text; /* for row_tree_text() */

	/* These are set by the tree. */
	uint64_t id;	   /* it grows in the order of adding */
	uint64_t count;	   /* of its children */
	uint64_t slowest;  /* the index of the slowest of them, plus 1; or 0 */
	uint64_t children; /* private */
};

struct addresses {
	VEC(uint64_t);
};

struct open_row {
	struct row row; /* its owner completes this before closing it */

	/* Private. */
	struct open_row *parent;
	uint64_t index;	     /* among its siblings */
	uint64_t root;	     /* the index of its outermost ancestor among the roots */
	uint64_t longest;    /* the duration of its slowest child */
	uint64_t first_func; /* `row.func` when it was opened */
	struct chunk *chunk; /* the parent's, in which it has a place */
	struct addresses sealed;
	LIST_HEAD(, chunk) unsealed; /* newest first */
	uint64_t number;	     /* in `open_rows` */
};

struct row_tree {
	struct open_row *top; /* the roots are its children */

	/* Private. */
	struct spill chunks, texts;
	uint64_t ids;
	struct {
		VEC(struct open_row *);
	} open_rows, spare_rows;
	LIST_HEAD(, chunk) spare_chunks;
	struct {
		VEC(struct addresses);
	} long_lists;
	struct decoded_chunk *cache[CACHED_CHUNKS];
};

void row_tree_init(struct row_tree *rows);
void row_tree_release(struct row_tree *rows);
/* The errno of a failure of the temporary files, or 0. */
int row_tree_error(const struct row_tree *rows);

/* Gives the value for a row's `text`. */
uint64_t row_tree_add_text(struct row_tree *rows, const char *text, size_t len);
/* Adds a last child that will have none of its own. */
void row_tree_add(struct row_tree *rows, struct open_row *parent, const struct row *row);
struct open_row *row_tree_open(struct row_tree *rows, struct open_row *parent,
			       const struct row *row);
/* Its children must all be closed. Closing `top` ends the tree. */
void row_tree_close(struct row_tree *rows, struct open_row *open);

/* If `parent` is open, it must have been read since the tree last changed. */
struct row row_tree_child(struct row_tree *rows, const struct row *parent, uint64_t index);
/* It lasts until the next call. NULL if the row has none. */
const char *row_tree_text(struct row_tree *rows, const struct row *row);

/* Some children of one row. */
struct row_group {
	uint64_t parent_func; /* as it was when the parent was opened */
	bool are_roots;
	uint64_t root; /* the index of the root that they are under, or of the first of them */
	size_t len;
	struct row at[CHUNK_ROWS];
};

/*
 * Gives each row once, in no useful order, and some only when the tree has ended. Start `*at` at
 * 0. Returns false if there are no more for now.
 */
bool row_tree_scan(struct row_tree *rows, uint64_t *at, struct row_group *group);
