#include "core/agents/vibe/vibe.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/reader/setting.h"

#define USUAL_ROOT "/logs/session"

static char *in_vibe_home(const char *rest)
{
	return sfs_agent_path("VIBE_HOME", "~/.vibe", rest);
}

char *sfs_vibe_setting(const char *key)
{
	char *config = in_vibe_home("config.toml");
	char *value = sfs_toml_setting(config, "session_logging", key);

	free(config);
	return value;
}

static void discover(struct sfs_strings *dirs)
{
	char *chosen = sfs_vibe_setting("save_dir");

	sfs_strings_adopt(dirs, chosen ? sfs_path_absolute(chosen) : in_vibe_home(USUAL_ROOT));
	free(chosen);
}

/* PREFIX_DATE_TIME_ID.json */
static bool is_single_file(const char *name)
{
	return name[0] != '.' && sfs_str_ends(sfs_str(name), ".json") &&
	       sfs_str_count(sfs_str(name), '_') >= 3;
}

static bool recognise(const char *dir)
{
	struct sfs_strings names = { 0 };
	bool found = sfs_holds_dir(dir, "unified");

	sfs_list_dir(&names, dir);
	for (size_t i = 0; i < names.count && !found; i++) {
		char *child = sfs_path_join(dir, names.items[i]);

		found = is_single_file(names.items[i]) || sfs_holds_file(child, SFS_VIBE_LOG);
		free(child);
	}
	sfs_strings_release(&names);
	return found;
}

/* Adds the files in `dir`/`name`, and `levels` further down. */
static void add_files(struct sfs_strings *files, const char *dir, const char *name, unsigned levels)
{
	struct sfs_strings names = { 0 };
	char *path = sfs_path_join(dir, name);

	sfs_list_dir(&names, path);
	SFS_EACH (child, &names) {
		if (levels)
			add_files(files, path, *child, levels - 1);
		else
			sfs_strings_adopt(files, sfs_path_join(path, *child));
	}
	sfs_strings_release(&names);
	free(path);
}

static void add_folder(struct sfs_scan *scan, const char *path, bool is_unified)
{
	struct sfs_strings *files = &sfs_scan_add(scan, path)->side_files;
	char *dir = sfs_path_parent(path);

	sfs_strings_adopt(files, sfs_path_join(dir, "meta.json"));
	add_files(files, dir, "attachments", 0);
	if (is_unified) {
		add_files(files, dir, "generations", 1);
		add_files(files, dir, "chunks", 0);
		add_files(files, dir, "journal", 0);
	}
	free(dir);
}

static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	static const char *const passed_over[] = { "active", "attachments", "chunks",
						   "generations" };
	const bool is_unified = sfs_same(entry->name, SFS_VIBE_CURRENT);

	if (entry->is_dir) {
		for (size_t i = 0; i < SFS_COUNT(passed_over); i++)
			if (sfs_same(entry->name, passed_over[i]))
				return false;
		return entry->name[0] != '.';
	}
	if (is_unified || sfs_same(entry->name, SFS_VIBE_LOG))
		add_folder(scan, entry->path, is_unified);
	else if (!entry->depth && is_single_file(entry->name))
		sfs_scan_add(scan, entry->path);
	return false;
}

static void scan_root(struct sfs_scan *scan)
{
	sfs_scan_dir(scan, scan->root, visit);
}

int sfs_vibe_read_within(struct sfs_buf *out, const char *root, const char *path)
{
	char *real_root = realpath(root, NULL);
	char *real = real_root ? realpath(path, NULL) : NULL;
	int err;

	if (!real)
		err = sfs_fail_errno("%s", path);
	else if (!sfs_path_within(real, real_root))
		err = sfs_fail(EPERM, "%s: it lies outside Vibe's store", path);
	else
		err = sfs_file_read(out, real, SFS_RECORD_MAX);
	free(real);
	free(real_root);
	return err;
}

static int resume(struct sfs_launch *launch)
{
	sfs_strings_add(&launch->argv, "--resume");
	sfs_strings_add(&launch->argv, launch->id);
	if (sfs_launch_root_is_usual(&sfs_vibe, launch))
		return 0;

	char *home = sfs_path_absolute(launch->root);
	struct sfs_str rest = sfs_str(home);
	int err = 0;

	if (sfs_str_take_end(&rest, USUAL_ROOT)) {
		home[rest.len] = '\0';
		sfs_launch_set(launch, "VIBE_HOME", home);
	} else {
		err = sfs_fail(ENOTSUP,
			       "Vibe looks in %s only if it is the save_dir in config.toml", home);
	}
	free(home);
	return err;
}

const struct sfs_agent sfs_vibe = {
	.name = "vibe",
	.title = "Mistral Vibe",
	.discover = discover,
	.in_home = { ".vibe" },
	.recognise = recognise,
	.scan = scan_root,
	.read = sfs_vibe_read,
	.export = sfs_vibe_export,
	.program = "vibe",
	.resume = resume,
};
