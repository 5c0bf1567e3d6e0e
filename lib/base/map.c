#include "base/map.h"

#include <stdlib.h>

void map_put(struct map *map, uint64_t key, void *value)
{
	if (map->len * 2 >= map->cap) {
		struct map bigger = {.cap = MAX(map->cap * 2, 16), .len = map->len};

		bigger.slots = mem_zalloc(bigger.cap * sizeof(*bigger.slots));
		map_each(slot, map)
			*map_probe(&bigger, slot->key) = *slot;
		free(map->slots);
		*map = bigger;
	}
	struct map_slot *slot = map_probe(map, key);

	map->len += !slot->value;
	*slot = (struct map_slot){key, value};
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;
	size_t mask = map->cap - 1, hole = (size_t)(map_probe(map, key) - map->slots);

	/* Shift back later entries that linear probing could no longer reach past the hole. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->len--;
}

struct map_slot *map_next(const struct map *map, const struct map_slot *after)
{
	for (size_t at = after ? (size_t)(after - map->slots) + 1 : 0; at < map->cap; at++)
		if (map->slots[at].value)
			return &map->slots[at];
	return NULL;
}

void map_release(struct map *map)
{
	free(map->slots);
	*map = (struct map){0};
}

void map_release_values(struct map *map)
{
	map_each(slot, map)
		free(slot->value);
	map_release(map);
}

/* FNV-1a. */
uint64_t hash_bytes(const void *bytes, size_t len)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}
