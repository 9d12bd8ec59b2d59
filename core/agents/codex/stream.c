#include "core/agents/codex/stream.h"

#include "core/agents/codex/codex.h"
#include "core/agents/codex/content.h"
#include "core/reader/corrections.h"
#include "core/reader/said.h"

/* The message that ids follow from: the tip, or the nearest above it that an item made. */
static sfs_id anchor(const struct sfs_codex_stream *stream)
{
	return sfs_map_number(&stream->anchors, stream->conversation->tip,
			      stream->conversation->tip);
}

/*
 * Records have no ids, and a reply's content still grows. The parent and the time give the same id
 * however the reading was paced, and in each rollout that shares this history.
 */
static sfs_id next_id(struct sfs_codex_stream *stream)
{
	uint64_t hash = sfs_hash_number(anchor(stream), (uint64_t)stream->time);

	while (!sfs_map_mark(&stream->ids, sfs_id_from_hash(hash)))
		hash = sfs_hash_number(hash, 0);
	return sfs_id_from_hash(hash);
}

static void claim_usage(struct sfs_codex_stream *stream, struct sfs_message *reply)
{
	stream->last_reply_counted |= sfs_codex_usage_claim(&stream->usage, reply);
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
	if (!stream->reply_placed)
		conversation->tip = id;
	stream->reply_placed = true;
	sfs_conversation_get(&stream->reply, conversation, id);
}

/* Adds what only events have. An open reply stays open, or later items would get other ids. */
static void add_due(struct sfs_codex_stream *stream)
{
	struct sfs_conversation *conversation = stream->conversation;
	struct sfs_message result = { 0 };

	if (sfs_conversation_get(&result, conversation, stream->events.failed_result) &&
	    !result.is_error) {
		sfs_result_mark_failed(conversation, &result);
		sfs_conversation_revise(conversation, &result);
	}
	sfs_message_release(&result);
	stream->events.failed_result = 0;
	SFS_EACH (message, &stream->events.due) {
		sfs_codex_stream_flush(stream);

		const sfs_id above = anchor(stream);

		if (message->role == SFS_USER && conversation->meta.subagent)
			message->kind = SFS_INJECTED;
		if (message->role == SFS_ASSISTANT)
			sfs_set_string(&message->model, stream->model);

		const sfs_id id = sfs_conversation_interpose(conversation, message);

		sfs_map_insert(&stream->anchors, id)->number = above;
	}
	sfs_messages_release(&stream->events.due);
}

static void close_reply(struct sfs_codex_stream *stream)
{
	sfs_codex_stream_flush(stream);
	sfs_message_release(&stream->reply);
	stream->reply_placed = false;
}

/* The reply that the next item joins. One reads as reasoning, then text, then calls. */
static struct sfs_message *open_reply(struct sfs_codex_stream *stream, bool out_of_order)
{
	if (out_of_order) {
		close_reply(stream);
		sfs_codex_events_end_reply(&stream->events);
		add_due(stream);
	}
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

	if (sfs_usage_is_empty(&stream->usage.unclaimed))
		return;
	if (stream->reply.id) {
		claim_usage(stream, open_reply(stream, false));
	} else if (sfs_conversation_get(&reply, stream->conversation, stream->last_reply)) {
		claim_usage(stream, &reply);
		sfs_conversation_revise(stream->conversation, &reply);
	}
}

/* A running count comes after its reply or, in early releases, before it. */
static void offer_usage(struct sfs_codex_stream *stream)
{
	if (!stream->last_reply_counted)
		charge_last_reply(stream);
}

static void end_turn(struct sfs_codex_stream *stream)
{
	sfs_codex_usage_settle(&stream->usage);
	charge_last_reply(stream);
}

/* Gives the next message its id and time. */
static void make_way(struct sfs_codex_stream *stream, struct sfs_message *message)
{
	close_reply(stream);
	if (message->role == SFS_USER && !message->kind) {
		end_turn(stream);
		stream->last_reply = 0;
		SFS_PUSH(&stream->turns, stream->conversation->tip);
	}
	message->id = next_id(stream);
	message->time = stream->time;
}

static sfs_id append(struct sfs_codex_stream *stream, struct sfs_message *message)
{
	make_way(stream, message);
	return sfs_conversation_append(stream->conversation, message);
}

static sfs_id append_injected(struct sfs_codex_stream *stream, struct sfs_message *message)
{
	const struct sfs_typed_command command =
		sfs_codex_find_shell_command(sfs_buf_str(&message->content));

	if (!command.words.len || !command.outcome.len)
		return append(stream, message);
	make_way(stream, message);
	return sfs_conversation_append_command(stream->conversation, message, &command);
}

