/* A log of records that only grows, kept compressed in a temporary file. {0} is empty. */
#pragma once

#include <zstd.h>

#include "base/buf.h"
#include "base/vec.h"

#define SPILL_CACHED_BLOCKS 16

struct spill {
	struct buf tail; /* append a record here, and then call spill_step() */
	int error;	 /* the errno of the first failure; later records stay in memory */

	/* Private. */
	int fd;		  /* open once there is a block */
	uint64_t sealed;  /* the address at which `tail` starts */
	uint64_t written; /* the size of the file */
	struct {
		VEC(struct spill_block);
	} blocks;
	struct unpacked_block {
		uint64_t address;
		struct buf bytes;
	} cache[SPILL_CACHED_BLOCKS];
	size_t oldest; /* in `cache` */
	struct buf packed;
	ZSTD_CCtx *packer;
};

/* The address that the next record will have. */
static inline uint64_t spill_end(const struct spill *spill)
{
	return spill->sealed + spill->tail.len;
}

void spill_step(struct spill *spill);
/* The record at `address`, until the next call. NULL if it cannot be read back. */
const char *spill_read(struct spill *spill, uint64_t address);
void spill_release(struct spill *spill);
