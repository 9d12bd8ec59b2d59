/* Carrying a summary of a branch back to the one it came from. Nothing is rewritten. */
#ifndef SFS_CONTEXT_MERGE_H
#define SFS_CONTEXT_MERGE_H

#include "core/context/summary.h"
#include "core/session/session.h"

/* The branch that `ref` came from; main if that is gone, and NULL for main itself. */
const struct sfs_ref *sfs_branch_origin(const struct sfs_state *state, const struct sfs_ref *ref);

/*
 * Fills in the empty `out`, which borrows from `state`, with what `branch` has gained since it
 * parted or was last merged. That may be nothing. -EINVAL unless it is a branch other than main.
 */
int sfs_merge_prepare(struct sfs_material *out, const struct sfs_state *state,
		      const struct sfs_ref *branch);

/* Appends `summary`, unless `material` is empty, and makes the branch that took it current. */
int sfs_merge_commit(struct sfs_session *session, const char *branch_key,
		     const struct sfs_material *material, struct sfs_str summary);

#endif
