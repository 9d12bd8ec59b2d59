#include "core/agents/codex/stream.h"

#include "core/agents/codex/codex.h"
#include "core/message/message_json.h"

/*
 * Records have no ids, and a reply's content still grows. The parent and the time give the same id
 * however the reading was paced, and in each rollout that shares this history.
 */
static sfs_id next_id(struct sfs_codex_stream *stream)
{
	uint64_t hash = sfs_hash_number(stream->conversation->tip, (uint64_t)stream->time);

	while (!sfs_map_mark(&stream->ids, sfs_id_from_hash(hash)))
		hash = sfs_hash_number(hash, 0);
	return sfs_id_from_hash(hash);
}

static void claim_usage(struct sfs_codex_stream *stream, struct sfs_message *reply)
{
	if (sfs_usage_is_empty(&stream->unclaimed))
		return;
	sfs_usage_add(&reply->usage, &stream->unclaimed);
	if (!reply->usage_key)
		reply->usage_key = stream->totals;
	stream->unclaimed = (struct sfs_usage){ 0 };
	stream->last_reply_counted = true;
}

void sfs_codex_stream_flush(struct sfs_codex_stream *stream)
{
	struct sfs_conversation *conversation = stream->conversation;
	const sfs_id id = stream->reply.id;

	if (!stream->reply_changed)
		return;
	stream->reply_changed = false;
	if (sfs_conversation_find(conversation, id))
		sfs_conversation_revise(conversation, &stream->reply);
	else
		sfs_conversation_append(conversation, &stream->reply);
	conversation->tip = id;
	sfs_conversation_get(&stream->reply, conversation, id);
}

static void close_reply(struct sfs_codex_stream *stream)
{
	sfs_codex_stream_flush(stream);
	sfs_message_release(&stream->reply);
}

/* The reply that the next item joins. One reads as reasoning, then text, then calls. */
static struct sfs_message *open_reply(struct sfs_codex_stream *stream, bool out_of_order)
{
	if (out_of_order)
		close_reply(stream);
	if (!stream->reply.id) {
		stream->reply = (struct sfs_message){ .id = next_id(stream),
						      .time = stream->time,
						      .role = SFS_ASSISTANT,
						      .model = sfs_strdup(stream->model) };
		stream->last_reply = stream->reply.id;
		stream->last_reply_counted = false;
		claim_usage(stream, &stream->reply);
	}
	stream->reply_changed = true;
	return &stream->reply;
}

static void charge_last_reply(struct sfs_codex_stream *stream)
{
	struct sfs_message reply = { 0 };

	if (sfs_usage_is_empty(&stream->unclaimed))
		return;
	if (stream->reply.id) {
		claim_usage(stream, open_reply(stream, false));
	} else if (sfs_conversation_get(&reply, stream->conversation, stream->last_reply)) {
		claim_usage(stream, &reply);
		sfs_conversation_revise(stream->conversation, &reply);
	}
}

/* Counts are repeated, and come after their reply or, in early releases, before it. */
static void read_token_count(struct sfs_codex_stream *stream, const json_object *info)
{
	const json_object *total = sfs_json_get(info, "total_token_usage");
	const json_object *last = sfs_json_get(info, "last_token_usage");
	const uint64_t totals = sfs_hash_number(
		sfs_hash_number(stream->thread, sfs_json_amount(total, "input_tokens")),
		sfs_json_amount(total, "output_tokens"));
	struct sfs_usage usage = {
		.input = sfs_json_amount(last, "input_tokens"),
		.output = sfs_json_amount(last, "output_tokens"),
		.cache_read = sfs_json_amount(last, "cached_input_tokens"),
		.cache_write = sfs_json_amount(last, "cache_write_input_tokens"),
		.reasoning = sfs_json_amount(last, "reasoning_output_tokens"),
	};

	if (!last || totals == stream->totals)
		return;
	stream->totals = totals;
	usage.input -= SFS_MIN(usage.input, usage.cache_read + usage.cache_write);
	sfs_usage_add(&stream->unclaimed, &usage);
	if (!stream->last_reply_counted)
		charge_last_reply(stream);
}

static sfs_id append(struct sfs_codex_stream *stream, struct sfs_message *message)
{
	close_reply(stream);
	if (message->role == SFS_USER && !message->kind) {
		charge_last_reply(stream);
		stream->last_reply = 0;
		SFS_PUSH(&stream->turns, stream->conversation->tip);
	}
	message->id = next_id(stream);
	message->time = stream->time;
	return sfs_conversation_append(stream->conversation, message);
}

static void add_content(struct sfs_message *message, const json_object *content)
{
	if (!sfs_json_is_array(content))
		sfs_message_add_blocks(message, content, NULL);
	SFS_JSON_EACH (block, content)
		if (!sfs_json_is(block, "type", "encrypted_content"))
			sfs_message_add_blocks(message, block, NULL);
}

static bool is_image_frame(struct sfs_str text)
{
	return sfs_str_is(text, "</image>") || sfs_str_is(text, "<image>") ||
	       (sfs_str_starts(text, "<image name=") && sfs_str_ends(text, ">") &&
		!sfs_str_contains(text, "\n"));
}

