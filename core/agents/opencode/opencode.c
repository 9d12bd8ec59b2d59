#include "core/agents/opencode/opencode.h"

#include "core/base/error.h"
#include "core/base/path.h"

/* The database that the variable names, or NULL. The caller frees it. */
static char *chosen_database(const struct sfs_opencode_store *store)
{
	const char *chosen = store->variable ? sfs_env(store->variable) : NULL;
	char *root = sfs_usual_dir_path(store->agent->layout.dirs);
	char *path = chosen && *chosen != '/' ? sfs_path_join(root, chosen) : sfs_strdup(chosen);

	free(root);
	return path;
}

char *sfs_opencode_chosen_dir(const struct sfs_opencode_store *store)
{
	char *database = chosen_database(store);
	char *dir = database ? sfs_path_parent(database) : NULL;

	free(database);
	return dir;
}

/* The chosen one, the release's, and then those of other channels. */
static void scan_databases(struct sfs_scan *scan, struct sfs_map *seen,
			   const struct sfs_opencode_store *store)
{
	char *chosen = chosen_database(store);
	const char *within = chosen ? sfs_path_within(chosen, scan->root) : NULL;
	struct sfs_strings paths = { 0 };

	for (size_t i = SFS_COUNT(store->databases); i--;)
		if (store->databases[i])
			sfs_scan_match(&paths, scan, scan->root, store->databases[i]);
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
void sfs_opencode_scan(struct sfs_scan *scan, const struct sfs_opencode_store *store)
{
	static const char *const folders[] = { "storage/", "project/", "exports/" };
	struct sfs_scan files = { .found = scan->found };
	struct sfs_map seen = { 0 };

	scan->found = (struct sfs_sources){ 0 };
	scan_databases(scan, &seen, store);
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

int sfs_opencode_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return source->part ? sfs_database_read(&sfs_opencode_database, conversation, source)
			    : sfs_opencode_read_files(conversation, source);
}

int sfs_opencode_lead_to_session(struct sfs_launch *launch, const struct sfs_opencode_store *store)
{
	char *path = sfs_path_absolute(launch->path);
	char *dir = sfs_path_parent(path);
	int err = 0;

	if (!sfs_str_ends(sfs_str(path), ".json")) {
		if (!launch->is_usual_root || !sfs_same(sfs_path_name(path), store->usual_database))
			sfs_launch_set(launch, store->variable, path);
	} else if (sfs_same(sfs_path_name(dir), "exports")) {
		sfs_strings_add(&launch->prepare, store->agent->program);
		sfs_strings_add(&launch->prepare, "import");
		sfs_strings_add(&launch->prepare, path);
	} else if (!launch->is_usual_root) {
		err = sfs_fail(ENOTSUP, "%s reads JSON storage only in its own directory",
			       store->agent->title);
	}
	free(dir);
	free(path);
	return err;
}

static const struct sfs_opencode_store own_store = {
	&sfs_opencode, { "opencode*.db" }, "OPENCODE_DB", "opencode.db"
};

static char *chosen_dir(void)
{
	return sfs_opencode_chosen_dir(&own_store);
}

static void choose_generations(struct sfs_scan *scan)
{
	sfs_opencode_scan(scan, &own_store);
}

static int lead_to_session(struct sfs_launch *launch)
{
	return sfs_opencode_lead_to_session(launch, &own_store);
}

const struct sfs_tool sfs_opencode_tools[] = {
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
	.layout.sessions = { { SFS_OPENCODE_STORAGE },
			     { "project/*/storage/session/info/*.json" },
			     { "exports/*.json" } },
	.layout.amend = choose_generations,
	.in_home = { ".local/share/opencode", ".local/state/opencode" },
	.marks = { { "exports/%.json", { "info", "messages" } } },
	.read = sfs_opencode_read,
	.tools = sfs_opencode_tools,
	.export = sfs_opencode_export,
	.program = "opencode",
	.resume = { { "--session", "{id}" }, .amend = lead_to_session },
};
