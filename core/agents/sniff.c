#include "core/agents/sniff.h"

#include "core/base/path.h"

enum {
	RECORDS_MAX = 200, /* looked at; a log may open with records that say nothing */
	ID_DIGITS = 16
};

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

/* Members that one record has together. The first row that fits counts. */
static const struct mark {
	const char *agent;
	const char *type; /* the value of "type", or NULL for any */
	const char *keys[3];
	unsigned depth;
	const char *before, *after; /* the usual path, around an id */
	const char *id_key;	    /* the member that holds that id, if not "sessionId" */
} marks[] = {
	{ "opencode", NULL, { "info", "messages" }, 2, "exports/", ".json" },
	{ "gemini-cli", NULL, { "sessionId", "messages" }, 4, "tmp/-/chats/session-", ".json" },
	{ "gemini-cli", NULL, { "sessionId", "projectHash" }, 4, "tmp/-/chats/session-", ".jsonl" },
	{ "nanocoder", NULL, { "messages", "lastAccessedAt" }, 1, "", ".json", "id" },
	{ "vibe", NULL, { "messages", "metadata/session_id" }, 1, "session_0_0_", ".json" },
	{ "codex", NULL, { "session", "items" }, 2, "sessions/rollout-", ".json" },
	{ "codex", "session_meta", { "payload" }, 5, "sessions/rollout-0000-00-00-", ".jsonl" },
	{ "codex", NULL, { "id", "instructions" }, 5, "sessions/rollout-0000-00-00-", ".jsonl" },
	{ "pi", "session", { "id" }, 3, "sessions/-/", ".jsonl" },
	{ "claude-code", NULL, { "uuid", "sessionId" }, 3, "projects/-/", ".jsonl" },
	{ "logician", "message", { "message" }, 4, "sessions/sessions/", "/messages.jsonl" },
	{ "logician", "tui_turn", { "type" }, 4, "sessions/sessions/", "/messages.jsonl" },
	{ "vibe", NULL, { "role", "message_id" }, 2, "", "/messages.jsonl" },
	{ "vibe", NULL, { "role", "injected" }, 2, "", "/messages.jsonl" },
	{ "tars", NULL, { "role", "timestamp" }, 2, "sessions/", ".jsonl" },
};

static const struct mark compressed = {
	"codex", NULL, { NULL }, 5, "sessions/rollout-0000-00-00-", ".jsonl.zst"
};

static bool has_member(const json_object *record, const char *key)
{
	const char *inner = strchr(key, '/');
	char *outer = sfs_strndup(key, strcspn(key, "/"));
	json_object *value = NULL;
	const bool has = sfs_json_is_object(record) &&
			 json_object_object_get_ex(record, outer, &value) &&
			 (!inner || has_member(value, inner + 1));

	free(outer);
	return has;
}

static const struct mark *find_mark(const json_object *record)
{
	for (const struct mark *mark = marks; mark < marks + SFS_COUNT(marks); mark++) {
		bool fits = !mark->type || sfs_json_is(record, "type", mark->type);

		for (size_t i = 0; i < SFS_COUNT(mark->keys) && mark->keys[i]; i++)
			fits = fits && has_member(record, mark->keys[i]);
		if (fits)
			return mark;
	}
	return NULL;
}

/* For some readers a file's name is the session's id, so a name from the content is steadier. */
static struct sfs_agent_file describe(const struct mark *mark, const json_object *record,
				      struct sfs_str text)
{
	const bool is_subagent =
		sfs_json_flag(record, "isSidechain") && sfs_json_str(record, "agentId").len;
	const char *id_key = mark->id_key ? mark->id_key : "sessionId";
	const struct sfs_str own = sfs_json_str(record, is_subagent ? "agentId" : id_key);
	char *id =
		own.len ? sfs_path_safe_name(own) : sfs_strndup(sfs_digest(text).text, ID_DIGITS);
	const struct sfs_agent_file file = {
		sfs_agent_find(sfs_str(mark->agent)), mark->depth,
		sfs_sprintf("%s%s%s%s", mark->before, is_subagent ? "agent-" : "", id, mark->after)
	};

	free(id);
	return file;
}

struct sfs_agent_file sfs_sniff(struct sfs_str bytes, struct sfs_str text)
{
	struct sfs_agent_file file = { 0 };
	struct sfs_str rest = sfs_str_trim(text);

	if (sfs_str_starts(bytes, ZSTD_MAGIC))
		return describe(&compressed, NULL, bytes);
	if (!sfs_str_starts(rest, "{"))
		return file;
	for (unsigned count = 0; !file.agent && rest.len && count < RECORDS_MAX; count++) {
		json_object *record = NULL;
		struct sfs_str after = rest;
		struct sfs_str damaged;

		if (sfs_json_take(&record, &after))
			sfs_str_split(&rest, '\n', &damaged);
		else
			rest = after;

		const struct mark *mark = find_mark(record);

		if (mark)
			file = describe(mark, record, text);
		json_object_put(record);
	}
	return file;
}

bool sfs_find_in_place(struct sfs_source *out, const struct sfs_agent_file *file, const char *path)
{
	char *root = sfs_strdup(path);

	for (unsigned level = 0; level < file->depth; level++) {
		char *parent = sfs_path_parent(root);

		free(root);
		root = parent;
	}

	struct sfs_scan scan = { .agent = file->agent, .root = root };

	if (file->agent->recognise(root))
		file->agent->scan(&scan);
	SFS_EACH (source, &scan.found)
		if (!out->agent && sfs_same(source->path, path))
			sfs_source_copy(out, source);
	sfs_scan_release(&scan);
	free(root);
	return out->agent != NULL;
}
