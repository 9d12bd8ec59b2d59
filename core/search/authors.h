/* Asking the index who wrote a file's lines. */
#ifndef SFS_SEARCH_AUTHORS_H
#define SFS_SEARCH_AUTHORS_H

#include "core/changes/blame.h"
#include "core/search/search.h"

/* Indexes what is new, and weighs every trace. `*unsearched` is as in struct sfs_hits. */
int sfs_find_authors(size_t *unsearched, struct sfs_blame *blame, struct sfs_index *index,
		     const struct sfs_indexing *indexing);

#endif
