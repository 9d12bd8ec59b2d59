/*
 * A session's kept snapshots as a whole. They form a tree, which forks where two machines went on
 * from one. Whatever a snapshot has is in the one that follows it, or on a branch that keeping made
 * then, unless that one is marked apart. So the ends of the tree hold every kept message.
 */
#ifndef SFS_SESSION_SNAPSHOTS_H
#define SFS_SESSION_SNAPSHOTS_H

#include <errno.h>

#include "core/session/kept.h"
#include "core/session/session.h"

/* Adds the manifests of the ends, oldest first, but not `shown`, which may be NULL. */
void sfs_snapshots_parted_from(struct sfs_strings *out, const struct sfs_session *session,
			       const char *shown);

/* Adds those of the snapshots that the agent went on to change, rather than only add to. */
void sfs_snapshots_rewritten(struct sfs_strings *out, const struct sfs_session *session);

/* Whether reading failed for a fault of the snapshot's own, rather than of this machine's. */
static inline bool sfs_is_unreadable_snapshot(int err)
{
	return err == -EIO || err == -ENOENT || err == -EINVAL;
}

/* Reads a snapshot into a new conversation, which the caller frees even after a failure. */
int sfs_snapshot_read(struct sfs_conversation **out, const struct sfs_session *session,
		      const char *manifest, sfs_measure_fn measure);

/* One of a session's snapshots, or several. */
struct sfs_snapshot_choice {
	const struct sfs_session *session;
	struct sfs_strings manifests;
};

/* Reads the first of `choice` into the empty `out`, as sfs_agent_read() would the agent's file. */
int sfs_snapshots_read_first(struct sfs_conversation *out,
			     const struct sfs_snapshot_choice *choice);

/*
 * Puts the messages of them all into the empty `out`, each once. Of a damaged snapshot it takes
 * what can still be read, and notes the files at fault among the problems of `out`.
 */
int sfs_snapshots_join(struct sfs_conversation *out, const struct sfs_snapshot_choice *choice);

/*
 * Unpacks the latest snapshot, as sfs_kept_copy_unpack() does, and with it every side file that any
 * snapshot has had.
 */
int sfs_snapshots_restore(struct sfs_source *out, const struct sfs_session *session,
			  const char *root);

#endif
