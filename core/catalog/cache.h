/* Holds the cache's directory to its limit, and rids it of what should no longer be there. */
#ifndef SFS_CATALOG_CACHE_H
#define SFS_CATALOG_CACHE_H

#include "core/catalog/catalog.h"

/*
 * Removes what belongs to deleted sessions and what a crash left behind, and then the sessions
 * least recently read until the cache is within its limit. The catalog calls it as the cache grows.
 */
void sfs_cache_sweep(struct sfs_catalog *catalog);

#endif
