/*
 * The context is what a model would be sent at a position: the system prompt, the last summary, the
 * open tasks, then the messages that the summary does not cover. Covered messages are never read.
 */
#ifndef SFS_CONTEXT_CONTEXT_H
#define SFS_CONTEXT_CONTEXT_H

#include "core/session/graph.h"

/* Consecutive messages of one path, both ends included. */
struct sfs_run {
	const struct sfs_node *first, *last;
};

/* In the order sent. Nodes are borrowed; a part that is absent is NULL or has no content. */
struct sfs_context {
	struct sfs_message prompt;
	struct sfs_run opening; /* the system messages that the path starts with */
	const struct sfs_node *summary;
	struct sfs_message tasks;
	SFS_ARRAY(struct sfs_run) runs; /* parted by the summaries that stand among them */
};

/* Call sfs_context_release() whatever it returns. */
int sfs_context_find(struct sfs_context *out, const struct sfs_graph *graph,
		     const struct sfs_node *tip);
void sfs_context_release(struct sfs_context *context);

uint64_t sfs_context_tokens(const struct sfs_context *context);

/* Adds the messages of `runs`, oldest first. */
void sfs_context_messages(struct sfs_nodes *out, const struct sfs_context *context);

#endif
