/* A trace is what blame needs of one call's edits to one file: the prints of its new lines. */
#ifndef SFS_CHANGES_TRACES_H
#define SFS_CHANGES_TRACES_H

#include "core/session/graph.h"

struct sfs_trace {
	char *path;    /* as the call has it */
	uint64_t call; /* the same in each copy that a fork has made of the call */
	bool is_blind; /* it wrote a whole file, and nothing tells which lines were there before */
	struct sfs_prints prints;
};

SFS_NAMED_ARRAY(sfs_traces, struct sfs_trace);

/* Adds those of the call that `result`, the message of `node`, answers. A failure has none. */
int sfs_traces_find(struct sfs_traces *out, const struct sfs_graph *graph,
		    const struct sfs_node *node, const struct sfs_message *result);
void sfs_traces_release(struct sfs_traces *traces);

/* Loads into the empty `reply` the message that has that call. `*out` is NULL if there is none. */
int sfs_find_caller(const struct sfs_node **out, struct sfs_message *reply,
		    const struct sfs_graph *graph, const struct sfs_node *node,
		    const char *call_id);

#endif
