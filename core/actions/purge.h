/* The one thing that destroys: taking a session's text out of the store and the cache. */
#ifndef SFS_ACTIONS_PURGE_H
#define SFS_ACTIONS_PURGE_H

#include "core/catalog/catalog.h"

/*
 * Adds the subagents of these sessions at any depth, each after its parent, which may be purged
 * already. They are part of the conversation, and were kept with it.
 */
void sfs_purge_add_subagents(struct sfs_strings *ids, struct sfs_catalog *catalog);

/* The copies of the text that a purge cannot reach. Empty when zeroed; the holder releases each. */
struct sfs_copies {
	struct sfs_strings agents_files, forks, checkpoints, remotes;
};

/* Call it before the purge, which destroys what leads to them. A fork is a path of the tree. */
void sfs_find_copies(struct sfs_copies *out, struct sfs_catalog *catalog,
		     const struct sfs_strings *ids);

/*
 * Leaves a tombstone for each session, then removes all that was made from it. It is safe to
 * repeat, which finishes one that was cut off. Hold no card's lock.
 */
int sfs_purge(struct sfs_catalog *catalog, const struct sfs_strings *ids);

/* For a sync, which holds the lock on its mirrors and cleans them itself. */
int sfs_purge_all_but_mirrors(struct sfs_catalog *catalog, const struct sfs_strings *ids);

#endif
