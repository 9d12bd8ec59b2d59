#include "core/search/select.h"

#include "core/base/error.h"
#include "core/changes/changed.h"

enum {
	ATTEMPTS = 3,
	TEMPORARY_BATCH_MS = 500
};

void sfs_bind_message_filters(sqlite3_stmt *statement, const struct sfs_query *query)
{
	SFS_DB_BIND(statement, query->wanted_roles ? query->wanted_roles : UINT32_MAX,
		    query->excluded_roles, query->part == SFS_IN_CHAT ? SFS_TRAIT_CHAT : 0,
		    (uint64_t)query->from, (uint64_t)query->until);
}

static void find_allowed(struct sfs_map *out, const struct sfs_rows *rows,
			 const struct sfs_query *query)
{
	const struct sfs_strings *files = &query->facets[SFS_BY_FILE].wanted;
	struct sfs_projects projects = { 0 };
	struct sfs_map wanted = { 0 };
	struct sfs_map excluded = { 0 };

	if (query->facets[SFS_BY_PROJECT].wanted.count ||
	    query->facets[SFS_BY_PROJECT].excluded.count)
		sfs_projects_find(&projects, rows);
	sfs_mark_changers(&wanted, rows, files);
	sfs_mark_changers(&excluded, rows, &query->facets[SFS_BY_FILE].excluded);
	SFS_EACH (row, rows) {
		const uint64_t key = sfs_session_key(row->card);

		if ((!files->count || sfs_map_find(&wanted, key)) &&
		    !sfs_map_find(&excluded, key) &&
		    sfs_query_allows(query, &row->summary->meta, &projects))
			sfs_map_put(out, key, row);
	}
	sfs_map_release(&wanted);
	sfs_map_release(&excluded);
	sfs_projects_release(&projects);
}

static void select_hits(struct sfs_hits *out, struct sfs_db *db, const struct sfs_pass *pass,
			const struct sfs_selector *selector)
{
	struct sfs_map allowed = { 0 };

	find_allowed(&allowed, &pass->rows, selector->query);
	out->count = 0;
	if (!db->err)
		selector->select(out, db, &allowed, selector);
	out->has_more = out->count > selector->limit;
	out->count -= out->has_more;
	out->unsearched = pass->waiting.count + pass->unreadable;
	sfs_map_release(&allowed);
}

/* -EAGAIN if the index is behind and that will not do. */
static int search_cache(struct sfs_hits *out, struct sfs_pass *pass,
			const struct sfs_selector *selector, bool may_be_partial)
{
	struct sfs_db db;

	sfs_db_open(&db, pass->index->config, SFS_DB_READ);
	sfs_pass_survey(pass, &db);
	if (pass->needs_writing && !may_be_partial && !db.err)
		db.err = -EAGAIN;
	select_hits(out, &db, pass, selector);
	return sfs_db_close(&db);
}

/* Where the cache cannot be written, or is removed again and again. */
static int search_afresh(struct sfs_hits *out, struct sfs_pass *pass,
			 const struct sfs_selector *selector, int64_t patience)
{
	const int64_t start = sfs_ticks();
	struct sfs_db db;

	sfs_db_open(&db, pass->index->config, SFS_DB_TEMPORARY);
	do
		sfs_pass_work(pass, &db, SFS_MIN(patience, TEMPORARY_BATCH_MS));
	while (!db.err && pass->needs_writing && sfs_ticks() - start < patience);
	select_hits(out, &db, pass, selector);
	return sfs_db_close(&db);
}

int sfs_index_select(struct sfs_hits *out, struct sfs_index *index,
		     const struct sfs_selector *selector, const struct sfs_indexing *indexing)
{
	struct sfs_pass pass;

	*out = (struct sfs_hits){ 0 };
	if (!selector->query->asks_for_anything)
		return 0;
	sfs_index_note_reader(index);
	sfs_pass_begin(&pass, index);

	int err = search_cache(out, &pass, selector, false);

	for (int attempt = 0; err && attempt < ATTEMPTS; attempt++) {
		err = sfs_pass_finish(&pass, indexing);
		if (!err)
			err = search_cache(out, &pass, selector, indexing->patience != SFS_PATIENT);
	}
	if (err)
		err = search_afresh(out, &pass, selector, indexing->patience);
	if (pass.waiting.count)
		sfs_worker_wake(&index->indexer);
	sfs_pass_release(&pass);
	return err;
}
