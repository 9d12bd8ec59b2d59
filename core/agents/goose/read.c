#include "core/agents/goose/goose.h"

#include "core/reader/rows.h"

/* One of goose's messages, which makes several of ours. */
struct builder {
	struct sfs_conversation *conversation;
	struct sfs_message words;
	struct sfs_messages others; /* results, notices and answers, which come first */
};

static bool is_for(const json_object *block, const char *listener)
{
	const json_object *audience = sfs_json_get(sfs_json_get(block, "annotations"), "audience");

	SFS_JSON_EACH (member, audience)
		if (sfs_same(sfs_json_as_text(member), listener))
			return true;
	return !sfs_json_count(audience);
}

/* Text, or a file in one of the Model Context Protocol's shapes. False for anything else. */
static bool add_content(struct sfs_message *message, const json_object *block)
{
	const json_object *holder =
		sfs_json_is(block, "type", "resource") ? sfs_json_get(block, "resource") : block;
	const struct sfs_str data = sfs_json_str(holder, holder == block ? "data" : "blob");

	if (sfs_json_text(holder, "text") &&
	    (holder != block || sfs_json_is(block, "type", "text")))
		sfs_add_paragraph(&message->content, sfs_json_str(holder, "text"));
	else if (!data.len || !sfs_json_text(holder, "mimeType"))
		return false;
	else if (!sfs_message_attach_encoded(message, sfs_json_text(holder, "mimeType"), data))
		sfs_add_paragraph(&message->content, SFS_STR("[file: its data cannot be decoded]"));
	return true;
}

/* A call that goose could not parse has only the complaint, and its result still names it. */
static void add_call(struct sfs_message *reply, const json_object *block)
{
	const json_object *call = sfs_json_get(block, "toolCall");
	const json_object *value = sfs_json_get(call, "value");

	sfs_message_add_call(
		reply, sfs_json_text(block, "id"), value ? sfs_json_text(value, "name") : "invalid",
		value ? sfs_json_get(value, "arguments") : sfs_json_get(call, "error"));
}

static void add_result(struct builder *builder, const json_object *block)
{
	const json_object *outcome = sfs_json_get(block, "toolResult");
	const json_object *value = sfs_json_get(outcome, "value");
	const json_object *items =
		sfs_json_is_array(value) ? value : sfs_json_get(value, "content");
	struct sfs_message *result = sfs_messages_add(&builder->others);
	bool has_own_items = false; /* for the model; those for the screen then say the same */

	result->role = SFS_TOOL;
	result->is_error =
		sfs_json_is(outcome, "status", "error") || sfs_json_flag(value, "isError");
	sfs_set_string(&result->tool_call_id, sfs_json_text(block, "id"));
	sfs_add_paragraph(&result->content, sfs_json_str(outcome, "error"));
	SFS_JSON_EACH (item, items)
		has_own_items |= is_for(item, "assistant");
	SFS_JSON_EACH (item, items)
		if ((!has_own_items || is_for(item, "assistant")) && !add_content(result, item))
			sfs_conversation_pass_over(builder->conversation,
						   sfs_json_str(item, "type"), item, NULL);
}

static void add_injected(struct builder *builder, enum sfs_role role, struct sfs_str text)
{
	struct sfs_message message = { .role = role, .kind = SFS_INJECTED };

	sfs_add_paragraph(&message.content, text);
	if (text.len)
		*sfs_messages_add(&builder->others) = message;
}

/* An extension's question, or the form that the person filled in for it. */
static void add_action(struct builder *builder, const json_object *action)
{
	struct sfs_message answer = { 0 };

	add_injected(builder, SFS_SYSTEM, sfs_json_str(action, "message"));
	SFS_JSON_MEMBERS (field, sfs_json_get(action, "user_data"))
		sfs_add_paragraph(&answer.content,
				  sfs_str(json_object_get_string(sfs_json_value(field))));
	if (answer.content.len)
		*sfs_messages_add(&builder->others) = answer;
}

static void add_block(struct builder *builder, const json_object *block)
{
	static const char *const left_out[] = { "redactedThinking", "toolConfirmationRequest",
						"conversationCompacted", NULL };
	const struct sfs_str type = sfs_json_str(block, "type");
	struct sfs_message *words = &builder->words;

	if (sfs_str_is(type, "thinking") || sfs_str_is(type, "reasoning")) {
		sfs_add_paragraph(&words->reasoning, sfs_json_str(block, "thinking"));
		sfs_add_paragraph(&words->reasoning, sfs_json_str(block, "text"));
	} else if (sfs_str_is(type, "toolRequest") || sfs_str_is(type, "frontendToolRequest")) {
		add_call(words, block);
	} else if (sfs_str_is(type, "toolResponse")) {
		add_result(builder, block);
	} else if (sfs_str_is(type, "systemNotification")) {
		add_injected(builder, SFS_SYSTEM, sfs_json_str(block, "msg"));
	} else if (sfs_str_is(type, "actionRequired")) {
		add_action(builder, sfs_json_get(block, "data"));
	} else if (sfs_str_is(type, "error")) {
		sfs_add_paragraph(&words->content, sfs_json_str(block, "message"));
		words->is_error = true;
	} else if (sfs_str_is(type, "text") && words->role == SFS_USER && !is_for(block, "user")) {
		add_injected(builder, SFS_USER, sfs_json_str(block, "text"));
	} else if (!add_content(words, block)) {
		sfs_conversation_pass_over(builder->conversation, type, block, left_out);
	}
}

