#include "core/agents/zed/zed.h"

#include "core/reader/pieces.h"
#include "core/reader/rows.h"

/* Only prompts have ids, so what follows one is numbered from it. */
struct reader {
	struct sfs_conversation *conversation;
	struct sfs_str prompt_id;
	unsigned position;
};

/* A value of one of Rust's enums: an object with one member, or a bare name. */
struct variant {
	struct sfs_str name;
	const json_object *value;
};

static struct variant variant_of(const json_object *value)
{
	const struct lh_entry *member = sfs_json_first_member(value);

	return member ? (struct variant){ sfs_str(sfs_json_key(member)), sfs_json_value(member) }
		      : (struct variant){ sfs_json_as_str(value), NULL };
}

static sfs_id next_id(struct reader *reader)
{
	return sfs_native_id(reader->prompt_id, reader->position++);
}

static void add_image(struct sfs_message *message, const json_object *image)
{
	if (!sfs_message_attach_encoded(message, "image/png", sfs_json_str(image, "source")))
		sfs_add_paragraph(&message->content,
				  SFS_STR("[image: its data cannot be decoded]"));
}

static void add_output(const struct reader *reader, struct sfs_message *result,
		       const json_object *output)
{
	const struct variant item = variant_of(output);

	if (sfs_json_is_string(output))
		sfs_add_paragraph(&result->content, item.name);
	else if (sfs_str_is(item.name, "Text"))
		sfs_add_paragraph(&result->content, sfs_json_as_str(item.value));
	else if (sfs_str_is(item.name, "Image"))
		add_image(result, item.value);
	else
		sfs_conversation_pass_over(reader->conversation, item.name, output, NULL);
}

static void append_result(const struct reader *reader, const json_object *record)
{
	const json_object *content = sfs_json_get(record, "content");
	const struct sfs_str call_id = sfs_json_str(record, "tool_use_id");
	struct sfs_message result = { .id = sfs_native_id(call_id, reader->position),
				      .role = SFS_TOOL,
				      .is_error = sfs_json_flag(record, "is_error") };

	sfs_set_string(&result.tool_call_id, call_id.data);
	sfs_set_string(&result.tool_name, sfs_json_text(record, "tool_name"));
	if (!sfs_json_is_array(content))
		add_output(reader, &result, content);
	SFS_JSON_EACH (item, content)
		add_output(reader, &result, item);
	sfs_conversation_append(reader->conversation, &result);
}

static void add_call(struct sfs_message *reply, const json_object *call)
{
	const json_object *input = sfs_json_get(call, "input");
	const bool is_tagged =
		(sfs_json_is(input, "type", "json") || sfs_json_is(input, "type", "text")) &&
		sfs_json_get(input, "value") && json_object_object_length(input) == 2;

	sfs_message_add_call(reply, sfs_json_text(call, "id"), sfs_json_text(call, "name"),
			     is_tagged ? sfs_json_get(input, "value") : input);
}

/* The results are stored as they finished, and shown in the order of their calls. */
static void append_results(const struct reader *reader, const json_object *record)
{
	const json_object *results = sfs_json_get(record, "tool_results");
	struct sfs_map shown = { 0 };

	SFS_JSON_EACH (block, sfs_json_get(record, "content")) {
		const char *id = sfs_json_text(sfs_json_get(block, "ToolUse"), "id");

		if (id && sfs_json_get(results, id) && sfs_map_mark(&shown, sfs_key(id)))
			append_result(reader, sfs_json_get(results, id));
	}
	SFS_JSON_MEMBERS (member, results)
		if (sfs_map_mark(&shown, sfs_key(sfs_json_key(member))))
			append_result(reader, sfs_json_value(member));
	sfs_map_release(&shown);
}

static void read_reply(struct reader *reader, const json_object *record)
{
	static const char *const left_out[] = { "RedactedThinking", NULL };
	struct sfs_message reply = { .id = next_id(reader), .role = SFS_ASSISTANT };

	SFS_JSON_EACH (element, sfs_json_get(record, "content")) {
		const struct variant block = variant_of(element);

		if (sfs_str_is(block.name, "Text"))
			sfs_add_paragraph(&reply.content, sfs_json_as_str(block.value));
		else if (sfs_str_is(block.name, "Thinking"))
			sfs_add_paragraph(&reply.reasoning, sfs_json_str(block.value, "text"));
		else if (sfs_str_is(block.name, "ToolUse"))
			add_call(&reply, block.value);
		else
			sfs_conversation_pass_over(reader->conversation, block.name, element,
						   left_out);
	}
	sfs_append_unless_empty(reader->conversation, &reply);
	append_results(reader, record);
}

/* A mention stands within the sentence. `target` is what it points at. */
static void add_mention(struct sfs_buf *prompt, const json_object *target, struct sfs_str otherwise)
{
	static const char *const keys[] = { "name", "abs_path", "path", "url", "uri" };
	struct sfs_str name = { 0 };

	for (size_t i = 0; !name.len && i < SFS_COUNT(keys); i++)
		name = sfs_json_str(target, keys[i]);
	sfs_buf_putc(prompt, '@');
	sfs_buf_add_str(prompt, name.len ? name : otherwise);
}

