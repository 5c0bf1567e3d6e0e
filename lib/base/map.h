/* A hash table from 64-bit keys to pointers, which it does not own. {0} is empty. */
#pragma once

#include "base/base.h"

struct map_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t cap; /* a power of two */
	size_t len;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->cap - 1);
}

/* Returns the slot that holds `key`, or the free slot where it would be inserted. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t at = map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->cap - 1);
	return &map->slots[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->len ? map_probe(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
void map_release(struct map *map);
/* Calls free() on every value first. */
void map_release_values(struct map *map);

/* Iterates `slot` over the used slots. The map must not change during the loop. */
#define map_each(slot, map) \
	for (struct map_slot *slot = map_next(map, NULL); slot; slot = map_next(map, slot))
struct map_slot *map_next(const struct map *map, const struct map_slot *after);

uint64_t hash_bytes(const void *bytes, size_t len);
