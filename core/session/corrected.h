/*
 * Private to core/session. A journal may hold an agent's messages as an earlier reader gave them
 * (core/reader/corrections.h). Where the agent's file still has a message, and all that stood
 * before it, today's reading takes the place of the journal's under the same id. So branches stay
 * on the messages that they were built on, and nothing shows twice.
 */
#ifndef SFS_SESSION_CORRECTED_H
#define SFS_SESSION_CORRECTED_H

#include "core/journal/ledger.h"
#include "core/reader/conversation.h"
#include "core/session/graph.h"

/* How one conversation and a ledger correspond. Valid while neither changes; empty when zeroed. */
struct sfs_corrected {
	const struct sfs_conversation *conversation;
	const struct sfs_ledger *ledger;
	uint16_t flags; /* for the conversation's items in a graph */

	struct sfs_map by_id, by_wording; /* to items; the second has former wordings too */
	struct sfs_map items;		  /* a stored message's id to the item that it is */
	struct sfs_map stored;		  /* the reverse, from the item's id */
	struct sfs_map nodes;		  /* an item's id to its node, once it has one */
};

/* `conversation` may be NULL. */
void sfs_corrected_find(struct sfs_corrected *out, const struct sfs_conversation *conversation,
			const struct sfs_ledger *ledger, uint16_t flags);
void sfs_corrected_release(struct sfs_corrected *corrected);

/* Adds today's reading of `stored` to the graph, with all above it. NULL if that is no correction.
 */
const struct sfs_node *sfs_corrected_place(struct sfs_corrected *corrected, struct sfs_graph *graph,
					   const struct sfs_stored *stored);

/*
 * `stored`, which stays where it is, with the text and details that the agent's file gives for it:
 * a correction, or the final usage of a reply that was adopted while it was being written.
 */
struct sfs_item sfs_corrected_item(const struct sfs_corrected *corrected, struct sfs_item stored);

#endif
