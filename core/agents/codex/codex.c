#include "core/agents/codex/codex.h"

#include <pthread.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/decoder.h"

/* The ids in a file's name, borrowed from it. They are the same unless it follows a revert. */
struct name {
	struct sfs_str thread, rollout;
};

static struct name name_of(const char *path)
{
	struct sfs_str rest = sfs_str(sfs_path_name(path));
	struct name name = { SFS_STR("rollout") };

	sfs_str_take(&rest, "rollout-");
	sfs_str_take_end(&rest, ".zst");
	if (!sfs_str_take_end(&rest, ".jsonl"))
		sfs_str_take_end(&rest, ".json");

	/* The first releases gave only the day. */
	const size_t day = strlen("YYYY-MM-DD");
	const size_t time = rest.len > day && rest.data[day] == 'T' ? strlen("Thh-mm-ss") : 0;

	if (rest.len > day + time + 1)
		rest = sfs_str_skip(rest, day + time + 1);
	sfs_str_split(&rest, '_', &name.thread);
	name.rollout = rest.len ? rest : name.thread;
	return name;
}

struct sfs_str sfs_codex_thread_of(const char *path)
{
	return name_of(path).thread;
}

/* The last walk of the tree serves every fork for which it still holds. */
char *sfs_codex_find_rollout(const struct sfs_source *thread, const char *rollout)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct sfs_map paths; /* by the hash of the root and the rollout's id */
	const uint64_t root = sfs_key(thread->root);
	const uint64_t key = sfs_hash(root, sfs_str(rollout));
	struct sfs_strings all = { 0 };

	pthread_mutex_lock(&lock);

	const char *known = sfs_map_get(&paths, key);

	if (!known || !sfs_files_have(thread->files, known)) {
		sfs_map_release_owned(&paths);
		sfs_files_match(&all, thread->files, thread->root,
				SFS_CODEX_ROLLOUTS ".json?(l|l.zst)");
		sfs_files_match(&all, thread->files, thread->root, "rollout-?*.json?(l|l.zst)");
	}
	for (size_t i = all.count; i--;) /* so that a plain file wins over its compressed copy */
		sfs_map_put_owned(&paths, sfs_hash(root, name_of(all.items[i]).rollout),
				  sfs_strdup(all.items[i]));

	char *path = sfs_strdup(sfs_map_get(&paths, key));

	pthread_mutex_unlock(&lock);
	sfs_strings_release(&all);
	return path;
}

/* An entry is the thread's last name, after its first and a newline if it has had another. */
static void note_title(struct sfs_map *titles, const json_object *row)
{
	const uint64_t key = sfs_hash(0, sfs_json_str(row, "id"));
	const char *title = sfs_json_text(row, "thread_name");
	struct sfs_str entry = sfs_str(sfs_map_get(titles, key));
	struct sfs_str first = { 0 };

	sfs_str_split(&entry, '\n', &first);
	sfs_map_put_owned(titles, key,
			  title && first.len && !sfs_str_is(first, title)
				  ? sfs_sprintf("%.*s\n%s", SFS_STR_ARG(first), title)
				  : sfs_strdup(title));
}

