#include "core/agents/nanocoder/nanocoder.h"

#include "core/base/error.h"
#include "core/base/path.h"

json_object *sfs_nanocoder_settings(void)
{
	const char *chosen = sfs_env("NANOCODER_CONFIG_DIR");
	char *dir = chosen ? sfs_path_absolute(chosen)
			   : sfs_path_in_xdg("XDG_CONFIG_HOME", ".config", "nanocoder");
	char *path = sfs_path_join(dir, "nanocoder-preferences.json");
	json_object *all;

	sfs_json_load(&all, path);

	json_object *settings =
		json_object_get(sfs_json_get(sfs_json_get(all, "nanocoder"), "sessions"));

	json_object_put(all);
	free(path);
	free(dir);
	return settings;
}

/* The directory that Nanocoder uses today. */
static char *current_dir(void)
{
	json_object *settings = sfs_nanocoder_settings();
	const char *data = sfs_env("NANOCODER_DATA_DIR");
	char *chosen;

	if (sfs_json_str(settings, "directory").len)
		chosen = sfs_strdup(sfs_json_text(settings, "directory"));
	else if (data)
		chosen = sfs_path_join(data, "sessions");
	else
		chosen = sfs_path_in_xdg("XDG_DATA_HOME", ".local/share", "nanocoder/sessions");

	char *dir = sfs_path_absolute(chosen);

	free(chosen);
	json_object_put(settings);
	return dir;
}

static void discover(struct sfs_strings *dirs)
{
	char *early = sfs_path_in_home(".nanocoder-sessions");

	sfs_strings_adopt(dirs, current_dir());
	sfs_strings_add_once(dirs, early);
	free(early);
}

static bool recognise(const char *dir)
{
	return sfs_holds_file(dir, SFS_NANOCODER_INDEX);
}

static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	if (!entry->is_dir && entry->name[0] != '.' &&
	    sfs_str_ends(sfs_str(entry->name), ".json") &&
	    !sfs_same(entry->name, SFS_NANOCODER_INDEX))
		sfs_scan_add(scan, entry->path);
	return false;
}

static void scan_files(struct sfs_scan *scan)
{
	sfs_scan_dir(scan, scan->root, visit);
}

static int resume(struct sfs_launch *launch)
{
	char *root = sfs_path_absolute(launch->root);
	char *data = sfs_path_parent(root);
	char *current = current_dir();
	json_object *settings = sfs_nanocoder_settings();
	int err = 0;

	sfs_strings_add(&launch->argv, "--resume");
	sfs_strings_add(&launch->argv, launch->id);
	if (!sfs_same(root, current)) {
		if (sfs_same(sfs_path_name(root), "sessions") &&
		    !sfs_json_str(settings, "directory").len)
			sfs_launch_set(launch, "NANOCODER_DATA_DIR", data);
		else
			err = sfs_fail(ENOTSUP, "Nanocoder looks in %s, not in %s", current, root);
	}
	json_object_put(settings);
	free(current);
	free(data);
	free(root);
	return err;
}

const struct sfs_agent sfs_nanocoder = {
	.name = "nanocoder",
	.title = "Nanocoder",
	.discover = discover,
	.in_home = { ".local/share/nanocoder", ".config/nanocoder" },
	.recognise = recognise,
	.scan = scan_files,
	.read = sfs_nanocoder_read,
	.export = sfs_nanocoder_export,
	.program = "nanocoder",
	.resume = resume,
	.retention =
		"Nanocoder deletes sessions unused for 30 days, and all but the latest 100; raise "
		"nanocoder.sessions.retentionDays and maxSessions in nanocoder-preferences.json.",
};
