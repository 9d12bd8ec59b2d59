/* Sessions as JSON: a file for each object in storage/, or one document in exports/. */
#include "core/agents/opencode/opencode.h"

#include "core/base/error.h"
#include "core/base/path.h"

/* Both layouts keep the session two levels below its messages' folder. The caller frees it. */
static char *folder_of(const char *session_path, const char *kind, const char *owner)
{
	char *dir = sfs_path_parent(session_path);
	char *name = sfs_path_safe_name(sfs_str(owner));
	const bool is_early = sfs_same(sfs_path_name(dir), "info");
	struct sfs_str session = sfs_str(sfs_path_name(session_path));

	sfs_str_take_end(&session, ".json");
	if (!is_early || !sfs_same(kind, "part"))
		session = SFS_STR(".");

	char *rough = sfs_sprintf("%s/%s/%s/%.*s/%s", dir, is_early ? ".." : "../..", kind,
				  SFS_STR_ARG(session), name);
	char *path = sfs_path_absolute(rough);

	free(rough);
	free(name);
	free(dir);
	return path;
}

static void list_json(struct sfs_strings *paths, const char *dir)
{
	struct sfs_strings names = { 0 };

	sfs_list_dir(&names, dir);
	SFS_EACH (name, &names)
		if (sfs_str_ends(sfs_str(*name), ".json"))
			sfs_strings_adopt(paths, sfs_path_join(dir, *name));
	sfs_strings_release(&names);
}

static char *stem_of(const char *path)
{
	const char *name = sfs_path_name(path);

	return sfs_strndup(name, strlen(name) - strlen(".json"));
}

/* Adds a file's size and time to `version`, and says whether it changed in the last day. */
static bool note_file(uint64_t *version, const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return false;
	*version = sfs_hash_stat(*version, &st);
	return sfs_time_from_timespec(st.st_mtim) > sfs_now() - SFS_DAY;
}

static void note_parts(struct sfs_scan *scan, struct sfs_source *source, const char *message)
{
	char *id = stem_of(message);
	char *dir = folder_of(source->path, "part", id);
	char *above = sfs_path_parent(dir);
	struct sfs_strings parts = { 0 };

	sfs_scan_watch(scan, above);
	sfs_scan_watch(scan, dir);
	list_json(&parts, dir);
	SFS_EACH (part, &parts)
		note_file(&source->version, *part);
	sfs_strings_release(&parts);
	free(above);
	free(dir);
	free(id);
}

/* A store has far too many files to look at each, so only sessions in use get that. */
static void set_version(struct sfs_scan *scan, struct sfs_source *source, const char *id)
{
	char *dir = folder_of(source->path, "message", id);
	struct sfs_strings messages = { 0 };
	const bool is_recent = note_file(&source->version, source->path);

	if (note_file(&source->version, dir) || is_recent) {
		sfs_scan_watch(scan, dir);
		list_json(&messages, dir);
	}
	SFS_EACH (message, &messages)
		if (note_file(&source->version, *message))
			note_parts(scan, source, *message);
	sfs_strings_release(&messages);
	free(dir);
}

static void scan_folder(struct sfs_scan *scan, struct sfs_map *seen, const char *dir, bool is_tree)
{
	struct sfs_strings paths = { 0 };

	sfs_scan_watch(scan, dir);
	list_json(&paths, dir);
	SFS_EACH (path, &paths) {
		char *id = stem_of(*path);

		if (sfs_map_mark(seen, sfs_key(id))) {
			struct sfs_source *source = sfs_scan_add(scan, *path);

			if (is_tree)
				set_version(scan, source, id);
		}
		free(id);
	}
	sfs_strings_release(&paths);
}

static void scan_projects(struct sfs_scan *scan, struct sfs_map *seen, const char *above,
			  const char *below)
{
	char *dir = sfs_path_join(scan->root, above);
	struct sfs_strings projects = { 0 };

	sfs_scan_watch(scan, dir);
	sfs_list_dir(&projects, dir);
	SFS_EACH (project, &projects) {
		char *folder = sfs_sprintf("%s/%s%s", dir, *project, below);

		scan_folder(scan, seen, folder, true);
		free(folder);
	}
	sfs_strings_release(&projects);
	free(dir);
}

void sfs_opencode_scan_files(struct sfs_scan *scan, struct sfs_map *seen)
{
	char *exports = sfs_path_join(scan->root, "exports");

	scan_projects(scan, seen, "storage/session", "");
	scan_projects(scan, seen, "project", "/storage/session/info");
	scan_folder(scan, seen, exports, false);
	free(exports);
}

/* The objects in a folder, by name. The caller releases the array. */
static json_object *load_folder(struct sfs_conversation *conversation, const char *session_path,
				const char *kind, const char *owner)
{
	char *dir = folder_of(session_path, kind, owner);
	json_object *objects = json_object_new_array();
	struct sfs_strings paths = { 0 };

	list_json(&paths, dir);
	SFS_EACH (path, &paths) {
		json_object *object;
		const int err = sfs_json_load(&object, *path);

		sfs_conversation_at(conversation, *path, 0);
		if (err)
			sfs_conversation_damage(conversation, sfs_error_text(err));
		else if (object)
			sfs_json_push(objects, object);
	}
	sfs_strings_release(&paths);
	free(dir);
	return objects;
}

/* The clock in ids wraps round, so they only break ties. */
static int compare_messages(const void *left, const void *right)
{
	const json_object *a = *(json_object *const *)left;
	const json_object *b = *(json_object *const *)right;
	const sfs_time first = sfs_json_time(sfs_json_get(a, "time"), "created");
	const sfs_time second = sfs_json_time(sfs_json_get(b, "time"), "created");

	return first != second ? SFS_COMPARE(first, second)
			       : strcmp(sfs_json_as_text(sfs_json_get(a, "id")),
					sfs_json_as_text(sfs_json_get(b, "id")));
}

static void read_tree(struct sfs_opencode_reader *reader, const char *path,
		      const json_object *session)
{
	struct sfs_conversation *conversation = reader->conversation;
	json_object *messages = load_folder(conversation, path, "message", conversation->meta.id);

	json_object_array_sort(messages, compare_messages);
	SFS_JSON_EACH (info, messages) {
		conversation->partial = conversation->peek && conversation->meta.first_prompt;
		if (conversation->partial) {
			conversation->meta.updated =
				sfs_json_time(sfs_json_get(session, "time"), "updated");
			break;
		}

		json_object *parts =
			load_folder(conversation, path, "part", sfs_json_text(info, "id"));

		sfs_opencode_message(reader, info, parts);
		json_object_put(parts);
	}
	json_object_put(messages);
}

int sfs_opencode_read_files(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_opencode_reader reader = { .conversation = conversation };
	json_object *document;
	int err = sfs_json_load(&document, source->path);

	if (err)
		return err;

	const json_object *info = sfs_json_get(document, "info");

	sfs_opencode_begin(&reader, info ? info : document);
	if (!conversation->meta.id)
		err = sfs_fail(EINVAL, "%s: the session has no id", source->path);
	else if (!info)
		read_tree(&reader, source->path, document);
	SFS_JSON_EACH (message, sfs_json_get(document, "messages"))
		sfs_opencode_message(&reader, sfs_json_get(message, "info"),
				     sfs_json_get(message, "parts"));
	sfs_opencode_end(&reader);
	json_object_put(document);
	return err;
}
