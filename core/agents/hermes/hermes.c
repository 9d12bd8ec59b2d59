#include "core/agents/hermes/hermes.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/flat.h"
#include "core/reader/records.h"
#include "core/reader/rows.h"

#define DOCUMENT_PREFIX "session_"
#define OF_SESSION(columns) "SELECT " columns " FROM messages WHERE session_id = ?1"

/* A failure is left for the reading itself to meet. */
static void survey_rows(struct sfs_hermes_reader *reader, sqlite3 *db, const char *id)
{
	json_object *undone = sfs_row_find(db, OF_SESSION("id") " AND NOT active LIMIT 1", id);

	if (undone) {
		struct sfs_query rows = sfs_query_prepare(db, OF_SESSION("*"));

		SFS_QUERY_EACH (&rows, id) {
			json_object *row = sfs_row_to_record(rows.row);

			sfs_hermes_survey(reader, row);
			json_object_put(row);
		}
		sfs_query_finish(&rows);
	}
	json_object_put(undone);
}

static struct sfs_usage read_usage(const json_object *session)
{
	const double cost = sfs_json_number(session, "actual_cost_usd");

	return (struct sfs_usage){
		.input = sfs_json_amount(session, "input_tokens"),
		.output = sfs_json_amount(session, "output_tokens"),
		.cache_read = sfs_json_amount(session, "cache_read_tokens"),
		.cache_write = sfs_json_amount(session, "cache_write_tokens"),
		.reasoning = sfs_json_amount(session, "reasoning_tokens"),
		.cost = cost > 0 ? cost : sfs_json_number(session, "estimated_cost_usd"),
	};
}

static void read_head(struct sfs_conversation *conversation, const json_object *session,
		      const json_object *config)
{
	struct sfs_meta *meta = &conversation->meta;
	const char *delegator = sfs_json_text(config, "_delegate_from");
	const char *source = sfs_json_text(session, "source");

	sfs_set_string(&meta->parent, sfs_json_text(session, "parent_session_id"));
	if (!meta->parent)
		sfs_set_string(&meta->parent, delegator);
	meta->subagent = delegator || sfs_same(source, "subagent");

	/* On a chat platform, the prompts may be other people's. */
	if (source && *source && !meta->subagent && !sfs_same(source, "cli") &&
	    !sfs_same(source, "tui"))
		sfs_strings_adopt(&meta->tags, sfs_path_safe_name(sfs_str(source)));
	sfs_set_string(&meta->cwd, sfs_json_text(session, "cwd"));
	sfs_set_string(&meta->git_branch, sfs_json_text(session, "git_branch"));
	meta->hidden = sfs_json_amount(session, "archived") != 0;
	meta->created = sfs_json_time(session, "started_at");
	sfs_row_note_model(conversation,
			   (struct sfs_model_choice){ sfs_json_text(session, "billing_provider"),
						      sfs_json_text(session, "model") });
}

static int read_rows(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	static const struct sfs_rows rows = {
		OF_SESSION("id") " ORDER BY id",
		"SELECT role, content, tool_calls, timestamp, * FROM messages WHERE id = ?1",
		sfs_hermes_read_message
	};
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_hermes_reader reader = { 0 };
	json_object *session = sfs_row_to_record(row);
	json_object *config = sfs_row_json(conversation, session, "model_config", json_type_object);

	read_head(conversation, session, config);
	if (!conversation->peek)
		survey_rows(&reader, sqlite3_db_handle(row), sfs_json_text(session, "id"));

	const int err = sfs_rows_read(conversation, row, &rows, &reader);
	json_object *parent =
		sfs_row_find(sqlite3_db_handle(row),
			     "SELECT end_reason FROM sessions WHERE id = ?1", meta->parent);

	if (!meta->subagent && sfs_json_is(parent, "end_reason", "compression") &&
	    !sfs_json_get(config, "_branched_from"))
		sfs_set_string(&meta->fork_reason, "compaction");
	sfs_flat_offer_title(meta, sfs_json_text(session, "title"));
	meta->usage = read_usage(session);
	sfs_hermes_release(&reader);
	json_object_put(parent);
	json_object_put(config);
	json_object_put(session);
	return err;
}

/* An undo changes the last row's flags, or else the counts in the session's row. */
static const struct sfs_database database = {
	.tables = { "sessions", "messages" },
	.withheld = { "system_prompt", "origin_json", "api_content" },
	.schemas[0] = { "sessions", "id", "started_at",
			.details = { "source", "model", "parent_session_id" },
			.cheap_query =
				"SELECT * FROM messages WHERE id = (" OF_SESSION("max(id)") ")",
			.last_time_query = OF_SESSION("max(timestamp)"), .read = read_rows },
};

