#include "core/agents/kiro/kiro.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/message/message_json.h"

#define DATABASE "data.sqlite3"

/* A command that fails is still a call that succeeded, so its own status has to be looked at. */
static void add_command_output(struct sfs_message *result, const json_object *output)
{
	const struct sfs_str status = sfs_json_str(output, "exit_status");

	sfs_add_paragraph(&result->content, sfs_json_str(output, "stdout"));
	sfs_add_paragraph(&result->content, sfs_json_str(output, "stderr"));
	if (sfs_str_is(status, "0") || sfs_str_is(status, "exit status: 0") ||
	    sfs_str_is(status, "exit code: 0"))
		return;
	result->is_error = true;
	sfs_add_paragraph(&result->content, status);
}

void sfs_kiro_add_output(struct sfs_message *result, const json_object *output)
{
	if (sfs_json_is_string(output)) {
		sfs_add_paragraph(&result->content, sfs_json_as_str(output));
	} else if (sfs_json_text(output, "exit_status")) {
		add_command_output(result, output);
	} else if (sfs_json_is_array(sfs_json_get(output, "content"))) { /* from an MCP server */
		sfs_message_add_blocks(result, sfs_json_get(output, "content"), NULL);
		result->is_error |= sfs_json_flag(output, "isError");
	} else {
		char *text = sfs_json_print(output);

		sfs_add_paragraph(&result->content, sfs_str(text));
		free(text);
	}
}

/* Where both stores have an id, the log is the newer. */
static void add_database(struct sfs_scan *scan)
{
	struct sfs_strings paths = { 0 };
	struct sfs_map seen = { 0 };

	SFS_EACH (source, &scan->found) {
		char *id = sfs_path_stem(source->path);

		sfs_map_mark(&seen, sfs_key(id));
		free(id);
	}
	sfs_scan_match(&paths, scan, scan->root, DATABASE);
	SFS_EACH (path, &paths)
		sfs_database_scan(&sfs_kiro_database, scan, &seen, *path);
	sfs_map_release(&seen);
	sfs_strings_release(&paths);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return source->part ? sfs_database_read(&sfs_kiro_database, conversation, source)
			    : sfs_kiro_read_log(conversation, source);
}

/* The database holds the login too, so Kiro is not led to another. */
static int lead_to_store(struct sfs_launch *launch)
{
	const bool is_in_database = sfs_same(sfs_path_name(launch->path), DATABASE);
	char *usual = sfs_usual_dir_path(&sfs_kiro.layout.dirs[is_in_database]);
	char *root = sfs_path_absolute(launch->root);
	int err = 0;

	if (!sfs_same(root, usual) && is_in_database)
		err = sfs_fail(ENOTSUP, "Kiro CLI reads a database only in its own directory");
	else if (!sfs_same(root, usual))
		sfs_launch_set(launch, sfs_kiro.layout.dirs[0].variable, root);
	free(root);
	free(usual);
	return err;
}

static const struct sfs_wrapper wrappers[] = {
	{ "I deny this tool request. Ask a follow up question", "the expected action" },
	{ "The user interrupted the tool execution.", "the tool execution." },
	{ "Tool use with ", "was rejected because the arguments supplied were forbidden" },
	{ "--- CONTEXT ENTRY BEGIN ---", "--- CONTEXT ENTRY END ---", .wraps = SFS_WRAPS_PART },
	{ "--- USER MESSAGE BEGIN ---", "--- USER MESSAGE END ---", .wraps = SFS_WRAPS_TYPED },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "fs_read", SFS_TOOL_READS, "path" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "write", SFS_TOOL_INSERTS, "path", "content", .when = "command=insert" },
	{ "write", SFS_TOOL_EDITS, "path", "newStr", "oldStr", "replaceAll" },
	{ "fs_write", SFS_TOOL_WRITES, "path", "file_text" },
	{ "fs_write", SFS_TOOL_INSERTS, "path", "new_str" },
	{ "fs_write", SFS_TOOL_EDITS, "path", "new_str", "old_str" },
	{ "shell", SFS_TOOL_RUNS, .text = "command" },
	{ "execute_bash", SFS_TOOL_RUNS, .text = "command" },
	{ "execute_cmd", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_kiro = {
	.name = "kiro",
	.title = "Kiro CLI",
	.layout.dirs = { { "KIRO_HOME", "~/.kiro" },
			 { "XDG_DATA_HOME", "~/.local/share", "kiro-cli" } },
	.layout.markers = { "sessions/cli/", DATABASE },
	.layout.sessions = { { "sessions/cli/*.jsonl", { "%.json" } } },
	.layout.amend = add_database,
	.in_home = { ".kiro", ".local/share/kiro-cli" },
	.noise = ".lock",
	.marks = { { "sessions/cli/%.jsonl", { "version", "kind", "data/message_id" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "kiro-cli",
	.resume = { { "chat", "--resume-id", "{id}" }, .amend = lead_to_store },
};
