#include "core/agents/zed/zed.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/message/message_json.h"
#include "core/reader/decoder.h"
#include "core/reader/flat.h"
#include "core/reader/rows.h"

#define DATABASE "threads/threads.db"

/* Zed's frames do not state their size. Adds nothing to `out` if `bytes` are not compressed. */
static int decompress(struct sfs_buf *out, struct sfs_str bytes)
{
	struct sfs_files *files = sfs_bundle_of_bytes("/row", "data", &bytes);
	struct sfs_input input;
	int err = sfs_files_open(&input, files, "/row/data");

	if (!err)
		err = sfs_input_decode(&input);
	for (bool has_more = err > 0; has_more;) {
		const size_t before = out->len;

		err = before > SFS_RECORD_MAX
			      ? sfs_fail(EFBIG, "it is longer than the limit of %zu MiB",
					 SFS_RECORD_MAX / SFS_MIB)
			      : input.read(input.state, out, before, SFS_MIB / 16);
		has_more = !err && out->len > before;
	}
	sfs_input_close(&input);
	sfs_files_drop(files);
	return err;
}

static int load_thread(json_object **out, struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	const struct sfs_str data = sfs_column(row, "data");
	struct sfs_buf text = { 0 };
	int err = decompress(&text, data);

	if (!err)
		err = sfs_conversation_parse(out, conversation,
					     text.len ? sfs_buf_str(&text) : data);
	if (!err && !sfs_json_is_array(sfs_json_get(*out, "messages")))
		err = sfs_fail(EINVAL, "it has no list of messages");
	sfs_buf_release(&text);
	return err ? sfs_fail_within(err, "thread %.*s", SFS_STR_ARG(sfs_column(row, "id"))) : 0;
}

/* The folders are sorted, and the order has for each its place on the screen. */
static struct sfs_str first_folder(sqlite3_stmt *row)
{
	struct sfs_str folders = sfs_column(row, "folder_paths");
	struct sfs_str order = sfs_column(row, "folder_paths_order");
	struct sfs_str first = { 0 };
	struct sfs_str folder;
	struct sfs_str place;

	while (sfs_str_split(&folders, '\n', &folder))
		if ((sfs_str_split(&order, ',', &place) && sfs_str_is(place, "0")) || !first.len)
			first = folder;
	return first;
}

static void read_place(struct sfs_meta *meta, sqlite3_stmt *row, const json_object *snapshot)
{
	const json_object *worktrees = sfs_json_get(snapshot, "worktree_snapshots");
	struct sfs_str cwd = first_folder(row);

	if (!cwd.len)
		cwd = sfs_json_str(sfs_json_at(worktrees, 0), "worktree_path");
	meta->cwd = cwd.len ? sfs_strndup(cwd.data, cwd.len) : NULL;
	SFS_JSON_EACH (worktree, worktrees) {
		const json_object *git = sfs_json_get(worktree, "git_state");

		if (meta->cwd && sfs_json_is(worktree, "worktree_path", meta->cwd)) {
			sfs_set_string(&meta->git_branch, sfs_json_text(git, "current_branch"));
			sfs_set_string(&meta->git_commit, sfs_json_text(git, "head_sha"));
		}
	}
}

/* A prompt's figures are its last request's, so their sum serves only where there is no total. */
static struct sfs_usage read_usage(const json_object *thread)
{
	struct sfs_usage usage =
		sfs_usage_from_json(sfs_json_get(thread, "cumulative_token_usage"));

	if (!sfs_usage_is_empty(&usage))
		return usage;
	SFS_JSON_MEMBERS (request, sfs_json_get(thread, "request_token_usage")) {
		const struct sfs_usage more = sfs_usage_from_json(sfs_json_value(request));

		sfs_usage_add(&usage, &more);
	}
	return usage;
}

static void read_thread(struct sfs_conversation *conversation, sqlite3_stmt *row,
			const json_object *thread)
{
	const json_object *snapshot = sfs_json_get(thread, "initial_project_snapshot");
	const json_object *model = sfs_json_get(thread, "model");
	const sfs_time created = sfs_time_parse(sfs_column(row, "created_at"));
	const char *title = sfs_column(row, "summary").data;
	struct sfs_meta *meta = &conversation->meta;

	sfs_set_string(&meta->parent, sfs_column(row, "parent_id").data);
	meta->subagent = meta->parent != NULL;
	read_place(meta, row, snapshot);
	sfs_row_note_model(conversation,
			   (struct sfs_model_choice){ sfs_json_text(model, "provider"),
						      sfs_json_text(model, "model"),
						      sfs_json_text(thread, "thinking_effort") });
	sfs_zed_read_messages(conversation, thread);
	if (!sfs_same(title, "New Thread"))
		sfs_flat_offer_title(meta, title);
	sfs_flat_note_times(meta, created ? created : sfs_json_time(snapshot, "timestamp"),
			    sfs_time_parse(sfs_column(row, "updated_at")));
	meta->usage = read_usage(thread);
}

static int read_row(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	json_object *thread = NULL;
	const int err = load_thread(&thread, conversation, row);

	if (!err)
		read_thread(conversation, row, thread);
	json_object_put(thread);
	return err;
}

/* A blob's length is known without reading it. */
static const struct sfs_database database = {
	.tables = { "threads" },
	.schemas[0] = { "threads", "id", "updated_at",
			.list_query = "SELECT id, summary, updated_at, length(data) FROM threads",
			.read = read_row },
};

static void expand_database(struct sfs_scan *scan)
{
	sfs_database_expand(&database, scan, "");
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_database_read(&database, conversation, source);
}

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "delete_path", SFS_TOOL_DELETES, "path" },
	{ "edit_file", SFS_TOOL_EDITS, "path", "new_text", "old_text", .edits = "edits" },
	{ "streaming_edit_file", SFS_TOOL_EDITS, "path", "new_text", "old_text", .edits = "edits" },
	{ "terminal", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_zed = {
	.name = "zed",
	.title = "Zed",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "zed" },
			 { "FLATPAK_XDG_DATA_HOME", "~/.var/app/dev.zed.Zed/data", "zed" } },
	.layout.markers = { DATABASE },
	.layout.sessions = { { DATABASE } },
	.layout.amend = expand_database,
	.in_home = { ".local/share/zed", ".config/zed" },
	.read = read_session,
	.tools = tools,
};
