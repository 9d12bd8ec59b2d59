/*
 * STORE/history.git: one commit a message. It is derived from the sessions, so it is never synced
 * and can be deleted at any time. docs/git.md describes it.
 */
#ifndef SFS_GIT_HISTORY_H
#define SFS_GIT_HISTORY_H

#include "core/catalog/catalog.h"

#define SFS_HISTORY_NAME "history.git"

/*
 * Catches up with these sessions, and points HEAD at the most recently active of them. The cost
 * follows what has changed. A session that cannot be read does not hold up the others: `report`, if
 * not NULL, is told of it. Hold no card's lock.
 */
struct sfs_history_job {
	struct sfs_card *const *cards;
	size_t count;
	void (*report)(void *context, struct sfs_card *card, int err);
	sfs_progress_fn progress; /* may be NULL */
	void *context;
	const atomic_bool *stop; /* may be NULL; once it is set, the job ends with -ECANCELED */
};

int sfs_history_update(const char *store, const struct sfs_history_job *job);

/*
 * Removes the refs of these sessions, and every object that no other session has. Write their
 * tombstones first, so that a mount cannot add them again, and hold no card's lock. It reads the
 * whole repository, and is safe to repeat.
 */
int sfs_history_remove(const char *store, const struct sfs_strings *ids);

#endif
