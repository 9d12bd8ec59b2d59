#include "core/agents/goose/goose.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/flat.h"
#include "core/reader/records.h"
#include "core/reader/rows.h"

enum {
	DATE_LEN = 8,	/* 20260829 */
	CLOCK_LEN = 6,	/* 104000 */
	COUNTER_MAX = 5 /* digits; old files have the time of day in that place */
};

/* Whether `id` is a date and that day's counter. */
static bool is_counted(struct sfs_str id)
{
	struct sfs_str rest = sfs_str_skip(id, DATE_LEN);

	return sfs_str_span(id, SFS_DIGITS) == DATE_LEN && sfs_str_take(&rest, "_") && rest.len &&
	       rest.len <= COUNTER_MAX && sfs_str_span(rest, SFS_DIGITS) == rest.len;
}

/* SQLite's own timestamps are UTC, and do not say so. */
static sfs_time created_at(const json_object *session)
{
	const struct sfs_str text = sfs_json_str(session, "created_at");
	char *zoned = sfs_sprintf("%.*sZ", SFS_STR_ARG(text));
	const sfs_time time = sfs_time_parse(sfs_str(zoned));

	free(zoned);
	return time ? time : sfs_json_time(session, "created_at");
}

/*
 * Every machine counts from 1 each day, and a deleted session's number is given out again. So such
 * an id gains the time of day at which the session began. The caller frees it.
 */
static char *unique_id(const json_object *session)
{
	const char *id = sfs_json_text(session, "id");
	const int seconds = (int)(created_at(session) % SFS_DAY / SFS_SECOND);

	return is_counted(sfs_str(id)) ? sfs_sprintf("%s-%02d%02d%02d", id, seconds / 3600,
						     seconds / 60 % 60, seconds % 60)
				       : sfs_strdup(id);
}

/* `session` is a row, or a file's first line. Call it after the messages. */
static void read_details(struct sfs_meta *meta, const json_object *session)
{
	const char *title =
		sfs_json_text(session, sfs_json_str(session, "name").len ? "name" : "description");
	const struct sfs_usage total = sfs_usage_less_cached((struct sfs_usage){
		.input = sfs_json_amount(session, "accumulated_input_tokens"),
		.output = sfs_json_amount(session, "accumulated_output_tokens"),
		.cache_read = sfs_json_amount(session, "accumulated_cache_read_tokens"),
		.cache_write = sfs_json_amount(session, "accumulated_cache_write_tokens"),
		.cost = sfs_json_number(session, "accumulated_cost") });

	sfs_set_string(&meta->cwd, sfs_json_text(session, "working_dir"));
	if (sfs_json_amount(session, "user_set_name"))
		sfs_set_string(&meta->title, title);
	else if (!sfs_same(title, "CLI Session") && !sfs_same(title, "New Chat"))
		sfs_flat_offer_title(meta, title);
	meta->hidden = sfs_json_is(session, "session_type", "hidden") ||
		       sfs_json_str(session, "archived_at").len;
	if (total.output > meta->usage.output) /* only newer replies have usage of their own */
		meta->usage = total;
}

static void read_head(struct sfs_conversation *conversation, sqlite3 *db,
		      const json_object *session)
{
	struct sfs_meta *meta = &conversation->meta;
	const char *parent_id = sfs_json_text(session, "parent_session_id");
	json_object *parent =
		sfs_row_find(db, "SELECT id, created_at FROM sessions WHERE id = ?1", parent_id);
	json_object *model =
		sfs_row_json(conversation, session, "model_config_json", json_type_object);

	meta->id = unique_id(session);
	meta->parent = parent ? unique_id(parent) : NULL;
	meta->subagent = sfs_json_is(session, "session_type", "sub_agent");
	meta->created = created_at(session);
	sfs_row_note_model(conversation,
			   (struct sfs_model_choice){ sfs_json_text(session, "provider_name"),
						      sfs_json_text(model, "model_name") });
	json_object_put(model);
	json_object_put(parent);
}

#define OF_SESSION(columns) "SELECT " columns " FROM messages WHERE session_id = ?1"

static int read_rows(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	/* A row's time lies behind its content, so sorting by it would make a peek read them all.
	 */
	const struct sfs_rows rows = {
		conversation->peek ? OF_SESSION("id") " ORDER BY id"
				   : OF_SESSION("id") " ORDER BY created_timestamp, id",
		"SELECT role, content_json, created_timestamp, * FROM messages WHERE id = ?1",
		sfs_goose_read_message
	};
	struct sfs_goose_reader reader = { 0 };
	json_object *session = sfs_row_to_record(row);

	read_head(conversation, sqlite3_db_handle(row), session);

	const int err = sfs_rows_read(conversation, row, &rows, &reader);

	sfs_goose_flush(&reader, conversation);
	read_details(&conversation->meta, session);
	json_object_put(session);
	return err;
}

