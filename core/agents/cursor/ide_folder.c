/*
 * The folder of a composer that does not name its own. It is then in one of the lists of composers:
 * the global database has one, and before that each workspace's had. Going through them for every
 * composer would take square time, and at every scan would cost more than the scan. But a composer
 * never changes its folder, so what the lists say is remembered for as long as the process runs.
 */
#include "core/agents/cursor/cursor.h"

#include <pthread.h>

#include "core/base/path.h"
#include "core/reader/workspace.h"

#define LIST(key) "SELECT value FROM ItemTable WHERE key = '" key "'"

static struct {
	pthread_mutex_t lock;
	struct sfs_map folders; /* by the hash of a global database's path and a composer's id */
	struct sfs_map stamps;	/* by the hash of a database's path: of its list when last read */
} known = { .lock = PTHREAD_MUTEX_INITIALIZER };

struct listing {
	uint64_t seed;	    /* the hash of the global database's path */
	const char *folder; /* of the workspace; NULL for the global list */
};

const char *sfs_cursor_named_folder(const json_object *composer)
{
	return sfs_json_text(sfs_json_get(sfs_json_get(composer, "workspaceIdentifier"), "uri"),
			     "fsPath");
}

static bool is_news(const char *path, uint64_t stamp)
{
	struct sfs_map_slot *slot = sfs_map_insert(&known.stamps, sfs_key(path));
	const bool differs = slot->number != stamp;

	slot->number = stamp;
	return differs;
}

static void learn_list(const struct listing *listing, struct sfs_str text)
{
	json_object *list = NULL;

	sfs_json_parse_file(&list, text);
	SFS_JSON_EACH (composer, sfs_json_get(list, "allComposers")) {
		const char *folder =
			listing->folder ? listing->folder : sfs_cursor_named_folder(composer);

		if (folder && *folder)
			sfs_map_put_owned(
				&known.folders,
				sfs_hash(listing->seed, sfs_json_str(composer, "composerId")),
				sfs_strdup(folder));
	}
	json_object_put(list);
}

static void learn_global_list(sqlite3 *db, const char *path)
{
	struct sfs_query query = sfs_query_prepare(db, LIST("composer.composerHeaders"));
	const struct sfs_str text = sfs_cursor_value(&query, NULL);

	if (text.len && is_news(path, sfs_hash(0, text)))
		learn_list(&(struct listing){ sfs_key(path) }, text);
	sfs_query_finish(&query);
}

static int learn_workspace_list(sqlite3 *db, void *listing)
{
	struct sfs_query query = sfs_query_prepare(db, LIST("composer.composerData"));

	learn_list(listing, sfs_cursor_value(&query, NULL));
	return sfs_query_finish(&query);
}

/* A workspace that cannot be read costs its composers only their folder. */
static void learn_workspace_lists(const char *global)
{
	char *storage = sfs_path_beside(global, "../workspaceStorage");
	struct sfs_strings paths = { 0 };

	sfs_files_match(&paths, NULL, storage, "*/" SFS_CURSOR_IDE_FILE);
	SFS_EACH (path, &paths) {
		if (!is_news(*path, sfs_cursor_stamp(*path)))
			continue;

		char *dir = sfs_path_parent(*path);
		json_object *workspace = sfs_files_json(NULL, dir, "workspace.json");
		char *folder = sfs_workspace_folder(workspace);

		if (folder &&
		    sfs_database_visit(&sfs_cursor_ide_database, *path, learn_workspace_list,
				       &(struct listing){ sfs_key(global), folder }))
			sfs_map_remove(&known.stamps, sfs_key(*path));
		json_object_put(workspace);
		free(folder);
		free(dir);
	}
	sfs_strings_release(&paths);
	free(storage);
}

char *sfs_cursor_listed_folder(sqlite3 *db, const char *path, const char *id)
{
	const uint64_t key = sfs_hash(sfs_key(path), sfs_str(id));

	pthread_mutex_lock(&known.lock);
	if (!sfs_map_get(&known.folders, key))
		learn_global_list(db, path);
	if (!sfs_map_get(&known.folders, key))
		learn_workspace_lists(path);

	char *folder = sfs_strdup(sfs_map_get(&known.folders, key));

	pthread_mutex_unlock(&known.lock);
	return folder;
}
