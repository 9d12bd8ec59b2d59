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

/* Adds a file's size and time to the session's version. True if it changed in the last day. */
static bool note_file(struct sfs_source *source, const char *path)
{
	struct stat st;

	if (!sfs_files_stat(&st, source->files, path))
		return false;
	source->version = sfs_hash_stat(source->version, &st);
	return sfs_time_from_timespec(st.st_mtim) > sfs_now() - SFS_DAY;
}

static void note_parts(struct sfs_scan *scan, struct sfs_source *source, const char *message)
{
	char *id = sfs_path_stem(message);
	char *dir = folder_of(source->path, "part", id);
	char *above = sfs_path_parent(dir);
	struct sfs_strings parts = { 0 };

	sfs_scan_watch(scan, above);
	sfs_scan_match(&parts, scan, dir, "*.json");
	SFS_EACH (part, &parts)
		note_file(source, *part);
	sfs_strings_release(&parts);
	free(above);
	free(dir);
	free(id);
}

/* A store has far too many files to look at each, so only sessions in use get that. */
void sfs_opencode_set_version(struct sfs_scan *scan, struct sfs_source *source, const char *id)
{
	char *dir = folder_of(source->path, "message", id);
	struct sfs_strings messages = { 0 };
	const bool is_recent = note_file(source, source->path);

	if (note_file(source, dir) || is_recent)
		sfs_scan_match(&messages, scan, dir, "*.json");
	SFS_EACH (message, &messages)
		if (note_file(source, *message))
			note_parts(scan, source, *message);
	sfs_strings_release(&messages);
	free(dir);
}

/* The objects in a folder, by name. The caller releases the array. */
static json_object *load_folder(struct sfs_conversation *conversation, const char *session_path,
				const char *kind, const char *owner)
{
	char *dir = folder_of(session_path, kind, owner);
	json_object *objects = json_object_new_array();
	struct sfs_strings paths = { 0 };

	sfs_files_match(&paths, conversation->files, dir, "*.json");
	SFS_EACH (path, &paths) {
		json_object *object;
		const int err = sfs_conversation_load(&object, conversation, *path);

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
		if (sfs_conversation_ends_peek(conversation)) {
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
	int err = sfs_conversation_load(&document, conversation, source->path);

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
