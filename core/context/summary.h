/* A summary that needs no model, in TARS's layout. */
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

/*
 * Adds the summary. It says less of each thing where it would pass `most_tokens`, if that is not 0.
 */
int sfs_summarise(struct sfs_buf *out, const struct sfs_material *material, uint64_t most_tokens);

/* Adds the header that sfs_summarise() starts with, for a summary from elsewhere. */
void sfs_summary_add_header(struct sfs_buf *out, const struct sfs_material *material);

#endif
