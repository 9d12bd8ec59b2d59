#include "core/agents/codex/codex.h"

#include <pthread.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"

static void discover(struct sfs_strings *dirs)
{
	sfs_strings_adopt(dirs, sfs_agent_path("CODEX_HOME", "~/.codex", "."));
}

static bool recognise(const char *dir)
{
	return sfs_holds_dir(dir, "sessions") || sfs_holds_dir(dir, "archived_sessions");
}

bool sfs_codex_parse_name(struct sfs_codex_name *out, const char *path)
{
	struct sfs_str name = sfs_str(sfs_path_name(path));

	sfs_str_take_end(&name, ".zst");
	if (!sfs_str_take(&name, "rollout-") ||
	    !(sfs_str_take_end(&name, ".jsonl") || sfs_str_take_end(&name, ".json")))
		return false;

	/* The first releases gave only the day. */
	const size_t day = strlen("YYYY-MM-DD");
	const size_t time = name.len > day && name.data[day] == 'T' ? strlen("Thh-mm-ss") : 0;

	if (name.len > day + time + 1)
		name = sfs_str_skip(name, day + time + 1);
	if (!sfs_str_split(&name, '_', &out->thread))
		return false;
	out->rollout = name.len ? name : out->thread;
	return true;
}

static bool is_hidden_by_plain_copy(const char *path)
{
	struct sfs_str plain = sfs_str(path);

	if (!sfs_str_take_end(&plain, ".zst"))
		return false;

	char *sibling = sfs_strndup(plain.data, plain.len);
	const bool exists = sfs_is_file(sibling);

	free(sibling);
	return exists;
}

static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	struct sfs_codex_name name;

	if (entry->is_dir)
		return entry->depth || sfs_same(entry->name, "sessions") ||
		       sfs_same(entry->name, "archived_sessions");
	if (sfs_codex_parse_name(&name, entry->name) && !is_hidden_by_plain_copy(entry->path))
		sfs_scan_add(scan, entry->path);
	return false;
}

static struct sfs_codex_name name_of(const struct sfs_source *source)
{
	struct sfs_codex_name name = { 0 };

	sfs_codex_parse_name(&name, source->path);
	return name;
}

static void release_texts(struct sfs_map *texts)
{
	SFS_MAP_EACH (slot, texts)
		free(slot->pointer);
	sfs_map_release(texts);
}

/* Maps the hash of `root` and each rollout's id to its path. */
static void list_rollouts(struct sfs_map *paths, const char *root)
{
	struct sfs_scan scan = { .agent = &sfs_codex, .root = root };

	sfs_scan_dir(&scan, root, visit);
	SFS_EACH (source, &scan.found) {
		struct sfs_map_slot *slot =
			sfs_map_insert(paths, sfs_hash(sfs_key(root), name_of(source).rollout));

		free(slot->pointer);
		slot->pointer = sfs_strdup(source->path);
	}
	sfs_scan_release(&scan);
}

/* The last walk of the tree serves every fork for which it still holds. */
char *sfs_codex_find_rollout(const char *root, const char *rollout)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct sfs_map paths;
	const uint64_t key = sfs_hash(sfs_key(root), sfs_str(rollout));

	pthread_mutex_lock(&lock);

	const char *known = sfs_map_get(&paths, key);

	if (!known || !sfs_is_file(known) || is_hidden_by_plain_copy(known)) {
		release_texts(&paths);
		list_rollouts(&paths, root);
	}

	char *path = sfs_strdup(sfs_map_get(&paths, key));

	pthread_mutex_unlock(&lock);
	return path;
}

/* Maps the hash of each thread's id to its name. The last row wins. */
static void load_titles(struct sfs_map *titles, const char *root)
{
	char *path = sfs_path_join(root, "session_index.jsonl");
	struct sfs_buf bytes = { 0 };
	struct sfs_str line;

	sfs_file_read(&bytes, path, SFS_RECORD_MAX);
	for (struct sfs_str rest = sfs_buf_str(&bytes); sfs_str_split(&rest, '\n', &line);) {
		json_object *row;

		if (sfs_json_parse_file(&row, line))
			continue;

		struct sfs_map_slot *slot =
			sfs_map_insert(titles, sfs_hash(0, sfs_json_str(row, "id")));

		free(slot->pointer);
		slot->pointer = sfs_strdup(sfs_json_text(row, "thread_name"));
		json_object_put(row);
	}
	sfs_buf_release(&bytes);
	free(path);
}

static int compare_text(struct sfs_str a, struct sfs_str b)
{
	const int order = a.len && b.len ? memcmp(a.data, b.data, SFS_MIN(a.len, b.len)) : 0;

	return order ? order : SFS_COMPARE(a.len, b.len);
}

/* By thread, and then the newest rollout first: their ids begin with the time. */
static int compare_sources(const void *left, const void *right)
{
	const struct sfs_codex_name a = name_of(left);
	const struct sfs_codex_name b = name_of(right);
	int order = compare_text(a.thread, b.thread);

	if (!order)
		order = SFS_COMPARE(a.rollout.data == a.thread.data,
				    b.rollout.data == b.thread.data);
	if (!order)
		order = compare_text(b.rollout, a.rollout);
	return order ? order
		     : strcmp(((const struct sfs_source *)right)->path,
			      ((const struct sfs_source *)left)->path);
}

/* A thread is one session: its newest rollout, with those from before a revert as side files. */
static void scan_threads(struct sfs_scan *scan)
{
	struct sfs_map titles = { 0 };
	struct sfs_source *live = NULL;
	size_t count = 0;

	sfs_scan_dir(scan, scan->root, visit);
	SFS_SORT(&scan->found, compare_sources);
	load_titles(&titles, scan->root);
	SFS_EACH (source, &scan->found) {
		const struct sfs_str thread = name_of(source).thread;

		if (live && sfs_str_equal(name_of(live).thread, thread)) {
			sfs_strings_add(&live->side_files, source->path);
			sfs_source_release(source);
			continue;
		}

		const char *title = sfs_map_get(&titles, sfs_hash(0, thread));

		live = &scan->found.items[count++];
		*live = *source;
		live->index_entry = sfs_strdup(title);
	}
	scan->found.count = count;
	release_texts(&titles);
}

static int resume(struct sfs_launch *launch)
{
	if (sfs_str_ends(sfs_str(launch->path), ".json") || sfs_codex_is_bare(launch->path))
		return sfs_fail(ENOTSUP, "Codex no longer reads sessions of its first releases");
	if (sfs_str_starts(sfs_str(sfs_path_within(launch->path, launch->root)),
			   "archived_sessions/"))
		return sfs_fail(ENOTSUP, "Codex does not resume an archived thread");
	sfs_strings_add(&launch->argv, "resume");
	sfs_strings_add(&launch->argv, launch->id);
	sfs_launch_name_root(&sfs_codex, launch, "CODEX_HOME");
	return 0;
}

const struct sfs_agent sfs_codex = {
	.name = "codex",
	.title = "Codex",
	.discover = discover,
	.in_home = { ".codex" },
	.recognise = recognise,
	.scan = scan_threads,
	.noise = ".sqlite",
	.read = sfs_codex_read,
	.export = sfs_codex_export,
	.program = "codex",
	.resume = resume,
};
