/* The executable mappings of a process. After a fork they are shared, copy-on-write. */
#pragma once

#include "elf/image.h"

struct space; /* NULL is an empty address space */

struct space *space_share(struct space *space);
void space_release(struct space **space);
/* Replaces whatever the region overlaps. */
void space_insert(struct space **shared, const struct region *region);
struct region *space_find(struct space *space, uint64_t addr);