/* Until a subagent has finished a turn of its own, its prompts are its parent's, or its task. */
static void append_prompt(struct sfs_codex_stream *stream, struct sfs_message *prompt)
{
	struct sfs_conversation *conversation = stream->conversation;

	make_way(stream, prompt);
	if (stream->usage.is_subagent && !stream->has_worked && conversation->meta.first_prompt) {
		sfs_conversation_correct(conversation, prompt);
		prompt->kind = SFS_INJECTED;
		sfs_conversation_append(conversation, prompt);
	} else {
		sfs_conversation_append_unwrapped(conversation, prompt, sfs_codex_prompt_wrappers);
	}
}

static void meet_words(struct sfs_codex_stream *stream, enum sfs_role role,
		       const json_object *content, bool starts_turn)
{
	struct sfs_buf words = { 0 };

	sfs_add_paragraph(&words, sfs_json_as_str(content));
	SFS_JSON_EACH (block, content)
		sfs_add_paragraph(&words, sfs_json_str(block, "text"));
	sfs_codex_events_meet_words(&stream->events, role, sfs_buf_str(&words));
	if (starts_turn) {
		sfs_codex_events_end_turn(&stream->events);
		sfs_codex_events_meet_words(&stream->events, role, sfs_buf_str(&words));
	}
	add_due(stream);
	sfs_buf_release(&words);
}

static void read_user(struct sfs_codex_stream *stream, const json_object *content, bool is_injected)
{
	struct sfs_message typed = { 0 };
	struct sfs_message injected = { .kind = SFS_INJECTED };

	if (!sfs_json_is_array(content))
		sfs_codex_add_content(&typed, content);
	SFS_JSON_EACH (block, content) {
		const struct sfs_str text = sfs_json_str(block, "text");
		const bool is_theirs = is_injected || (sfs_is_wrapped(text, sfs_codex.wrappers) &&
						       sfs_hash(0, text) != stream->typed);

		sfs_codex_note_directory(&stream->conversation->meta, text);
		if (!sfs_codex_is_image_frame(text))
			sfs_codex_add_content(is_theirs ? &injected : &typed, block);
	}
	stream->typed = 0;
	meet_words(stream, SFS_USER, content, !sfs_message_is_empty(&typed));
	if (!sfs_message_is_empty(&injected)) {
		stream->doubtful = sfs_hash(0, sfs_buf_str(&injected.content));
		stream->doubtful_id = append_injected(stream, &injected);
	}
	if (!sfs_message_is_empty(&typed))
		append_prompt(stream, &typed);
}

static void read_typed(struct sfs_codex_stream *stream, struct sfs_str text)
{
	struct sfs_message prompt = { 0 };

	stream->typed = sfs_hash(0, text);
	if (stream->typed != stream->doubtful || stream->doubtful_id != anchor(stream) ||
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
		read_user(stream, content, sfs_export_is_marked_injected(item));
	} else if (sfs_json_is(item, "role", "assistant")) {
		meet_words(stream, SFS_ASSISTANT, content, false);
		sfs_codex_add_content(
			open_reply(stream, stream->reply.content.len || stream->reply.calls.count),
			content);
	} else {
		meet_words(stream, SFS_SYSTEM, content, false);
		sfs_codex_add_content(&notice, content);
		if (!sfs_message_is_empty(&notice))
			append(stream, &notice);
	}
}

static void read_reasoning(struct sfs_codex_stream *stream, const json_object *item)
{
	struct sfs_message said = { 0 };

	sfs_codex_add_content(&said, sfs_json_get(item, "summary"));
	sfs_codex_add_content(&said, sfs_json_get(item, "content"));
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
	if (sfs_same(name, "request_user_input"))
		sfs_map_mark(&stream->questions, sfs_key(call_id(item)));
	if (sfs_str_is(kind, "image_generation"))
		sfs_message_attach_encoded(reply, "image/png", sfs_json_str(item, "result"));
	else if (!sfs_str_is(kind, "web_search"))
		sfs_codex_events_meet_call(&stream->events, call_id(item));
	free(name);
}

static void read_output(struct sfs_codex_stream *stream, const json_object *item)
{
	struct sfs_message result = { .role = SFS_TOOL };

	close_reply(stream); /* which tells the conversation the name of the tool */
	sfs_set_string(&result.tool_call_id, call_id(item));
	sfs_codex_read_output(&result, stream->conversation, item);
	if (sfs_codex_events_say_failed(&stream->events, call_id(item)))
		sfs_result_mark_failed(stream->conversation, &result);
	if (sfs_map_find(&stream->questions, sfs_key(call_id(item))))
		sfs_result_find_answers(&result, "user_note: ");
	make_way(stream, &result);
	sfs_codex_events_meet_result(&stream->events, call_id(item), result.id,
				     sfs_buf_str(&result.content));
	sfs_conversation_append(stream->conversation, &result);
}

