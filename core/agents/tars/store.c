#include "core/agents/tars/tars.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/export/index_file.h"
#include "core/reader/setting.h"

static void discover(struct sfs_strings *dirs)
{
	char *config = sfs_path_in_home(".tars/config/config.yaml");
	char *configured = sfs_yaml_setting(config, "workspace_dir");
	const char *chosen = sfs_env("TARS_WORKSPACE_DIR");

	if (!configured)
		configured = sfs_yaml_setting(config, "runtime.workspace_dir");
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

char *sfs_tars_id(const char *path)
{
	struct sfs_str name = sfs_str(sfs_path_name(path));

	sfs_str_take_end(&name, ".jsonl");
	return sfs_strndup(name.data, name.len);
}

/* As text, or NULL. The caller frees it. */
static char *row_of(const json_object *index, const char *path)
{
	char *id = sfs_tars_id(path);
	const json_object *row = sfs_json_get(index, id);
	struct sfs_buf text = { 0 };

	free(id);
	if (!row)
		return NULL;
	sfs_json_add(&text, row);
	return sfs_buf_detach(&text);
}

/* Goes by the transcripts, since the index drops sessions whose files remain. */
static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	struct sfs_str stem = sfs_str(entry->path);

	if (!entry->is_dir && sfs_str_take_end(&stem, ".jsonl"))
		sfs_strings_adopt(&sfs_scan_add(scan, entry->path)->side_files,
				  sfs_sprintf("%.*s.tasks.json", SFS_STR_ARG(stem)));
	return false;
}

/* A damaged index hides no transcript. */
static void add_rows(struct sfs_scan *scan)
{
	char *path = sfs_path_join(scan->root, SFS_TARS_INDEX);
	json_object *index;
	int err = sfs_json_load(&index, path);

	if (!err && !sfs_json_is_object(index))
		err = sfs_fail(EINVAL, "it is not a JSON object");
	if (err && err != -ENOENT) {
		struct sfs_str cause = sfs_str(sfs_error_text(err));

		if (sfs_str_take(&cause, path))
			sfs_str_take(&cause, ": ");
		sfs_problems_add(&scan->damaged, path, 0, cause.data);
	}
	SFS_EACH (source, &scan->found)
		source->index_entry = row_of(index, source->path);
	json_object_put(index);
	free(path);
}

static void scan_transcripts(struct sfs_scan *scan)
{
	char *sessions = sfs_path_join(scan->root, "sessions");

	sfs_scan_dir(scan, sessions, visit);
	if (scan->found.count)
		add_rows(scan);
	free(sessions);
}

/* TARS lists only the sessions that its index has. */
static int restore_entry(const struct sfs_source *source)
{
	json_object *parsed;

	/* A kept copy may have come from elsewhere, and this text goes in as it is. */
	if (sfs_json_parse(&parsed, sfs_str(source->index_entry)))
		return sfs_fail(EIO, "%s: its kept row of the index is damaged", source->path);
	json_object_put(parsed);

	char *path = sfs_path_join(source->root, SFS_TARS_INDEX);
	char *id = sfs_tars_id(source->path);
	struct sfs_buf row = { 0 };
	json_object *index;

	sfs_json_load(&index, path); /* adding the row reports a damaged one */
	sfs_json_add_str(&row, sfs_str(id));
	sfs_buf_printf(&row, ": %s", source->index_entry);

	const int err =
		sfs_json_get(index, id) ? 0 : sfs_index_file_add(path, "{}", sfs_buf_str(&row));

	json_object_put(index);
	sfs_buf_release(&row);
	free(id);
	free(path);
	return err;
}

const struct sfs_agent sfs_tars = {
	.name = "tars",
	.title = "TARS",
	.discover = discover,
	.in_home = { ".tars" },
	.recognise = recognise,
	.scan = scan_transcripts,
	.read = sfs_tars_read,
	.restore_entry = restore_entry,
	.export = sfs_tars_export,
};
