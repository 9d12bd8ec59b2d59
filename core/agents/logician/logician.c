#include "core/agents/logician/logician.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/reader/flat.h"
#include "core/reader/records.h"

struct reader {
	struct sfs_logician_turns turns;
	uint64_t entries;
	sfs_id last; /* the message at or above the last line */
	json_object *details;
};

/* Each of these reads one type of entry, whose parent is the tip. */
struct entry {
	struct reader *reader;
	struct sfs_conversation *conversation;
	const json_object *json;
	struct sfs_str id;
};

static void append(const struct entry *entry, struct sfs_message *message)
{
	message->id = sfs_native_id(entry->id, 0);
	message->time = sfs_json_time(entry->json, "timestamp");
	sfs_conversation_append_unwrapped(entry->conversation, message, sfs_logician.wrappers);
}

static void read_message(const struct entry *entry)
{
	const json_object *inner = sfs_json_get(entry->json, "message");
	struct sfs_message message = { 0 };

	if (sfs_flat_read(&message, entry->conversation, inner ? inner : entry->json))
		append(entry, &message);
}

/* Takes `value` over. A change of model or thinking level comes twice, and is kept once. */
static void change_setting(const struct entry *entry, const char *key, json_object *value)
{
	struct sfs_conversation *conversation = entry->conversation;
	const struct sfs_item *tip = sfs_conversation_find(conversation, conversation->tip);
	struct sfs_message state = { .role = SFS_STATE, .kind = SFS_SETTINGS };

	sfs_buf_putc(&state.content, '{');
	sfs_json_add_key(&state.content, key);
	sfs_json_add(&state.content, value);
	sfs_buf_putc(&state.content, '}');
	if (sfs_same(key, "model"))
		sfs_set_string(&conversation->meta.model, sfs_json_as_text(value));
	if (sfs_same(key, "provider"))
		sfs_set_string(&conversation->meta.provider, sfs_json_as_text(value));
	if (tip && tip->fingerprint == sfs_message_fingerprint(&state))
		sfs_message_release(&state);
	else
		append(entry, &state);
	json_object_put(value);
}

static json_object *held(const struct entry *entry, const char *key)
{
	return json_object_get(sfs_json_get(entry->json, key));
}

static void read_model(const struct entry *entry)
{
	change_setting(entry, "model", held(entry, "model"));
}

static void read_thinking_level(const struct entry *entry)
{
	change_setting(entry, "thinking_level", held(entry, "thinkingLevel"));
}

static void read_tools(const struct entry *entry)
{
	json_object *config = json_object_new_object();

	sfs_json_set(config, "tools_custom", json_object_new_boolean(true));
	sfs_json_set(config, "tools_enabled", held(entry, "activeToolNames"));
	change_setting(entry, "tool_config", config);
}

static void read_setting(const struct entry *entry)
{
	if (sfs_json_str(entry->json, "key").len)
		change_setting(entry, sfs_json_text(entry->json, "key"), held(entry, "value"));
}

static uint32_t count_retained(const struct sfs_conversation *conversation,
			       struct sfs_str first_kept)
{
	sfs_id first = 0;

	if (!sfs_conversation_linked(conversation, first_kept, &first))
		return 0;

	const struct sfs_item *item = sfs_conversation_find(conversation, first);
	const uint32_t span = sfs_conversation_span(conversation, first, conversation->tip);

	/* An entry that is no message is linked to the one before it, which is not kept. */
	return span && item->role != SFS_STATE && first != sfs_native_id(first_kept, 0) ? span - 1
											: span;
}

static void read_compaction(const struct entry *entry)
{
	struct sfs_message summary = {
		.role = SFS_SYSTEM,
		.kind = SFS_COMPACTION,
		.retains = count_retained(entry->conversation,
					  sfs_json_str(entry->json, "firstKeptEntryId")),
	};

	sfs_add_paragraph(&summary.content, sfs_json_str(entry->json, "summary"));
	append(entry, &summary);
}

static void read_branch_summary(const struct entry *entry)
{
	struct sfs_message summary = { .role = SFS_ASSISTANT, .kind = SFS_BRANCH_SUMMARY };

	sfs_add_paragraph(&summary.content, sfs_json_str(entry->json, "summary"));
	append(entry, &summary);
}

static void read_label(const struct entry *entry)
{
	sfs_id target = 0;

	sfs_conversation_linked(entry->conversation, sfs_json_str(entry->json, "targetId"),
				&target);
	if (target)
		sfs_conversation_bookmark(entry->conversation, sfs_json_text(entry->json, "label"),
					  target);
}

static void read_custom(const struct entry *entry)
{
	if (sfs_json_is(entry->json, "customType", "tui_turn"))
		sfs_logician_merge_turn(&entry->reader->turns, entry->conversation, entry->json);
}

