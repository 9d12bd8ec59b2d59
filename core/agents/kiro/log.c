/* A log has no header, and only its prompts have a time. */
#include "core/agents/kiro/kiro.h"

#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/pieces.h"
#include "core/reader/records.h"

/* An image's bytes are a list of numbers. False if `image` has none. */
static bool attach_image(struct sfs_message *message, const json_object *image)
{
	const json_object *numbers = sfs_json_get(sfs_json_get(image, "source"), "data");
	char *type = sfs_sprintf("image/%s", sfs_json_as_text(sfs_json_get(image, "format")));
	struct sfs_buf bytes = { 0 };

	SFS_JSON_EACH (number, numbers)
		sfs_buf_putc(&bytes, (char)json_object_get_int(number));
	if (bytes.len)
		sfs_message_attach(message, type, sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);
	free(type);
	return sfs_json_count(numbers) != 0;
}

/* For a block that is neither text, a call nor a result. One of a new kind is shown as it is. */
static void add_other(struct sfs_message *message, const json_object *block)
{
	const json_object *data = sfs_json_get(block, "data");

	if (sfs_json_is(block, "kind", "thinking") && sfs_json_text(data, "text")) {
		sfs_add_paragraph(&message->reasoning, sfs_json_str(data, "text"));
	} else if (!sfs_json_is(block, "kind", "image") || !attach_image(message, data)) {
		sfs_message_add_blocks(message, block, NULL);
		sfs_set_string(&message->unknown_block, sfs_json_text(block, "kind"));
	}
}

static void read_result(struct sfs_conversation *conversation, const json_object *data, sfs_id id)
{
	struct sfs_message result = { .id = id,
				      .role = SFS_TOOL,
				      .is_error = sfs_json_is(data, "status", "error") };

	sfs_set_string(&result.tool_call_id, sfs_json_text(data, "toolUseId"));
	SFS_JSON_EACH (block, sfs_json_get(data, "content")) {
		if (sfs_json_is(block, "kind", "text") || sfs_json_is(block, "kind", "json"))
			sfs_kiro_add_output(&result, sfs_json_get(block, "data"));
		else
			add_other(&result, block);
	}
	sfs_conversation_append(conversation, &result);
}

/* `data.results` repeats the results among the blocks. */
static void read_user(struct sfs_conversation *conversation, const json_object *data, bool is_typed)
{
	const struct sfs_str id = sfs_json_str(data, "message_id");
	struct sfs_prompt prompt = sfs_prompt_new(conversation, is_typed);
	unsigned results = 0;

	SFS_JSON_EACH (block, sfs_json_get(data, "content")) {
		if (sfs_json_is(block, "kind", "toolResult"))
			read_result(conversation, sfs_json_get(block, "data"),
				    sfs_native_id(id, ++results));
		else if (sfs_json_is(block, "kind", "text"))
			sfs_prompt_add(&prompt, sfs_json_str(block, "data"), sfs_kiro.wrappers);
		else
			add_other(&prompt.message, block);
	}
	prompt.message.id = sfs_native_id(id, 0);
	prompt.message.time = sfs_json_time(sfs_json_get(data, "meta"), "timestamp");
	sfs_prompt_append(conversation, &prompt);
}

/* Adjacent records with one id are pieces of one reply. */
static void read_reply(struct sfs_conversation *conversation, const json_object *data)
{
	const sfs_id id = sfs_native_id(sfs_json_str(data, "message_id"), 0);
	const bool is_taken = id != conversation->tip && sfs_conversation_find(conversation, id);
	struct sfs_message reply = { 0 };

	sfs_reply_open(&reply, conversation, is_taken ? 0 : id);
	SFS_JSON_EACH (block, sfs_json_get(data, "content")) {
		const json_object *call = sfs_json_get(block, "data");

		if (sfs_json_is(block, "kind", "toolUse"))
			sfs_message_add_call(&reply, sfs_json_text(call, "toolUseId"),
					     sfs_json_text(call, "name"),
					     sfs_json_get(call, "input"));
		else if (sfs_json_is(block, "kind", "text"))
			sfs_add_paragraph(&reply.content, sfs_json_str(block, "data"));
		else
			add_other(&reply, block);
	}
	if (!reply.time)
		reply.time = sfs_json_time(sfs_json_get(data, "meta"), "timestamp");
	sfs_reply_store(conversation, &reply);
}

static void read_record(SFS_UNUSED void *state, struct sfs_conversation *conversation,
			json_object *record)
{
	const struct sfs_str kind = sfs_json_str(record, "kind");
	const json_object *data = sfs_json_get(record, "data");
	const bool is_prompt = sfs_str_is(kind, "Prompt");
	const bool is_reply = sfs_str_is(kind, "AssistantMessage");

	if (!kind.len)
		sfs_conversation_damage(conversation, "a record has no kind");
	else if (sfs_str_is(kind, "Clear"))
		sfs_append_clearing(conversation, 0, 0);
	else if (!is_prompt && !is_reply && !sfs_str_is(kind, "ToolResults"))
		sfs_conversation_pass_over(conversation, kind, record, NULL);
	else if (!sfs_json_is_array(sfs_json_get(data, "content")))
		sfs_conversation_damage(conversation, "a message has no content");
	else if (is_reply)
		read_reply(conversation, data);
	else
		read_user(conversation, data, is_prompt);
}

/* The reason is "subagent" for ordinary sessions too, so it counts only with a parent. */
static bool is_subagent(const json_object *details)
{
	return sfs_json_str(details, "parent_session_id").len &&
	       sfs_json_is(details, "session_created_reason", "subagent");
}

static void read_details(struct sfs_meta *meta, const json_object *details)
{
	const json_object *model_state =
		sfs_json_get(sfs_json_get(details, "session_state"), "rts_model_state");

	sfs_set_string(&meta->cwd, sfs_json_text(details, "cwd"));
	sfs_set_string(&meta->model,
		       sfs_json_text(sfs_json_get(model_state, "model_info"), "model_id"));
	sfs_set_string(&meta->parent, sfs_json_text(details, "parent_session_id"));
	if (meta->parent && !meta->subagent)
		sfs_set_string(&meta->fork_reason,
			       sfs_json_text(details, "session_created_reason"));
	sfs_flat_offer_title(meta, sfs_json_text(details, "title"));
	sfs_flat_note_times(meta, sfs_json_time(details, "created_at"),
			    sfs_json_time(details, "updated_at"));
}

int sfs_kiro_read_log(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { .record = read_record };
	struct sfs_meta *meta = &conversation->meta;
	json_object *details = sfs_flat_load_details(conversation, source->path, "%.json");
	int err = 0;

	if (!meta->id)
		meta->id = sfs_path_stem(source->path);
	if (details && meta->subagent != is_subagent(details)) {
		meta->subagent = !meta->subagent;
		if (sfs_records_resumed(
			    conversation)) /* its first prompt was taken for a person's */
			err = -ESTALE;
	}
	if (!err)
		err = sfs_records_follow(conversation, source->path, &records);
	if (details)
		read_details(meta, details);
	json_object_put(details);
	return err;
}