/* The oldest headers name no directory. */
static void note_directory(struct sfs_meta *meta, struct sfs_str text)
{
	static const char tag[] = "<cwd>";
	const char *start = meta->cwd || !text.len ? NULL : strstr(text.data, tag);
	const char *end = start ? strstr(start, "</cwd>") : NULL;

	if (end && sfs_str_starts(text, "<environment_context>"))
		meta->cwd = sfs_strndup(start + strlen(tag), (size_t)(end - start) - strlen(tag));
}

static void read_user(struct sfs_codex_stream *stream, const json_object *content)
{
	struct sfs_message typed = { 0 };
	struct sfs_message injected = { .kind = SFS_INJECTED };

	if (!sfs_json_is_array(content))
		add_content(&typed, content);
	SFS_JSON_EACH (block, content) {
		const struct sfs_str text = sfs_json_str(block, "text");
		const bool is_theirs = sfs_is_wrapped(text, sfs_codex.wrappers) &&
				       sfs_hash(0, text) != stream->typed;

		note_directory(&stream->conversation->meta, text);
		if (!is_image_frame(text))
			add_content(is_theirs ? &injected : &typed, block);
	}
	stream->typed = 0;
	if (!sfs_message_is_empty(&injected)) {
		stream->doubtful = sfs_hash(0, sfs_buf_str(&injected.content));
		stream->doubtful_id = append(stream, &injected);
	}
	if (!sfs_message_is_empty(&typed))
		append(stream, &typed);
}

static void read_typed(struct sfs_codex_stream *stream, struct sfs_str text)
{
	struct sfs_message prompt = { 0 };

	stream->typed = sfs_hash(0, text);
	if (stream->typed != stream->doubtful || stream->doubtful_id != stream->conversation->tip ||
	    !sfs_conversation_get(&prompt, stream->conversation, stream->doubtful_id))
		return;
	prompt.kind = SFS_PLAIN;
	stream->doubtful = 0;
	stream->last_reply = 0;
	SFS_PUSH(&stream->turns, prompt.parent);
	sfs_conversation_revise(stream->conversation, &prompt);
}

static void read_message(struct sfs_codex_stream *stream, const json_object *item)
{
	const json_object *content = sfs_json_get(item, "content");
	struct sfs_message notice = { .role = SFS_SYSTEM, .kind = SFS_INJECTED };

	if (!content) {
		sfs_conversation_damage(stream->conversation, "a message has no content");
	} else if (sfs_json_is(item, "role", "user")) {
		read_user(stream, content);
	} else if (sfs_json_is(item, "role", "assistant")) {
		add_content(
			open_reply(stream, stream->reply.content.len || stream->reply.calls.count),
			content);
	} else {
		add_content(&notice, content);
		if (!sfs_message_is_empty(&notice))
			append(stream, &notice);
	}
}

static void read_reasoning(struct sfs_codex_stream *stream, const json_object *item)
{
	struct sfs_message said = { 0 };

	add_content(&said, sfs_json_get(item, "summary"));
	add_content(&said, sfs_json_get(item, "content"));
	if (said.content.len)
		sfs_add_paragraph(
			&open_reply(stream, stream->reply.content.len || stream->reply.calls.count)
				 ->reasoning,
			sfs_buf_str(&said.content));
	sfs_message_release(&said);
}

static const char *call_id(const json_object *item)
{
	return sfs_json_text(item, sfs_json_text(item, "call_id") ? "call_id" : "id");
}

static void read_call(struct sfs_codex_stream *stream, struct sfs_str kind, const json_object *item)
{
	static const char *const keys[] = { "arguments", "input", "action", "revised_prompt" };
	struct sfs_message *reply = open_reply(stream, false);
	const json_object *arguments = NULL;
	char *name = sfs_json_text(item, "name") ? sfs_strdup(sfs_json_text(item, "name"))
						 : sfs_strndup(kind.data, kind.len);

	for (size_t i = 0; i < SFS_COUNT(keys) && !arguments; i++)
		arguments = sfs_json_get(item, keys[i]);
	sfs_message_add_call(reply, call_id(item), name, arguments);
	if (sfs_str_is(kind, "image_generation"))
		sfs_message_attach_encoded(reply, "image/png", sfs_json_str(item, "result"));
	free(name);
}

/* There is no flag for failure, but a command's output has a heading with its exit code. */
static bool reports_failure(struct sfs_str text)
{
	enum {
		HEADING_LINES = 5
	};
	struct sfs_str line;

	for (int i = 0; i < HEADING_LINES && sfs_str_split(&text, '\n', &line); i++) {
		if (sfs_str_take(&line, "Exit code: ") ||
		    sfs_str_take(&line, "Process exited with code "))
			return !sfs_str_is(line, "0");
		if (sfs_str_is(line, "Output:"))
			break;
	}
	return false;
}

