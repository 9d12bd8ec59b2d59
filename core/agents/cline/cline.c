#include "core/agents/cline/cline.h"

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

#define TRANSIENT "@(*.tmp|*.tmp.*|*.lock|_index.json|globalState.json)"

static bool is_session(const char *path)
{
	return sfs_str_ends(sfs_str(path), SFS_CLINE_MESSAGES);
}

static int read_any(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return (is_session(source->path) ? sfs_cline_read_session
					 : sfs_cline_read_task)(conversation, source);
}

static char *data_dir(void)
{
	return !sfs_env("CLINE_DATA_DIR") && sfs_env("CLINE_DIR")
		       ? sfs_path_join(sfs_env("CLINE_DIR"), "data")
		       : NULL;
}

static void add_moved_sessions(struct sfs_scan *scan)
{
	char *moved = sfs_usual_dir_path(&sfs_cline.layout.dirs[1]);
	struct sfs_strings paths = { 0 };

	if (sfs_same(moved, scan->root))
		sfs_scan_match(&paths, scan, scan->root, "*/*" SFS_CLINE_MESSAGES);
	SFS_EACH (path, &paths)
		sfs_scan_add(scan, *path);
	sfs_strings_release(&paths);
	free(moved);
}

/* A session's details are named after its folder. A task that has become a session is left out. */
static void amend(struct sfs_scan *scan)
{
	struct sfs_map sessions = { 0 };
	size_t count = 0;

	add_moved_sessions(scan);
	SFS_EACH (source, &scan->found) {
		struct sfs_str stem = sfs_str(source->path);

		if (!sfs_str_take_end(&stem, SFS_CLINE_MESSAGES))
			continue;

		char *dir = sfs_path_parent(source->path);

		sfs_map_mark(&sessions, sfs_key(sfs_path_name(dir)));
		sfs_strings_adopt(&source->side_files,
				  sfs_sprintf("%s/%s.json", dir, sfs_path_name(dir)));
		sfs_strings_adopt(&source->side_files,
				  sfs_sprintf("%.*s" SFS_CLINE_COMPACTION, SFS_STR_ARG(stem)));
		free(dir);
	}
	SFS_EACH (source, &scan->found) {
		char *dir = sfs_path_parent(source->path);

		if (!is_session(source->path) &&
		    sfs_map_find(&sessions, sfs_key(sfs_path_name(dir))))
			sfs_source_release(source);
		else
			scan->found.items[count++] = *source;
		free(dir);
	}
	scan->found.count = count;
	sfs_map_release(&sessions);
}

/* Cline reads a session from where its details say, and writes over one that it finds empty. */
static bool has_been_moved(const struct sfs_launch *launch)
{
	char *dir = sfs_path_parent(launch->path);
	char *name = sfs_sprintf("%s.json", launch->id);
	json_object *details = sfs_files_json(NULL, dir, name);
	const char *stated = sfs_json_text(details, "messages_path");
	char *there = sfs_path_resolve(stated ? stated : launch->path);
	char *here = sfs_path_resolve(launch->path);
	const bool is_moved = !sfs_same(here, there);

	json_object_put(details);
	free(here);
	free(there);
	free(name);
	free(dir);
	return is_moved;
}

static int name_session(struct sfs_launch *launch)
{
	char *own = sfs_sprintf("%s" SFS_CLINE_MESSAGES, launch->id);
	char *moved = sfs_usual_dir_path(&sfs_cline.layout.dirs[1]);
	const bool is_own = sfs_same(own, sfs_path_name(launch->path));

	launch->is_usual_root |= sfs_same(moved, launch->root);
	free(moved);
	free(own);
	if (!is_own)
		return sfs_fail(ENOTSUP, "Cline cannot be started on a subagent or a task");
	return has_been_moved(launch)
		       ? sfs_fail(ENOTSUP, "Cline cannot open a session that has been moved")
		       : 0;
}

#define ROO_CLI_DIR "~/.vscode-mock/global-storage"

static int refuse_editors_task(struct sfs_launch *launch)
{
	return launch->is_usual_root ? 0
				     : sfs_fail(ENOTSUP, "roo opens only tasks in " ROO_CLI_DIR);
}

const struct sfs_wrapper sfs_cline_wrappers[] = {
	{ "<user_input", .wraps = SFS_WRAPS_TYPED },
	{ "<mode_notice>", .wraps = SFS_WRAPS_PART },
	{ "<environment_details>", .wraps = SFS_WRAPS_PART },
	{ "<file_content ", .wraps = SFS_WRAPS_PART },
	{ "[TASK RESUMPTION]" },
	{ "The user approved switching to act mode. Continue with the approved plan now." },
	{ 0 },
};

