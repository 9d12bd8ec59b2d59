#include "core/agents/gemini_cli/gemini_cli.h"

#include <limits.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

static void discover(struct sfs_strings *dirs)
{
	sfs_strings_adopt(dirs, sfs_agent_path("GEMINI_CLI_HOME", "~", ".gemini"));
}

static bool recognise(const char *dir)
{
	return sfs_holds_dir(dir, "tmp");
}

/* The project's folder, as the length of the start of `path`. */
static int folder_length(const char *root, const char *path)
{
	const char *within = sfs_path_within(path, root);
	const char *name = within ? strchr(within, '/') : NULL;
	const char *end = name ? strchr(name + 1, '/') : NULL;

	return end ? (int)(end - path) : 0;
}

static json_object *load_registry(const char *root)
{
	char *path = sfs_path_join(root, "projects.json");
	json_object *registry = NULL;
	const int err = sfs_json_load(&registry, path);

	free(path);
	return err ? NULL : registry;
}

char *sfs_gemini_cli_directory(const struct sfs_source *source)
{
	char *folder = sfs_strndup(source->path, (size_t)folder_length(source->root, source->path));
	char *marker = sfs_path_join(folder, ".project_root");
	struct sfs_buf bytes = { 0 };
	struct sfs_buf text = { 0 };

	if (*folder && !sfs_file_read(&bytes, marker, PATH_MAX))
		sfs_utf8_from_file(&text, sfs_buf_str(&bytes));

	const struct sfs_str marked = sfs_str_trim(sfs_buf_str(&text));
	char *cwd = marked.len ? sfs_strndup(marked.data, marked.len) : NULL;
	json_object *registry = cwd ? NULL : load_registry(source->root);

	SFS_JSON_MEMBERS (project, sfs_json_get(registry, "projects"))
		if (sfs_same(sfs_json_as_text(sfs_json_value(project)), sfs_path_name(folder)) ||
		    sfs_same(sfs_sha256(sfs_str(sfs_json_key(project))).text,
			     sfs_path_name(folder)))
			sfs_set_string(&cwd, sfs_json_key(project));
	json_object_put(registry);
	sfs_buf_release(&bytes);
	sfs_buf_release(&text);
	free(marker);
	free(folder);
	return cwd;
}

/* Gemini CLI copies a folder named by hash to its slug when it first meets the project. */
char *sfs_gemini_cli_folder(const char *root, const char *cwd)
{
	json_object *registry = load_registry(root);
	const struct sfs_str slug = sfs_json_str(sfs_json_get(registry, "projects"), cwd);
	char *folder =
		slug.len ? sfs_path_safe_name(slug) : sfs_strdup(sfs_sha256(sfs_str(cwd)).text);

	json_object_put(registry);
	return folder;
}

static bool is_session(const struct sfs_scan_entry *entry)
{
	const struct sfs_str name = sfs_str(entry->name);

	if (entry->depth < 2)
		return entry->depth && sfs_str_starts(name, "checkpoint-") &&
		       sfs_str_ends(name, ".json");
	if (!sfs_str_ends(name, ".json"))
		return sfs_str_ends(name, ".jsonl");

	char *successor = sfs_sprintf("%sl", entry->path);
	const bool was_resumed = sfs_is_file(successor);

	free(successor);
	return !was_resumed;
}

/* The levels are PROJECT/chats/PARENT. */
static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	if (entry->is_dir)
		return entry->depth != 1 || sfs_same(entry->name, "chats");
	if (is_session(entry))
		sfs_strings_adopt(&sfs_scan_add(scan, entry->path)->side_files,
				  sfs_sprintf("%.*s/.project_root",
					      folder_length(scan->root, entry->path), entry->path));
	return false;
}

static void scan_projects(struct sfs_scan *scan)
{
	char *projects = sfs_path_join(scan->root, "tmp");

	sfs_scan_dir(scan, projects, visit);
	free(projects);
}

static int resume(struct sfs_launch *launch)
{
	if (!sfs_str_starts(sfs_str(sfs_path_name(launch->path)), "session-"))
		return sfs_fail(ENOTSUP,
				"Gemini CLI cannot be started on a subagent or a checkpoint");

	const bool is_usual = sfs_launch_root_is_usual(&sfs_gemini_cli, launch);

	sfs_strings_add(&launch->argv, is_usual ? "--resume" : "--session-file");
	sfs_strings_adopt(&launch->argv,
			  is_usual ? sfs_strdup(launch->id) : sfs_path_absolute(launch->path));
	return 0;
}

const struct sfs_agent sfs_gemini_cli = {
	.name = "gemini-cli",
	.title = "Gemini CLI",
	.discover = discover,
	.in_home = { ".gemini" },
	.recognise = recognise,
	.scan = scan_projects,
	.read = sfs_gemini_cli_read,
	.export = sfs_gemini_cli_export,
	.program = "gemini",
	.resume = resume,
	.retention = "Gemini CLI deletes sessions after 30 days; set "
		     "\"general.sessionRetention.enabled\" to false in its settings.json to "
		     "prevent that",
};
