/*
 * A frontier is where a session ended when it was indexed. If it has only grown since, that tells
 * what is new at a cost that does not depend on its length.
 */
#ifndef SFS_SEARCH_FRONTIER_H
#define SFS_SEARCH_FRONTIER_H

#include "core/session/state.h"

enum {
	SFS_FRONTIER_DEPTH = 3 /* an agent revises its last reply, also after that has a result */
};

/* It is stored as it lies in memory. One that is zeroed fits nothing. */
struct sfs_frontier {
	uint64_t others; /* a hash of the tips of all refs but the current one */
	uint64_t nodes;	 /* in the graph */
	uint64_t chats;	 /* messages, for the caller to fill in */
	uint64_t n;	 /* of the last message */

	/* The current branch's last messages, going back. */
	struct sfs_frontier_message {
		uint64_t path_hash, id, wording, is_chat;
	} last[SFS_FRONTIER_DEPTH];
};

struct sfs_frontier sfs_frontier_of(const struct sfs_state *state);

/*
 * Adds the messages that are new, and gives how many of `frontier->last` they replace. Gives -1 if
 * the session may have changed in any other way.
 */
int sfs_frontier_advance(struct sfs_nodes *out, const struct sfs_frontier *frontier,
			 const struct sfs_state *state);

#endif
