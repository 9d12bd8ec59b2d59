#include "core/agents/claude_code/claude_code.h"

#include <ctype.h>
#include <utf8proc.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

static const struct sfs_wrapper wrappers[] = {
	{ "<command-", .wraps = SFS_WRAPS_PART },
	{ "<local-command-", .wraps = SFS_WRAPS_PART },
	{ "<bash-" },
	{ "<system-reminder>", .wraps = SFS_WRAPS_PART },
	{ "<ide_", .wraps = SFS_WRAPS_PART },
	{ "<task-notification>" },
	{ "<user-prompt-submit-hook>", .wraps = SFS_WRAPS_PART },
	{ "[Request interrupted by user", "]", .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ "[Request interrupted by user" },
	{ "Caveat: The messages below" },
	{ "<session-start-hook>", .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ "<post-tool-use-hook>", .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ "<user-memory-input>", .wraps = SFS_WRAPS_TYPED, .is_correction = true },
	{ "<teammate-message", .is_correction = true },
	{ "<agent-notification>", .is_correction = true },
	{ "Stop hook feedback:", .is_correction = true },
	{ "SubagentStop hook feedback:", .is_correction = true },
	{ "TaskCompleted hook feedback:", .is_correction = true },
	{ "TeammateIdle hook feedback:", .is_correction = true },
	{ "Operation stopped by hook:", .is_correction = true },
	{ "Base directory for this skill:", .is_correction = true },
	{ "Unknown skill: ", .is_correction = true },
	{ "Unknown slash command: ", .is_correction = true },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "file_path" },
	{ "Write", SFS_TOOL_WRITES, "file_path", "content" },
	{ "Edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all",
	  .takes_newline = true },
	{ "MultiEdit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all",
	  "edits", .takes_newline = true },
	{ "NotebookEdit", SFS_TOOL_ALTERS, "notebook_path" },
	{ "Bash", SFS_TOOL_RUNS, .text = "command" },
	{ "PowerShell", SFS_TOOL_RUNS, .text = "command" },
	{ "TodoWrite", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ "TaskCreate", SFS_TOOL_ADDS_TODO },
	{ "TaskUpdate", SFS_TOOL_CHANGES_TODO },
	{ 0 },
};

void sfs_claude_code_add_folder_name(struct sfs_buf *out, const char *dir)
{
	char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)dir);

	for (struct sfs_str rest = sfs_str(composed ? composed : dir); rest.len;) {
		const int32_t c = sfs_utf8_take(&rest);

		if (isascii(c) && isalnum(c))
			sfs_buf_putc(out, (char)c);
		else /* one dash for each UTF-16 unit */
			sfs_buf_puts(out, c > 0xffff ? "--" : "-");
	}
	free(composed);
}

static int refuse_subagent(struct sfs_launch *launch)
{
	return sfs_str_starts(sfs_str(sfs_path_name(launch->path)), launch->id)
		       ? 0
		       : sfs_fail(ENOTSUP, "Claude Code does not resume a subagent");
}

#define SESSIONS_IN(dir)                                                                 \
	{                                                                                \
		{ dir "projects/*/agent-*.jsonl", { "%.meta.json" } },                   \
			{ dir "projects/*/*.jsonl", { "%/tool-results/*" } },            \
			{ dir "projects/*/!(memory)/agent-*.jsonl", { "%.meta.json" } }, \
		{                                                                        \
			dir "projects/*/!(memory)/subagents/**/agent-*.jsonl",           \
			{                                                                \
				"%.meta.json"                                            \
			}                                                                \
		}                                                                        \
	}
#define FORMAT .read = sfs_claude_code_read, .wrappers = wrappers, .tools = tools

const struct sfs_agent sfs_claude_code = {
	.name = "claude-code",
	.title = "Claude Code",
	.layout.dirs = { { "CLAUDE_CONFIG_DIR", "~/.claude" },
			 { "XDG_CONFIG_HOME", "~/.config", "claude" } },
	.layout.markers = { "projects/" },
	.layout.sessions = SESSIONS_IN(""),
	.in_home = { ".claude", ".claude.json", ".claude.json.backup" },
	.retention = "Claude Code deletes sessions after 30 days; raise \"cleanupPeriodDays\" in "
		     "its settings.json to prevent that",
	.marks = { { "projects/-/agent-%.jsonl",
		     { "uuid", "agentId", "isSidechain=true" },
		     "agentId",
		     .unless = { "message/parts", "systemPayload" } },
		   { "projects/-/%.jsonl",
		     { "uuid", "sessionId" },
		     "sessionId",
		     .unless = { "message/parts", "systemPayload" } } },
	FORMAT,
	.export = sfs_claude_code_export,
	.program = "claude",
	.resume = { { "--resume", "{id}" },
		    .names_root = true,
		    .works_anywhere = true,
		    .amend = refuse_subagent },
};

/* Each of its sessions has a directory like Claude Code's. The files beside that name the account.
 */
const struct sfs_agent sfs_claude_desktop = {
	.name = "claude-desktop",
	.title = "Claude Desktop",
	.layout.dirs = { { "XDG_CONFIG_HOME", "~/.config", "Claude/local-agent-mode-sessions" } },
	.layout.markers = { "*/*/local_*/" },
	.layout.sessions = SESSIONS_IN("*/*/local_*/.claude/"),
	.in_home = { ".config/Claude" },
	FORMAT,
};

const struct sfs_agent sfs_openclaude = {
	.name = "openclaude",
	.title = "OpenClaude",
	.layout.dirs = { { "OPENCLAUDE_CONFIG_DIR", "~/.openclaude" } },
	.layout.markers = { "projects/" },
	.layout.sessions = SESSIONS_IN(""),
	.in_home = { ".openclaude", ".openclaude.json" },
	FORMAT,
	.program = "openclaude",
	.resume = { { "--resume", "{id}" }, .names_root = true, .amend = refuse_subagent },
};
