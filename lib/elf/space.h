/* The executable mappings of a process. A fork shares them until either side changes one. */
#pragma once

#include "elf/image.h"

struct space; /* NULL is an empty one */

struct space *space_share(struct space *space);
void space_release(struct space **space);
/* Replaces whatever the region overlaps. */
void space_insert(struct space **shared, const struct region *region);
struct region *space_find(struct space *space, uint64_t addr);
