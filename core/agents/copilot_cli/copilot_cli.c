#include "core/agents/copilot_cli/copilot_cli.h"

#include "core/base/path.h"

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	const bool has_folder = sfs_same(sfs_path_name(source->path), SFS_COPILOT_LOG);
	char *dir = sfs_path_parent(source->path);
	char *id = has_folder ? sfs_strdup(sfs_path_name(dir)) : sfs_path_stem(source->path);
	const int err = sfs_copilot_follow(conversation, id, source);

	if (!err && has_folder && !source->part)
		sfs_copilot_read_details(conversation, source->path);
	free(id);
	free(dir);
	return err;
}

static const struct sfs_tool tools[] = {
	{ "view", SFS_TOOL_READS, "path" },
	{ "create", SFS_TOOL_WRITES, "path", "file_text" },
	{ "edit", SFS_TOOL_EDITS, "path", "new_str", "old_str" },
	{ "str_replace", SFS_TOOL_EDITS, "path", "new_str", "old_str" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "input" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "powershell", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_copilot_cli = {
	.name = "copilot-cli",
	.title = "Copilot CLI",
	.layout.dirs = { { "COPILOT_HOME", "~/.copilot" } },
	.layout.markers = { "session-state/" },
	.layout.sessions = { { "session-state/*/" SFS_COPILOT_LOG, { SFS_COPILOT_DETAILS } },
			     { "session-state/*.jsonl", .unless = "%/" SFS_COPILOT_LOG } },
	.in_home = { ".copilot" },
	.noise = ".db",
	.marks = { { "session-state/%/" SFS_COPILOT_LOG,
		     { "type=session.start", "data/sessionId" } } },
	.read = read_session,
	.tools = tools,
	.export = sfs_copilot_export,
	.program = "copilot",
	.resume = { { "--resume", "{id}" }, .names_root = true },
};
