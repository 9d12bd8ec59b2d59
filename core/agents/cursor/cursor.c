#include "core/agents/cursor/cursor.h"

#include "core/base/error.h"
#include "core/base/path.h"

#define IDE_DATABASE "globalStorage/" SFS_CURSOR_IDE_FILE
#define CLI_DATABASES "chats/*/*/" SFS_CURSOR_CLI_FILE
#define TRANSCRIPTS "projects/*/agent-transcripts/"

uint64_t sfs_cursor_stamp(const char *path)
{
	char *log = sfs_sprintf("%s-wal", path);
	const char *const paths[] = { path, log };
	uint64_t stamp = 0;
	struct stat st;

	for (size_t i = 0; i < SFS_COUNT(paths); i++) {
		if (!sfs_files_stat(&st, NULL, paths[i]))
			continue;
		st.st_ctim = (struct timespec){ 0 }; /* which a reader that runs as root moves */
		stamp = sfs_hash_stat(stamp, &st);
	}
	free(log);
	return stamp;
}

static bool is_named(const char *path, const char *name)
{
	return sfs_same(sfs_path_name(path), name);
}

static bool is_transcript(const char *path)
{
	return sfs_str_ends(sfs_str(path), ".jsonl");
}

/* Puts into the set `held` the ids that the databases under `root` have, or at least `ids`. */
static void find_held(struct sfs_map *held, const char *root, const struct sfs_strings *ids)
{
	struct sfs_strings paths = { 0 };

	sfs_files_match(&paths, NULL, root, CLI_DATABASES);
	sfs_files_match(&paths, NULL, root, IDE_DATABASE);
	sfs_files_match(&paths, NULL, root, "User/" IDE_DATABASE);
	SFS_EACH (path, &paths) {
		char *dir = sfs_path_parent(*path);

		if (is_named(*path, SFS_CURSOR_CLI_FILE))
			sfs_map_mark(held, sfs_key(sfs_path_name(dir)));
		else
			sfs_cursor_ide_find(held, *path, ids);
		free(dir);
	}
	sfs_strings_release(&paths);
}

/* The usual directories are one installation: the IDE writes its transcripts in the CLI's. */
static void find_shadowed(struct sfs_map *held, const struct sfs_scan *scan)
{
	struct sfs_strings ids = { 0 };
	struct sfs_strings roots = { 0 };

	SFS_EACH (source, &scan->found)
		if (is_transcript(source->path))
			sfs_strings_adopt(&ids, sfs_path_stem(source->path));
	sfs_layout_dirs(&roots, &sfs_cursor.layout);
	if (!sfs_strings_have(&roots, scan->root)) {
		sfs_strings_release(&roots);
		sfs_strings_add(&roots, scan->root);
	}
	SFS_EACH (root, &roots)
		if (ids.count && !scan->files)
			find_held(held, *root, &ids);
	sfs_strings_release(&roots);
	sfs_strings_release(&ids);
}

/* Turns the databases into sessions, and drops each transcript whose chat one of them has. */
static void choose_sources(struct sfs_scan *scan)
{
	struct sfs_scan matched = { .found = scan->found };
	struct sfs_map held = { 0 };

	find_shadowed(&held, scan);
	scan->found = (struct sfs_sources){ 0 };
	SFS_EACH (source, &matched.found) {
		char *id = sfs_path_stem(source->path);

		if (is_transcript(source->path)) {
			if (sfs_map_mark(&held, sfs_key(id)))
				sfs_scan_add(scan, source->path);
		} else if (scan->files) {
			sfs_problems_add(&scan->skipped, source->path, 0,
					 "a database must be taken out of its zip");
		} else if (is_named(source->path, SFS_CURSOR_CLI_FILE)) {
			sfs_scan_add(scan, source->path)->version = sfs_cursor_cli_version(source);
		} else {
			sfs_problems_note(&scan->skipped, source->path,
					  sfs_cursor_ide_scan(scan, source->path));
		}
		free(id);
	}
	sfs_scan_release(&matched);
	sfs_map_release(&held);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	if (is_transcript(source->path))
		return sfs_cursor_transcript_read(conversation, source);

	const int err = source->part ? sfs_cursor_ide_read(conversation, source)
				     : sfs_cursor_cli_read(conversation, source);

	return err ? sfs_fail_within(err, "%s", source->path) : 0;
}

