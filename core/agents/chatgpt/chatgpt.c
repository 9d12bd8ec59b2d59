#include "core/agents/chatgpt/chatgpt.h"

#include "core/base/error.h"
#include "core/reader/flat.h"
#include "core/reader/linked.h"

#define MAPPING "mapping"
#define REASONING_TOOL "a8km123" /* o1 filed its reasoning as this tool's result */

enum {
	ASSET_ID_MIN = 6 /* letters and digits */
};

struct reader {
	struct sfs_conversation *conversation;
	const struct sfs_source *source;
	struct sfs_map calls; /* for each call and each result, by its id: the call's id */
};

/* The export has no ids for calls, so a call takes that of its message. */
static void turn_into_call(struct sfs_message *message, const char *tool)
{
	json_object *arguments = sfs_json_new_str(sfs_buf_str(&message->content));

	sfs_message_add_call(message, sfs_id_text(message->id).text, tool, arguments);
	sfs_buf_clear(&message->content);
	json_object_put(arguments);
}

static void turn_into_reasoning(struct sfs_message *message)
{
	message->role = SFS_ASSISTANT;
	sfs_add_paragraph(&message->reasoning, sfs_buf_str(&message->content));
	sfs_buf_clear(&message->content);
}

static bool has_failed(const json_object *record)
{
	const json_object *run = sfs_json_get(sfs_json_get(record, "metadata"), "aggregate_result");

	return sfs_json_is(sfs_json_get(record, "content"), "content_type", "system_error") ||
	       sfs_str_starts(sfs_json_str(run, "status"), "failed");
}

/* A result answers the call just above it, or above the results that it follows. */
static void append_result(struct reader *reader, struct sfs_message *result,
			  const json_object *record)
{
	const sfs_id above = reader->conversation->tip;
	const sfs_id call = above ? sfs_map_number(&reader->calls, above, 0) : 0;

	if (sfs_message_is_empty(result) && (!call || call != above))
		return;
	if (call)
		sfs_set_string(&result->tool_call_id, sfs_id_text(call).text);
	sfs_set_string(&result->tool_name, sfs_json_text(sfs_json_get(record, "author"), "name"));
	result->is_error = has_failed(record);
	sfs_map_insert(&reader->calls, sfs_conversation_append(reader->conversation, result))
		->number = call;
}

static void append_reply(struct reader *reader, struct sfs_message *reply,
			 const json_object *record)
{
	const char *recipient = sfs_json_text(record, "recipient");
	const sfs_id call = recipient && !sfs_same(recipient, "all") ? reply->id : 0;

	if (call)
		turn_into_call(reply, recipient);
	if (sfs_message_is_empty(reply))
		return;
	sfs_set_string(&reply->model,
		       sfs_json_text(sfs_json_get(record, "metadata"), "model_slug"));
	sfs_map_insert(&reader->calls, sfs_conversation_append(reader->conversation, reply))
		->number = call;
}

/* Custom instructions and memories, which stand in the user's role or the assistant's. */
static bool is_context(const json_object *record)
{
	return sfs_str_ends(sfs_json_str(sfs_json_get(record, "content"), "content_type"),
			    "_editable_context");
}

static bool is_hidden(const json_object *record)
{
	return sfs_json_flag(sfs_json_get(record, "metadata"),
			     "is_visually_hidden_from_conversation");
}

static void read_node(void *context, const struct sfs_linked_record *node)
{
	struct reader *reader = context;
	const json_object *record = sfs_json_get(node->value, "message");
	const json_object *author = sfs_json_get(record, "author");
	struct sfs_message message = { .id = sfs_native_id(node->id, 0), .time = node->time };

	if (!record)
		return;
	if (!sfs_role_parse(sfs_json_str(author, "role"), &message.role) ||
	    message.role == SFS_STATE) {
		sfs_conversation_warn(reader->conversation, "a message has an unknown role");
		message.role = SFS_SYSTEM;
	}
	if (message.role == SFS_ASSISTANT && is_context(record))
		message.role = SFS_SYSTEM;
	if (message.role == SFS_SYSTEM ||
	    (message.role == SFS_USER && (is_context(record) || is_hidden(record))))
		message.kind = SFS_INJECTED;
	sfs_chatgpt_read_content(&message, reader->conversation, reader->source, record);
	if (message.role == SFS_TOOL && sfs_json_is(author, "name", REASONING_TOOL))
		turn_into_reasoning(&message);
	if (message.role == SFS_TOOL)
		append_result(reader, &message, record);
	else if (message.role == SFS_ASSISTANT)
		append_reply(reader, &message, record);
	else if (!sfs_message_is_empty(&message))
		sfs_conversation_append(reader->conversation, &message);
	sfs_message_release(&message);
}

