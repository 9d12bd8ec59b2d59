#include "core/search/search.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/search/update.h"

enum {
	ATTEMPTS = 3,
	TEMPORARY_BATCH_MS = 500
};

/* The first parameters are the roles, the two times and the limit. */
#define FILTERS "((?1 >> role) & 1) AND time >= ?2 AND time < ?3 AND is_allowed(session) "
#define THEN_NEWEST "time DESC, session, message LIMIT ?4"

static const char by_words[] =
	"SELECT session, message FROM words "
	"CROSS JOIN messages ON number = words.rowid "
	"WHERE words MATCH ?5 AND " FILTERS "ORDER BY bm25(words), " THEN_NEWEST;
static const char by_excluded[] =
	"SELECT session, message FROM messages "
	"WHERE number NOT IN (SELECT rowid FROM words WHERE words MATCH ?5) AND " FILTERS
	"ORDER BY " THEN_NEWEST;
static const char by_filters[] =
	"SELECT session, message FROM messages WHERE " FILTERS "ORDER BY " THEN_NEWEST;

static void find_allowed(struct sfs_map *out, const struct sfs_rows *rows,
			 const struct sfs_query *query)
{
	struct sfs_projects projects = { 0 };

	if (query->facets[SFS_BY_PROJECT].wanted.count ||
	    query->facets[SFS_BY_PROJECT].excluded.count)
		sfs_projects_find(&projects, rows);
	SFS_EACH (row, rows)
		if (sfs_query_allows(query, &row->summary->meta, &projects))
			sfs_map_put(out, sfs_session_key(row->card), row->card);
	sfs_map_release_owned(&projects.names);
}

static void is_allowed(sqlite3_context *context, SFS_UNUSED int count, sqlite3_value **arguments)
{
	sqlite3_result_int(context,
			   sfs_map_get(sqlite3_user_data(context),
				       (uint64_t)sqlite3_value_int64(arguments[0])) != NULL);
}

/* Gives the statement, and what it is to match. */
static const char *plan(struct sfs_buf *match, const struct sfs_query *query)
{
	struct sfs_buf excluded = { 0 };

	sfs_query_add_match(match, query, false);
	sfs_query_add_match(&excluded, query, true);

	const char *sql = match->len ? by_words : excluded.len ? by_excluded : by_filters;

	if (excluded.len)
		sfs_buf_printf(match, "%s(%s)", match->len ? " NOT " : "", excluded.data);
	sfs_buf_release(&excluded);
	return sql;
}

static void select_hits(struct sfs_hits *out, struct sfs_db *db, const struct sfs_pass *pass,
			const struct sfs_query *query, size_t limit)
{
	struct sfs_map allowed = { 0 };
	struct sfs_buf match = { 0 };

	find_allowed(&allowed, &pass->rows, query);
	if (!db->err && sqlite3_create_function(db->sql, "is_allowed", 1, SQLITE_UTF8, &allowed,
						is_allowed, NULL, NULL) != SQLITE_OK)
		sfs_out_of_memory();

	sqlite3_stmt *select = sfs_db_prepare(db, plan(&match, query));

	SFS_DB_BIND(select, query->roles, (uint64_t)query->from, (uint64_t)query->until,
		    SFS_MIN(limit, (size_t)INT32_MAX) + 1);
	if (select && match.len)
		sqlite3_bind_text(select, 5, match.data, -1, SQLITE_STATIC);
	out->count = 0;
	while (sfs_db_step(db, select))
		SFS_PUSH(out, ((struct sfs_hit){ sfs_map_get(&allowed, sfs_db_column(select, 0)),
						 sfs_db_column(select, 1) }));
	out->has_more = out->count > limit;
	out->count -= out->has_more;
	out->unsearched = pass->waiting.count + pass->unreadable;
	sfs_buf_release(&match);
	sfs_map_release(&allowed);
}

/* -EAGAIN if the index is behind and that will not do. */
static int search_cache(struct sfs_hits *out, struct sfs_pass *pass, const struct sfs_query *query,
			size_t limit, bool may_be_partial)
{
	struct sfs_db db;

	sfs_db_open(&db, pass->index->config, SFS_DB_READ);
	sfs_pass_survey(pass, &db);
	if (pass->needs_writing && !may_be_partial && !db.err)
		db.err = -EAGAIN;
	select_hits(out, &db, pass, query, limit);
	return sfs_db_close(&db);
}

/* Where the cache cannot be written, or is removed again and again. */
static int search_afresh(struct sfs_hits *out, struct sfs_pass *pass, const struct sfs_query *query,
			 size_t limit, int64_t patience)
{
	const int64_t start = sfs_ticks();
	struct sfs_db db;

	sfs_db_open(&db, pass->index->config, SFS_DB_TEMPORARY);
	do
		sfs_pass_work(pass, &db, SFS_MIN(patience, TEMPORARY_BATCH_MS));
	while (!db.err && pass->needs_writing && sfs_ticks() - start < patience);
	select_hits(out, &db, pass, query, limit);
	return sfs_db_close(&db);
}

int sfs_search(struct sfs_hits *out, struct sfs_index *index, const struct sfs_query *query,
	       size_t limit, const struct sfs_indexing *indexing)
{
	struct sfs_pass pass;

	*out = (struct sfs_hits){ 0 };
	if (!query->asks_for_anything)
		return 0;
	sfs_index_note_reader(index);
	sfs_pass_begin(&pass, index);

	int err = search_cache(out, &pass, query, limit, false);

	for (int attempt = 0; err && attempt < ATTEMPTS; attempt++) {
		err = sfs_pass_finish(&pass, indexing);
		if (!err)
			err = search_cache(out, &pass, query, limit,
					   indexing->patience != SFS_PATIENT);
	}
	if (err)
		err = search_afresh(out, &pass, query, limit, indexing->patience);
	if (pass.waiting.count)
		sfs_worker_wake(&index->indexer);
	sfs_pass_release(&pass);
	return err;
}

int sfs_hit_find(struct sfs_found *out, const struct sfs_hit *hit, struct sfs_shown_index *index)
{
	*out = (struct sfs_found){ 0 };

	const int err = sfs_card_state(&out->state, hit->card);

	if (err)
		return err;
	out->row = sfs_card_row(hit->card);
	out->node = index ? sfs_shown_look_up(&out->ref, index, out->state, hit->message)
			  : sfs_shown_find(&out->ref, out->state, hit->message);
	if (!out->node || (out->row.collection != SFS_ALL && out->row.collection != SFS_SUBAGENTS))
		return sfs_fail(ENOENT, "the message is gone");

	struct sfs_buf path = { 0 };

	if (out->ref != out->state->current)
		sfs_buf_printf(&path, "%s/%s/", out->ref->is_bookmark ? "bookmarks" : "branches",
			       out->ref->name);
	sfs_buf_printf(&path, "messages/%0*" PRIu32 "-%s.md", SFS_NUMBER_WIDTH, out->node->n,
		       sfs_role_name(out->node->item.role));
	out->path = sfs_buf_detach(&path);
	return 0;
}

void sfs_found_release(struct sfs_found *found)
{
	sfs_row_release(&found->row);
	sfs_state_drop(found->state);
	free(found->path);
}
