/* Finding sessions by words that are half remembered. Safe from any thread, and any process. */
#ifndef SFS_SEARCH_RECALL_H
#define SFS_SEARCH_RECALL_H

#include "core/search/question.h"
#include "core/search/search.h"

/*
 * Indexes what is new, and gives the best `limit` sessions, best first, each as the hit of its best
 * passage. The empty `question` gets what was looked for; the caller releases it in any case.
 */
int sfs_recall(struct sfs_hits *out, struct sfs_question *question, struct sfs_index *index,
	       const struct sfs_query *query, size_t limit, const struct sfs_indexing *indexing);

#endif
