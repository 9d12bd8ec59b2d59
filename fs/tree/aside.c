/*
 * Editors save by taking a name away and making it again, and `rm -r` empties a directory before it
 * removes it. So a generated name that is taken away hides for a second, and then comes back.
 */
#include "fs/tree/types.h"

enum {
	ASIDE_MS = 1000,
	SWEEP_AT = 256
};

/* Of one directory. */
struct asides {
	int64_t until; /* the latest of them */
	struct sfs_map names;
};

static void remove_dir(struct sfs_tree *tree, uint64_t ino)
{
	struct asides *asides = sfs_map_get(&tree->asides, ino);

	if (!asides)
		return;
	sfs_map_remove(&tree->asides, ino);
	sfs_map_release(&asides->names);
	free(asides);
}

static void sweep(struct sfs_tree *tree, int64_t now)
{
	SFS_ARRAY(uint64_t) over = { 0 };

	SFS_MAP_EACH (slot, &tree->asides)
		if (((const struct asides *)slot->pointer)->until <= now)
			SFS_PUSH(&over, slot->key);
	SFS_EACH (ino, &over)
		remove_dir(tree, *ino);
	free(over.items);
}

void sfs_step_aside(const struct sfs_file *dir, const char *name)
{
	struct sfs_tree *tree = dir->tree;

	pthread_mutex_lock(&tree->lock);
	if (tree->asides.count % SWEEP_AT == SWEEP_AT - 1)
		sweep(tree, sfs_ticks());

	struct sfs_map_slot *slot = sfs_map_insert(&tree->asides, dir->ino);
	struct asides *asides = slot->pointer ? slot->pointer : sfs_alloc(sizeof(*asides));

	slot->pointer = asides;
	asides->until = sfs_ticks() + ASIDE_MS;
	sfs_map_insert(&asides->names, sfs_key(name))->number = (uint64_t)asides->until;
	pthread_mutex_unlock(&tree->lock);
}

void sfs_come_back(const struct sfs_file *dir, const char *name)
{
	pthread_mutex_lock(&dir->tree->lock);

	struct asides *asides = sfs_map_get(&dir->tree->asides, dir->ino);

	if (asides && name)
		sfs_map_remove(&asides->names, sfs_key(name));
	if (asides && (!name || !asides->names.count))
		remove_dir(dir->tree, dir->ino);
	pthread_mutex_unlock(&dir->tree->lock);
}

bool sfs_is_aside(const struct sfs_file *dir, const char *name)
{
	pthread_mutex_lock(&dir->tree->lock);

	const struct asides *asides = sfs_map_get(&dir->tree->asides, dir->ino);
	const struct sfs_map_slot *slot =
		asides && name ? sfs_map_find(&asides->names, sfs_key(name)) : NULL;
	const int64_t until = slot ? (int64_t)slot->number : asides && !name ? asides->until : 0;

	pthread_mutex_unlock(&dir->tree->lock);
	return until && until > sfs_ticks();
}

void sfs_asides_release(struct sfs_tree *tree)
{
	sweep(tree, INT64_MAX);
	sfs_map_release(&tree->asides);
}
