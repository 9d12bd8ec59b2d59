#include "core/agents/claude_code/claude_code.h"

#include "core/base/error.h"
#include "core/base/path.h"

static const struct sfs_wrapper wrappers[] = {
	{ "<command-" },
	{ "<local-command-" },
	{ "<bash-" },
	{ "<system-reminder>" },
	{ "<ide_" },
	{ "<task-notification>" },
	{ "<user-prompt-submit-hook>" },
	{ "[Request interrupted by user" },
	{ "Caveat: The messages below" },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "file_path" },
	{ "Write", SFS_TOOL_WRITES, "file_path", "content" },
	{ "Edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "MultiEdit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all",
	  "edits" },
	{ "Bash", SFS_TOOL_RUNS, .text = "command" },
	{ "PowerShell", SFS_TOOL_RUNS, .text = "command" },
	{ "TodoWrite", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ "TaskCreate", SFS_TOOL_ADDS_TODO },
	{ "TaskUpdate", SFS_TOOL_CHANGES_TODO },
	{ 0 },
};

static int refuse_subagent(struct sfs_launch *launch)
{
	return sfs_str_starts(sfs_str(sfs_path_name(launch->path)), launch->id)
		       ? 0
		       : sfs_fail(ENOTSUP, "Claude Code does not resume a subagent");
}

const struct sfs_agent sfs_claude_code = {
	.name = "claude-code",
	.title = "Claude Code",
	.layout.dirs = { { "CLAUDE_CONFIG_DIR", "~/.claude" } },
	.layout.markers = { "projects/" },
	.layout.sessions = { { "projects/*/agent-*.jsonl", { "%.meta.json" } },
			     { "projects/*/*.jsonl", { "%/tool-results/*" } },
			     { "projects/*/!(memory)/agent-*.jsonl", { "%.meta.json" } },
			     { "projects/*/!(memory)/subagents/**/agent-*.jsonl",
			       { "%.meta.json" } } },
	.in_home = { ".claude", ".claude.json", ".claude.json.backup" },
	.retention = "Claude Code deletes sessions after 30 days; raise \"cleanupPeriodDays\" in "
		     "its settings.json to prevent that",
	.marks = { { "projects/-/agent-%.jsonl",
		     { "uuid", "agentId", "isSidechain=true" },
		     "agentId" },
		   { "projects/-/%.jsonl", { "uuid", "sessionId" }, "sessionId" } },
	.read = sfs_claude_code_read,
	.wrappers = wrappers,
	.tools = tools,
	.export = sfs_claude_code_export,
	.program = "claude",
	.resume = { { "--resume", "{id}" }, .names_root = true, .amend = refuse_subagent },
};
