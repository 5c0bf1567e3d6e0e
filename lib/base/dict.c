#include "base/dict.h"

struct dict_entry *dict_find(const struct dict *dict, const void *key, size_t len)
{
	struct dict_entry *entry = map_get(&dict->by_hash, hash_bytes(key, len));

	while (entry && (entry->len != len || memcmp(entry->key, key, len) != 0))
		entry = entry->same_hash;
	return entry;
}

struct dict_entry *dict_add(struct dict *dict, const void *key, size_t len)
{
	struct dict_entry *entry = dict_find(dict, key, len);

	if (entry)
		return entry;
	uint64_t hash = hash_bytes(key, len);

	entry = mem_zalloc(sizeof(*entry) + len + 1);
	*entry = (struct dict_entry){.same_hash = map_get(&dict->by_hash, hash), .len = len};
	memcpy(entry->key, key, len);
	vec_push(dict, entry);
	map_put(&dict->by_hash, hash, entry);
	return entry;
}

void dict_release(struct dict *dict)
{
	vec_each(entry, dict)
		free(*entry);
	vec_free(dict);
	map_release(&dict->by_hash);
}

void dict_release_values(struct dict *dict)
{
	vec_each(entry, dict)
		free((*entry)->value);
	dict_release(dict);
}