static const struct {
	const char *type;
	void (*read)(const struct entry *entry);
} entry_types[] = {
	{ NULL, read_message }, /* an old bare line */
	{ "message", read_message },
	{ "model_change", read_model },
	{ "thinking_level_changed", read_thinking_level },
	{ "thinking_level_change", read_thinking_level },
	{ "active_tools_change", read_tools },
	{ "settings_change", read_setting },
	{ "compaction", read_compaction },
	{ "branch_summary", read_branch_summary },
	{ "label", read_label },
	{ "custom", read_custom },
};

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	const char *type = sfs_json_text(record, "type");
	const struct sfs_str parent = sfs_json_str(record, "parentId");
	struct entry entry = { state, conversation, record,
			       sfs_json_str(record, type ? "id" : "entryId") };
	void (*read)(const struct entry *entry) =
		sfs_json_get(record, "message") ? read_message : NULL;
	char *stamp = NULL;

	if (!type && !entry.id.len && sfs_json_int(record, "timestamp")) {
		stamp = sfs_sprintf("%" PRId64, sfs_json_int(record, "timestamp"));
		entry.id = sfs_str(stamp);
	}
	/* A bare line, or one without an id of its own, is no root: it goes by the file's order. */
	conversation->tip = parent.len || (type && entry.id.len)
				    ? sfs_conversation_follow(conversation, parent)
				    : entry.reader->last;
	for (size_t i = 0; i < SFS_COUNT(entry_types); i++)
		if (sfs_same(type, entry_types[i].type))
			read = entry_types[i].read;
	if (read)
		read(&entry);
	else
		sfs_conversation_pass_over(conversation, sfs_str(type), record, NULL);
	sfs_conversation_link(conversation, entry.id, conversation->tip);
	entry.reader->last = conversation->tip;
	entry.reader->entries++;
	free(stamp);
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	sfs_logician_turns_release(&reader->turns);
	json_object_put(reader->details);
}

static const struct sfs_record_reader records = {
	.state_size = sizeof(struct reader),
	.record = read_record,
	.release = release_reader,
};

static void read_details(const struct reader *reader, struct sfs_conversation *conversation)
{
	const json_object *details = reader->details;
	struct sfs_meta *meta = &conversation->meta;
	const char *name = sfs_json_text(details, "name");
	const bool is_unnamed = sfs_same(name, "New Session") || sfs_same(name, "Untitled Session");

	sfs_flat_offer_title(meta, is_unnamed ? NULL : name);
	sfs_set_string(&meta->cwd, sfs_json_text(details, "cwd"));
	sfs_set_string(&meta->parent, sfs_json_text(details, "parentId"));
	sfs_flat_note_times(meta, sfs_json_time(details, "createdAt"),
			    sfs_json_time(details, "lastActivity"));

	/* meta.json is written second, so its leaf can be out of date. */
	conversation->tip = reader->last;
	if (sfs_json_int(details, "version") >= SFS_LOGICIAN_VERSION &&
	    sfs_json_amount(details, "messageCount") >= reader->entries)
		sfs_conversation_linked(conversation, sfs_json_str(details, "activeLeafId"),
					&conversation->tip);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct reader *reader = sfs_records_state(conversation, &records);
	char *dir = sfs_path_parent(source->path);
	json_object *details = sfs_flat_load_details(conversation, source->path, "meta.json");
	const int err = sfs_records_follow(conversation, source->path, &records);

	if (details) {
		json_object_put(reader->details);
		reader->details = details;
	}
	sfs_set_string(&conversation->meta.id, sfs_path_name(dir));
	read_details(reader, conversation);
	free(dir);
	return err;
}

static const struct sfs_wrapper wrappers[] = {
	{ "[continuation-nudge:", .is_correction = true },
	{ "<user-prompt-submit-hook>", "</user-prompt-submit-hook>", .is_correction = true },
	{ "<stop-hook>", .holds = "</stop-hook>", .is_correction = true },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "write_file_append", SFS_TOOL_APPENDS, "path", "content" },
	{ "edit_file", SFS_TOOL_EDITS, "path", "newText", "oldText", "replaceAll", "edits" },
	{ "edit_file", SFS_TOOL_EDITS, "path", "newText", "oldText", "replaceAll" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "sandbox", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

/* The home directory is the one project that every user has. */
const struct sfs_agent sfs_logician = {
	.name = "logician",
	.title = "Logician",
	.layout.dirs = { { .usual = "~/.logician" } },
	.layout.markers = { SFS_LOGICIAN_SESSIONS "/" },
	.layout.sessions = { { SFS_LOGICIAN_SESSIONS "/*/messages.jsonl", { "meta.json" } } },
	.project_store = ".logician",
	.marks = { { SFS_LOGICIAN_SESSIONS "/%/messages.jsonl", { "type=message", "message" } },
		   { SFS_LOGICIAN_SESSIONS "/%/messages.jsonl", { "type=tui_turn" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.export = sfs_logician_export,
	.program = "logician",
	.resume = { { "--session", "{id}" } },
};