static void read_nodes(struct reader *reader, const json_object *chat)
{
	struct sfs_linked_records nodes = { 0 };

	SFS_JSON_MEMBERS (member, sfs_json_get(chat, MAPPING)) {
		const json_object *node = sfs_json_value(member);

		SFS_PUSH(&nodes,
			 ((struct sfs_linked_record){
				 node, sfs_str(sfs_json_key(member)), sfs_json_str(node, "parent"),
				 sfs_json_time(sfs_json_get(node, "message"), "create_time") }));
	}
	sfs_read_linked(reader->conversation, &nodes, sfs_json_str(chat, "current_node"), read_node,
			reader);
	free(nodes.items);
}

static void read_details(struct sfs_meta *meta, const json_object *chat)
{
	sfs_set_string(&meta->id, sfs_json_text(chat, "conversation_id"));
	if (!meta->id)
		sfs_set_string(&meta->id, sfs_json_text(chat, "id"));
	if (!sfs_json_is(chat, "title", "New chat"))
		sfs_flat_offer_title(meta, sfs_json_text(chat, "title"));
	sfs_flat_note_times(meta, sfs_json_time(chat, "create_time"),
			    sfs_json_time(chat, "update_time"));
	meta->pinned = sfs_json_flag(chat, "is_starred");
	meta->hidden = sfs_json_flag(chat, "is_archived");
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct reader reader = { conversation, source };
	json_object *chat;
	int err = sfs_download_load(&chat, conversation, source);

	if (!err && !sfs_json_is_object(sfs_json_get(chat, MAPPING)))
		err = sfs_fail(EINVAL, "%s: a conversation's \"" MAPPING "\" is no object",
			       source->path);
	if (!err) {
		read_nodes(&reader, chat);
		read_details(&conversation->meta, chat);
	}
	sfs_map_release(&reader.calls);
	json_object_put(chat);
	return err;
}

/* An id is "file", a dash or an underscore, and then letters and digits. */
static bool take_asset_id(struct sfs_str *text, struct sfs_str *id)
{
	const size_t prefix_len = strlen("file-");

	for (const char *at;
	     text->len && (at = memmem(text->data, text->len, "file", prefix_len - 1));) {
		const struct sfs_str rest = sfs_str_skip(*text, (size_t)(at - text->data));
		const size_t len = sfs_str_starts(rest, "file-") || sfs_str_starts(rest, "file_")
					   ? sfs_str_span(sfs_str_skip(rest, prefix_len),
							  SFS_LETTERS SFS_DIGITS)
					   : 0;

		*id = sfs_str_head(rest, prefix_len + len);
		*text = sfs_str_skip(rest, len ? id->len : 1);
		if (len >= ASSET_ID_MIN)
			return true;
	}
	return false;
}

const struct sfs_download sfs_chatgpt_download = {
	.lists = "conversations?([- ]*).json",
	.member = MAPPING,
	.assets = "file[-_]*",
	.take_asset_id = take_asset_id,
};

static void scan_download(struct sfs_scan *scan)
{
	sfs_download_scan(&sfs_chatgpt_download, scan);
}

static const struct sfs_tool tools[] = {
	{ "python", SFS_TOOL_RUNS, .text = "code" },
	{ "python_user_visible", SFS_TOOL_RUNS, .text = "code" },
	{ "container.exec", SFS_TOOL_RUNS, .text = "cmd" },
	{ 0 },
};

const struct sfs_agent sfs_chatgpt = {
	.name = "chatgpt",
	.title = "ChatGPT",
	.layout.amend = scan_download,
	.marks = { { "conversations.json", { MAPPING } } },
	.read = read_session,
	.tools = tools,
};
