#include "core/agents/logician/logician.h"

#include "core/base/path.h"

#define STORE ".logician"

/* The home directory is the one project that every user has. */
static void discover(struct sfs_strings *dirs)
{
	sfs_strings_adopt(dirs, sfs_path_in_home(STORE));
}

static bool recognise(const char *dir)
{
	return sfs_holds_dir(dir, SFS_LOGICIAN_SESSIONS);
}

static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	struct sfs_str dir = sfs_str(entry->path);

	if (!entry->is_dir && entry->depth == 1 && sfs_str_take_end(&dir, "/messages.jsonl"))
		sfs_strings_adopt(&sfs_scan_add(scan, entry->path)->side_files,
				  sfs_sprintf("%.*s/meta.json", SFS_STR_ARG(dir)));
	return entry->depth == 0;
}

static void scan_folders(struct sfs_scan *scan)
{
	char *outer = sfs_path_join(scan->root, "sessions");
	char *sessions = sfs_path_join(scan->root, SFS_LOGICIAN_SESSIONS);

	sfs_scan_watch(scan, outer);
	sfs_scan_dir(scan, sessions, visit);
	free(sessions);
	free(outer);
}

const struct sfs_agent sfs_logician = {
	.name = "logician",
	.title = "Logician",
	.discover = discover,
	.project_store = STORE,
	.recognise = recognise,
	.scan = scan_folders,
	.read = sfs_logician_read,
	.export = sfs_logician_export,
};
