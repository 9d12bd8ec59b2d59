#include "core/agents/kimi/kimi.h"

#include <md5.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/flat.h"

#define STATE "state.json"
#define CONTEXTS                                                                         \
	"*context*.jsonl" /* the present one, and those that were numbered when it began \
			   */

/* What the path of a log says. Owns its strings. */
struct folder {
	bool is_code;	/* else it is Kimi CLI's */
	char *session;	/* the session's folder, whose name is its id */
	char *subagent; /* NULL for the main agent */
};

static struct folder folder_of(const char *path)
{
	char *dir = sfs_path_parent(path);
	char *above = sfs_path_parent(dir);
	const bool is_code = sfs_same(sfs_path_name(above), "agents");
	const bool is_nested = is_code || sfs_same(sfs_path_name(above), "subagents");
	const bool is_main = !is_nested || sfs_same(sfs_path_name(dir), "main");
	const struct folder folder = { is_code,
				       is_nested ? sfs_path_parent(above) : sfs_strdup(dir),
				       is_main ? NULL : sfs_strdup(sfs_path_name(dir)) };

	free(above);
	free(dir);
	return folder;
}

static void release_folder(struct folder *folder)
{
	free(folder->session);
	free(folder->subagent);
}

/* Kimi CLI names a project's folder by the MD5 of its directory, which only kimi.json has. */
static void name_directories(struct sfs_scan *scan)
{
	json_object *index =
		scan->found.count ? sfs_files_json(scan->files, scan->root, "kimi.json") : NULL;
	struct sfs_map directories = { 0 };

	SFS_JSON_EACH (entry, sfs_json_get(index, "work_dirs")) {
		const char *path = sfs_json_as_text(sfs_json_get(entry, "path"));
		char md5[MD5_DIGEST_STRING_LENGTH];

		MD5Data((const uint8_t *)path, strlen(path), md5);
		sfs_map_put_owned(&directories, sfs_key(md5), sfs_strdup(path));
	}
	SFS_EACH (source, &scan->found) {
		struct sfs_str rest = sfs_str(sfs_path_within(source->path, scan->root));
		struct sfs_str project;

		if (sfs_str_take(&rest, "sessions/") && sfs_str_split(&rest, '/', &project))
			source->index_entry =
				sfs_strdup(sfs_map_get(&directories, sfs_hash(0, project)));
	}
	sfs_map_release_owned(&directories);
	json_object_put(index);
}

/* The name of a subagent is unique only in its session. */
static char *id_of(const char *session, const char *subagent)
{
	return subagent && !sfs_same(subagent, "main") ? sfs_sprintf("%s-%s", session, subagent)
						       : sfs_strdup(session);
}

/* Unless it says otherwise, the title is the first prompt, perhaps cut or marked as a fork's. */
static void read_title(struct sfs_meta *meta, const json_object *state, bool is_code)
{
	const char *title = sfs_json_text(state, is_code ? "title" : "custom_title");

	if (sfs_json_flag(state, "isCustomTitle") || sfs_json_is(state, "titleKind", "custom") ||
	    sfs_json_is(state, "titleKind", "generated"))
		sfs_set_string(&meta->title, title);
	else if (!sfs_json_get(state, "titleKind") && !sfs_same(title, "New Session") &&
		 !sfs_str_ends(sfs_str(title), "[...]"))
		sfs_flat_offer_title(meta, title);
}

static void read_state(struct sfs_meta *meta, const json_object *state, const struct folder *folder)
{
	const char *session = sfs_path_name(folder->session);
	const char *cwd = sfs_json_text(state, sfs_json_get(state, "cwd") ? "cwd" : "workDir");

	if (cwd)
		sfs_set_string(&meta->cwd, cwd);
	if (folder->subagent) {
		const json_object *agent =
			sfs_json_get(sfs_json_get(state, "agents"), folder->subagent);

		free(meta->parent);
		meta->parent = id_of(session, sfs_json_text(agent, "parentAgentId"));
	}
	if (meta->subagent)
		return;
	read_title(meta, state, folder->is_code);
	meta->hidden = sfs_json_flag(state, "archived");
	if (sfs_json_str(state, "forkedFrom").len)
		sfs_set_string(&meta->parent, sfs_json_text(state, "forkedFrom"));
	sfs_flat_note_times(meta, sfs_json_time(state, "createdAt"),
			    meta->updated ? 0 : sfs_json_time(state, "wire_mtime"));
}

