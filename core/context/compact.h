/*
 * Compaction appends a summary and removes nothing. It has two steps, so that no lock is held while
 * the summary is written, and messages that arrive meanwhile are retained.
 */
#ifndef SFS_CONTEXT_COMPACT_H
#define SFS_CONTEXT_COMPACT_H

#include "core/context/cut.h"
#include "core/context/summary.h"
#include "core/session/session.h"

/* Fills in the empty `out`, which borrows from `state`. No messages means nothing to compact. */
int sfs_compaction_prepare(struct sfs_material *out, const struct sfs_state *state,
			   const struct sfs_node *tip, struct sfs_retain retain);

/* Appends the summary. -EAGAIN if the position has since been moved, edited or compacted. */
int sfs_compaction_commit(struct sfs_session *session, const char *position,
			  const struct sfs_material *material, struct sfs_str text);

/* Starts an empty context: a compaction that says nothing and retains nothing. */
int sfs_context_clear(struct sfs_session *session, const char *position);

/* Compacts a session made here if the settings give a window and its context has outgrown that. */
int sfs_compact_if_due(struct sfs_session *session, const char *position);

#endif
