#include "core/session/ref_table.h"

#include <pthread.h>

#include "core/base/map.h"

struct sfs_ref_table {
	atomic_uint owners;
	pthread_mutex_t lock;  /* guards the rest */
	struct sfs_refs added; /* only to own their text */
	struct sfs_map by_key, by_name;
};

struct sfs_ref_table *sfs_ref_table_new(void)
{
	struct sfs_ref_table *table = sfs_alloc(sizeof(*table));

	atomic_init(&table->owners, 1);
	pthread_mutex_init(&table->lock, NULL);
	return table;
}

struct sfs_ref_table *sfs_ref_table_hold(struct sfs_ref_table *table)
{
	atomic_fetch_add(&table->owners, 1);
	return table;
}

void sfs_ref_table_drop(struct sfs_ref_table *table)
{
	if (atomic_fetch_sub(&table->owners, 1) != 1)
		return;
	sfs_refs_release(&table->added);
	sfs_map_release(&table->by_key);
	sfs_map_release(&table->by_name);
	pthread_mutex_destroy(&table->lock);
	free(table);
}

void sfs_ref_table_add(struct sfs_ref_table *table, const struct sfs_ref *ref)
{
	pthread_mutex_lock(&table->lock);
	if (!sfs_map_find(&table->by_key, sfs_key(ref->key)))
		sfs_map_insert(&table->by_key, sfs_key(ref->key))->number = table->added.count;
	sfs_map_insert(&table->by_name, sfs_key(ref->name))->number = table->added.count;
	SFS_PUSH(&table->added, *ref);
	pthread_mutex_unlock(&table->lock);
}

static size_t find(struct sfs_ref_table *table, const struct sfs_map *places, struct sfs_str text)
{
	pthread_mutex_lock(&table->lock);

	const size_t place = sfs_map_number(places, sfs_hash(0, text), SFS_NO_PLACE);

	pthread_mutex_unlock(&table->lock);
	return place;
}

size_t sfs_ref_table_find_key(struct sfs_ref_table *table, const char *key)
{
	return key ? find(table, &table->by_key, sfs_str(key)) : SFS_NO_PLACE;
}

size_t sfs_ref_table_find_name(struct sfs_ref_table *table, struct sfs_str name)
{
	return find(table, &table->by_name, name);
}
