/* The messages that a session shows: those on any branch or bookmark. A copy counts only once. */
#ifndef SFS_SEARCH_SHOWN_H
#define SFS_SEARCH_SHOWN_H

#include "core/base/map.h"
#include "core/session/state.h"

/* Adds each once, those of the current branch first. */
void sfs_shown_messages(struct sfs_nodes *out, const struct sfs_state *state);

/* Finds one by its sfs_node_wording(), or NULL, and a ref to it: the current one if possible. */
const struct sfs_node *sfs_shown_find(const struct sfs_ref **ref, const struct sfs_state *state,
				      uint64_t key);

/* Where each message is, in the state last asked about. Empty when zeroed. */
struct sfs_shown_index {
	struct sfs_state *state; /* held */
	struct sfs_map places;	 /* a key to an index in `items` */
	struct sfs_shown_place {
		const struct sfs_ref *ref;
		const struct sfs_node *node;
	} * items;
	size_t count, capacity;
};

/* Gives what sfs_shown_find() does, but walks a state only once for any number of keys. */
const struct sfs_node *sfs_shown_look_up(const struct sfs_ref **ref, struct sfs_shown_index *index,
					 struct sfs_state *state, uint64_t key);
void sfs_shown_index_release(struct sfs_shown_index *index);

#endif
