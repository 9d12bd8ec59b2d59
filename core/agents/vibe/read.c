#include "core/agents/vibe/vibe.h"

#include "core/base/path.h"
#include "core/reader/flat.h"
#include "core/reader/records.h"
#include "core/reader/said.h"

#define PROMPT_ID SFS_STR("system_prompt")
#define SHELL_START \
	"Manual `!` command result from the user. Use this as context only.\n\nCommand: `"

enum {
	SHORT_ID_LEN = 8 /* of the id at the end of a folder's name */
};

struct reader {
	const struct sfs_source *source;
	uint64_t head; /* a hash of the settings and the system prompt that the chain starts with */
	size_t messages;
	bool continues_compaction;
	struct sfs_usage inherited; /* the totals of the session that was compacted */
};

/* The recorded path is absolute, so in a store that has moved only its last part holds. */
static bool attach_file(struct sfs_message *message, const struct sfs_source *source,
			const char *type, const char *path)
{
	char *dir = sfs_path_parent(source->path);
	char *own = sfs_sprintf("%s/attachments/%s", dir, sfs_path_name(path));
	struct sfs_buf data = { 0 };
	const bool found = !sfs_files_read_within(&data, source->files, source->root, own) ||
			   (path[0] == '/' &&
			    !sfs_files_read_within(&data, source->files, source->root, path));

	if (found)
		sfs_message_attach(message, type, sfs_buf_str(&data));
	sfs_buf_release(&data);
	free(own);
	free(dir);
	return found;
}

void sfs_vibe_add_image(struct sfs_message *message, const struct sfs_source *source,
			const json_object *image)
{
	const json_object *origin =
		sfs_json_get(image, "source") ? sfs_json_get(image, "source") : image;
	const char *type =
		sfs_json_text(image, sfs_json_get(image, "mimeType") ? "mimeType" : "mime_type");
	const char *path = sfs_json_text(origin, "path");

	if (path ? attach_file(message, source, type, path)
		 : sfs_message_attach_encoded(message, type, sfs_json_str(origin, "data")))
		return;

	const char *name = path ? path : sfs_json_as_text(sfs_json_get(image, "alias"));

	sfs_buf_printf(&message->content, "%s[image not in the store: %s]",
		       message->content.len ? "\n\n" : "", name);
}

/* Vibe joins the parts of a list with single newlines. */
static void rejoin_parts(struct sfs_message *message, const json_object *parts)
{
	SFS_JSON_EACH (part, parts)
		if (!sfs_json_text(part, "text"))
			return;
	sfs_buf_clear(&message->content);
	SFS_JSON_EACH (part, parts) {
		sfs_buf_puts(&message->content, message->content.len ? "\n" : "");
		sfs_buf_add_str(&message->content, sfs_json_str(part, "text"));
	}
}

static enum sfs_kind kind_of(const struct sfs_message *message, const json_object *record)
{
	const bool injected = sfs_json_flag(record, "injected");

	if (sfs_json_is(record, "context_boundary", "compaction") ||
	    (injected && sfs_str_contains(sfs_buf_str(&message->content), SFS_VIBE_SUMMARY)))
		return SFS_COMPACTION;
	return injected || message->role == SFS_SYSTEM ? SFS_INJECTED : SFS_PLAIN;
}

static void append(struct sfs_conversation *conversation, struct sfs_message *message)
{
	const struct sfs_str text = sfs_buf_str(&message->content);
	struct sfs_typed_command shell = { .lead = "!" };

	if (message->role == SFS_TOOL)
		sfs_vibe_complete_result(message, conversation);
	else if (message->kind == SFS_INJECTED && sfs_str_starts(text, SHELL_START))
		shell.words = sfs_str_between(text, SHELL_START, "`\n\nWorking directory: ");
	if (!shell.words.len) {
		sfs_conversation_append(conversation, message);
		return;
	}
	shell.outcome = sfs_str_skip(text, strlen(SHELL_START "`\n\n") + shell.words.len);
	shell.failed = !sfs_str_is(sfs_str_between(shell.outcome, "\nExit code: ", "\n"), "0");
	sfs_conversation_append_command(conversation, message, &shell);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const bool is_prompt = sfs_json_is(record, "role", "system") && !reader->messages;
	struct sfs_message message = { 0 };

	if (is_prompt && sfs_conversation_find(conversation, sfs_native_id(PROMPT_ID, 0)))
		return;
	if (!sfs_flat_read(&message, conversation, record))
		return;
	if (sfs_json_is_array(sfs_json_get(record, "content")))
		rejoin_parts(&message, sfs_json_get(record, "content"));
	message.id = sfs_native_id(is_prompt ? PROMPT_ID : sfs_json_str(record, "message_id"), 0);
	message.kind = is_prompt ? SFS_INJECTED : kind_of(&message, record);
	message.is_error =
		message.role == SFS_TOOL && sfs_vibe_is_failure(sfs_buf_str(&message.content));
	sfs_add_paragraph(&message.reasoning, sfs_json_str(record, "reasoning_content"));
	SFS_JSON_EACH (image, sfs_json_get(record, "images"))
		sfs_vibe_add_image(&message, reader->source, image);
	if (!is_prompt && !reader->messages++)
		reader->continues_compaction = message.kind == SFS_COMPACTION;
	append(conversation, &message);
}

