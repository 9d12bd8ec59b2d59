/* Sessions as rows. A window is one transcript; a node is a chat's key, and names its current one.
 */
#include "core/agents/openclaw/openclaw.h"

#include <zstd.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/reader/connection.h"

#define EVENT_MAX (4 * SFS_MIB) /* for one that is compressed, by OpenClaw's own schema */
#define EVENTS(columns) "SELECT " columns " FROM transcript_events WHERE session_id = ?1"
#define NODE_BY(column) "SELECT * FROM session_nodes WHERE " column " = ?1"

static int parse_event(json_object **out, struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	const struct sfs_str packed = sfs_column(row, "event_zstd");

	if (!packed.len)
		return sfs_conversation_parse(out, conversation, sfs_column(row, "event_json"));

	const unsigned long long stated = ZSTD_getFrameContentSize(packed.data, packed.len);
	const size_t room = (size_t)SFS_MIN(stated, (unsigned long long)EVENT_MAX);
	struct sfs_buf text = { 0 };
	const size_t len =
		ZSTD_decompress(sfs_buf_reserve(&text, room), room, packed.data, packed.len);

	sfs_buf_set_len(&text, ZSTD_isError(len) ? 0 : len);

	const int err = ZSTD_isError(len)
				? sfs_fail(EINVAL, "its zstd data is damaged or too long")
				: sfs_conversation_parse(out, conversation, sfs_buf_str(&text));

	sfs_buf_release(&text);
	return err;
}

static void read_event(struct sfs_pi_reader *reader, struct sfs_conversation *conversation,
		       sqlite3_stmt *row)
{
	json_object *record = NULL;
	int err = parse_event(&record, conversation, row);

	if (!err && !sfs_json_is_object(record))
		err = sfs_fail(EINVAL, "it is not a JSON object");
	if (err) {
		sfs_fail_within(err, "event %.*s", SFS_STR_ARG(sfs_column(row, "seq")));
		sfs_conversation_damage(conversation, sfs_error_text(err));
	} else {
		sfs_pi_read_record(reader, conversation, record);
	}
	json_object_put(record);
}

static const char *either(sqlite3_stmt *row, const char *column, const char *other)
{
	return sfs_column(row, sfs_column(row, column).len ? column : other).data;
}

/* The transcripts can be read without the nodes. */
static void describe(struct sfs_conversation *conversation, sqlite3_stmt *window)
{
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_query node =
		sfs_query_prepare(sqlite3_db_handle(window), NODE_BY("session_key"));
	char *spawner = sfs_strdup(sfs_column(window, "spawned_by").data);

	sfs_set_string(&meta->title, sfs_column(window, "display_name").data);
	sfs_set_string(&meta->parent, sfs_column(window, "previous_session_id").data);
	if (meta->parent)
		sfs_set_string(&meta->fork_reason, sfs_column(window, "reason").data);
	if (sfs_query_first(&node, sfs_column(window, "session_key").data)) {
		if (either(node.row, "label", "display_name"))
			sfs_set_string(&meta->title, either(node.row, "label", "display_name"));
		if (!meta->parent)
			sfs_set_string(&meta->parent,
				       sfs_column(node.row, "fork_source_session_id").data);
		if (!spawner)
			spawner = sfs_strdup(sfs_column(node.row, "spawned_by").data);
		meta->hidden = sfs_column(node.row, "archived_at").len;
	}
	meta->subagent = spawner && *spawner;
	if (meta->subagent && sfs_query_first(&node, spawner))
		sfs_set_string(&meta->parent, sfs_column(node.row, "current_session_id").data);
	if (sfs_query_finish(&node))
		sfs_conversation_warn(conversation, sfs_error_text(node.err));
	free(spawner);
}

static int read_window(struct sfs_conversation *conversation, sqlite3_stmt *window)
{
	struct sfs_pi_reader reader = { &sfs_openclaw_dialect };
	struct sfs_meta *meta = &conversation->meta;
	const char *id = sfs_column(window, "session_id").data;

	describe(conversation, window);

	struct sfs_query events =
		sfs_query_prepare(sqlite3_db_handle(window), EVENTS("*") " ORDER BY seq");

	SFS_QUERY_EACH (&events, id) {
		if (sfs_conversation_ends_peek(conversation))
			break;
		read_event(&reader, conversation, events.row);
	}
	sfs_set_string(&meta->id, id); /* the header may have been copied from another */
	sfs_pi_reader_release(&reader);
	return sfs_query_finish(&events);
}

const struct sfs_database sfs_openclaw_database = {
	.tables = { "session_windows", "session_nodes", "transcript_events" },
	.schemas[0] = { "session_windows", "session_id", "updated_at", .details = { "session_key" },
			.cheap_query = EVENTS("seq, created_at") " ORDER BY seq DESC LIMIT 1",
			.thorough_queries = { EVENTS("count(*), total(created_at % 1000000007)"),
					      NODE_BY("current_session_id") },
			.read = read_window },
};

struct key_search {
	const char *id;
	char *key;
};

static int find_key(sqlite3 *db, void *context)
{
	struct key_search *search = context;
	struct sfs_query node = sfs_query_prepare(db, NODE_BY("current_session_id"));

	if (sfs_query_first(&node, search->id))
		sfs_set_string(&search->key, sfs_column(node.row, "session_key").data);
	return sfs_query_finish(&node);
}

char *sfs_openclaw_key_in_database(const char *path, const char *id)
{
	struct key_search search = { id };

	sfs_database_visit(&sfs_openclaw_database, path, find_key, &search);
	return search.key;
}
