#include "core/agents/qwen_code/qwen_code.h"

#include "core/base/error.h"
#include "core/base/path.h"

#define RUNTIME_VARIABLE "QWEN_RUNTIME_DIR"

/*
 * Where Qwen Code writes sessions, unless its variable says so. A relative setting is a different
 * directory in each project.
 */
static char *runtime_dir(void)
{
	if (sfs_env(RUNTIME_VARIABLE))
		return NULL;

	char *dir = sfs_usual_dir_path(&sfs_qwen_code.layout.dirs[1]);
	json_object *settings = sfs_files_json(NULL, dir, "settings.json");
	const char *setting = sfs_json_text(sfs_json_get(settings, "advanced"), "runtimeOutputDir");

	if (setting && (*setting == '/' || *setting == '~'))
		sfs_set_string(&dir, setting);
	json_object_put(settings);
	return dir;
}

bool sfs_qwen_code_is_archived(const char *path)
{
	char *dir = sfs_path_parent(path);
	const bool is_archived = sfs_str_ends(sfs_str(dir), "/chats/archive");

	free(dir);
	return is_archived;
}

static int refuse_unlisted(struct sfs_launch *launch)
{
	return sfs_str_starts(sfs_str(sfs_path_name(launch->path)), "agent-") ||
			       sfs_qwen_code_is_archived(launch->path)
		       ? sfs_fail(ENOTSUP,
				  "Qwen Code does not resume a subagent or an archived session")
		       : 0;
}

static const struct sfs_wrapper wrappers[] = {
	{ "<system-reminder>", .wraps = SFS_WRAPS_PART },
	{ "<qwen:user-prompt-submit-context>", .wraps = SFS_WRAPS_PART },
	{ "<task-notification>" },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "file_path" },
	{ "read_file", SFS_TOOL_READS, "absolute_path" },
	{ "write_file", SFS_TOOL_WRITES, "file_path", "content" },
	{ "edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "replace", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "run_shell_command", SFS_TOOL_RUNS, .text = "command" },
	{ "monitor", SFS_TOOL_RUNS, .text = "command" },
	{ "todo_write", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_qwen_code = {
	.name = "qwen-code",
	.title = "Qwen Code",
	.layout.dirs = { { RUNTIME_VARIABLE, .configured = runtime_dir },
			 { "QWEN_HOME", "~/.qwen" } },
	.layout.markers = { "projects/" },
	.layout.sessions = { { "projects/*/chats/+([!.]).jsonl" },
			     { "projects/*/chats/archive/+([!.]).jsonl" },
			     { "projects/*/subagents/*/agent-*.jsonl", { "%.meta.json" } } },
	.in_home = { ".qwen" },
	.retention = "Qwen Code deletes the sessions of subagents after 30 days; raise "
		     "\"general.cleanupPeriodDays\" in its settings.json to prevent that",
	.marks = { { "projects/-/subagents/-/agent-%.jsonl",
		     { "agentId", "isSidechain=true", "message/parts" },
		     "agentId" },
		   { "projects/-/chats/%.jsonl",
		     { "uuid", "sessionId", "message/parts" },
		     "sessionId" },
		   { "projects/-/chats/%.jsonl",
		     { "uuid", "sessionId", "systemPayload" },
		     "sessionId" } },
	.read = sfs_qwen_code_read,
	.wrappers = wrappers,
	.tools = tools,
	.export = sfs_qwen_code_export,
	.program = "qwen",
	.resume = { { "--resume", "{id}" }, .names_root = true, .amend = refuse_unlisted },
};
