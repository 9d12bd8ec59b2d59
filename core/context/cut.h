/* Where a compaction parts the messages that it summarises from those that it retains. */
#ifndef SFS_CONTEXT_CUT_H
#define SFS_CONTEXT_CUT_H

#include "core/session/graph.h"

/* How much to retain. 0 means not given; other values are brought within the limits in cut.c. */
struct sfs_retain {
	uint64_t messages, tokens;
	double fraction;
};

/* Each gives how many of `messages` to summarise: for `sesfs compact`, and automatically. */
size_t sfs_cut_retaining(const struct sfs_nodes *messages, struct sfs_retain retain);
size_t sfs_cut_recent(const struct sfs_nodes *messages, uint64_t tokens);

/* Moves `*cut` back until it parts no call from its result, nor from one that is still to come. */
int sfs_cut_retain_pairs(size_t *cut, const struct sfs_graph *graph,
			 const struct sfs_nodes *messages);

/* Whether the last reply on the path has made calls that are not all answered yet. */
bool sfs_awaits_results(const struct sfs_graph *graph, const struct sfs_node *tip);

#endif
