#include "core/agents/tars/tars.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/export/index_file.h"
#include "core/reader/setting.h"

static char *configured_dir(void)
{
	if (sfs_env("TARS_WORKSPACE_DIR"))
		return NULL;

	char *config = sfs_path_in_home(".tars/config/config.yaml");
	char *dir = sfs_yaml_setting(config, "workspace_dir");

	if (!dir)
		dir = sfs_yaml_setting(config, "runtime.workspace_dir");
	free(config);
	return dir;
}

/* The scan goes by the transcripts: the index drops sessions whose files remain, or is damaged. */
static void add_rows(struct sfs_scan *scan)
{
	char *path = sfs_path_join(scan->root, SFS_TARS_INDEX);
	json_object *index = NULL;
	int err = scan->found.count ? sfs_files_load(&index, scan->files, path) : -ENOENT;

	if (!err && !sfs_json_is_object(index))
		err = sfs_fail(EINVAL, "it is not a JSON object");
	if (err && err != -ENOENT)
		sfs_problems_add(&scan->damaged, path, 0, sfs_problem_cause(err, path));
	SFS_EACH (source, &scan->found) {
		char *id = sfs_path_stem(source->path);

		if (sfs_json_get(index, id))
			source->index_entry = sfs_json_print(sfs_json_get(index, id));
		free(id);
	}
	json_object_put(index);
	free(path);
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
	char *id = sfs_path_stem(source->path);
	struct sfs_buf row = { 0 };
	/* Adding the row reports a damaged index. */
	json_object *index = sfs_files_json(NULL, source->root, SFS_TARS_INDEX);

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

/* The command is only a client, of a server that has chosen its workspace. */
static int refuse_other_root(struct sfs_launch *launch)
{
	return launch->is_usual_root ? 0
				     : sfs_fail(ENOTSUP, "TARS does not serve %s", launch->root);
}

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "read", SFS_TOOL_READS, "path" },
	{ "write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "edit_file", SFS_TOOL_EDITS, "path", "new_text", "old_text", "replace_all" },
	{ "edit", SFS_TOOL_EDITS, "path", "new_text", "old_text", "replace_all" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "patch" },
	{ "apply_patch", SFS_TOOL_PREVIEWS, .when = "dry_run" },
	{ "exec", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_tars = {
	.name = "tars",
	.title = "TARS",
	.layout.dirs = { { "TARS_WORKSPACE_DIR", "~/.tars/workspace",
			   .configured = configured_dir } },
	.layout.markers = { "sessions/" },
	.layout.sessions = { { "sessions/*.jsonl", { SFS_TARS_PLAN } } },
	.layout.amend = add_rows,
	.in_home = { ".tars" },
	.marks = { { "sessions/%.jsonl",
		     { "role", "timestamp" },
		     .all_members = "@(id|role|content|timestamp|reasoning_blocks|interim|origin|"
				    "initiative|tool_@(name|call_id|args|is_error))" } },
	.read = sfs_tars_read,
	.tools = tools,
	.compacts_calls_with_results = true,
	.restore_entry = restore_entry,
	.export = sfs_tars_export,
	.program = "tars",
	.resume = { { "--session", "{id}" },
		    .works_anywhere = true,
		    .caveat = "TARS needs its server running, and heeds --session only beside "
			      "--message TEXT; alone it opens its console, which lists the session",
		    .amend = refuse_other_root },
};
