#include "core/agents/pi/pi.h"

#include "core/agents/pi/read.h"

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_pi_read(conversation, source, &(const struct sfs_pi_dialect){ 0 });
}

/* A relative `sessionDir` is a different directory in each project. */
static char *configured_dir(void)
{
	char *agent = sfs_usual_dir_path(sfs_pi.layout.dirs);
	json_object *settings = sfs_files_json(NULL, agent, "settings.json");
	const char *setting = sfs_json_as_text(sfs_json_get(settings, "sessionDir"));
	char *dir = *setting == '/' || *setting == '~' ? sfs_strdup(setting) : NULL;

	json_object_put(settings);
	free(agent);
	return dir;
}

static const struct sfs_wrapper wrappers[] = {
	{ "<file name=\"", "</file>", .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ 0 },
};

/* A text that was cut short ends with a line that says so. */
static bool reads_whole(const json_object *arguments, struct sfs_str result)
{
	const char *newline = memrchr(result.data, '\n', result.len);
	const struct sfs_str last =
		sfs_str_skip(result, newline ? (size_t)(newline - result.data) + 1 : 0);

	return !sfs_json_get(arguments, "offset") && !sfs_json_get(arguments, "limit") &&
	       !sfs_str_starts(last, "[") && !sfs_str_starts(last, "... (");
}

const struct sfs_tool sfs_pi_tools[] = {
	{ "read", SFS_TOOL_READS, "path" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "edit", SFS_TOOL_EDITS, "path", "newText", "oldText", .edits = "edits" },
	{ "edit", SFS_TOOL_EDITS, "path", "newText", "oldText" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "powershell", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_pi = {
	.name = "pi",
	.title = "pi",
	.layout.dirs = { { "PI_CODING_AGENT_DIR", "~/.pi/agent" },
			 { "PI_CODING_AGENT_SESSION_DIR" },
			 { .configured = configured_dir } },
	.layout.markers = { "sessions/", "*.jsonl" },
	.layout.inner = "--*",
	.layout.sessions = { { "sessions/**/*.jsonl" }, { "*.jsonl", .unless = "sessions" } },
	.in_home = { ".pi" },
	.marks = { { "sessions/-/%.jsonl", { "type=session", "id" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = sfs_pi_tools,
	.reads_whole = reads_whole,
	.export = sfs_pi_export,
	.program = "pi",
	.resume = { { "--session", "{path}" } },
};
