/*
 * STORE/history.git: one commit a message. It is derived from the sessions, so it is never synced
 * and can be deleted at any time. docs/git.md describes it.
 */
#ifndef SFS_GIT_HISTORY_H
#define SFS_GIT_HISTORY_H

#include "core/index/catalog.h"

#define SFS_HISTORY_NAME "history.git"

/*
 * Removes the refs of these sessions, and every object that no other session has. Write their
 * tombstones first, so that a mount cannot add them again, and hold no record's lock. It reads the
 * whole repository, and is safe to repeat.
 */
int sfs_history_remove(const char *store, const struct sfs_strings *ids);

#endif