static void read_prompt(struct reader *reader, const json_object *record)
{
	reader->prompt_id = sfs_json_str(record, "id");
	reader->position = 0;

	struct sfs_message prompt = { .id = next_id(reader) };
	struct sfs_message context = { .id = next_id(reader), .kind = SFS_INJECTED };

	SFS_JSON_EACH (element, sfs_json_get(record, "content")) {
		const struct variant block = variant_of(element);
		const struct variant uri = variant_of(sfs_json_get(block.value, "uri"));

		if (sfs_str_is(block.name, "Text")) {
			sfs_buf_add_str(&prompt.content, sfs_json_as_str(block.value));
		} else if (sfs_str_is(block.name, "Mention")) {
			add_mention(&prompt.content, uri.value, uri.name);
			sfs_add_paragraph(&context.content, sfs_json_str(block.value, "content"));
		} else if (sfs_str_is(block.name, "Image")) {
			add_image(&prompt, block.value);
		} else {
			sfs_conversation_pass_over(reader->conversation, block.name, element, NULL);
		}
	}
	sfs_append_unless_empty(reader->conversation, &context);
	sfs_append_unless_empty(reader->conversation, &prompt);
}

static void append_text(struct reader *reader, enum sfs_kind kind, struct sfs_str text)
{
	struct sfs_message message = { .id = next_id(reader), .kind = kind };

	sfs_add_paragraph(&message.content, text);
	sfs_append_unless_empty(reader->conversation, &message);
}

/* Before 0.3.0. Results are on the reply that asked for them, or at first on the next prompt. */
static void read_old_message(struct reader *reader, const json_object *record)
{
	static const char *const left_out[] = { "RedactedThinking", NULL };
	struct sfs_message message = { 0 };

	if (!sfs_row_role(&message.role, reader->conversation, record))
		return;

	const bool is_reply = message.role == SFS_ASSISTANT;

	if (message.role == SFS_SYSTEM || sfs_json_flag(record, "is_hidden"))
		message.kind = SFS_INJECTED;
	sfs_add_paragraph(&message.content, sfs_json_str(record, "text"));
	SFS_JSON_EACH (segment, sfs_json_get(record, "segments")) {
		if (sfs_json_is(segment, "type", "text"))
			sfs_add_paragraph(&message.content, sfs_json_str(segment, "text"));
		else if (sfs_json_is(segment, "type", "thinking"))
			sfs_add_paragraph(&message.reasoning, sfs_json_str(segment, "text"));
		else
			sfs_conversation_pass_over(reader->conversation,
						   sfs_json_str(segment, "type"), segment,
						   left_out);
	}
	SFS_JSON_EACH (call, sfs_json_get(record, "tool_uses"))
		add_call(&message, call);
	if (is_reply)
		sfs_append_unless_empty(reader->conversation, &message);
	SFS_JSON_EACH (result, sfs_json_get(record, "tool_results"))
		append_result(reader, result);
	append_text(reader, SFS_INJECTED, sfs_json_str(record, "context"));
	if (!is_reply)
		sfs_append_unless_empty(reader->conversation, &message);
}

static void read_message(struct reader *reader, const json_object *record)
{
	const struct variant message = variant_of(record);

	if (sfs_json_get(record, "role"))
		read_old_message(reader, record);
	else if (sfs_str_is(message.name, "User"))
		read_prompt(reader, message.value);
	else if (sfs_str_is(message.name, "Agent"))
		read_reply(reader, message.value);
	else if (sfs_str_is(message.name, "Resume")) /* a button, for which Zed sends these words */
		append_text(reader, SFS_INJECTED, SFS_STR("Continue where you left off"));
	else if (sfs_str_is(message.name, "Compaction")) /* a provider's own has no summary */
		append_text(reader, SFS_COMPACTION, sfs_json_str(message.value, "Summary"));
	else if (message.name.len)
		sfs_conversation_pass_over(reader->conversation, message.name, record, NULL);
	else
		sfs_conversation_damage(reader->conversation, "a message has no known shape");
}

/* Its blocks are the Agent Client Protocol's. */
static void read_draft(const struct reader *reader, const json_object *blocks)
{
	struct sfs_message draft = { .kind = SFS_UNSENT };

	SFS_JSON_EACH (block, blocks) {
		const json_object *resource = sfs_json_get(block, "resource");

		if (sfs_json_is(block, "type", "text"))
			sfs_buf_add_str(&draft.content, sfs_json_str(block, "text"));
		else if (!sfs_message_attach_encoded(&draft, sfs_json_text(block, "mimeType"),
						     sfs_json_str(block, "data")))
			add_mention(&draft.content, resource ? resource : block,
				    sfs_json_str(block, "type"));
	}
	sfs_append_unless_empty(reader->conversation, &draft);
}

void sfs_zed_read_messages(struct sfs_conversation *conversation, const json_object *thread)
{
	struct reader reader = { .conversation = conversation };

	SFS_JSON_EACH (record, sfs_json_get(thread, "messages")) {
		if (sfs_conversation_ends_peek(conversation))
			return;
		read_message(&reader, record);
	}
	read_draft(&reader, sfs_json_get(thread, "draft_prompt"));
}
