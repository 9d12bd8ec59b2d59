/*
 * Editors save by taking a name away and making it again, and `rm -r` empties a directory before it
 * removes it. So a generated name that is taken away hides for a second, and then comes back.
 */
#include "fs/tree/types.h"

enum {
	ASIDE_MS = 1000
};

/*
 * Whether `name` is aside in `dir`, or any name for NULL; with `ends`, it then comes back. The list
 * is searched from end to end, since it holds only the last second's names.
 */
static bool find(const struct sfs_file *dir, const char *name, bool ends)
{
	struct sfs_tree *tree = dir->tree;
	const int64_t now = sfs_ticks();
	size_t count = 0;
	bool found = false;

	pthread_mutex_lock(&tree->lock);
	SFS_EACH (aside, &tree->asides) {
		const bool matches =
			aside->dir == dir->ino && (!name || aside->name == sfs_key(name));

		found |= matches && aside->until > now;
		if (aside->until > now && !(matches && ends))
			tree->asides.items[count++] = *aside;
	}
	tree->asides.count = count;
	pthread_mutex_unlock(&tree->lock);
	return found;
}

void sfs_step_aside(const struct sfs_file *dir, const char *name)
{
	const struct sfs_aside aside = { dir->ino, sfs_key(name), sfs_ticks() + ASIDE_MS };

	pthread_mutex_lock(&dir->tree->lock);
	SFS_PUSH(&dir->tree->asides, aside);
	pthread_mutex_unlock(&dir->tree->lock);
}

void sfs_come_back(const struct sfs_file *dir, const char *name)
{
	find(dir, name, true);
}

bool sfs_is_aside(const struct sfs_file *dir, const char *name)
{
	return find(dir, name, false);
}
