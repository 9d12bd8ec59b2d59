/* Private to core/search: asking an index that is up to date, as search and recall both do. */
#ifndef SFS_SEARCH_SELECT_H
#define SFS_SEARCH_SELECT_H

#include "core/search/update.h"

/* A query's filters on a row of `messages`, but those on its session. They take parameters 1 to 5.
 */
#define SFS_MESSAGE_FILTERS \
	"(traits & ?1) AND NOT (traits & ?2) AND (traits & ?3) = ?3 AND time >= ?4 AND time < ?5 "

void sfs_bind_message_filters(sqlite3_stmt *statement, const struct sfs_query *query);

struct sfs_selector {
	const struct sfs_query *query;
	size_t limit;

	/* Adds up to one hit more than the limit. `allowed` has rows by sfs_session_key(). */
	void (*select)(struct sfs_hits *out, struct sfs_db *db, const struct sfs_map *allowed,
		       const struct sfs_selector *selector);
	void *context;
};

/* Indexes what is new, and then calls `select`, perhaps more than once. */
int sfs_index_select(struct sfs_hits *out, struct sfs_index *index,
		     const struct sfs_selector *selector, const struct sfs_indexing *indexing);

#endif