/* The three share most names, and a task can be older than any of the forks. */
static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "write_to_file", SFS_TOOL_WRITES, "path", "content" },
	{ "write_to_file", SFS_TOOL_WRITES, "absolutePath", "content" },
	{ "write_to_file", SFS_TOOL_PATCHES, "path", "diff" }, /* as the screen has it */
	{ "new_rule", SFS_TOOL_WRITES, "path", "content" },
	{ "replace_in_file", SFS_TOOL_PATCHES, "path", "diff" },
	{ "replace_in_file", SFS_TOOL_PATCHES, "absolutePath", "diff" },
	{ "apply_diff", SFS_TOOL_PATCHES, "path", "diff" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "input" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "patch" },
	{ "editor", SFS_TOOL_EDITS, "path", "new_text", "old_text" },
	{ "editor", SFS_TOOL_WRITES, "path", "new_text" },
	{ "editor", SFS_TOOL_INSERTS, "path", "new_text", .when = "insert_line" },
	{ "insert_content", SFS_TOOL_INSERTS, "path", "content" },
	{ "delete_file", SFS_TOOL_DELETES, "path" },
	{ "edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "edit_file", SFS_TOOL_EDITS, "file_path", "new_string", "old_string",
	  "expected_replacements" },
	{ "search_replace", SFS_TOOL_EDITS, "file_path", "new_string", "old_string" },
	{ "search_and_replace", SFS_TOOL_EDITS, "file_path", "new_string", "old_string",
	  "replace_all" },
	{ "search_and_replace", SFS_TOOL_EDITS, "path", "replace", "search",
	  .edits = "operations" },
	{ "search_and_replace", SFS_TOOL_ALTERS, "path", .when = "use_regex" },
	{ "execute_command", SFS_TOOL_RUNS, .text = "command" },
	{ "run_commands", SFS_TOOL_RUNS, .text = "commands" },
	{ "update_todo_list", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

#define TASK_FILES(details)                                                 \
	{ "tasks/*/" SFS_CLINE_HISTORY, { SFS_CLINE_SCREEN, details } },    \
		{ "tasks/*/" SFS_CLINE_OLD_NAME,                            \
		  { SFS_CLINE_SCREEN, details },                            \
		  SFS_CLINE_HISTORY },                                      \
	{                                                                   \
		"tasks/*/" SFS_CLINE_SCREEN, { details }, SFS_CLINE_HISTORY \
	}

const struct sfs_agent sfs_cline = {
	.name = "cline",
	.title = "Cline",
	.layout.dirs = { { "CLINE_DATA_DIR", "~/.cline/data", .configured = data_dir },
			 { "CLINE_SESSION_DATA_DIR" } },
	.layout.in_editors = "globalStorage/saoudrizwan.claude-dev",
	.layout.markers = { "tasks/", "sessions/" },
	.layout.sessions = { { "sessions/*/*" SFS_CLINE_MESSAGES },
			     TASK_FILES("task_metadata.json") },
	.layout.amend = amend,
	.layout.transient = TRANSIENT,
	.in_home = { ".cline" },
	.marks = { { "sessions/-/%" SFS_CLINE_MESSAGES,
		     { "sessionId", "agent", "messages" },
		     "sessionId" } },
	.read = read_any,
	.wrappers = sfs_cline_wrappers,
	.tools = tools,
	.program = "cline",
	.resume = { { "--id", "{id}" }, .names_root = true, .amend = name_session },
};

const struct sfs_agent sfs_roo_code = {
	.name = "roo-code",
	.title = "Roo Code",
	.layout.dirs = { { .usual = ROO_CLI_DIR } },
	.layout.in_editors = "globalStorage/rooveterinaryinc.roo-cline",
	.layout.markers = { "tasks/" },
	.layout.sessions = { TASK_FILES("history_item.json") },
	.layout.transient = TRANSIENT,
	.in_home = { ".roo", ".vscode-mock" },
	.read = sfs_cline_read_task,
	.wrappers = sfs_cline_wrappers,
	.tools = tools,
	.program = "roo",
	.resume = { { "--session-id", "{id}" }, .amend = refuse_editors_task },
};

const struct sfs_agent sfs_kilo_code = {
	.name = "kilo-code",
	.title = "Kilo Code",
	.layout.dirs = { { .usual = "~/.kilocode/cli/global" } },
	.layout.in_editors = "globalStorage/kilocode.kilo-code",
	.layout.markers = { "tasks/" },
	.layout.sessions = { TASK_FILES(NULL) },
	.layout.transient = TRANSIENT,
	.in_home = { ".kilocode" },
	.read = sfs_cline_read_task,
	.wrappers = sfs_cline_wrappers,
	.tools = tools,
};
