#include "core/formats/tars/tars.h"

#include "core/base/path.h"
#include "core/formats/setting.h"

static void discover(struct sfs_strings *dirs)
{
	char *config = sfs_path_in_home(".tars/config/config.yaml");
	char *configured = sfs_setting_read(config, NULL, "workspace_dir");
	const char *chosen = sfs_env("TARS_WORKSPACE_DIR");

	if (!chosen)
		chosen = configured ? configured : "~/.tars/workspace";
	sfs_strings_adopt(dirs, sfs_path_absolute(chosen));
	free(configured);
	free(config);
}

static bool recognise(const char *dir)
{
	return sfs_holds_dir(dir, "sessions");
}

/* Goes by the transcripts, since the index drops sessions whose files remain. */
static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	struct sfs_str stem = sfs_str(entry->path);

	if (!entry->is_dir && sfs_str_take_end(&stem, ".jsonl")) {
		struct sfs_strings *side_files = &sfs_scan_add(scan, entry->path)->side_files;

		sfs_strings_adopt(side_files, sfs_path_join(scan->root, SFS_TARS_INDEX));
		sfs_strings_adopt(side_files, sfs_format("%.*s.tasks.json", SFS_STR_ARG(stem)));
	}
	return false;
}

static void scan_transcripts(struct sfs_scan *scan)
{
	char *sessions = sfs_path_join(scan->root, "sessions");

	sfs_scan_dir(scan, sessions, visit);
	free(sessions);
}

const struct sfs_format sfs_tars = {
	.name = "tars",
	.title = "TARS",
	.discover = discover,
	.recognise = recognise,
	.scan = scan_transcripts,
	.read = sfs_tars_read,
	.export = sfs_tars_export,
};
