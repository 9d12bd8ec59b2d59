/* A hash table from 64-bit keys to numbers or pointers. Empty when zeroed. */
#ifndef SFS_BASE_MAP_H
#define SFS_BASE_MAP_H

#include "core/base/hash.h"

struct sfs_map_slot {
	uint64_t key; /* 0 in a free slot */
	union {
		uint64_t number;
		void *pointer;
	};
};

struct sfs_map {
	struct sfs_map_slot *slots;
	size_t count, capacity;
};

/* Keys a table by text. Tables hold far too few names for two to share 64 bits by chance. */
static inline uint64_t sfs_key(const char *text)
{
	return sfs_hash(0, sfs_str(text));
}

/* A slot is valid until the next insertion or removal. */
struct sfs_map_slot *sfs_map_find(const struct sfs_map *map, uint64_t key);
SFS_NONNULL struct sfs_map_slot *sfs_map_insert(struct sfs_map *map, uint64_t key); /* or find */
void sfs_map_remove(struct sfs_map *map, uint64_t key);
void sfs_map_release(struct sfs_map *map);
void sfs_map_release_owned(struct sfs_map *map); /* frees each pointer too */

static inline void *sfs_map_get(const struct sfs_map *map, uint64_t key)
{
	const struct sfs_map_slot *slot = sfs_map_find(map, key);

	return slot ? slot->pointer : NULL;
}

static inline uint64_t sfs_map_number(const struct sfs_map *map, uint64_t key, uint64_t if_absent)
{
	const struct sfs_map_slot *slot = sfs_map_find(map, key);

	return slot ? slot->number : if_absent;
}

static inline void sfs_map_put(struct sfs_map *map, uint64_t key, void *pointer)
{
	sfs_map_insert(map, key)->pointer = pointer;
}

/* Frees the pointer that `key` has, and takes `pointer` over in its place. */
void sfs_map_put_owned(struct sfs_map *map, uint64_t key, void *pointer);

/* For a table used as a set: adds `key`, and says whether it is new. */
static inline bool sfs_map_mark(struct sfs_map *map, uint64_t key)
{
	return sfs_map_insert(map, key)->number++ == 0;
}

struct sfs_map_slot *sfs_map_next(const struct sfs_map *map, const struct sfs_map_slot *after);

/* Declares `slot`, each used slot in turn. Nothing may be inserted or removed meanwhile. */
#define SFS_MAP_EACH(slot, map)                                         \
	for (struct sfs_map_slot *slot = sfs_map_next(map, NULL); slot; \
	     slot = sfs_map_next(map, slot))

#endif
