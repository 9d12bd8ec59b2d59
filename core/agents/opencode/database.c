#include "core/agents/opencode/opencode.h"

#include "core/agents/opencode/connection.h"
#include "core/base/error.h"

/*
 * Parts change without their session's row. Looking at every part would read the whole database,
 * so only the sessions prompted last get that; of the others, the newest row is looked at.
 */
enum {
	RECENT_SESSIONS = 16
};

#define NEWEST(table, columns, count) \
	"SELECT " columns " FROM " table " WHERE session_id = ?1 ORDER BY " count
#define TOTALS(table) \
	"SELECT count(*), total(time_updated % 1000000007) FROM " table " WHERE session_id = ?1"

static const struct generation {
	const char *table;
	const char *glance;  /* for any session */
	const char *look[3]; /* for a recent one */
	const char *messages, *parts;
} generations[] = {
	{ "session_v2",
	  NEWEST("session_message", "id, time_updated", "seq DESC LIMIT 1"),
	  { TOTALS("session_message"), NEWEST("session_message", "data", "seq DESC LIMIT 1") },
	  "SELECT id, time_created, data, type FROM session_message WHERE session_id = ?1 ORDER BY "
	  "seq" },
	{ "session",
	  NEWEST("part", "id, time_updated", "rowid DESC LIMIT 1"),
	  { TOTALS("message"), TOTALS("part"), NEWEST("part", "data", "rowid DESC LIMIT 4") },
	  "SELECT id, time_created, data FROM message WHERE session_id = ?1 ORDER BY time_created, "
	  "id",
	  "SELECT id, time_created, data FROM part WHERE message_id = ?1 ORDER BY id" },
};

static struct sfs_str column(sqlite3_stmt *row, int index)
{
	const char *text = (const char *)sqlite3_column_text(row, index);

	return (struct sfs_str){ text, (size_t)sqlite3_column_bytes(row, index) };
}

/* Columns vary by release, so they are found by name. */
static struct sfs_str named_column(sqlite3_stmt *row, const char *name)
{
	for (int i = 0; i < sqlite3_column_count(row); i++)
		if (sfs_same(sqlite3_column_name(row, i), name))
			return column(row, i);
	return (struct sfs_str){ 0 };
}

/* NULL if the table is not there. */
static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	if (sql)
		sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
	return statement;
}

static sqlite3_stmt *select_sessions(sqlite3 *db, const struct generation *generation,
				     const char *rest)
{
	char *sql = sfs_sprintf("SELECT * FROM %s %s", generation->table, rest);
	sqlite3_stmt *statement = prepare(db, sql);

	free(sql);
	return statement;
}

static int first_row(sqlite3_stmt *statement, const char *id)
{
	if (!statement)
		return SQLITE_ERROR;
	sqlite3_reset(statement);
	sqlite3_bind_text(statement, 1, id, -1,
			  SQLITE_TRANSIENT); /* NOLINT(performance-no-int-to-ptr) */
	return sqlite3_step(statement);
}

static uint64_t hash_row(uint64_t hash, sqlite3_stmt *row)
{
	for (int i = 0; i < sqlite3_column_count(row); i++)
		hash = sfs_hash(hash, column(row, i));
	return hash;
}

static uint64_t hash_query(uint64_t hash, sqlite3_stmt *query, const char *id)
{
	for (int step = first_row(query, id); step == SQLITE_ROW; step = sqlite3_step(query))
		hash = hash_row(hash, query);
	return hash;
}

struct listing {
	struct sfs_scan *scan;
	struct sfs_map *seen;
	const char *path;
	size_t found_before;
};

static int list_generation(sqlite3 *db, const struct listing *listing,
			   const struct generation *generation)
{
	sqlite3_stmt *sessions = select_sessions(db, generation, "ORDER BY time_updated DESC, id");
	sqlite3_stmt *glance = prepare(db, generation->glance);
	int step = SQLITE_DONE;

	for (size_t rank = 0; sessions && (step = sqlite3_step(sessions)) == SQLITE_ROW; rank++) {
		const char *id = named_column(sessions, "id").data;

		if (!id || !sfs_map_mark(listing->seen, sfs_key(id)))
			continue;

		struct sfs_source *source = sfs_scan_add(listing->scan, listing->path);

		source->part = sfs_strdup(id);
		source->version = hash_query(hash_row(0, sessions), glance, source->part);
		for (size_t i = 0; rank < RECENT_SESSIONS && i < SFS_COUNT(generation->look); i++) {
			sqlite3_stmt *look = prepare(db, generation->look[i]);

			source->version = hash_query(source->version, look, source->part);
			sqlite3_finalize(look);
		}
	}

	const int err = step == SQLITE_DONE ? 0 : sfs_opencode_fail(db);

	sqlite3_finalize(glance);
	sqlite3_finalize(sessions);
	return err;
}

static void forget_earlier_attempt(const struct listing *listing)
{
	struct sfs_sources *found = &listing->scan->found;

	while (found->count > listing->found_before) {
		struct sfs_source *source = &found->items[--found->count];

		sfs_map_remove(listing->seen, sfs_key(source->part));
		sfs_source_release(source);
	}
}