static int refuse_others(struct sfs_launch *launch)
{
	return is_named(launch->path, SFS_CURSOR_CLI_FILE)
		       ? 0
		       : sfs_fail(ENOTSUP, "cursor-agent resumes only the chats that it began");
}

/* Typed words are always in the first, and Cursor keeps adding other tags. */
static const struct sfs_wrapper wrappers[] = {
	{ "<user_query>", .wraps = SFS_WRAPS_TYPED },
	{ "<", .wraps = SFS_WRAPS_PART },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "path" },
	{ "ReadFile", SFS_TOOL_READS, "path" },
	{ "read_file", SFS_TOOL_READS, "target_file" },
	{ "read_file", SFS_TOOL_READS, "targetFile" },
	{ "read_file_v2", SFS_TOOL_READS, "targetFile" },
	{ "read_file_v2", SFS_TOOL_READS, "path" },
	{ "Write", SFS_TOOL_WRITES, "path", "contents" },
	{ "write", SFS_TOOL_WRITES, "file_path", "contents" },
	{ "edit_file_v2", SFS_TOOL_WRITES, "relativeWorkspacePath", "contents" },
	{ "edit_file_v2", SFS_TOOL_WRITES, "path", "contents" },
	{ "edit_file_v2", SFS_TOOL_EDITS, "relativeWorkspacePath", "new_string", "old_string" },
	{ "edit_file_v2", SFS_TOOL_EDITS, "path", "new_string", "old_string", "replace_all" },
	{ "StrReplace", SFS_TOOL_EDITS, "path", "new_string", "old_string", "replace_all" },
	{ "search_replace", SFS_TOOL_EDITS, "file_path", "new_string", "old_string",
	  "replace_all" },
	{ "search_replace", SFS_TOOL_EDITS, "relativeWorkspacePath", "newString", "oldString" },
	{ "MultiEdit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all",
	  "edits" },
	{ "apply_patch", SFS_TOOL_PATCHES, "file_path", "patch" },
	{ "ApplyPatch", SFS_TOOL_PATCHES, .text = "patch" },
	{ "edit_file", SFS_TOOL_ALTERS, "target_file" },
	{ "edit_file", SFS_TOOL_ALTERS, "relativeWorkspacePath" },
	{ "Delete", SFS_TOOL_DELETES, "path" },
	{ "delete_file", SFS_TOOL_DELETES, "target_file" },
	{ "delete_file", SFS_TOOL_DELETES, "relativeWorkspacePath" },
	{ "Shell", SFS_TOOL_RUNS, .text = "command" },
	{ "run_terminal_cmd", SFS_TOOL_RUNS, .text = "command" },
	{ "run_terminal_command_v2", SFS_TOOL_RUNS, .text = "command" },
	{ "TodoWrite", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ "todo_write", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_cursor = {
	.name = "cursor",
	.title = "Cursor",
	.layout.dirs = { { "CURSOR_CONFIG_DIR", "~/.cursor" },
			 { "CURSOR_DATA_DIR", "~/.cursor" },
			 { "XDG_CONFIG_HOME", "~/.config", "cursor" },
			 { "XDG_CONFIG_HOME", "~/.config", "Cursor/User" } },
	.layout.markers = { "globalStorage/", "User/globalStorage/", "chats/", "projects/" },
	.layout.sessions = { { IDE_DATABASE },
			     { "User/" IDE_DATABASE },
			     { CLI_DATABASES, { "meta.json" } },
			     { TRANSCRIPTS "*/*.jsonl" },
			     { TRANSCRIPTS "*/subagents/*.jsonl" },
			     { TRANSCRIPTS "*.jsonl" } },
	.layout.amend = choose_sources,
	.in_home = { ".cursor", ".config/cursor", ".config/Cursor" },
	.noise = ".log",
	.marks = { { "projects/-/agent-transcripts/%.jsonl", { "role", "message/content" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "cursor-agent",
	.resume = { { "--resume", "{id}" }, .names_root = true, .amend = refuse_others },
};
