/* Keeps a catalog up with the disk, through inotify, on threads of its own. */
#ifndef SFS_CATALOG_LIVE_H
#define SFS_CATALOG_LIVE_H

#include "core/catalog/catalog.h"

/*
 * Starts following a catalog opened with `is_live`, and reading ahead. Waits up to `patience`
 * milliseconds for the latter, so that a small history is complete from the first look.
 */
int sfs_catalog_go_live(struct sfs_catalog *catalog, int64_t patience);

/* Ends those threads, after which the observer hears only of the caller's own doings. */
void sfs_catalog_stop(struct sfs_catalog *catalog);

#endif