static int list_sessions(sqlite3 *db, void *listing)
{
	int err = 0;

	forget_earlier_attempt(listing);
	for (size_t i = 0; !err && i < SFS_COUNT(generations); i++)
		err = list_generation(db, listing, &generations[i]);
	return err;
}

void sfs_opencode_scan_database(struct sfs_scan *scan, struct sfs_map *seen, const char *path)
{
	struct listing listing = { scan, seen, path, scan->found.count };
	const int err = sfs_opencode_with_database(path, list_sessions, &listing);

	if (err)
		sfs_problems_add(&scan->skipped, path, 0, sfs_error_text(err));
}

static void set_created(json_object *object, struct sfs_str created)
{
	json_object *time = json_object_new_object();

	sfs_json_set_text(time, "created", created.data);
	sfs_json_set(object, "time", time);
}

static void begin(struct sfs_opencode_reader *reader, sqlite3_stmt *row)
{
	static const char *const texts[][2] = { { "id", "id" },
						{ "directory", "directory" },
						{ "title", "title" },
						{ "parent_id", "parentID" },
						{ "fork_session_id", "forkID" } };
	static const char *const objects[] = { "revert", "metadata" };
	json_object *session = json_object_new_object();
	json_object *value;

	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_json_set_text(session, texts[i][1], named_column(row, texts[i][0]).data);
	for (size_t i = 0; i < SFS_COUNT(objects); i++)
		if (named_column(row, objects[i]).len &&
		    !sfs_json_parse(&value, named_column(row, objects[i])) && value)
			sfs_json_set(session, objects[i], value);
	set_created(session, named_column(row, "time_created"));
	sfs_opencode_begin(reader, session);
	json_object_put(session);
}

/* A message or part with its id, as the files have it. NULL if it is damaged. */
static json_object *load_row(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	json_object *object = NULL;

	if (sfs_json_parse_file(&object, column(row, 2)) || !sfs_json_is_object(object)) {
		char *cause = sfs_sprintf("row %.*s does not hold a JSON object",
					  SFS_STR_ARG(column(row, 0)));

		sfs_conversation_damage(conversation, cause);
		free(cause);
		json_object_put(object);
		return NULL;
	}
	sfs_json_set_text(object, "id", column(row, 0).data);
	sfs_json_set_text(object, "type", named_column(row, "type").data);
	if (!sfs_json_get(object, "time"))
		set_created(object, column(row, 1));
	return object;
}

static int read_with_parts(struct sfs_opencode_reader *reader, const json_object *info,
			   sqlite3_stmt *rows)
{
	json_object *parts = json_object_new_array();
	int step = first_row(rows, sfs_json_text(info, "id"));

	for (; step == SQLITE_ROW; step = sqlite3_step(rows)) {
		json_object *part = load_row(reader->conversation, rows);

		if (part)
			sfs_json_push(parts, part);
	}
	sfs_opencode_message(reader, info, parts);
	json_object_put(parts);
	return step;
}

static int read_messages(sqlite3 *db, struct sfs_opencode_reader *reader,
			 const struct generation *generation)
{
	struct sfs_conversation *conversation = reader->conversation;
	sqlite3_stmt *parts = prepare(db, generation->parts);
	sqlite3_stmt *messages = prepare(db, generation->messages);
	int step = first_row(messages, conversation->meta.id);

	while (step == SQLITE_ROW && !conversation->partial) {
		json_object *info = load_row(conversation, messages);

		step = info && generation->parts ? read_with_parts(reader, info, parts)
						 : SQLITE_DONE;
		if (info && !generation->parts)
			sfs_opencode_message_v2(reader, info);
		json_object_put(info);
		if (step == SQLITE_DONE)
			step = sqlite3_step(messages);
		conversation->partial =
			step == SQLITE_ROW && conversation->peek && conversation->meta.first_prompt;
	}

	const int err = step == SQLITE_DONE || step == SQLITE_ROW ? 0 : sfs_opencode_fail(db);

	sqlite3_finalize(messages);
	sqlite3_finalize(parts);
	return err;
}

struct request {
	struct sfs_conversation *conversation;
	const struct sfs_source *source;
};

static int read_session(sqlite3 *db, void *context)
{
	const struct request *request = context;
	struct sfs_opencode_reader reader = { .conversation = request->conversation };
	int err = -ENOENT;

	sfs_conversation_restart(request->conversation);
	sfs_conversation_at(request->conversation, request->source->path, 0);
	for (size_t i = 0; err == -ENOENT && i < SFS_COUNT(generations); i++) {
		sqlite3_stmt *row = select_sessions(db, &generations[i], "WHERE id = ?1");

		if (first_row(row, request->source->part) == SQLITE_ROW) {
			begin(&reader, row);
			err = read_messages(db, &reader, &generations[i]);
			sfs_opencode_end(&reader);
			if (reader.conversation->partial)
				reader.conversation->meta.updated =
					sfs_time_parse(named_column(row, "time_updated"));
		}
		sqlite3_finalize(row);
	}
	return err == -ENOENT ? sfs_fail(ENOENT, "the session is no longer in the database") : err;
}

int sfs_opencode_read_database(struct sfs_conversation *conversation,
			       const struct sfs_source *source)
{
	struct request request = { conversation, source };
	const int err = sfs_opencode_with_database(source->path, read_session, &request);

	return err ? sfs_fail_within(err, "%s", source->path) : 0;
}
