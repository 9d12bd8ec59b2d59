/*
 * The messages that a session shows: those on any branch or bookmark, a copy counting as its
 * origin.
 */
#ifndef SFS_INDEX_SHOWN_H
#define SFS_INDEX_SHOWN_H

#include "core/base/hash.h"
#include "core/session/state.h"

/* The same for a message and its copies, until the agent revises it. */
static inline uint64_t sfs_shown_key(const struct sfs_node *node)
{
	return sfs_hash_number(node->item.fingerprint, sfs_node_identity(node));
}

/* Adds each once, those of the current branch first. */
void sfs_shown_messages(struct sfs_nodes *out, const struct sfs_state *state);

/* Finds one by its key, and the ref that leads to it: the current branch if that does. Or NULL. */
const struct sfs_node *sfs_shown_find(const struct sfs_ref **ref, const struct sfs_state *state,
				      uint64_t key);

#endif
