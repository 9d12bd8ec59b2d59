/* The data export of claude.ai, which is not Claude Code's format. */
#include "core/agents/agent.h"
#include "core/base/error.h"
#include "core/reader/download.h"
#include "core/reader/flat.h"
#include "core/reader/linked.h"

#define MESSAGES "chat_messages"
#define NO_PARENT "00000000-0000-4000-8000-000000000000"

struct open_call {
	char *id;
	const char *name;
};

/* One of the export's messages. A reply is a whole turn, which is split at each result. */
struct turn {
	struct sfs_conversation *conversation;
	const struct sfs_linked_record *record;
	const char *model;
	enum sfs_role role;
	struct sfs_message pending;
	unsigned pieces, calls; /* how many so far */
	SFS_ARRAY(struct open_call) open_calls;
};

static const char *const left_out[] = { "token_budget", "flag", NULL };

static void append(struct turn *turn, struct sfs_message *message)
{
	message->id = sfs_native_id(turn->record->id, turn->pieces++);
	if (!message->time)
		message->time = turn->record->time;
	sfs_conversation_append(turn->conversation, message);
}

static void append_pending(struct turn *turn)
{
	struct sfs_message *message = &turn->pending;

	message->role = turn->role;
	message->kind = turn->role == SFS_SYSTEM ? SFS_INJECTED : SFS_PLAIN;
	if (turn->role == SFS_ASSISTANT)
		sfs_set_string(&message->model, turn->model);
	if (!sfs_message_is_empty(message))
		append(turn, message);
	sfs_message_release(message);
}

static void inject(struct turn *turn, struct sfs_str heading, struct sfs_str text)
{
	struct sfs_message message = { .kind = SFS_INJECTED };

	if (!text.len)
		return;
	sfs_add_paragraph(&message.content, heading);
	sfs_add_paragraph(&message.content, text);
	append(turn, &message);
}

/* Replies often start with one space, which is left from the model's prompt. */
static void add_text(struct turn *turn, struct sfs_str text)
{
	if (turn->role == SFS_ASSISTANT && sfs_str_span(text, " ") == 1)
		text = sfs_str_skip(text, 1);
	sfs_add_paragraph(&turn->pending.content, text);
}

static void add_call(struct turn *turn, const json_object *block)
{
	const char *id = sfs_json_text(block, "id");
	const struct open_call call = {
		sfs_strdup(id ? id
			      : sfs_id_text(sfs_native_id(turn->record->id, turn->calls)).text),
		sfs_json_text(block, "name"),
	};

	turn->calls++;
	sfs_message_add_call(&turn->pending, call.id, call.name, sfs_json_get(block, "input"));
	SFS_PUSH(&turn->open_calls, call);
}

/* Without an id, a result answers the last open call of its name. The caller frees the id. */
static char *close_call(struct turn *turn, const json_object *result)
{
	const char *id = sfs_json_text(result, "tool_use_id");

	for (size_t i = turn->open_calls.count; i--;) {
		struct open_call *call = &turn->open_calls.items[i];
		char *found = call->id;

		if (found && (id ? sfs_same(id, found)
				 : sfs_same(call->name, sfs_json_text(result, "name")))) {
			call->id = NULL;
			return found;
		}
	}
	return sfs_strdup(id);
}

static void add_result_item(struct turn *turn, struct sfs_message *result, const json_object *item)
{
	static const char *const texts[] = { "title", "url", "file_path", "text" };
	const size_t before = result->content.len;

	sfs_add_paragraph(&result->content, sfs_json_as_str(item));
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_add_paragraph(&result->content, sfs_json_str(item, texts[i]));
	if (result->content.len == before)
		sfs_conversation_pass_over(turn->conversation, sfs_json_str(item, "type"), item,
					   NULL);
}

static void append_result(struct turn *turn, const json_object *block)
{
	const json_object *content = sfs_json_get(block, "content");
	struct sfs_message result = { .role = SFS_TOOL,
				      .time = sfs_json_time(block, "start_timestamp"),
				      .tool_call_id = close_call(turn, block),
				      .is_error = sfs_json_flag(block, "is_error") };

	append_pending(turn);
	sfs_set_string(&result.tool_name, sfs_json_text(block, "name"));
	sfs_add_paragraph(&result.content, sfs_json_as_str(content));
	SFS_JSON_EACH (item, content)
		add_result_item(turn, &result, item);
	append(turn, &result);
}

static void read_block(struct turn *turn, const json_object *block)
{
	const struct sfs_str type = sfs_json_str(block, "type");

	if (!turn->pending.time)
		turn->pending.time = sfs_json_time(block, "start_timestamp");
	if (sfs_str_is(type, "thinking")) {
		sfs_add_paragraph(&turn->pending.reasoning, sfs_json_str(block, "thinking"));
	} else if (sfs_str_is(type, "tool_use")) {
		add_call(turn, block);
	} else if (sfs_str_is(type, "tool_result")) {
		append_result(turn, block);
	} else if (sfs_str_is(type, "injected_prompt_block")) {
		inject(turn, (struct sfs_str){ 0 }, sfs_json_str(block, "prompt"));
	} else if (sfs_json_text(block, "text")) {
		add_text(turn, sfs_json_str(block, "title")); /* of a voice note */
		add_text(turn, sfs_json_str(block, "text"));
	} else {
		sfs_conversation_pass_over(turn->conversation, type, block, left_out);
	}
}

