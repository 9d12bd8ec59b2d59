/*
 * A stray is a kept message that is on no branch, as after the agent has rewritten its file. A
 * rescue is a branch that is written to the journal to hold strays. A message counts as being on a
 * path that has the same text under its id or origin, or a reply that it was the start of.
 */
#ifndef SFS_SESSION_STRAYS_H
#define SFS_SESSION_STRAYS_H

#include "core/journal/ledger.h"
#include "core/session/state.h"

/* A path that holds strays. `first` is the first that no path before it has. */
struct sfs_stray {
	const struct sfs_node *first, *tip;
	size_t messages;
};

/* The holder frees `items`. */
SFS_NAMED_ARRAY(sfs_strays, struct sfs_stray);

/* Adds the fewest paths that hold what the paths to `kept` have and those to `safe` lack. */
void sfs_find_strays(struct sfs_strays *out, struct sfs_graph *graph, const struct sfs_nodes *kept,
		     const struct sfs_nodes *safe);

/* Adds `parted`, and the ends of the paths that the journal has kept. */
void sfs_find_kept(struct sfs_nodes *out, struct sfs_graph *graph, const struct sfs_nodes *parted,
		   const struct sfs_ledger *ledger);

/* The key of the rescue that keeping or an import makes at `tip`, the same on every machine. */
struct sfs_word sfs_rescue_key(sfs_id tip);

/*
 * Adds the tip that each rescue was made with, and that each discarded agent ref had. Those
 * messages are not strays again, whatever the user has done with their branch.
 */
void sfs_find_rescued(struct sfs_nodes *out, struct sfs_graph *graph,
		      const struct sfs_ledger *ledger);

/*
 * Adds a branch kept-XXXXXX for each path of `parted`, or that the journal has kept, which the
 * agent's branches in `state` lack. Nothing is written: the same store gives the same branches.
 * `keys` has the sfs_key() of each key that is taken, and gets those of the new branches.
 */
void sfs_find_stray_branches(struct sfs_refs *out, struct sfs_map *keys,
			     const struct sfs_state *state, const struct sfs_nodes *parted,
			     const struct sfs_ledger *ledger);

/* Whether `reply` is what `start` became, so that nothing is lost with `start`. */
bool sfs_reply_continues(const struct sfs_message *reply, const struct sfs_message *start);

#endif
