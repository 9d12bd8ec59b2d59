/* Bringing the search index up to date with the catalog, a batch at a time. */
#ifndef SFS_SEARCH_UPDATE_H
#define SFS_SEARCH_UPDATE_H

#include "core/catalog/live.h"
#include "core/search/db.h"
#include "core/search/search.h"
#include "core/search/stems.h"

struct sfs_index {
	struct sfs_catalog *catalog;
	const struct sfs_config *config;
	struct sfs_worker indexer;
	atomic_size_t indexed;	/* sessions, when the index was last surveyed */
	atomic_bool has_reader; /* since the indexer last looked */
};

/* One pass over the sessions as they were at its start. It ends, whatever is written meanwhile. */
struct sfs_pass {
	struct sfs_index *index;
	struct sfs_rows rows; /* none of the trash */
	struct sfs_map tried; /* by session: the version that this pass left in the index, or 0 */
	struct sfs_stemmer stemmer;

	/* How the index differs from those rows, as the last survey found. */
	SFS_ARRAY(const struct sfs_row *) waiting; /* to be indexed */
	SFS_ARRAY(uint64_t) deleted;		   /* sessions to be taken out */
	size_t unreadable;
	bool holds_purged;
	bool needs_writing;
};

void sfs_pass_begin(struct sfs_pass *out, struct sfs_index *index);
void sfs_pass_release(struct sfs_pass *pass);
void sfs_pass_survey(struct sfs_pass *pass, struct sfs_db *db);

/* Indexes for about `duration` milliseconds, and surveys. */
void sfs_pass_work(struct sfs_pass *pass, struct sfs_db *db, int64_t duration);

/* Goes on until nothing is left or patience ends, letting others at the index between batches. */
int sfs_pass_finish(struct sfs_pass *pass, const struct sfs_indexing *indexing);

static inline uint64_t sfs_session_key(const struct sfs_card *card)
{
	return sfs_key(sfs_card_id(card));
}

#endif
