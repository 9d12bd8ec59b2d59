/* Oh My Pi: pi's files, with a title before the header, more entries, and images in blobs/. */
#include "core/agents/pi/read.h"
#include "core/base/path.h"

static bool read_title(struct sfs_conversation *conversation, const json_object *record)
{
	if (sfs_json_str(record, "title").len)
		sfs_set_string(&conversation->meta.title, sfs_json_text(record, "title"));
	return sfs_json_is(record, "type", "title");
}

/* Other roles than the default are for side tasks. */
static void read_model(const struct sfs_pi_entry *entry)
{
	struct sfs_str model = sfs_json_str(entry->json, "model");
	struct sfs_str provider = { 0 };

	if (sfs_json_text(entry->json, "role") && !sfs_json_is(entry->json, "role", "default"))
		return;
	if (sfs_str_contains(model, "/"))
		sfs_str_split(&model, '/', &provider);

	char *name = provider.len ? sfs_strndup(provider.data, provider.len) : NULL;

	sfs_conversation_choose_model(
		entry->conversation,
		(struct sfs_model_choice){ name, model.len ? model.data : NULL },
		sfs_json_time(entry->json, "timestamp"));
	free(name);
}

static void read_skill(struct sfs_pi_entry *entry)
{
	const json_object *details = sfs_json_get(entry->json, "details");

	sfs_pi_add_content(entry, sfs_json_get(entry->json, "content"));
	sfs_buf_add_str(&entry->scratch, sfs_json_str(details, "prompt"));
	if (!entry->scratch.len)
		sfs_buf_printf(&entry->scratch, "/skill:%.*s %.*s",
			       SFS_STR_ARG(sfs_json_str(details, "name")),
			       SFS_STR_ARG(sfs_json_str(details, "args")));
	entry->command = (struct sfs_typed_command){ "", sfs_buf_str(&entry->scratch),
						     sfs_buf_str(&entry->message.content) };
}

static bool is_left_out(const json_object *entry)
{
	static const char *const types[] = { "session_init",	    "mode_change",
					     "service_tier_change", "ttsr_injection",
					     "credential_pin",	    NULL };

	return sfs_str_is_any(sfs_json_str(entry, "type"), types);
}

static bool read_entry(struct sfs_pi_entry *entry)
{
	const json_object *json = entry->json;
	const struct sfs_usage usage = sfs_pi_usage(sfs_json_get(json, "usage"));

	if (sfs_json_is(json, "type", "title_change"))
		read_title(entry->conversation, json);
	else if (sfs_json_is(json, "type", "model_change") && sfs_json_text(json, "model"))
		read_model(entry);
	else if (sfs_json_is(json, "type", "model_usage"))
		sfs_usage_add(&entry->conversation->meta.usage, &usage);
	else if (sfs_json_is(json, "type", "reset_boundary"))
		sfs_pi_clear_context(entry);
	else if (sfs_json_is(json, "customType", "skill-prompt") &&
		 sfs_json_is(json, "attribution", "user"))
		read_skill(entry);
	else
		return is_left_out(json);
	return true;
}

static void add_answer(struct sfs_message *result, const json_object *answer)
{
	if (!sfs_json_flag(answer, "timedOut"))
		sfs_result_add_answers(result, sfs_json_get(answer, "selectedOptions"), "");
	sfs_result_add_answers(result, sfs_json_get(answer, "customInput"), "");
	sfs_result_add_answers(result, sfs_json_get(answer, "note"), "");
}

