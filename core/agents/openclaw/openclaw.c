#include "core/agents/openclaw/openclaw.h"

#include "core/base/error.h"
#include "core/base/path.h"

#define INDEX "sessions.json" /* from a chat's key to a row about its current transcript */

/* A topic's file is ID-topic-N.jsonl, and an ended one has more after that. The caller frees it. */
static char *id_of(const char *path)
{
	const char *name = sfs_path_name(path);
	const char *topic = strstr(name, "-topic-");
	const char *end = topic ? topic : strstr(name, ".jsonl");

	return sfs_strndup(name, end ? (size_t)(end - name) : strlen(name));
}

/* A row also names accounts, so only these of its facts are taken. */
static char *describe_row(const json_object *index, const json_object *row)
{
	const char *spawner = sfs_json_text(row, "spawnedBy");
	json_object *facts = json_object_new_object();

	sfs_json_set_text(
		facts, "title",
		sfs_json_text(row, sfs_json_text(row, "label") ? "label" : "displayName"));
	if (spawner) {
		sfs_json_set(facts, "subagent", json_object_new_boolean(true));
		sfs_json_set_text(facts, "parent",
				  sfs_json_text(sfs_json_get(index, spawner), "sessionId"));
	}

	char *text = sfs_json_print(facts);

	json_object_put(facts);
	return text;
}

/* Maps the hash of each id in the agents' indexes to its facts. */
static void load_indexes(struct sfs_map *facts, struct sfs_scan *scan)
{
	struct sfs_strings paths = { 0 };

	sfs_scan_match(&paths, scan, scan->root, "agents/*/sessions/" INDEX);
	SFS_EACH (path, &paths) {
		json_object *index;
		const int err = sfs_files_load(&index, scan->files, *path);

		if (err)
			sfs_problems_add(&scan->damaged, *path, 0, sfs_problem_cause(err, *path));
		SFS_JSON_MEMBERS (row, index)
			sfs_map_put_owned(facts,
					  sfs_key(sfs_json_text(sfs_json_value(row), "sessionId")),
					  describe_row(index, sfs_json_value(row)));
		json_object_put(index);
	}
	sfs_strings_release(&paths);
}

/* The database wins over a file with the same id, and a live file over one that has ended. */
void sfs_openclaw_scan(struct sfs_scan *scan)
{
	struct sfs_scan files = { .found = scan->found };
	struct sfs_strings databases = { 0 };
	struct sfs_map seen = { 0 };
	struct sfs_map facts = { 0 };

	scan->found = (struct sfs_sources){ 0 };
	sfs_scan_match(&databases, scan, scan->root, "agents/*/agent/openclaw-agent.sqlite");
	SFS_EACH (path, &databases)
		sfs_database_scan(&sfs_openclaw_database, scan, &seen, *path);
	if (files.found.count)
		load_indexes(&facts, scan);
	SFS_EACH (file, &files.found) {
		char *id = id_of(file->path);
		const bool has_ended = !sfs_str_ends(sfs_str(file->path), ".jsonl");

		if (has_ended ? !sfs_map_find(&seen, sfs_key(id))
			      : sfs_map_mark(&seen, sfs_key(id)))
			sfs_scan_add(scan, file->path)->index_entry =
				sfs_strdup(sfs_map_get(&facts, sfs_key(id)));
		free(id);
	}
	sfs_map_release_owned(&facts);
	sfs_map_release(&seen);
	sfs_strings_release(&databases);
	sfs_scan_release(&files);
}

int sfs_openclaw_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	json_object *facts = NULL;

	if (source->part)
		return sfs_database_read(&sfs_openclaw_database, conversation, source);
	if (!meta->id)
		meta->id = id_of(source->path);
	if (source->index_entry)
		sfs_json_parse(&facts, sfs_str(source->index_entry));
	meta->subagent = sfs_json_flag(facts, "subagent");

	const int err = sfs_pi_read(conversation, source, &sfs_openclaw_dialect);

	if (sfs_json_text(facts, "title"))
		sfs_set_string(&meta->title, sfs_json_text(facts, "title"));
	if (sfs_json_text(facts, "parent"))
		sfs_set_string(&meta->parent, sfs_json_text(facts, "parent"));
	json_object_put(facts);
	return err;
}

static char *key_in_index(const char *log, const char *id)
{
	char *dir = sfs_path_parent(log);
	json_object *index = sfs_files_json(NULL, dir, INDEX);
	char *key = NULL;

	SFS_JSON_MEMBERS (row, index)
		if (sfs_json_is(sfs_json_value(row), "sessionId", id))
			sfs_set_string(&key, sfs_json_key(row));
	json_object_put(index);
	free(dir);
	return key;
}

static int name_key(struct sfs_launch *launch)
{
	char *key = sfs_str_ends(sfs_str(launch->path), ".sqlite")
			    ? sfs_openclaw_key_in_database(launch->path, launch->id)
			    : key_in_index(launch->path, launch->id);
	const int err =
		key && *key != '-'
			? 0
			: sfs_fail(ENOTSUP, "OpenClaw opens only the current transcript of a chat");

	if (!err)
		sfs_strings_add(&launch->argv, key);
	free(key);
	return err;
}

const struct sfs_tool sfs_openclaw_tools[] = {
	{ "read", SFS_TOOL_READS, "path" },
	{ "read", SFS_TOOL_READS, "file_path" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "write", SFS_TOOL_WRITES, "file_path", "content" },
	{ "edit", SFS_TOOL_EDITS, "path", "newText", "oldText", .edits = "edits" },
	{ "edit", SFS_TOOL_EDITS, "path", "newText", "oldText" },
	{ "edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "input" },
	{ "exec", SFS_TOOL_RUNS, .text = "command" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "update_plan", SFS_TOOL_LISTS_TODOS, .text = "plan" },
	{ 0 },
};

const struct sfs_agent sfs_openclaw = {
	.name = "openclaw",
	.title = "OpenClaw",
	.layout = { .dirs = { { "OPENCLAW_STATE_DIR", "~/.openclaw" },
			      { .usual = "~/.clawdbot" },
			      { .usual = "~/.moltbot" } },
		    SFS_OPENCLAW_LAYOUT },
	.in_home = { ".openclaw", ".clawdbot", ".moltbot" },
	.retention = "OpenClaw's maintenance deletes old sessions; see \"session.maintenance\" in "
		     "its openclaw.json",
	.read = sfs_openclaw_read,
	.wrappers = sfs_openclaw_wrappers,
	.tools = sfs_openclaw_tools,
	.program = "openclaw",
	.resume = { { "tui", "--session" }, .names_root = true, .amend = name_key },
};
