#include "core/agents/crush/crush.h"

#include "core/base/error.h"
#include "core/base/path.h"

#define STORE ".crush"
#define DATABASE "crush.db"
#define INDEX "projects.json"

enum {
	UUID_LEN = 36
};

/* The project whose own store holds the database at `path`, or NULL. The caller frees it. */
static char *project_around(const char *path)
{
	char *dir = sfs_path_parent(path);
	char *project = sfs_same(sfs_path_name(dir), STORE) ? sfs_path_parent(dir) : NULL;

	free(dir);
	return project;
}

/* `owners` gives each database's project, or NULL where several projects share one. */
static void add_listed(struct sfs_scan *scan, struct sfs_map *owners, const json_object *project)
{
	const char *dir = sfs_json_text(project, "data_dir");
	const char *path = sfs_json_text(project, "path");
	struct sfs_strings found = { 0 };

	if (!dir || !path || *path != '/')
		return;

	char *rough = *dir == '/' ? sfs_strdup(dir) : sfs_path_join(path, dir);
	char *store = sfs_path_absolute(rough);

	sfs_scan_match(&found, scan, store, DATABASE);
	SFS_EACH (database, &found) {
		const bool is_new = !sfs_map_find(owners, sfs_key(*database));

		if (is_new)
			sfs_scan_add(scan, *database);
		sfs_map_put(owners, sfs_key(*database), is_new ? (void *)path : NULL);
	}
	sfs_strings_release(&found);
	free(store);
	free(rough);
}

/* NULL if there is none. The caller releases it. */
static json_object *load_index(struct sfs_scan *scan)
{
	char *path = sfs_path_join(scan->root, INDEX);
	json_object *index = NULL;

	if (!scan->files && !sfs_scan_passes_over(scan, path) && sfs_is_file(path))
		sfs_problems_note(&scan->damaged, path, sfs_files_load(&index, NULL, path));
	free(path);
	return index;
}

/* A database does not name its project, so a store outside one has that as its `index_entry`. */
static void find_databases(struct sfs_scan *scan)
{
	json_object *index = load_index(scan);
	struct sfs_map owners = { 0 };

	SFS_JSON_EACH (project, sfs_json_get(index, "projects"))
		add_listed(scan, &owners, project);
	sfs_database_expand(&sfs_crush_database, scan, "");
	SFS_EACH (source, &scan->found) {
		char *project = project_around(source->path);

		if (!project)
			source->index_entry =
				sfs_strdup(sfs_map_get(&owners, sfs_key(source->path)));
		source->version = sfs_hash(source->version, sfs_str(source->index_entry));
		free(project);
	}
	sfs_map_release(&owners);
	json_object_put(index);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	const int err = sfs_database_read(&sfs_crush_database, conversation, source);

	conversation->meta.cwd = source->index_entry ? sfs_strdup(source->index_entry)
						     : project_around(source->path);
	return err;
}

static char *chosen_dir(void)
{
	return sfs_strdup(sfs_env("CRUSH_GLOBAL_DATA"));
}

static int name_store(struct sfs_launch *launch)
{
	/* A subagent's is MESSAGE$$CALL, which sesfs has made fit for a file name. */
	if (sfs_str_starts(sfs_str_skip(sfs_str(launch->id), UUID_LEN), "_"))
		return sfs_fail(ENOTSUP, "Crush does not resume a subagent");

	char *path = sfs_path_absolute(launch->path);
	char *project = project_around(path);

	if (!project) {
		sfs_strings_add(&launch->argv, "--data-dir");
		sfs_strings_adopt(&launch->argv, sfs_path_parent(path));
	}
	free(project);
	free(path);
	return 0;
}

static const struct sfs_wrapper wrappers[] = {
	{ "The previous session was interrupted because it got too long, the initial user request "
	  "was: `" },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "view", SFS_TOOL_READS, "file_path" },
	{ "write", SFS_TOOL_WRITES, "file_path", "content" },
	{ "edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "multiedit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all",
	  "edits" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "todos", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_crush = {
	.name = "crush",
	.title = "Crush",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "crush", chosen_dir } },
	.layout.markers = { INDEX, DATABASE, STORE "/" DATABASE, "*/" STORE "/" DATABASE },
	.layout.sessions = { { DATABASE }, { STORE "/" DATABASE }, { "*/" STORE "/" DATABASE } },
	.layout.amend = find_databases,
	.in_home = { ".local/share/crush", ".config/crush" },
	.project_store = STORE,
	.noise = ".log",
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "crush",
	.resume = { { "--session", "{id}" }, .amend = name_store },
};
