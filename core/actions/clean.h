/* Trashing the sessions that the retention settings no longer want, and removing stale files. */
#ifndef SFS_ACTIONS_CLEAN_H
#define SFS_ACTIONS_CLEAN_H

#include "core/catalog/catalog.h"

/* Records a resume, outside the journal, so that it neither keeps the session nor reorders it. */
int sfs_note_resumed(const struct sfs_config *config, const char *id);

bool sfs_has_retention(const struct sfs_config *config);

/*
 * Adds a line to `done` for each thing that it did, or with `pretend` would do, and stops at the
 * first failure. If there are retention settings, complete the catalog first.
 */
int sfs_clean(struct sfs_strings *done, struct sfs_catalog *catalog, bool pretend);

#endif