static void read_output(struct sfs_codex_stream *stream, const json_object *item)
{
	const json_object *output =
		sfs_json_get(item, sfs_json_get(item, "tools") ? "tools" : "output");
	struct sfs_message result = { .role = SFS_TOOL };
	json_object *wrapper = NULL;

	if (sfs_str_starts(sfs_json_as_str(output), "{") &&
	    !sfs_json_parse(&wrapper, sfs_json_as_str(output)) &&
	    sfs_json_text(wrapper, "output") && sfs_json_get(wrapper, "metadata") &&
	    json_object_object_length(wrapper) == 2) {
		output = sfs_json_get(wrapper, "output");
		result.is_error = sfs_json_int(sfs_json_get(wrapper, "metadata"), "exit_code") != 0;
	} else {
		result.is_error = reports_failure(sfs_json_as_str(output));
	}
	add_content(&result, output);
	sfs_set_string(&result.tool_call_id, call_id(item));
	append(stream, &result);
	json_object_put(wrapper);
}

static void read_item(struct sfs_codex_stream *stream, const json_object *item)
{
	struct sfs_str type = sfs_json_str(item, "type");

	if (sfs_str_is(type, "message") || sfs_str_is(type, "agent_message") ||
	    (!type.len && sfs_json_text(item, "role")))
		read_message(stream, item);
	else if (sfs_str_is(type, "reasoning"))
		read_reasoning(stream, item);
	else if (sfs_str_take_end(&type, "_call"))
		read_call(stream, type, item);
	else if (sfs_str_ends(type, "_output"))
		read_output(stream, item);
}

static void read_compaction(struct sfs_codex_stream *stream, const json_object *payload)
{
	struct sfs_message summary = { .kind = SFS_COMPACTION };

	close_reply(stream);
	sfs_add_paragraph(&summary.content, sfs_json_str(payload, "message"));
	summary.retains = (uint32_t)sfs_json_amount(sfs_json_get(payload, "sesfs"), "keeps");
	if (!summary.content.len) {
		/* A summary that nobody else can read cannot stand in for anything. */
		sfs_buf_puts(&summary.content,
			     "Codex compacted the conversation here. Its summary is encrypted.");
		summary.retains = UINT32_MAX;
	}
	summary.retains =
		SFS_MIN(summary.retains, sfs_conversation_count_after(stream->conversation, 0));
	claim_usage(stream, &summary);
	append(stream, &summary);
}

static void roll_back(struct sfs_codex_stream *stream, uint64_t turns)
{
	charge_last_reply(stream);
	close_reply(stream);
	stream->last_reply = 0;
	for (; turns && stream->turns.count; turns--)
		stream->conversation->tip = stream->turns.items[--stream->turns.count];
}

static void read_event(struct sfs_codex_stream *stream, const json_object *event)
{
	const struct sfs_str type = sfs_json_str(event, "type");
	const json_object *item = sfs_json_get(event, "item");

	if (sfs_str_is(type, "token_count")) {
		read_token_count(stream, sfs_json_get(event, "info"));
	} else if (sfs_str_is(type, "task_complete")) {
		charge_last_reply(stream);
	} else if (sfs_str_is(type, "thread_rolled_back")) {
		roll_back(stream, sfs_json_amount(event, "num_turns"));
	} else if (sfs_str_is(type, "thread_name_updated")) {
		sfs_set_string(&stream->conversation->meta.title,
			       sfs_json_text(event, "thread_name"));
	} else if (sfs_str_is(type, "user_message")) {
		read_typed(stream, sfs_json_str(event, "message"));
	} else if (sfs_json_is(item, "type", "UserMessage")) {
		SFS_JSON_EACH (block, sfs_json_get(item, "content"))
			if (sfs_json_text(block, "text"))
				read_typed(stream, sfs_json_str(block, "text"));
	}
}

static void read_turn_context(struct sfs_codex_stream *stream, const json_object *context)
{
	const struct sfs_model_choice choice = { stream->provider, sfs_json_text(context, "model"),
						 sfs_json_text(context, "effort") };

	close_reply(stream);
	if (choice.model)
		sfs_set_string(&stream->model, choice.model);
	sfs_conversation_choose_model(stream->conversation, choice, stream->time);
}

void sfs_codex_stream_take(struct sfs_codex_stream *stream, struct sfs_str type,
			   const json_object *payload)
{
	if (sfs_str_is(type, "response_item")) {
		read_item(stream, payload);
	} else if (sfs_str_is(type, "event_msg")) {
		read_event(stream, payload);
	} else if (sfs_str_is(type, "turn_context")) {
		read_turn_context(stream, payload);
	} else if (sfs_str_is(type, "compacted")) {
		read_compaction(stream, payload);
	} else if (sfs_str_is(type, "session_meta")) {
		stream->thread = sfs_hash(0, sfs_json_str(payload, "id"));
		sfs_set_string(&stream->provider, sfs_json_text(payload, "model_provider"));
	}
}

void sfs_codex_stream_release(struct sfs_codex_stream *stream)
{
	free(stream->provider);
	free(stream->model);
	sfs_map_release(&stream->ids);
	free(stream->turns.items);
	sfs_message_release(&stream->reply);
	*stream = (struct sfs_codex_stream){ 0 };
}
