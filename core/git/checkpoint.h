/*
 * Checkpoints of working directories. They are not derived, so nothing but a purge removes one.
 *
 * All sessions share STORE/checkpoints.git, so a file is stored once. A checkpoint is a commit, the
 * ref refs/checkpoints/SESSION-ID/COMMIT keeps it, and the journal's register checkpoint/MESSAGE-ID
 * names it. Such a ref never moves, so two stores merge by giving each other the refs they lack. A
 * journal may name a commit that has not arrived, and what has arrived is checked as it is used.
 */
#ifndef SFS_GIT_CHECKPOINT_H
#define SFS_GIT_CHECKPOINT_H

#include "core/git/repo.h"

#define SFS_CHECKPOINTS_NAME "checkpoints.git"
#define SFS_CHECKPOINT_REFS "refs/checkpoints/"

int sfs_checkpoints_open(struct sfs_repo **out, const char *store, enum sfs_repo_access access);

/* As sfs_history_remove(). */
int sfs_checkpoints_remove(const char *store, const struct sfs_strings *ids);

#endif
