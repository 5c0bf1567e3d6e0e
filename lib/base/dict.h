/* A hash table from strings or byte arrays to pointers. It copies its keys. {0} is empty. */
#pragma once

#include <string.h>

#include "base/map.h"
#include "base/vec.h"

struct dict_entry {
	void *value;
	struct dict_entry *same_hash;
	size_t len;
	char key[]; /* NUL-terminated */
};

struct dict {
	VEC(struct dict_entry *); /* in insertion order */
	struct map by_hash;
};

/* NULL if the key is absent. */
struct dict_entry *dict_find(const struct dict *dict, const void *key, size_t len);
/* Like dict_find(), but adds a missing key with a NULL value. Entry pointers stay valid. */
struct dict_entry *dict_add(struct dict *dict, const void *key, size_t len);
void dict_release(struct dict *dict);
/* Calls free() on every value first. */
void dict_release_values(struct dict *dict);

static inline void *dict_get(const struct dict *dict, const char *key)
{
	const struct dict_entry *entry = dict_find(dict, key, strlen(key));

	return entry ? entry->value : NULL;
}

static inline void dict_put(struct dict *dict, const char *key, void *value)
{
	dict_add(dict, key, strlen(key))->value = value;
}
