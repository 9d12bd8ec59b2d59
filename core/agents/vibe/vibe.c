#include "core/agents/vibe/vibe.h"

#include "core/reader/setting.h"

char *sfs_vibe_setting(const char *key)
{
	char *config = sfs_usual_dir_path(
		&(struct sfs_usual_dir){ "VIBE_HOME", "~/.vibe", "config.toml" });
	char *value = sfs_toml_setting(config, "session_logging", key);

	free(config);
	return value;
}

static char *configured_dir(void)
{
	return sfs_vibe_setting("save_dir");
}

static const struct sfs_tool tools[] = {
	{ "read", SFS_TOOL_READS, "file_path" },
	{ "read_file", SFS_TOOL_READS, "file_path" },
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "file_system.read_file", SFS_TOOL_READS, "path" },
	{ "write_file", SFS_TOOL_WRITES, "file_path", "content" },
	{ "write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "file_system.write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "file_system.search_replace", SFS_TOOL_EDITS, "file_path", "new_str", "old_str",
	  "replace_all", "content" },
	{ "search_replace", SFS_TOOL_PATCHES, "file_path", "content" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "git_bash", SFS_TOOL_RUNS, .text = "command" },
	{ "powershell", SFS_TOOL_RUNS, .text = "command" },
	{ "shell", SFS_TOOL_RUNS, .text = "command" },
	{ "todo", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

#define SINGLE_FILE "[!.]*_*_*_*.json" /* PREFIX_DATE_TIME_ID */
#define ALL_MEMBERS                                                                          \
	"@(role|content|message_id|injected|reasoning_?*|tool_@(calls|call_id|result)|name|" \
	"images|user_display_content|input_text|resources|manual_shell|context_boundary)"

const struct sfs_agent sfs_vibe = {
	.name = "vibe",
	.title = "Mistral Vibe",
	.layout.dirs = { { "VIBE_HOME", "~/.vibe", "logs/session", configured_dir } },
	.layout.markers = { "unified/", SINGLE_FILE, "*/" SFS_VIBE_LOG },
	.layout.sessions = { { SINGLE_FILE },
			     { "**/" SFS_VIBE_LOG, { "meta.json", "attachments/*" } },
			     { "**/" SFS_VIBE_CURRENT,
			       { "meta.json", "attachments/*", "generations/*/*", "chunks/*",
				 "journal/*" } } },
	.layout.shunned = "@(.*|active|attachments|chunks|generations)",
	.in_home = { ".vibe" },
	.marks = { { "%/" SFS_VIBE_LOG, { "role", "message_id" }, .all_members = ALL_MEMBERS },
		   { "%/" SFS_VIBE_LOG, { "role", "injected" }, .all_members = ALL_MEMBERS },
		   { "session_0_0_%.json", { "messages", "metadata/session_id" } } },
	.read = sfs_vibe_read,
	.tools = tools,
	.export = sfs_vibe_export,
	.program = "vibe",
	.resume = { { "--resume", "{id}" },
		    .names_root = true,
		    .root_setting = "save_dir in config.toml" },
};
