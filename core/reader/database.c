#include "core/reader/database.h"

#include "core/base/error.h"
#include "core/reader/connection.h"
#include "core/reader/layout.h"

enum {
	RECENT_SESSIONS = 16 /* for which the thorough queries run */
};

struct sfs_query sfs_query_prepare(sqlite3 *db, const char *sql)
{
	struct sfs_query query = { 0 };
	const int result = sqlite3_prepare_v2(db, sql, -1, &query.row, NULL);

	if (result)
		query.err = sfs_fail(EIO, "%s%s",
				     result == SQLITE_ERROR ? "its schema has changed: " : "",
				     sqlite3_errmsg(db));
	return query;
}

bool sfs_query_next(struct sfs_query *query)
{
	const int result = query->err ? SQLITE_DONE : sqlite3_step(query->row);

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		query->err = sfs_fail(EIO, "%s", sqlite3_errmsg(sqlite3_db_handle(query->row)));
	return result == SQLITE_ROW;
}

bool sfs_query_first(struct sfs_query *query, const char *parameter)
{
	sqlite3_reset(query->row);
	if (query->row && parameter)
		sqlite3_bind_text(query->row, 1, sfs_strdup(parameter), -1, free);
	return sfs_query_next(query);
}

int sfs_query_finish(struct sfs_query *query)
{
	sqlite3_finalize(query->row);
	return query->err;
}

static struct sfs_str column_at(sqlite3_stmt *row, int index)
{
	const char *text = (const char *)sqlite3_column_text(row, index);

	return (struct sfs_str){ text, (size_t)sqlite3_column_bytes(row, index) };
}

struct sfs_str sfs_column(sqlite3_stmt *row, const char *name)
{
	for (int i = 0; i < sqlite3_column_count(row); i++)
		if (sfs_same(sqlite3_column_name(row, i), name))
			return column_at(row, i);
	return (struct sfs_str){ 0 };
}

/* With NULL for `column`, whether it has the table. */
static bool has_column(sqlite3 *db, const char *table, const char *column)
{
	return table && !sqlite3_table_column_metadata(db, NULL, table, column, NULL, NULL, NULL,
						       NULL, NULL);
}

/* All the sessions, the latest first, or else the one with a given id. */
static struct sfs_query select_sessions(sqlite3 *db, const struct sfs_schema *schema, bool all)
{
	char *sql =
		all ? sfs_sprintf("SELECT * FROM %s ORDER BY %s DESC, %s", schema->sessions,
				  schema->updated, schema->id)
		    : sfs_sprintf("SELECT * FROM %s WHERE %s = ?1", schema->sessions, schema->id);
	const struct sfs_query query = sfs_query_prepare(db, sql);

	free(sql);
	return query;
}

static uint64_t hash_row(uint64_t hash, sqlite3_stmt *row)
{
	for (int i = 0; i < sqlite3_column_count(row); i++)
		hash = sfs_hash(hash, column_at(row, i));
	return hash;
}

static void add_to_version(struct sfs_source *source, struct sfs_query *query)
{
	SFS_QUERY_EACH (query, source->part)
		source->version = hash_row(source->version, query->row);
}

struct listing {
	const struct sfs_database *database;
	struct sfs_scan *scan;
	struct sfs_map *seen;
	const char *path;
	size_t found_before;
};

static void note_missing_details(sqlite3 *db, const struct listing *listing,
				 const struct sfs_schema *schema)
{
	for (size_t i = 0; i < SFS_COUNT(schema->details) && schema->details[i]; i++) {
		if (!has_column(db, schema->sessions, schema->details[i])) {
			sfs_error_set(EIO, "its schema has changed: it is read without %s.%s",
				      schema->sessions, schema->details[i]);
			sfs_problems_add(&listing->scan->damaged, listing->path, 0,
					 sfs_error_text(-EIO));
		}
	}
}

/* A query that cannot be prepared is noted, and hides no session. */
static struct sfs_query prepare_for_version(sqlite3 *db, const struct listing *listing,
					    const char *sql)
{
	const struct sfs_query query = sql ? sfs_query_prepare(db, sql) : (struct sfs_query){ 0 };

	sfs_problems_note(&listing->scan->damaged, listing->path, query.err);
	return query;
}

static int list_schema(sqlite3 *db, const struct listing *listing, const struct sfs_schema *schema)
{
	struct sfs_query cheap = prepare_for_version(db, listing, schema->cheap_query);
	struct sfs_query sessions = schema->list_query ? sfs_query_prepare(db, schema->list_query)
						       : select_sessions(db, schema, true);
	size_t rank = 0;

	SFS_QUERY_EACH (&sessions, NULL) {
		const char *id = sfs_column(sessions.row, schema->id).data;
		const bool is_recent = rank++ < RECENT_SESSIONS;

		if (!id || !sfs_map_mark(listing->seen, sfs_key(id)))
			continue;

		struct sfs_source *source = sfs_scan_add(listing->scan, listing->path);

		source->part = sfs_strdup(id);
		source->version = hash_row(0, sessions.row);
		if (cheap.row)
			add_to_version(source, &cheap);
		for (size_t i = 0; is_recent && i < SFS_COUNT(schema->thorough_queries) &&
				   schema->thorough_queries[i];
		     i++) {
			struct sfs_query query =
				prepare_for_version(db, listing, schema->thorough_queries[i]);

			add_to_version(source, &query);
			sfs_query_finish(&query);
		}
	}
	sfs_query_finish(&cheap);
	if (!sessions.err)
		note_missing_details(db, listing, schema);
	return sfs_query_finish(&sessions);
}

