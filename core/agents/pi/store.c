#include "core/agents/pi/pi.h"

#include "core/base/path.h"

static void add_dir(struct sfs_strings *dirs, const char *path)
{
	char *absolute = sfs_path_absolute(path);

	sfs_strings_add_once(dirs, absolute);
	free(absolute);
}

static void discover(struct sfs_strings *dirs)
{
	const char *sessions = sfs_env("PI_CODING_AGENT_SESSION_DIR");
	char *agent = sfs_agent_path("PI_CODING_AGENT_DIR", "~/.pi/agent", ".");
	char *path = sfs_path_join(agent, "settings.json");
	json_object *settings = NULL;

	sfs_strings_adopt(dirs, agent);
	if (sessions)
		add_dir(dirs, sessions);
	if (!sfs_json_load(&settings, path)) {
		const struct sfs_str setting = sfs_json_str(settings, "sessionDir");

		/* A relative one is a different directory in each project. */
		if (sfs_str_starts(setting, "/") || sfs_str_starts(setting, "~"))
			add_dir(dirs, setting.data);
		json_object_put(settings);
	}
	free(path);
}

bool sfs_pi_is_flat(const char *dir)
{
	struct sfs_strings names = { 0 };
	bool is_flat = false;

	if (!sfs_holds_dir(dir, "sessions"))
		sfs_list_dir(&names, dir);
	SFS_EACH (name, &names)
		is_flat |= sfs_str_ends(sfs_str(*name), ".jsonl");
	sfs_strings_release(&names);
	return is_flat;
}

static bool recognise(const char *dir)
{
	return sfs_holds_dir(dir, "sessions") ||
	       (!sfs_str_starts(sfs_str(sfs_path_name(dir)), "--") && sfs_pi_is_flat(dir));
}

static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	if (entry->is_dir)
		return entry->depth || sfs_same(entry->name, "sessions");
	if (sfs_str_ends(sfs_str(entry->name), ".jsonl") &&
	    (entry->depth || !sfs_holds_dir(scan->root, "sessions")))
		sfs_scan_add(scan, entry->path);
	return false;
}

static void scan_sessions(struct sfs_scan *scan)
{
	sfs_scan_dir(scan, scan->root, visit);
}

static int resume(struct sfs_launch *launch)
{
	sfs_strings_add(&launch->argv, "--session");
	sfs_strings_adopt(&launch->argv, sfs_path_absolute(launch->path));
	return 0;
}

const struct sfs_agent sfs_pi = {
	.name = "pi",
	.title = "pi",
	.discover = discover,
	.in_home = { ".pi" },
	.recognise = recognise,
	.scan = scan_sessions,
	.read = sfs_pi_read,
	.export = sfs_pi_export,
	.program = "pi",
	.resume = resume,
};