static void read_item(struct sfs_codex_stream *stream, const json_object *item)
{
	static const char *const left_out[] = { "ghost_snapshot", "compaction",
						"compaction_summary", "context_compaction", NULL };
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
	else if (!sfs_json_get(item, "instructions")) /* the header of a bare rollout */
		sfs_conversation_pass_over(stream->conversation, type, item, left_out);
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
	sfs_codex_usage_settle(&stream->usage);
	claim_usage(stream, &summary);
	append(stream, &summary);
}

static void roll_back(struct sfs_codex_stream *stream, uint64_t turns)
{
	end_turn(stream);
	sfs_codex_events_end_turn(&stream->events);
	add_due(stream);
	close_reply(stream);
	stream->last_reply = 0;
	for (; turns && stream->turns.count; turns--)
		stream->conversation->tip = stream->turns.items[--stream->turns.count];
}

static void read_event(struct sfs_codex_stream *stream, const json_object *event)
{
	const struct sfs_str type = sfs_json_str(event, "type");
	const json_object *item = sfs_json_get(event, "item");

	if (sfs_str_is(type, "task_complete")) {
		end_turn(stream);
		stream->has_worked |= stream->time - stream->usage.spawned > SFS_SECOND;
	} else if (sfs_str_is(type, "user_message")) {
		read_typed(stream, sfs_json_str(event, "message"));
	} else if (sfs_json_is(item, "type", "UserMessage")) {
		SFS_JSON_EACH (block, sfs_json_get(item, "content"))
			if (sfs_json_text(block, "text"))
				read_typed(stream, sfs_json_str(block, "text"));
	}
	if (sfs_str_is(type, "token_count")) {
		sfs_codex_usage_count(&stream->usage, sfs_json_get(event, "info"), stream->time);
		offer_usage(stream);
	} else if (sfs_str_is(type, "thread_rolled_back")) {
		roll_back(stream, sfs_json_amount(event, "num_turns"));
	} else if (sfs_str_is(type, "thread_name_updated")) {
		sfs_set_string(&stream->conversation->meta.title,
			       sfs_json_text(event, "thread_name"));
	} else {
		sfs_codex_events_take(&stream->events, stream->conversation, event, stream->time);
	}
}

static void read_turn_context(struct sfs_codex_stream *stream, const json_object *context)
{
	const struct sfs_model_choice choice = { stream->provider, sfs_json_text(context, "model"),
						 sfs_json_text(context, "effort") };

	close_reply(stream);
	if (!stream->conversation->meta.cwd)
		sfs_set_string(&stream->conversation->meta.cwd, sfs_json_text(context, "cwd"));
	if (choice.model)
		sfs_set_string(&stream->model, choice.model);
	sfs_conversation_choose_model(stream->conversation, choice, stream->time);
}

void sfs_codex_stream_take(struct sfs_codex_stream *stream, struct sfs_str type,
			   const json_object *payload)
{
	static const char *const left_out[] = { "world_state", "retained_context",
						"inter_agent_communication_metadata", NULL };

	if (sfs_str_is(type, "response_item")) {
		read_item(stream, payload);
	} else if (sfs_str_is(type, "event_msg")) {
		read_event(stream, payload);
	} else if (sfs_str_is(type, "turn_context")) {
		read_turn_context(stream, payload);
	} else if (sfs_str_is(type, "compacted")) {
		read_compaction(stream, payload);
	} else if (sfs_str_is(type, "session_meta")) {
		sfs_codex_usage_header(&stream->usage, payload);
		sfs_set_string(&stream->provider, sfs_json_text(payload, "model_provider"));
	} else if (sfs_str_is(type, "token_usage_record")) {
		sfs_codex_usage_record(&stream->usage, payload, stream->time);
	} else if (sfs_str_is(type, "inter_agent_communication")) {
		sfs_codex_events_hold(&stream->events, SFS_SYSTEM, sfs_json_str(payload, "content"),
				      stream->time);
	} else {
		sfs_conversation_pass_over(stream->conversation, type, payload, left_out);
	}
	add_due(stream);
}

void sfs_codex_stream_release(struct sfs_codex_stream *stream)
{
	free(stream->provider);
	free(stream->model);
	sfs_map_release(&stream->ids);
	sfs_map_release(&stream->anchors);
	sfs_map_release(&stream->questions);
	sfs_codex_events_release(&stream->events);
	free(stream->turns.items);
	sfs_message_release(&stream->reply);
	*stream = (struct sfs_codex_stream){ 0 };
}
