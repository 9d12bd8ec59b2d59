/* Keeping the cache's directory small, and free of what should no longer be there. */
#ifndef SFS_CATALOG_CACHE_H
#define SFS_CATALOG_CACHE_H

#include "core/catalog/catalog.h"

/*
 * Removes what belongs to deleted sessions and what a crash left behind, and then the sessions
 * least recently read until the cache is within its limit. The catalog calls it as the cache grows.
 */
void sfs_cache_sweep(struct sfs_catalog *catalog);

/*
 * Locks the directory of the search index with flock(), making it if need be, and returns the
 * descriptor, which the caller closes.
 */
int sfs_cache_lock_search(const struct sfs_config *config, int operation);

/* Removes the search index whole, since a purged session's words would stay in its pages. */
int sfs_index_purge(const struct sfs_config *config);

#endif