/* A compaction renumbers the rows without touching the session's, so the version looks at them. */
static const struct sfs_database database = {
	.tables = { "sessions", "messages" },
	.withheld = { "extension_data", "recipe_json", "user_recipe_values_json" },
	.schemas[0] = { "sessions", "id", "updated_at", .details = { "working_dir", "created_at" },
			.cheap_query = OF_SESSION("count(*), max(id)"),
			.thorough_queries = { OF_SESSION("*") " ORDER BY id DESC LIMIT 4" },
			.last_time_query =
				OF_SESSION("created_timestamp") " ORDER BY id DESC LIMIT 1",
			.read = read_rows },
};

struct file_reader {
	struct sfs_goose_reader messages;
	json_object *header;
};

static void read_line(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct file_reader *reader = state;

	if (reader->header || conversation->tip || sfs_json_get(record, "content"))
		sfs_goose_read_message(&reader->messages, conversation, record);
	else
		reader->header = json_object_get(record);
}

static void pause_file(void *state, struct sfs_conversation *conversation)
{
	struct file_reader *reader = state;

	sfs_goose_flush(&reader->messages, conversation);
	read_details(&conversation->meta, reader->header);
}

static void release_file(void *state)
{
	struct file_reader *reader = state;

	sfs_messages_release(&reader->messages.pending);
	json_object_put(reader->header);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader lines = { sizeof(struct file_reader), read_line,
							pause_file, release_file };

	if (source->part)
		return sfs_database_read(&database, conversation, source);
	if (!conversation->meta.id)
		conversation->meta.id = sfs_path_stem(source->path);
	return sfs_records_follow(conversation, source->path, &lines);
}

/* goose leaves the old files in place when it imports them. */
static void expand_database(struct sfs_scan *scan)
{
	sfs_database_expand(&database, scan, "");
}

static char *chosen_dir(void)
{
	const char *root = sfs_env("GOOSE_PATH_ROOT");

	return root ? sfs_path_join(root, "data") : NULL;
}

static int name_session(struct sfs_launch *launch)
{
	const struct sfs_str id = sfs_str(launch->id);
	const struct sfs_str counted = sfs_str_head(id, strcspn(launch->id, "-"));
	const bool has_clock = is_counted(counted) && id.len == counted.len + 1 + CLOCK_LEN;

	if (!sfs_str_ends(sfs_str(launch->path), ".db"))
		return sfs_fail(ENOTSUP, "goose resumes only the sessions in its database");
	if (!launch->is_usual_root && sfs_env("GOOSE_PATH_ROOT"))
		return sfs_fail(ENOTSUP, "goose looks in GOOSE_PATH_ROOT, not in %s", launch->root);
	sfs_strings_adopt(&launch->argv, sfs_strndup(id.data, has_clock ? counted.len : id.len));
	return 0;
}

static const struct sfs_wrapper wrappers[] = {
	{ "<turn-context>", .wraps = SFS_WRAPS_PART },
	{ "<info-msg>", .wraps = SFS_WRAPS_PART },
	{ 0 },
};

/* The editor's own `command` says what it does, and each has its own arguments. */
#define DEVELOPER_TOOLS(prefix)                                                         \
	{ prefix "shell", SFS_TOOL_RUNS, .text = "command" },                           \
		{ prefix "read", SFS_TOOL_READS, "path" },                              \
		{ prefix "write", SFS_TOOL_WRITES, "path", "content" },                 \
		{ prefix "edit", SFS_TOOL_EDITS, "path", "after", "before" },           \
		{ prefix "text_editor", SFS_TOOL_WRITES, "path", "file_text" },         \
		{ prefix "text_editor", SFS_TOOL_EDITS, "path", "new_str", "old_str" }, \
		{ prefix "text_editor", SFS_TOOL_INSERTS, "path", "new_str" },          \
		{ prefix "text_editor", SFS_TOOL_PATCHES, "path", "diff" },             \
	{                                                                               \
		prefix "text_editor", SFS_TOOL_READS, "path", .when = "command=view"    \
	}

static const struct sfs_tool tools[] = {
	DEVELOPER_TOOLS(""),
	DEVELOPER_TOOLS("developer__"),
	{ 0 },
};

const struct sfs_agent sfs_goose = {
	.name = "goose",
	.title = "goose",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "goose", chosen_dir },
			 { "XDG_DATA_HOME", "~/.local/share", "goose" } },
	.layout.markers = { "sessions/sessions.db", "sessions/*.jsonl" },
	.layout.sessions = { { "sessions/sessions.db" }, { "sessions/*.jsonl" } },
	.layout.amend = expand_database,
	.in_home = { ".local/share/goose", ".local/state/goose", ".config/goose" },
	.marks = { { "sessions/%.jsonl", { "working_dir", "description", "message_count" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "goose",
	.resume = { { "session", "--resume", "--session-id" },
		    .names_root = true,
		    .root_setting = "folder \"data\" in GOOSE_PATH_ROOT",
		    .amend = name_session },
};
