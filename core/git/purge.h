/* The one thing that destroys: taking a session's text out of the store and the cache. */
#ifndef SFS_GIT_PURGE_H
#define SFS_GIT_PURGE_H

#include "core/index/catalog.h"

/*
 * Leaves a tombstone for each session, then removes all that was made from it. It is safe to
 * repeat, which finishes one that was cut off. Hold no record's lock.
 */
int sfs_purge(struct sfs_catalog *catalog, const struct sfs_strings *ids);

/* For a sync, which holds the lock on its mirrors and cleans them itself. */
int sfs_purge_all_but_mirrors(struct sfs_catalog *catalog, const struct sfs_strings *ids);

#endif