static void read_metadata(struct sfs_message *message, const json_object *metadata)
{
	const json_object *visible = sfs_json_get(metadata, "userVisible");
	const json_object *inference = sfs_json_get(metadata, "inference");
	const json_object *usage = sfs_json_get(metadata, "usage");
	const char *model = sfs_json_text(inference, "resolvedModel");

	if (visible && !json_object_get_boolean(visible))
		message->kind = SFS_INJECTED;
	sfs_set_string(&message->model, model ? model : sfs_json_text(inference, "requestedModel"));
	message->usage = sfs_usage_less_cached(
		(struct sfs_usage){ .input = sfs_json_amount(usage, "inputTokens"),
				    .output = sfs_json_amount(usage, "outputTokens"),
				    .cache_read = sfs_json_amount(usage, "cacheReadTokens"),
				    .cache_write = sfs_json_amount(usage, "cacheWriteTokens"),
				    .cost = sfs_json_number(usage, "cost") });
	message->usage_key = sfs_usage_key_at(message->time, &message->usage);
}

static uint64_t hash_words(const struct sfs_message *message)
{
	return sfs_hash(0, sfs_buf_str(&message->content));
}

static bool is_hidden(const struct sfs_message *message, enum sfs_role role)
{
	return message->role == role && message->kind == SFS_INJECTED;
}

/* A compaction is the summary, a note to the model about it, and often a copy of the last prompt.
 */
static bool is_summary(const struct sfs_messages *list, size_t index)
{
	if (index + 1 >= list->count || !is_hidden(&list->items[index], SFS_USER) ||
	    !is_hidden(&list->items[index + 1], SFS_ASSISTANT))
		return false;

	const struct sfs_str note = sfs_buf_str(&list->items[index + 1].content);

	return sfs_str_starts(note, "Your context was compacted") ||
	       sfs_str_starts(note, "The previous message ");
}

/* What could be that copy, or NULL. A compaction that the person asked for makes none. */
static struct sfs_message *after_note(const struct sfs_messages *list, size_t summary)
{
	const struct sfs_str note = sfs_buf_str(&list->items[summary + 1].content);

	return summary + 2 < list->count && list->items[summary + 2].role == SFS_USER &&
			       !sfs_str_contains(note, "user's request")
		       ? &list->items[summary + 2]
		       : NULL;
}

/* Where goose shows the copy, it hides the prompt itself. */
static void reveal_copied_prompt(struct sfs_messages *list)
{
	const size_t summary = list->count - 3;
	const struct sfs_message *copy =
		list->count > 3 && is_summary(list, summary) ? after_note(list, summary) : NULL;

	for (size_t i = summary; copy && copy->kind == SFS_PLAIN && i--;) {
		if (is_hidden(&list->items[i], SFS_USER) &&
		    hash_words(&list->items[i]) == hash_words(copy)) {
			list->items[i].kind = SFS_PLAIN;
			return;
		}
	}
}

/* A prompt that awaits its answer is retained in place of its copy. */
static void mark_summary(struct sfs_goose_reader *reader, struct sfs_conversation *conversation,
			 size_t index)
{
	struct sfs_message *summary = &reader->pending.items[index];
	struct sfs_message *copy = after_note(&reader->pending, index);

	summary->kind = SFS_COMPACTION;
	if (!copy || !reader->prompt || hash_words(copy) != reader->prompt_words)
		return;
	copy->kind = SFS_INJECTED;
	if (!reader->is_answered) {
		summary->retains =
			sfs_conversation_span(conversation, reader->prompt, conversation->tip);
		sfs_message_release(copy);
	}
}

void sfs_goose_flush(void *state, struct sfs_conversation *conversation)
{
	struct sfs_goose_reader *reader = state;

	reveal_copied_prompt(&reader->pending);
	for (size_t i = 0; i < reader->pending.count; i++) {
		struct sfs_message *message = &reader->pending.items[i];

		if (is_summary(&reader->pending, i))
			mark_summary(reader, conversation, i);
		if (message->role != SFS_TOOL && sfs_message_is_empty(message) &&
		    sfs_usage_is_empty(&message->usage))
			continue;

		const bool is_prompt = sfs_is_prompt(message->role, message->kind);

		if (message->kind == SFS_PLAIN)
			reader->is_answered = !is_prompt;
		if (is_prompt)
			reader->prompt_words = hash_words(message);
		sfs_conversation_append_unwrapped(conversation, message, sfs_goose.wrappers);
		if (is_prompt)
			reader->prompt = conversation->tip;
	}
	sfs_messages_release(&reader->pending);
}

void sfs_goose_read_message(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct sfs_goose_reader *reader = state;
	const bool is_row = sfs_json_get(record, "session_id");

	/* A row's own number changes with each compaction. */
	const struct sfs_str id = sfs_json_str(record, is_row ? "message_id" : "id");
	const sfs_time time = sfs_json_time(record, is_row ? "created_timestamp" : "created");
	struct builder builder = { conversation, { .id = sfs_native_id(id, 0), .time = time } };
	unsigned index = 0;

	if (!sfs_row_role(&builder.words.role, conversation, record))
		return;

	json_object *metadata = sfs_row_json(
		conversation, record, is_row ? "metadata_json" : "metadata", json_type_object);
	json_object *blocks = sfs_row_json(conversation, record,
					   is_row ? "content_json" : "content", json_type_array);

	read_metadata(&builder.words, metadata);
	SFS_JSON_EACH (block, blocks)
		add_block(&builder, block);
	SFS_EACH (other, &builder.others) {
		other->id = sfs_native_id(id, ++index);
		other->time = time;
		*sfs_messages_add(&reader->pending) = *other;
	}
	free(builder.others.items);
	*sfs_messages_add(&reader->pending) = builder.words;
	if (builder.words.kind != SFS_INJECTED)
		sfs_goose_flush(reader, conversation);
	json_object_put(blocks);
	json_object_put(metadata);
}
