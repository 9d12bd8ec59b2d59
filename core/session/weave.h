/* Private to core/session: the weave joins the journal's messages and the agent's in a graph. */
#ifndef SFS_SESSION_WEAVE_H
#define SFS_SESSION_WEAVE_H

#include "core/session/session.h"

/* Empty when zeroed. */
struct sfs_weave {
	struct sfs_graph *graph;
	struct sfs_refs agent_refs; /* the agent's own branches and bookmarks, main first */
	bool source_changed;

	/* What the graph was made from. It holds these files, so no address can be reused. */
	const struct sfs_shared_fd *spool, *journal, *parted;
	uint64_t revisions, digest;
	size_t stored;		    /* how many of the ledger's messages the graph has */
	struct sfs_nodes of_source; /* one for each of the conversation's items */
	struct sfs_nodes of_parted; /* the same for the parted snapshots */
};

/* Returns whether anything has changed. */
bool sfs_weave_update(struct sfs_weave *weave, const struct sfs_session *session);
void sfs_weave_release(struct sfs_weave *weave);

/* Adds a ref for each path and label of `conversation`, whose items became `nodes`. */
void sfs_find_agent_refs(struct sfs_refs *out, const struct sfs_conversation *conversation,
			 const struct sfs_nodes *nodes);

/*
 * Fills in the refs of a new state, from the agent's and the journal's. `previous` is the state
 * that this one replaces if the agent's side is as it was for it, or else NULL.
 */
void sfs_resolve_refs(struct sfs_state *state, const struct sfs_state *previous,
		      const struct sfs_weave *weave, const struct sfs_ledger *ledger);

/* Whether a move of a tip lost to another machine's, and so survives as a ref of its own. */
bool sfs_head_survives(const struct sfs_register *reg, const struct sfs_head *head,
		       struct sfs_graph *graph);

/* The message that `reg` names, if it is a register left/ID that is set; else NULL. */
const struct sfs_node *sfs_node_left(const struct sfs_register *reg, struct sfs_graph *graph);

#endif
