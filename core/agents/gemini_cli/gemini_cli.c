#include "core/agents/gemini_cli/gemini_cli.h"

#include <limits.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

#define REGISTRY "projects.json" /* maps each project's directory to its folder */

char *sfs_gemini_cli_project(const struct sfs_source *source)
{
	struct sfs_str within = sfs_str(sfs_path_within(source->path, source->root));
	struct sfs_str name = { 0 };

	if (sfs_str_take(&within, "tmp/"))
		sfs_str_split(&within, '/', &name);
	return sfs_sprintf("%s/tmp/%.*s", source->root, SFS_STR_ARG(name));
}

char *sfs_gemini_cli_directory(const struct sfs_source *source)
{
	char *folder = sfs_gemini_cli_project(source);
	const struct sfs_str name = sfs_str(sfs_path_name(folder));
	char *marker = sfs_path_join(folder, ".project_root");
	struct sfs_buf bytes = { 0 };
	struct sfs_buf text = { 0 };

	if (!sfs_files_read(&bytes, source->files, marker) && bytes.len <= PATH_MAX)
		sfs_utf8_from_file(&text, sfs_buf_str(&bytes));

	const struct sfs_str marked = sfs_str_trim(sfs_buf_str(&text));
	char *cwd = marked.len ? sfs_strndup(marked.data, marked.len) : NULL;
	json_object *registry = cwd ? NULL : sfs_files_json(source->files, source->root, REGISTRY);

	SFS_JSON_MEMBERS (project, sfs_json_get(registry, "projects"))
		if (sfs_str_is(name, sfs_json_as_text(sfs_json_value(project))) ||
		    sfs_str_is(name, sfs_sha256(sfs_str(sfs_json_key(project))).text))
			sfs_set_string(&cwd, sfs_json_key(project));
	json_object_put(registry);
	sfs_buf_release(&bytes);
	sfs_buf_release(&text);
	free(marker);
	free(folder);
	return cwd;
}

/* Gemini CLI copies a folder named by hash to its slug when it first meets the project. */
char *sfs_gemini_cli_folder(const char *root, const char *cwd)
{
	json_object *registry = sfs_files_json(NULL, root, REGISTRY);
	const struct sfs_str slug = sfs_json_str(sfs_json_get(registry, "projects"), cwd);
	char *folder =
		slug.len ? sfs_path_safe_name(slug) : sfs_strdup(sfs_sha256(sfs_str(cwd)).text);

	json_object_put(registry);
	return folder;
}

/* By its id, Gemini CLI finds a session only in its usual directory. */
static int name_session(struct sfs_launch *launch)
{
	if (!sfs_str_starts(sfs_str(sfs_path_name(launch->path)), "session-"))
		return sfs_fail(ENOTSUP,
				"Gemini CLI cannot be started on a subagent or a checkpoint");
	sfs_strings_add(&launch->argv, launch->is_usual_root ? "--resume" : "--session-file");
	sfs_strings_adopt(&launch->argv, launch->is_usual_root ? sfs_strdup(launch->id)
							       : sfs_path_absolute(launch->path));
	return 0;
}

static const struct sfs_wrapper wrappers[] = {
	{ "<session_context>" },
	{ "<hook_context>", .wraps = SFS_WRAPS_PART },
	{ "I ran the following shell command:" },
	{ "System: Please continue.", "System: Please continue." },
	{ "System: Potential loop detected.", .is_correction = true },
	{ "This is the Gemini CLI. We are setting up the context", .is_correction = true },
	{ "Here is the user's editor context as a JSON object.", .is_correction = true },
	{ "Here is a summary of changes in the user's editor context", .is_correction = true },
	{ "Background execution update:\n<background_output>", .is_correction = true },
	{ "--- Content from referenced files ---", "--- End of content ---",
	  .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ "User steering update:\n<user_input>", "</user_input>", .wraps = SFS_WRAPS_TYPED,
	  .is_correction = true },
	{ "Internal instruction: Re-evaluate the active plan", "state the course correction.",
	  .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ 0 },
};

const struct sfs_tool sfs_gemini_cli_tools[] = {
	{ "read_file", SFS_TOOL_READS, "file_path" },
	{ "read_file", SFS_TOOL_READS, "absolute_path" },
	{ "write_file", SFS_TOOL_WRITES, "file_path", "content" },
	{ "replace", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "allow_multiple" },
	{ "replace", SFS_TOOL_EDITS, "file_path", "new_string", "old_string",
	  "expected_replacements" },
	{ "run_shell_command", SFS_TOOL_RUNS, .text = "command" },
	{ "write_todos", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_gemini_cli_read(conversation, source, "gemini");
}

const struct sfs_agent sfs_gemini_cli = {
	.name = "gemini-cli",
	.title = "Gemini CLI",
	.layout = { .dirs = { { "GEMINI_CLI_HOME", "~", ".gemini" } }, SFS_GEMINI_CLI_LAYOUT },
	.in_home = { ".gemini" },
	.retention = "Gemini CLI deletes sessions after 30 days; set "
		     "\"general.sessionRetention.enabled\" to false in its settings.json to "
		     "prevent that",
	.marks = { { "tmp/-/chats/session-%.json",
		     { "sessionId", "messages" },
		     "sessionId",
		     .unless = { "agent" } },
		   { "tmp/-/chats/session-%.jsonl", { "sessionId", "projectHash" }, "sessionId" } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = sfs_gemini_cli_tools,
	.export = sfs_gemini_cli_export,
	.program = "gemini",
	.resume = { .amend = name_session },
};
