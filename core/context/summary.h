/* A summary that needs no model: excerpts of the messages under fixed titles. */
#ifndef SFS_CONTEXT_SUMMARY_H
#define SFS_CONTEXT_SUMMARY_H

#include "core/session/graph.h"

/* What is to be summarised. The holder frees `messages.items`. */
struct sfs_material {
	const struct sfs_graph *graph;
	const struct sfs_node *prior; /* the summary of what came before, or NULL */
	struct sfs_nodes messages;
	const char *branch; /* the name of the branch, unless it is for a compaction */
	const char *focus;  /* or NULL */
};

/* Adds the summary, with shorter excerpts if it would pass `most_tokens`. 0 means no limit. */
int sfs_summarise(struct sfs_buf *out, const struct sfs_material *material, uint64_t most_tokens);

/* Adds the header that sfs_summarise() starts with, for a summary from elsewhere. */
void sfs_summary_add_header(struct sfs_buf *out, const struct sfs_material *material);

#endif
