#include "core/agents/opencode/opencode.h"

#include "core/base/error.h"
#include "core/base/path.h"

/* The database that $OPENCODE_DB names, or NULL. The caller frees it. */
static char *chosen_database(void)
{
	const char *chosen = sfs_env("OPENCODE_DB");
	char *root = sfs_usual_dir_path(sfs_opencode.layout.dirs);
	char *path = chosen && *chosen != '/' ? sfs_path_join(root, chosen) : sfs_strdup(chosen);

	free(root);
	return path;
}

static char *chosen_dir(void)
{
	char *database = chosen_database();
	char *dir = database ? sfs_path_parent(database) : NULL;

	free(database);
	return dir;
}

/* The chosen one, the release's, and then those of other channels. */
static void scan_databases(struct sfs_scan *scan, struct sfs_map *seen)
{
	char *chosen = chosen_database();
	const char *within = chosen ? sfs_path_within(chosen, scan->root) : NULL;
	struct sfs_strings paths = { 0 };

	sfs_scan_match(&paths, scan, scan->root, "opencode*.db");
	if (within && !strchr(within, '/') && !sfs_scan_passes_over(scan, chosen) &&
	    sfs_is_file(chosen))
		sfs_database_scan(&sfs_opencode_database, scan, seen, chosen);
	for (size_t i = paths.count; i--;)
		if (!sfs_same(paths.items[i], chosen))
			sfs_database_scan(&sfs_opencode_database, scan, seen, paths.items[i]);
	sfs_strings_release(&paths);
	free(chosen);
}

/* Generations coexist and share ids, so each session is taken from the newest that has it. */
static void choose_generations(struct sfs_scan *scan)
{
	static const char *const folders[] = { "storage/", "project/", "exports/" };
	struct sfs_scan files = { .found = scan->found };
	struct sfs_map seen = { 0 };

	scan->found = (struct sfs_sources){ 0 };
	scan_databases(scan, &seen);
	for (size_t i = 0; i < SFS_COUNT(folders); i++) {
		SFS_EACH (file, &files.found) {
			char *id = sfs_path_stem(file->path);

			if (sfs_str_starts(sfs_str(sfs_path_within(file->path, scan->root)),
					   folders[i]) &&
			    sfs_map_mark(&seen, sfs_key(id))) {
				struct sfs_source *source = sfs_scan_add(scan, file->path);

				if (!sfs_same(folders[i], "exports/"))
					sfs_opencode_set_version(scan, source, id);
			}
			free(id);
		}
	}
	sfs_scan_release(&files);
	sfs_map_release(&seen);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return source->part ? sfs_database_read(&sfs_opencode_database, conversation, source)
			    : sfs_opencode_read_files(conversation, source);
}

static int lead_to_session(struct sfs_launch *launch)
{
	char *path = sfs_path_absolute(launch->path);
	char *dir = sfs_path_parent(path);
	int err = 0;

	if (!sfs_str_ends(sfs_str(path), ".json")) {
		if (!launch->is_usual_root || !sfs_same(sfs_path_name(path), "opencode.db"))
			sfs_launch_set(launch, "OPENCODE_DB", path);
	} else if (sfs_same(sfs_path_name(dir), "exports")) {
		sfs_strings_add(&launch->prepare, sfs_opencode.program);
		sfs_strings_add(&launch->prepare, "import");
		sfs_strings_add(&launch->prepare, path);
	} else if (!launch->is_usual_root) {
		err = sfs_fail(ENOTSUP, "OpenCode reads JSON storage only in its own directory");
	}
	free(dir);
	free(path);
	return err;
}

static const struct sfs_tool tools[] = {
	{ "read", SFS_TOOL_READS, "filePath" },
	{ "read", SFS_TOOL_READS, "path" },
	{ "write", SFS_TOOL_WRITES, "filePath", "content" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "edit", SFS_TOOL_EDITS, "filePath", "newString", "oldString", "replaceAll" },
	{ "edit", SFS_TOOL_EDITS, "path", "newString", "oldString", "replaceAll" },
	{ "multiedit", SFS_TOOL_EDITS, "filePath", "newString", "oldString", "replaceAll",
	  "edits" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "patchText" },
	{ "patch", SFS_TOOL_PATCHES, .text = "patchText" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "shell", SFS_TOOL_RUNS, .text = "command" },
	{ "todowrite", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_opencode = {
	.name = "opencode",
	.title = "OpenCode",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "opencode" },
			 { .configured = chosen_dir } },
	.layout.markers = { "opencode*.db", "storage/", "project/", "exports/" },
	.layout.sessions = { { "storage/session/*/*.json" },
			     { "project/*/storage/session/info/*.json" },
			     { "exports/*.json" } },
	.layout.amend = choose_generations,
	.in_home = { ".local/share/opencode", ".local/state/opencode" },
	.marks = { { "exports/%.json", { "info", "messages" } } },
	.read = read_session,
	.tools = tools,
	.export = sfs_opencode_export,
	.program = "opencode",
	.resume = { { "--session", "{id}" }, .amend = lead_to_session },
};
