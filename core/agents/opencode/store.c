#include "core/agents/opencode/opencode.h"

#include "core/base/error.h"
#include "core/base/path.h"

static char *usual_root(void)
{
	return sfs_path_in_xdg("XDG_DATA_HOME", ".local/share", "opencode");
}

/* The database that $OPENCODE_DB names, or NULL. The caller frees it. */
static char *chosen_database(void)
{
	const char *chosen = sfs_env("OPENCODE_DB");

	if (!chosen || *chosen == '/')
		return sfs_strdup(chosen);

	char *root = usual_root();
	char *path = sfs_path_join(root, chosen);

	free(root);
	return path;
}

static void discover(struct sfs_strings *dirs)
{
	char *chosen = chosen_database();
	char *dir = chosen ? sfs_path_parent(chosen) : NULL;

	sfs_strings_adopt(dirs, usual_root());
	if (dir)
		sfs_strings_add_once(dirs, dir);
	free(dir);
	free(chosen);
}

/* The chosen one, the release's, and then those of other channels. */
static void list_databases(struct sfs_strings *paths, const char *root)
{
	char *chosen = chosen_database();
	const char *within = chosen ? sfs_path_within(chosen, root) : NULL;
	struct sfs_strings names = { 0 };

	if (within && !strchr(within, '/') && sfs_is_file(chosen))
		sfs_strings_add(paths, chosen);
	sfs_list_dir(&names, root);
	for (size_t i = names.count; i--;) {
		const struct sfs_str name = sfs_str(names.items[i]);

		if (sfs_str_starts(name, "opencode") && sfs_str_ends(name, ".db") &&
		    !sfs_same(name.data, within))
			sfs_strings_adopt(paths, sfs_path_join(root, name.data));
	}
	sfs_strings_release(&names);
	free(chosen);
}

static bool recognise(const char *dir)
{
	struct sfs_strings databases = { 0 };

	list_databases(&databases, dir);

	const bool has_database = databases.count;

	sfs_strings_release(&databases);
	return has_database || sfs_holds_dir(dir, "storage") || sfs_holds_dir(dir, "project") ||
	       sfs_holds_dir(dir, "exports");
}

/* Generations coexist and share ids, so the newest goes first. */
static void scan_sessions(struct sfs_scan *scan)
{
	struct sfs_strings databases = { 0 };
	struct sfs_map seen = { 0 };

	sfs_scan_watch(scan, scan->root);
	list_databases(&databases, scan->root);
	SFS_EACH (path, &databases)
		if (!sfs_scan_passes_over(scan, *path))
			sfs_opencode_scan_database(scan, &seen, *path);
	sfs_opencode_scan_files(scan, &seen);
	sfs_strings_release(&databases);
	sfs_map_release(&seen);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	sfs_conversation_at(conversation, source->path, 0);
	return source->part ? sfs_opencode_read_database(conversation, source)
			    : sfs_opencode_read_files(conversation, source);
}

static int resume(struct sfs_launch *launch)
{
	char *path = sfs_path_absolute(launch->path);
	char *dir = sfs_path_parent(path);
	const bool is_usual = sfs_launch_root_is_usual(&sfs_opencode, launch);
	int err = 0;

	if (!sfs_str_ends(sfs_str(path), ".json")) {
		if (!is_usual || !sfs_same(sfs_path_name(path), "opencode.db"))
			sfs_launch_set(launch, "OPENCODE_DB", path);
	} else if (sfs_same(sfs_path_name(dir), "exports")) {
		sfs_strings_add(&launch->prepare, sfs_opencode.program);
		sfs_strings_add(&launch->prepare, "import");
		sfs_strings_add(&launch->prepare, path);
	} else if (!is_usual) {
		err = sfs_fail(ENOTSUP, "OpenCode reads JSON storage only in its own directory");
	}
	sfs_strings_add(&launch->argv, "--session");
	sfs_strings_add(&launch->argv, launch->id);
	free(dir);
	free(path);
	return err;
}

const struct sfs_agent sfs_opencode = {
	.name = "opencode",
	.title = "OpenCode",
	.discover = discover,
	.in_home = { ".local/share/opencode", ".local/state/opencode" },
	.recognise = recognise,
	.scan = scan_sessions,
	.read = read_session,
	.export = sfs_opencode_export,
	.program = "opencode",
	.resume = resume,
};
