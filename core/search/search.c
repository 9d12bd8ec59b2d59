#include "core/search/search.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/search/select.h"

#define FILTERS SFS_MESSAGE_FILTERS "AND is_allowed(session) "
#define THEN_NEWEST "time DESC, session, message LIMIT ?6"

static const char by_words[] =
	"SELECT session, message FROM words "
	"CROSS JOIN messages ON number = words.rowid "
	"WHERE words MATCH ?7 AND " FILTERS "ORDER BY bm25(words), " THEN_NEWEST;
static const char by_excluded[] =
	"SELECT session, message FROM messages "
	"WHERE number NOT IN (SELECT rowid FROM words WHERE words MATCH ?7) AND " FILTERS
	"ORDER BY " THEN_NEWEST;
static const char by_filters[] =
	"SELECT session, message FROM messages WHERE " FILTERS "ORDER BY " THEN_NEWEST;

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

static void select_matches(struct sfs_hits *out, struct sfs_db *db, const struct sfs_map *allowed,
			   const struct sfs_selector *selector)
{
	struct sfs_buf match = { 0 };

	if (sqlite3_create_function(db->sql, "is_allowed", 1, SQLITE_UTF8, (void *)allowed,
				    is_allowed, NULL, NULL) != SQLITE_OK)
		sfs_out_of_memory();

	sqlite3_stmt *select = sfs_db_prepare(db, plan(&match, selector->query));

	sfs_bind_message_filters(select, selector->query);
	if (select)
		sqlite3_bind_int64(select, 6,
				   (int64_t)SFS_MIN(selector->limit, (size_t)INT32_MAX) + 1);
	if (select && match.len)
		sqlite3_bind_text(select, 7, match.data, -1, SQLITE_STATIC);
	while (sfs_db_step(db, select)) {
		const struct sfs_row *row = sfs_map_get(allowed, sfs_db_column(select, 0));

		SFS_PUSH(out, ((struct sfs_hit){ row->card, sfs_db_column(select, 1),
						 selector->query->part == SFS_IN_CHAT }));
	}
	sfs_buf_release(&match);
}

int sfs_search(struct sfs_hits *out, struct sfs_index *index, const struct sfs_query *query,
	       size_t limit, const struct sfs_indexing *indexing)
{
	return sfs_index_select(out, index, &(struct sfs_selector){ query, limit, select_matches },
				indexing);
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
	if (hit->shows_turn)
		sfs_buf_printf(&path, "slices/%saround-%" PRIu32 ".md",
			       hit->is_in_chat ? "chat," : "", out->node->n);
	else
		sfs_buf_printf(&path, "messages/%0*" PRIu32 "-%s.md", SFS_NUMBER_WIDTH,
			       out->node->n, sfs_role_name(out->node->item.role));
	out->path = sfs_buf_detach(&path);
	return 0;
}

void sfs_found_release(struct sfs_found *found)
{
	sfs_row_release(&found->row);
	sfs_state_drop(found->state);
	free(found->path);
}
