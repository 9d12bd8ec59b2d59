/* Writing kept sessions out again, exactly as the agent had their files. */
#ifndef SFS_ACTIONS_RESTORE_KEPT_H
#define SFS_ACTIONS_RESTORE_KEPT_H

#include "core/catalog/catalog.h"

/*
 * Writes the sessions `ids` with their subagents into `dir`; with NULL, every kept one outside the
 * trash. Adds the path of each main file to `paths`. It goes on after a failure, so that one file
 * in the way does not hold back the rest, and adds a sentence for each to `failures`.
 */
void sfs_restore_kept(struct sfs_strings *paths, struct sfs_strings *failures,
		      struct sfs_catalog *catalog, const struct sfs_strings *ids, const char *dir);

#endif
