#include "core/search/authors.h"

#include "core/search/select.h"

enum column {
	SESSION,
	MESSAGE,
	TIME,
	CALL,
	IS_BLIND,
	PATH,
	PRINTS
};

/* A trace that is weighed twice, after a damaged index has been made anew, counts once. */
static void weigh_all(SFS_UNUSED struct sfs_hits *out, struct sfs_db *db,
		      const struct sfs_map *allowed, const struct sfs_selector *selector)
{
	sqlite3_stmt *select = sfs_db_prepare(
		db, "SELECT session, message, time, call, is_blind, path, prints FROM traces");
	struct sfs_trace trace = { 0 };

	while (sfs_db_step(db, select)) {
		const struct sfs_row *row = sfs_map_get(allowed, sfs_db_column(select, SESSION));
		const char *prints = sqlite3_column_blob(select, PRINTS);

		trace.path = (char *)sqlite3_column_text(select, PATH);
		if (!row || !trace.path)
			continue;
		trace.call = sfs_db_column(select, CALL);
		trace.is_blind = sfs_db_column(select, IS_BLIND);
		sfs_prints_load(
			&trace.prints,
			(struct sfs_str){ prints, (size_t)sqlite3_column_bytes(select, PRINTS) });
		sfs_blame_weigh(selector->context, &trace, row,
				(struct sfs_author){ row->card, sfs_db_column(select, MESSAGE),
						     (sfs_time)sfs_db_column(select, TIME) });
	}
	free(trace.prints.items);
}

int sfs_find_authors(size_t *unsearched, struct sfs_blame *blame, struct sfs_index *index,
		     const struct sfs_indexing *indexing)
{
	const struct sfs_query everything = { .asks_for_anything = true };
	struct sfs_hits none;
	const int err = sfs_index_select(
		&none, index, &(struct sfs_selector){ &everything, 0, weigh_all, blame }, indexing);

	sfs_blame_conclude(blame);
	*unsearched = none.unsearched;
	return err;
}
