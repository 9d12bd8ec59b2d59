/* context.md and context.jsonl. */
#ifndef SFS_VIEWS_CONTEXT_FILE_H
#define SFS_VIEWS_CONTEXT_FILE_H

#include "core/views/text.h"

/* The caller drops `*out`, which is NULL after a failure. */
int sfs_context_file(struct sfs_text **out, struct sfs_graph *graph, const struct sfs_node *tip,
		     enum sfs_style style);

#endif