/* Maps the hash of each thread's id to its entry. */
static void load_titles(struct sfs_map *titles, const struct sfs_scan *scan)
{
	char *path = sfs_path_join(scan->root, "session_index.jsonl");
	struct sfs_buf bytes = { 0 };
	struct sfs_str line;
	json_object *row;

	sfs_files_read(&bytes, scan->files, path);
	for (struct sfs_str rest = sfs_buf_str(&bytes); sfs_str_split(&rest, '\n', &line);) {
		if (!sfs_json_parse_file(&row, line))
			note_title(titles, row);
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
	const char *first = ((const struct sfs_source *)left)->path;
	const char *second = ((const struct sfs_source *)right)->path;
	const struct name a = name_of(first);
	const struct name b = name_of(second);
	int order = compare_text(a.thread, b.thread);

	if (!order)
		order = SFS_COMPARE(a.rollout.data == a.thread.data,
				    b.rollout.data == b.thread.data);
	if (!order)
		order = compare_text(b.rollout, a.rollout);
	return order ? order : strcmp(second, first);
}

void sfs_codex_join_threads(struct sfs_scan *scan)
{
	struct sfs_map titles = { 0 };
	struct sfs_source *live = NULL;
	size_t count = 0;

	SFS_SORT(&scan->found, compare_sources);
	load_titles(&titles, scan);
	SFS_EACH (source, &scan->found) {
		const struct sfs_str thread = name_of(source->path).thread;

		if (live && sfs_str_equal(name_of(live->path).thread, thread)) {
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
	sfs_map_release_owned(&titles);
}

static int refuse_unreadable(struct sfs_launch *launch)
{
	if (sfs_str_ends(sfs_str(launch->path), ".json") || sfs_codex_is_bare(launch->path))
		return sfs_fail(ENOTSUP, "Codex no longer reads sessions of its first releases");
	if (sfs_str_starts(sfs_str(sfs_path_within(launch->path, launch->root)),
			   "archived_sessions/"))
		return sfs_fail(ENOTSUP, "Codex does not resume an archived thread");
	return 0;
}

static const struct sfs_wrapper wrappers[] = {
	{ "# AGENTS.md instructions" },
	{ "<", ">", .holds = "</" },
	{ 0 },
};

#define BEFORE_REQUEST(opens, heading)                                                 \
	{                                                                              \
		opens, "\n## " heading, .wraps = SFS_WRAPS_PART, .is_correction = true \
	}

const struct sfs_wrapper sfs_codex_prompt_wrappers[] = {
	BEFORE_REQUEST("# ", "My request for Codex:"),
	BEFORE_REQUEST("# ", "My request:"),
	BEFORE_REQUEST("<in-app-browser-context", "My request for Codex:"),
	BEFORE_REQUEST("<in-app-browser-context", "My request:"),
	{ "Warning: apply_patch was requested via ", .is_correction = true },
	{ "Warning: The maximum number of unified exec processes ", .is_correction = true },
	{ "Warning: Your account was flagged for ", .is_correction = true },
	{ 0 },
};

const struct sfs_tool sfs_codex_tools[] = {
	{ "read_file", SFS_TOOL_READS, "file_path" },
	{ "view_image", SFS_TOOL_READS, "path" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "input" },
	{ "exec_command", SFS_TOOL_RUNS, .text = "cmd", .dir = "workdir", .takes_patches = true },
	{ "shell_command", SFS_TOOL_RUNS, .text = "command", .dir = "workdir",
	  .takes_patches = true },
	{ "shell", SFS_TOOL_RUNS, .text = "command", .dir = "workdir", .takes_patches = true },
	{ "local_shell", SFS_TOOL_RUNS, .text = "command", .dir = "working_directory",
	  .takes_patches = true },
	{ "container.exec", SFS_TOOL_RUNS, .text = "command", .dir = "workdir",
	  .takes_patches = true },
	{ "update_plan", SFS_TOOL_LISTS_TODOS, .text = "plan" },
	{ 0 },
};

#define IMPORTED "sessions/0000/00/00/rollout-0000-00-00-%.jsonl"

const struct sfs_agent sfs_codex = {
	.name = "codex",
	.title = "Codex",
	.layout = { .dirs = { { "CODEX_HOME", "~/.codex" } }, SFS_CODEX_LAYOUT },
	.in_home = { ".codex" },
	.noise = ".sqlite",
	.marks = { { IMPORTED, { "type=session_meta", "payload" } },
		   { "sessions/rollout-%.json", { "session", "items" } },
		   { IMPORTED, { "id", "instructions" } },
		   { IMPORTED ".zst", .magic = SFS_ZSTD_MAGIC } },
	.read = sfs_codex_read,
	.wrappers = wrappers,
	.tools = sfs_codex_tools,
	.export = sfs_codex_export,
	.program = "codex",
	.resume = { { "resume", "{id}" }, .names_root = true, .amend = refuse_unreadable },
};