static int list_sessions(sqlite3 *db, void *context)
{
	const struct listing *listing = context;
	const struct sfs_database *database = listing->database;
	struct sfs_sources *found = &listing->scan->found;
	bool is_known = false;
	int err = 0;

	while (found->count > listing->found_before) { /* by an earlier attempt */
		struct sfs_source *source = &found->items[--found->count];

		sfs_map_remove(listing->seen, sfs_key(source->part));
		sfs_source_release(source);
	}
	for (size_t i = 0; !err && i < SFS_COUNT(database->schemas); i++) {
		if (has_column(db, database->schemas[i].sessions, NULL)) {
			is_known = true;
			err = list_schema(db, listing, &database->schemas[i]);
		}
	}
	return is_known ? err
			: sfs_fail(EIO, "its schema has changed: no such table: %s",
				   database->tables[0]);
}

void sfs_database_scan(const struct sfs_database *database, struct sfs_scan *scan,
		       struct sfs_map *seen, const char *path)
{
	struct listing listing = { database, scan, seen, path, scan->found.count };
	const int err = scan->files ? sfs_fail(ENOTSUP, "a database must be taken out of its zip")
				    : sfs_database_visit(database, path, list_sessions, &listing);

	sfs_problems_note(&scan->skipped, path, err);
}

static bool is_database(const struct sfs_source *file)
{
	return sfs_str_ends(sfs_str(file->path), ".db");
}

void sfs_database_expand(const struct sfs_database *database, struct sfs_scan *scan,
			 const char *prefix)
{
	struct sfs_scan files = { .found = scan->found };
	struct sfs_map seen = { 0 };

	scan->found = (struct sfs_sources){ 0 };
	SFS_EACH (file, &files.found) {
		/* Between two databases that share an id, the catalog chooses by activity. */
		struct sfs_map seen_here = { 0 };

		if (is_database(file))
			sfs_database_scan(database, scan, &seen_here, file->path);
		sfs_map_release(&seen_here);
	}
	SFS_EACH (source, &scan->found)
		sfs_map_mark(&seen, sfs_key(source->part));
	SFS_EACH (file, &files.found) {
		char *stem = sfs_path_stem(file->path);
		struct sfs_str id = sfs_str(stem);

		sfs_str_take(&id, prefix);
		if (!is_database(file) && sfs_map_mark(&seen, sfs_hash(0, id)))
			sfs_scan_add(scan, file->path);
		free(stem);
	}
	sfs_scan_release(&files);
	sfs_map_release(&seen);
}

static sfs_time last_time(const struct sfs_schema *schema, sqlite3_stmt *session)
{
	if (!schema->last_time_query)
		return sfs_time_parse(sfs_column(session, schema->updated));

	struct sfs_query query =
		sfs_query_prepare(sqlite3_db_handle(session), schema->last_time_query);
	const sfs_time time = sfs_query_first(&query, sfs_column(session, schema->id).data)
				      ? sfs_time_parse(column_at(query.row, 0))
				      : 0;

	sfs_query_finish(&query);
	return time;
}

struct request {
	const struct sfs_database *database;
	struct sfs_conversation *conversation;
	const struct sfs_source *source;
};

static int read_session(sqlite3 *db, void *context)
{
	const struct request *request = context;
	struct sfs_conversation *conversation = request->conversation;

	sfs_conversation_restart(conversation);
	sfs_conversation_at(conversation, request->source->path, 0);
	for (size_t i = 0; i < SFS_COUNT(request->database->schemas); i++) {
		const struct sfs_schema *schema = &request->database->schemas[i];

		if (!has_column(db, schema->sessions, NULL))
			continue;

		struct sfs_query session = select_sessions(db, schema, false);
		const bool is_here = sfs_query_first(&session, request->source->part);
		const int err = is_here ? schema->read(conversation, session.row) : session.err;

		if (conversation->partial)
			conversation->meta.updated = last_time(schema, session.row);
		sfs_query_finish(&session);
		if (is_here || err)
			return err;
	}
	return sfs_fail(ENOENT, "the session is no longer in the database");
}

int sfs_database_read(const struct sfs_database *database, struct sfs_conversation *conversation,
		      const struct sfs_source *source)
{
	struct request request = { database, conversation, source };
	const int err = sfs_database_visit(database, source->path, read_session, &request);

	return err ? sfs_fail_within(err, "%s", source->path) : 0;
}
