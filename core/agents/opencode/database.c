/* Sessions as rows of opencode.db, in the tables of 1.x and of 2.x. */
#include "core/agents/opencode/opencode.h"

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
						{ "version", "version" },
						{ "parent_id", "parentID" },
						{ "fork_session_id", "forkID" } };
	static const char *const objects[] = { "revert", "metadata" };
	json_object *session = json_object_new_object();
	json_object *value;

	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_json_set_text(session, texts[i][1], sfs_column(row, texts[i][0]).data);
	for (size_t i = 0; i < SFS_COUNT(objects); i++)
		if (sfs_column(row, objects[i]).len &&
		    !sfs_conversation_parse(&value, reader->conversation,
					    sfs_column(row, objects[i])) &&
		    value)
			sfs_json_set(session, objects[i], value);
	set_created(session, sfs_column(row, "time_created"));
	sfs_opencode_begin(reader, session);
	json_object_put(session);
}

/* A message or part with its id, as the files have it. NULL if it is damaged. */
static json_object *load_row(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	json_object *object = NULL;

	if (sfs_conversation_parse(&object, conversation, sfs_column(row, "data")) ||
	    !sfs_json_is_object(object)) {
		char *cause = sfs_sprintf("row %.*s does not hold a JSON object",
					  SFS_STR_ARG(sfs_column(row, "id")));

		sfs_conversation_damage(conversation, cause);
		free(cause);
		json_object_put(object);
		return NULL;
	}
	sfs_json_set_text(object, "id", sfs_column(row, "id").data);
	sfs_json_set_text(object, "type", sfs_column(row, "type").data);
	if (!sfs_json_get(object, "time"))
		set_created(object, sfs_column(row, "time_created"));
	return object;
}

static void read_with_parts(struct sfs_opencode_reader *reader, const json_object *info,
			    struct sfs_query *rows)
{
	json_object *parts = json_object_new_array();

	SFS_QUERY_EACH (rows, sfs_json_text(info, "id")) {
		json_object *part = load_row(reader->conversation, rows->row);

		if (part)
			sfs_json_push(parts, part);
	}
	sfs_opencode_message(reader, info, parts);
	json_object_put(parts);
}

/* `parts` is NULL for 2.x, where a message has its own. */
static int read_messages(struct sfs_conversation *conversation, sqlite3_stmt *session,
			 const char *sql, struct sfs_query *parts)
{
	struct sfs_opencode_reader reader = { .conversation = conversation };
	struct sfs_query messages = sfs_query_prepare(sqlite3_db_handle(session), sql);

	if (messages.err)
		return sfs_query_finish(&messages);
	begin(&reader, session);
	SFS_QUERY_EACH (&messages, conversation->meta.id) {
		if (sfs_conversation_ends_peek(conversation) || (parts && parts->err))
			break;

		json_object *info = load_row(conversation, messages.row);

		if (info && parts)
			read_with_parts(&reader, info, parts);
		else if (info)
			sfs_opencode_message_v2(&reader, info);
		json_object_put(info);
	}
	sfs_opencode_end(&reader);
	return sfs_query_finish(&messages);
}

#define OF_SESSION(columns, table) "SELECT " columns " FROM " table " WHERE session_id = ?1"
#define TOTALS(table) OF_SESSION("count(*), total(time_updated % 1000000007)", table)

static int read_v1(struct sfs_conversation *conversation, sqlite3_stmt *session)
{
	struct sfs_query parts = sfs_query_prepare(
		sqlite3_db_handle(session),
		"SELECT id, time_created, data FROM part WHERE message_id = ?1 ORDER BY id");
	const char *messages =
		OF_SESSION("id, time_created, data", "message") " ORDER BY time_created, id";
	const int err = parts.err ? 0 : read_messages(conversation, session, messages, &parts);

	return sfs_query_finish(&parts) ? parts.err : err;
}

static int read_v2(struct sfs_conversation *conversation, sqlite3_stmt *session)
{
	const char *messages =
		OF_SESSION("id, time_created, data, type", "session_message") " ORDER BY seq";

	return read_messages(conversation, session, messages, NULL);
}

/* Parts change without their session's row, so the version looks at them too. */
const struct sfs_database sfs_opencode_database = {
	.tables = { "session", "message", "part", "session_v2", "session_message" },
	.schemas[0] = { "session_v2", "id", "time_updated",
			.details = { "directory", "title", "parent_id", "time_created" },
			.cheap_query = OF_SESSION("id, time_updated",
						  "session_message") " ORDER BY seq DESC LIMIT 1",
			.thorough_queries = { TOTALS("session_message"),
					      OF_SESSION("data",
							 "session_message") " ORDER BY seq DESC "
									    "LIMIT 1" },
			.read = read_v2 },
	.schemas[1] = { "session", "id", "time_updated",
			.details = { "directory", "title", "parent_id", "time_created", "revert" },
			.cheap_query = OF_SESSION("id, time_updated",
						  "part") " ORDER BY rowid DESC LIMIT 1",
			.thorough_queries = { TOTALS("message"), TOTALS("part"),
					      OF_SESSION("data",
							 "part") " ORDER BY rowid DESC LIMIT 4" },
			.read = read_v1 },
};