static const struct sfs_record_reader records = {
	.state_size = sizeof(struct reader),
	.record = read_record,
};

static json_object *settings_of(struct sfs_meta *meta, const json_object *details)
{
	const json_object *config =
		sfs_json_get(details, sfs_json_get(details, "config") ? "config" : "agent_config");
	json_object *profile = sfs_json_get(details, "agent_profile");
	json_object *settings = json_object_new_object();

	sfs_set_string(&meta->model, sfs_json_text(config, "active_model"));
	SFS_JSON_EACH (model, sfs_json_get(config, "models"))
		if (meta->model && (sfs_json_is(model, "alias", meta->model) ||
				    sfs_json_is(model, "name", meta->model)))
			sfs_set_string(&meta->provider, sfs_json_text(model, "provider"));
	sfs_json_set_text(settings, "provider", meta->provider);
	sfs_json_set_text(settings, "model", meta->model);
	if (profile)
		sfs_json_set(settings, "agent_profile", json_object_get(profile));
	return settings;
}

/* Puts the settings and system prompt first. If they have changed, reading must start again. */
static int read_head(struct reader *reader, struct sfs_conversation *conversation,
		     const json_object *details)
{
	json_object *settings = settings_of(&conversation->meta, details);
	json_object *prompt = sfs_json_get(details, "system_prompt");
	const uint64_t head = sfs_hash(sfs_key(json_object_to_json_string(settings)),
				       sfs_json_str(prompt, "content"));

	if (sfs_records_resumed(conversation)) {
		json_object_put(settings);
		return head == reader->head ? 0 : -ESTALE;
	}
	reader->head = head;
	sfs_flat_append_state(conversation, SFS_SETTINGS, settings);
	if (sfs_json_is(prompt, "role", "system") && sfs_json_str(prompt, "content").len)
		read_record(reader, conversation, prompt);
	return 0;
}

/* Vibe counts for the session as a whole, not for each reply. */
static struct sfs_usage usage_of(const json_object *details)
{
	const json_object *stats = sfs_json_get(details, "stats");
	const uint64_t input = sfs_json_amount(stats, "session_prompt_tokens");
	const uint64_t cached = SFS_MIN(sfs_json_amount(stats, "session_cached_tokens"), input);

	return (struct sfs_usage){ .input = input - cached,
				   .output = sfs_json_amount(stats, "session_completion_tokens"),
				   .cache_read = cached,
				   .cost = sfs_json_number(stats, "session_cost") };
}

/* The counts run on through a compaction, but start again when a session is resumed. */
static void drop_inherited(struct sfs_usage *usage, const struct sfs_usage *parents)
{
	if (usage->input < parents->input || usage->output < parents->output ||
	    usage->cache_read < parents->cache_read)
		return;
	sfs_usage_subtract(usage, parents);
	usage->cost = SFS_MAX(usage->cost, 0);
}

static void read_details(const struct reader *reader, struct sfs_meta *meta,
			 const json_object *details)
{
	sfs_set_string(&meta->id, sfs_json_text(details, "session_id"));
	if (sfs_json_str(details, "parent_session_id").len)
		sfs_set_string(&meta->parent, sfs_json_text(details, "parent_session_id"));
	sfs_set_string(&meta->user, sfs_json_text(details, "username"));
	sfs_set_string(&meta->git_branch, sfs_json_text(details, "git_branch"));
	sfs_set_string(&meta->git_commit, sfs_json_text(details, "git_commit"));
	sfs_set_string(&meta->cwd,
		       sfs_json_text(sfs_json_get(details, "environment"), "working_directory"));
	meta->hidden = sfs_json_time(details, "archived_at") != 0;
	if (sfs_json_is(details, "title_source", "manual"))
		sfs_set_string(&meta->title, sfs_json_text(details, "title"));
	else if (!sfs_json_is(details, "title_source", "auto")) /* which is the first user text */
		sfs_flat_offer_title(meta, sfs_json_text(details, "title"));
	if (reader->continues_compaction && meta->parent)
		sfs_set_string(&meta->fork_reason, "compaction");
	sfs_flat_note_times(meta, sfs_json_time(details, "start_time"),
			    sfs_json_time(details, "end_time"));
	meta->usage = usage_of(details);
}