static int read_document(struct sfs_conversation *conversation, const char *path)
{
	struct sfs_hermes_reader reader = { 0 };
	json_object *session;
	const int err = sfs_flat_load_session(&session, conversation, path);

	if (!err) {
		sfs_row_note_model(
			conversation,
			(struct sfs_model_choice){ .model = sfs_json_text(session, "model") });
		SFS_JSON_EACH (record, sfs_json_get(session, "messages"))
			sfs_hermes_read_message(&reader, conversation, record);
		sfs_flat_note_times(&conversation->meta, sfs_json_time(session, "session_start"),
				    sfs_json_time(session, "last_updated"));
	}
	sfs_hermes_release(&reader);
	json_object_put(session);
	return err;
}

static void read_line(void *state, struct sfs_conversation *conversation, json_object *record)
{
	if (sfs_json_is(record, "role", "session_meta") && !conversation->tip)
		sfs_row_note_model(conversation, (struct sfs_model_choice){
							 .model = sfs_json_text(record, "model") });
	sfs_hermes_read_message(state, conversation, record);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader lines = { sizeof(struct sfs_hermes_reader), read_line,
							.release = sfs_hermes_release };

	if (source->part)
		return sfs_database_read(&database, conversation, source);

	char *stem = sfs_path_stem(source->path);
	struct sfs_str id = sfs_str(stem);

	sfs_str_take(&id, DOCUMENT_PREFIX);
	sfs_set_string(&conversation->meta.id, id.data);
	free(stem);
	return sfs_str_ends(sfs_str(source->path), ".json")
		       ? read_document(conversation, source->path)
		       : sfs_records_follow(conversation, source->path, &lines);
}

static void expand_databases(struct sfs_scan *scan)
{
	sfs_database_expand(&database, scan, DOCUMENT_PREFIX);
}

static int name_profile(struct sfs_launch *launch)
{
	struct sfs_str within = sfs_str(sfs_path_within(launch->path, launch->root));
	struct sfs_str profile;

	if (!sfs_str_ends(sfs_str(launch->path), ".db"))
		return sfs_fail(ENOTSUP, "Hermes resumes only the sessions in its database");
	if (sfs_str_take(&within, "profiles/") && sfs_str_split(&within, '/', &profile)) {
		sfs_strings_add(&launch->argv, "--profile");
		sfs_strings_adopt(&launch->argv, sfs_strndup(profile.data, profile.len));
	}
	return 0;
}

static const struct sfs_wrapper wrappers[] = {
	{ "[System note:", "]", .wraps = SFS_WRAPS_PART },
	{ "[Note: model was just switched", "]", .wraps = SFS_WRAPS_PART },
	{ "[IMPORTANT:" },
	{ "[SYSTEM:" },
	{ "[System:" },
	{ "[ASYNC DELEGATION" },
	{ "[Continuing toward" },
	{ "[Your active task list was preserved" },
	{ "You just executed tool calls but returned an empty response." },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "patch", SFS_TOOL_EDITS, "path", "new_string", "old_string", "replace_all" },
	{ "patch", SFS_TOOL_PATCHES, .text = "patch" },
	{ "terminal", SFS_TOOL_RUNS, .text = "command" },
	{ "todo", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_hermes = {
	.name = "hermes",
	.title = "Hermes Agent",
	.layout.dirs = { { "HERMES_HOME", "~/.hermes" } },
	.layout.markers = { "state.db", "profiles/*/state.db", "sessions/*.jsonl",
			    "sessions/session_*.json" },
	.layout.sessions = { { "state.db" },
			     { "sessions/@(*.jsonl|session_*.json)" },
			     { "profiles/*/state.db" },
			     { "profiles/*/sessions/@(*.jsonl|session_*.json)" } },
	.layout.amend = expand_databases,
	.in_home = { ".hermes" },
	.retention =
		"With sessions.auto_prune on in its config.yaml, Hermes deletes ended sessions "
		"after 90 days; turn it off, or raise sessions.retention_days.",
	.marks = { { "sessions/session_%.json",
		     { "session_id", "session_start", "messages" },
		     "session_id" },
		   { "sessions/%.jsonl", { "role=session_meta" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "hermes",
	.resume = { { "--resume", "{id}" }, .names_root = true, .amend = name_profile },
};