/* The export has no file's bytes, so the message only names its files. */
static void name_files(struct turn *turn, const json_object *message)
{
	static const char *const lists[] = { "attachments", "files", "files_v2" };
	struct sfs_map named = { 0 };

	for (size_t i = 0; i < SFS_COUNT(lists); i++) {
		SFS_JSON_EACH (file, sfs_json_get(message, lists[i])) {
			const struct sfs_str name = sfs_json_str(file, "file_name");
			char *note = sfs_sprintf("[file%s%.*s]", name.len ? ": " : "",
						 SFS_STR_ARG(name));

			if (sfs_map_mark(&named, sfs_key(note)))
				sfs_add_paragraph(&turn->pending.content, sfs_str(note));
			free(note);
		}
	}
	sfs_map_release(&named);
}

static enum sfs_role role_of(struct sfs_conversation *conversation, const json_object *message)
{
	if (sfs_json_is(message, "sender", "human"))
		return SFS_USER;
	if (sfs_json_is(message, "sender", "assistant"))
		return SFS_ASSISTANT;
	sfs_conversation_warn(conversation, "a message has an unknown sender");
	return SFS_SYSTEM;
}

/* `context` is a turn with only what the whole conversation shares. */
static void read_message(void *context, const struct sfs_linked_record *record)
{
	struct turn turn = *(const struct turn *)context;
	const json_object *blocks = sfs_json_get(record->value, "content");

	turn.record = record;
	turn.role = role_of(turn.conversation, record->value);
	SFS_JSON_EACH (document, sfs_json_get(record->value, "attachments"))
		inject(&turn, sfs_json_str(document, "file_name"),
		       sfs_json_str(document, "extracted_content"));
	SFS_JSON_EACH (block, blocks)
		read_block(&turn, block);
	if (!sfs_json_count(blocks))
		add_text(&turn, sfs_json_str(record->value, "text"));
	name_files(&turn, record->value);
	append_pending(&turn);
	SFS_EACH (call, &turn.open_calls)
		free(call->id);
	free(turn.open_calls.items);
}

static void read_messages(struct sfs_conversation *conversation, const json_object *chat)
{
	struct turn shared = { conversation, .model = sfs_json_text(chat, "model") };
	struct sfs_linked_records records = { 0 };

	SFS_JSON_EACH (message, sfs_json_get(chat, MESSAGES)) {
		const struct sfs_str parent = sfs_json_str(message, "parent_message_uuid");
		const struct sfs_linked_record record = {
			.value = message,
			.id = sfs_json_str(message, "uuid"),
			.parent = sfs_str_is(parent, NO_PARENT) ? sfs_str(NULL) : parent,
			.time = sfs_json_time(message, "created_at"),
			.follows_previous = !parent.len,
		};

		SFS_PUSH(&records, record);
	}
	sfs_read_linked(conversation, &records, sfs_json_str(chat, "current_leaf_message_uuid"),
			read_message, &shared);
	free(records.items);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	json_object *chat;
	int err = sfs_download_load(&chat, conversation, source);

	if (!err && !sfs_json_is_array(sfs_json_get(chat, MESSAGES)))
		err = sfs_fail(EINVAL, "%s: a conversation's \"" MESSAGES "\" is no list",
			       source->path);
	if (!err) {
		read_messages(conversation, chat);
		sfs_set_string(&meta->id, sfs_json_text(chat, "uuid"));
		sfs_flat_offer_title(meta, sfs_json_text(chat, "name"));
		sfs_flat_note_times(meta, sfs_json_time(chat, "created_at"),
				    sfs_json_time(chat, "updated_at"));
		meta->pinned = sfs_json_flag(chat, "is_starred");
	}
	json_object_put(chat);
	return err;
}

static void scan_download(struct sfs_scan *scan)
{
	static const struct sfs_download download = { "conversations?([- ]*).json", MESSAGES };

	sfs_download_scan(&download, scan);
}

/* They work in Anthropic's sandbox. */
static const struct sfs_tool tools[] = {
	{ "view", SFS_TOOL_READS, "path" },
	{ "create_file", SFS_TOOL_WRITES, "path", "file_text" },
	{ "str_replace", SFS_TOOL_EDITS, "path", "new_str", "old_str" },
	{ "bash_tool", SFS_TOOL_RUNS, .text = "command" },
	{ "repl", SFS_TOOL_RUNS, .text = "code" },
	{ 0 },
};

const struct sfs_agent sfs_claude_ai = {
	.name = "claude-ai",
	.title = "claude.ai",
	.layout.amend = scan_download,
	.marks = { { "conversations.json", { MESSAGES } } },
	.read = read_session,
	.tools = tools,
};
