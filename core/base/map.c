#include "core/base/map.h"

/* Open addressing with linear probing; the capacity is a power of two. */

static uint64_t usable(uint64_t key)
{
	return key ? key : UINT64_MAX;
}

static size_t home_of(const struct sfs_map *map, uint64_t key)
{
	return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

static struct sfs_map_slot *probe(const struct sfs_map *map, uint64_t key)
{
	size_t i = home_of(map, key);

	while (map->slots[i].key && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static void grow(struct sfs_map *map)
{
	struct sfs_map grown = { .count = map->count, .capacity = SFS_MAX(map->capacity * 2, 8) };

	grown.slots = sfs_alloc(grown.capacity * sizeof(*grown.slots));
	SFS_MAP_EACH (slot, map)
		*probe(&grown, slot->key) = *slot;
	free(map->slots);
	*map = grown;
}

struct sfs_map_slot *sfs_map_find(const struct sfs_map *map, uint64_t key)
{
	struct sfs_map_slot *slot = map->count ? probe(map, usable(key)) : NULL;

	return slot && slot->key ? slot : NULL;
}

struct sfs_map_slot *sfs_map_insert(struct sfs_map *map, uint64_t key)
{
	if (map->count >= map->capacity / 4 * 3)
		grow(map);

	struct sfs_map_slot *slot = probe(map, usable(key));

	if (!slot->key) {
		slot->key = usable(key);
		map->count++;
	}
	return slot;
}

void sfs_map_put_owned(struct sfs_map *map, uint64_t key, void *pointer)
{
	free(sfs_map_get(map, key));
	sfs_map_put(map, key, pointer);
}

void sfs_map_remove(struct sfs_map *map, uint64_t key)
{
	const struct sfs_map_slot *slot = sfs_map_find(map, key);

	if (!slot)
		return;

	const size_t mask = map->capacity - 1;
	size_t hole = (size_t)(slot - map->slots);

	/* Pull back whatever was pushed past the hole, so that no probe stops short. */
	for (size_t i = (hole + 1) & mask; map->slots[i].key; i = (i + 1) & mask) {
		if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = (struct sfs_map_slot){ 0 };
	map->count--;
}

struct sfs_map_slot *sfs_map_next(const struct sfs_map *map, const struct sfs_map_slot *after)
{
	for (size_t i = after ? (size_t)(after - map->slots) + 1 : 0; i < map->capacity; i++)
		if (map->slots[i].key)
			return &map->slots[i];
	return NULL;
}

void sfs_map_release(struct sfs_map *map)
{
	free(map->slots);
	*map = (struct sfs_map){ 0 };
}

void sfs_map_release_owned(struct sfs_map *map)
{
	SFS_MAP_EACH (slot, map)
		free(slot->pointer);
	sfs_map_release(map);
}