static int read_single_file(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct reader reader = { .source = source };
	json_object *file;
	const int err = sfs_flat_load_session(&file, conversation, source->path);

	if (!err) {
		read_head(&reader, conversation, sfs_json_get(file, "metadata"));
		SFS_JSON_EACH (record, sfs_json_get(file, "messages"))
			read_record(&reader, conversation, record);
		read_details(&reader, &conversation->meta, sfs_json_get(file, "metadata"));
	}
	json_object_put(file);
	return err;
}

/* A subagent's folder is in the `agents` of its parent's. */
static void find_owner(struct sfs_conversation *conversation, const char *dir)
{
	char *agents = sfs_path_parent(dir);
	char *details_path = sfs_path_beside(agents, "meta.json");
	json_object *details = NULL;

	conversation->meta.subagent = sfs_same(sfs_path_name(agents), "agents") &&
				      sfs_files_have(conversation->files, details_path);
	if (conversation->meta.subagent && !conversation->meta.parent &&
	    !sfs_files_load(&details, conversation->files, details_path))
		sfs_set_string(&conversation->meta.parent, sfs_json_text(details, "session_id"));
	json_object_put(details);
	free(details_path);
	free(agents);
}

/* A fork does not say where it left its parent, but it copies the ids up to there. */
static void note_last_shared(struct sfs_conversation *conversation, const struct sfs_source *source,
			     const char *parent_dir)
{
	struct sfs_conversation *parent = sfs_conversation_new(NULL, NULL);
	char *log = sfs_path_join(parent_dir, SFS_VIBE_LOG);
	struct reader reader = { .source = source };
	const struct sfs_item *item = sfs_conversation_find(conversation, conversation->tip);

	parent->files = source->files;
	sfs_records_read(parent, log, UINT64_MAX, &records, &reader);
	while (item && !sfs_conversation_find(parent, item->id))
		item = sfs_conversation_find(conversation, item->parent);
	if (item)
		sfs_set_string(&conversation->meta.forked_from, sfs_id_text(item->id).text);
	sfs_conversation_free(parent);
	free(log);
}

static void read_parent(struct reader *reader, struct sfs_conversation *conversation,
			const char *dir)
{
	const struct sfs_source *source = reader->source;
	char *siblings = sfs_path_parent(dir);
	char *suffix = sfs_sprintf("_%.*s", SHORT_ID_LEN, conversation->meta.parent);
	struct sfs_strings dirs = { 0 };

	sfs_files_match(&dirs, source->files, siblings, "*/");
	SFS_EACH (sibling, &dirs) {
		if (!sfs_str_ends(sfs_str(*sibling), suffix))
			continue;
		if (reader->continues_compaction) {
			json_object *details = sfs_files_json(source->files, *sibling, "meta.json");

			reader->inherited = usage_of(details);
			json_object_put(details);
		} else {
			note_last_shared(conversation, source, *sibling);
		}
	}
	sfs_strings_release(&dirs);
	free(suffix);
	free(siblings);
}

static int read_folder(struct reader *reader, struct sfs_conversation *conversation,
		       bool is_unified)
{
	const struct sfs_source *source = reader->source;
	struct sfs_meta *meta = &conversation->meta;
	const bool resumed = sfs_records_resumed(conversation);
	char *dir = sfs_path_parent(source->path);
	json_object *details = sfs_flat_load_details(conversation, source->path, "meta.json");
	int err = details ? read_head(reader, conversation, details) : 0;

	if (!err)
		err = is_unified ? sfs_vibe_read_unified(conversation, source)
				 : sfs_records_follow(conversation, source->path, &records);
	if (details)
		read_details(reader, meta, details);
	if (!meta->id)
		meta->id = sfs_strdup(sfs_path_name(dir));
	if (!err && !resumed) {
		find_owner(conversation, dir);
		if (meta->parent && !meta->subagent && !conversation->partial)
			read_parent(reader, conversation, dir);
	}
	if (details)
		drop_inherited(&meta->usage, &reader->inherited);
	json_object_put(details);
	free(dir);
	return err;
}

int sfs_vibe_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	const char *name = sfs_path_name(source->path);

	if (sfs_same(name, SFS_VIBE_CURRENT))
		return read_folder(&(struct reader){ .source = source }, conversation, true);
	if (!sfs_same(name, SFS_VIBE_LOG))
		return read_single_file(conversation, source);

	struct reader *reader = sfs_records_state(conversation, &records);

	reader->source = source;
	return read_folder(reader, conversation, false);
}