static void identify(struct sfs_meta *meta, const struct folder *folder, const char *part)
{
	const char *session = sfs_path_name(folder->session);
	struct sfs_str imported = sfs_str(session);

	meta->subagent = folder->subagent || part;
	meta->id = id_of(session, part ? part : folder->subagent);
	if (meta->subagent) {
		sfs_set_string(&meta->parent, session);
	} else if (sfs_str_take(&imported, "ses_")) {
		sfs_set_string(&meta->parent, imported.data);
		sfs_set_string(&meta->fork_reason, "import");
	}
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	struct folder folder = folder_of(source->path);
	const char *state_file = folder.is_code ? "../../" STATE : STATE;
	json_object *state = sfs_flat_load_details(conversation, source->path, state_file);

	if (!meta->id)
		identify(meta, &folder, source->part);

	const int err = folder.is_code ? sfs_kimi_read_code(conversation, source)
				       : sfs_kimi_read_cli(conversation, source);

	if (source->index_entry)
		sfs_set_string(&meta->cwd, source->index_entry);
	if (state)
		read_state(meta, state, &folder);
	json_object_put(state);
	release_folder(&folder);
	return err;
}

/* Each program has its own home, and its own variable for that. */
static int lead_to_home(struct sfs_launch *launch)
{
	struct folder folder = folder_of(launch->path);
	const struct sfs_usual_dir *home = &sfs_kimi.layout.dirs[!folder.is_code];
	char *usual = sfs_usual_dir_path(home);
	char *root = sfs_path_absolute(launch->root);
	int err = 0;

	if (!sfs_same(launch->id, sfs_path_name(folder.session)))
		err = sfs_fail(ENOTSUP, "Kimi does not resume a subagent");
	else if (!sfs_same(root, usual))
		sfs_launch_set(launch, home->variable, root);
	free(root);
	free(usual);
	release_folder(&folder);
	return err;
}

static const struct sfs_wrapper wrappers[] = {
	{ "<system-reminder>", .wraps = SFS_WRAPS_PART },
	{ "<system>", .wraps = SFS_WRAPS_PART },
	{ "<git-context>", .wraps = SFS_WRAPS_PART },
	{ "<notification ", .wraps = SFS_WRAPS_PART },
	{ "User activated the skill \"", .holds = "skill-loaded" },
	{ 0 },
};

/* Kimi Code's, and then Kimi CLI's. */
static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "path" },
	{ "Write", SFS_TOOL_WRITES, "path", "content" },
	{ "Write", SFS_TOOL_APPENDS, "path", "content", .when = "mode=append" },
	{ "Edit", SFS_TOOL_EDITS, "path", "new_string", "old_string", "replace_all" },
	{ "Bash", SFS_TOOL_RUNS, .text = "command" },
	{ "TodoList", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ "ReadFile", SFS_TOOL_READS, "path" },
	{ "WriteFile", SFS_TOOL_WRITES, "path", "content" },
	{ "WriteFile", SFS_TOOL_APPENDS, "path", "content", .when = "mode=append" },
	{ "StrReplaceFile", SFS_TOOL_EDITS, "path", "new", "old", "replace_all", "edit" },
	{ "Shell", SFS_TOOL_RUNS, .text = "command" },
	{ "SetTodoList", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_kimi = {
	.name = "kimi",
	.title = "Kimi",
	.layout.dirs = { { "KIMI_CODE_HOME", "~/.kimi-code" }, { "KIMI_SHARE_DIR", "~/.kimi" } },
	.layout.markers = { "sessions/" },
	.layout.sessions = { { "sessions/*/*/agents/*/" SFS_KIMI_WIRE,
			       { "../../" STATE, "blobs/*" } },
			     { "sessions/*/*/" SFS_KIMI_WIRE, { STATE, CONTEXTS } },
			     { "sessions/*/*/" SFS_KIMI_CONTEXT, { STATE }, SFS_KIMI_WIRE },
			     { "sessions/*/*/subagents/*/" SFS_KIMI_WIRE, { CONTEXTS } } },
	.layout.shunned = ".*",
	.layout.amend = name_directories,
	.in_home = { ".kimi-code", ".kimi" },
	.marks = { { "sessions/-/%/agents/main/" SFS_KIMI_WIRE,
		     { "type=metadata", "protocol_version", "created_at" } },
		   { "sessions/-/%/" SFS_KIMI_WIRE,
		     { "timestamp", "message/type", "message/payload" } },
		   { "sessions/-/%/" SFS_KIMI_CONTEXT, { "role=_system_prompt" } },
		   { "sessions/-/%/" SFS_KIMI_CONTEXT, { "role=_checkpoint" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "kimi",
	.resume = { { "--session", "{id}" }, .amend = lead_to_home },
};