static void amend_message(struct sfs_pi_entry *entry)
{
	struct sfs_message *message = &entry->message;
	const json_object *body = entry->body;

	if (sfs_json_is(body, "role", "developer")) {
		message->role = SFS_SYSTEM;
	} else if (sfs_json_is(body, "role", "pythonExecution")) {
		entry->command = (struct sfs_typed_command){
			sfs_json_flag(body, "excludeFromContext") ? "$$ " : "$ ",
			sfs_json_str(body, "code"), sfs_json_str(body, "output"),
			sfs_json_int(body, "exitCode") || sfs_json_flag(body, "cancelled")
		};
	} else if (sfs_json_is(body, "role", "fileMention")) {
		SFS_JSON_EACH (file, sfs_json_get(body, "files")) {
			sfs_add_paragraph(&message->content, sfs_json_str(file, "path"));
			sfs_add_paragraph(&message->content, sfs_json_str(file, "content"));
		}
	} else if (sfs_json_is(body, "role", "user")) {
		if (sfs_json_flag(body, "synthetic") || sfs_json_is(body, "attribution", "agent"))
			message->kind = SFS_INJECTED;
	} else if (message->role == SFS_TOOL && sfs_same(message->tool_name, "ask")) {
		add_answer(message, sfs_json_get(body, "details"));
		SFS_JSON_EACH (answer, sfs_json_get(sfs_json_get(body, "details"), "results"))
			add_answer(message, answer);
	}
}

static bool attach_blob(struct sfs_pi_entry *entry, const json_object *block)
{
	const struct sfs_source *source = entry->reader->source;
	struct sfs_str digest = sfs_json_str(block, "data");

	if (!sfs_str_take(&digest, "blob:sha256:"))
		return false;

	char *dir = sfs_path_join(source->root, "blobs");
	char *path = sfs_sprintf("%s/%.*s", dir, SFS_STR_ARG(digest));
	struct sfs_buf data = { 0 };

	if (sfs_files_read_within(&data, source->files, dir, path)) {
		sfs_add_paragraph(&entry->message.content, SFS_STR("[image not in the store]"));
	} else {
		sfs_message_attach(&entry->message, sfs_json_text(block, "mimeType"),
				   sfs_buf_str(&data));
		sfs_strings_add_once(&entry->conversation->borrowed, path);
	}
	sfs_buf_release(&data);
	free(path);
	free(dir);
	return true;
}

/* A subagent is in sessions/PROJECT/PARENT/, a folder named as its parent's file is. */
static char *find_parent(const struct sfs_source *source)
{
	struct sfs_str rest = sfs_str(sfs_path_within(source->path, source->root));
	struct sfs_str folder = { 0 };

	for (int depth = 0; depth < 3; depth++)
		sfs_str_split(&rest, '/', &folder);
	if (!rest.len)
		return NULL;

	char *name = sfs_strndup(folder.data, folder.len);
	char *id = sfs_pi_id_in_path(name);

	free(name);
	return id;
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_pi_dialect dialect = { read_title, read_entry, amend_message,
						       attach_blob };
	char *parent = find_parent(source);

	conversation->meta.subagent = parent != NULL;

	const int err = sfs_pi_read(conversation, source, &dialect);

	if (parent)
		sfs_set_string(&conversation->meta.parent, parent);
	free(parent);
	return err;
}

static const struct sfs_tool tools[] = {
	{ "read", SFS_TOOL_READS, "path" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "edit", SFS_TOOL_EDITS, "path", "new_string", "old_string", "replace_all" },
	{ "edit", SFS_TOOL_EDITS, "path", "new_text", "old_text", "all", "edits" },
	{ "edit", SFS_TOOL_EDITS, "path", "new_text", "old_text", "all" },
	{ "edit", SFS_TOOL_PATCHES, .text = "input" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "input" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_oh_my_pi = {
	.name = "oh-my-pi",
	.title = "Oh My Pi",
	.layout.dirs = { { .usual = "~/.omp/agent" }, { "XDG_DATA_HOME", .below = "omp" } },
	.layout.markers = { "sessions/" },
	.layout.sessions = { { "sessions/**/*.jsonl" } },
	.in_home = { ".omp" },
	.noise = ".db",
	.marks = { { "sessions/-/%.jsonl", { "type=title", "pad" } } },
	.read = read_session,
	.tools = tools,
	.program = "omp",
	.resume = { { "--resume", "{path}" } },
};
