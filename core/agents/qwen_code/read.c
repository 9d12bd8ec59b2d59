/*
 * Every record is a link in the chain, though most `system` ones show nothing. Only a message or a
 * rewind moves the tip, since another process can append a title under any record.
 */
#include "core/agents/qwen_code/qwen_code.h"

#include "core/agents/gemini_cli/parts.h"
#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/pieces.h"
#include "core/reader/records.h"

#define REFERENCED_FILES "--- Content from referenced files ---"
#define MID_TURN_PREFIX "\n[User message received during tool execution]: "

/* An expansion follows its command at once. If a hook stops it, the next prompt is a person's. */
#define EXPANSION_DELAY_MAX (5 * SFS_SECOND)

/* Copies of what other records say, and the agent's own bookkeeping. */
static const char *const left_out[] = { "ui_telemetry",
					"at_command",
					"attribution_snapshot",
					"file_history_snapshot",
					"user_text_elements",
					"turn_result",
					"background_task_completed",
					"branch_checkpoint",
					"agent_bootstrap",
					"session_artifact_event",
					"session_artifact_snapshot",
					"session_sources_snapshot",
					NULL };

struct reader {
	struct sfs_map starts;	/* entry_key() to the first message made of that entry */
	sfs_time expansion_due; /* until when a prompt is what the last command expanded to */
};

/* A record, and where its messages go. */
struct place {
	struct reader *reader;
	struct sfs_conversation *conversation;
	const json_object *record, *payload;
	struct sfs_str uuid;
	sfs_time time;
};

/* Tells an entry of a compressed history again: by its first call, or else its first text. */
static uint64_t entry_key(const json_object *entry)
{
	struct sfs_str text = { 0 };

	SFS_JSON_EACH (part, sfs_json_get(entry, "parts")) {
		const json_object *call = sfs_json_get(part, "functionCall");

		if (call)
			return sfs_hash(sfs_key("call"), sfs_json_str(call, "id"));
		if (!text.len && !sfs_json_flag(part, "thought"))
			text = sfs_json_str(part, "text");
	}
	return text.len ? sfs_hash(0, text) : 0;
}

static void note_start(const struct place *place, const json_object *entry)
{
	const uint64_t key = entry_key(entry);

	if (key)
		sfs_map_insert(&place->reader->starts, key)->number = place->conversation->tip;
}

static void append_text(const struct place *place, struct sfs_message message, struct sfs_str text)
{
	if (!text.len)
		return;
	message.id = sfs_native_id(place->uuid, 0);
	message.time = place->time;
	sfs_add_paragraph(&message.content, text);
	sfs_conversation_append(place->conversation, &message);
}

static bool is_from_person(const json_object *record)
{
	return (!sfs_json_get(record, "provenance") ||
		sfs_json_is(record, "provenance", "real_user")) &&
	       (!sfs_json_get(record, "subtype") ||
		sfs_json_is(record, "subtype", "mid_turn_user_message") ||
		sfs_json_is(record, "subtype", "realtime_message"));
}

/* If the model was sent something other than the words typed, that is context. */
static void restore_typed(struct sfs_prompt *prompt, struct sfs_str typed)
{
	struct sfs_buf *sent = &prompt->message.content;

	if (prompt->message.kind || !typed.len ||
	    sfs_str_equal(sfs_str_trim(typed), sfs_str_trim(sfs_buf_str(sent))))
		return;
	sfs_add_paragraph(&prompt->context, sfs_buf_str(sent));
	sfs_buf_clear(sent);
	sfs_buf_add_str(sent, typed);
}

static void read_prompt(const struct place *place, const json_object *entry)
{
	struct sfs_prompt prompt = sfs_prompt_new(
		place->conversation,
		is_from_person(place->record) && place->time >= place->reader->expansion_due);
	bool is_in_files = false;

	place->reader->expansion_due = 0;
	SFS_JSON_EACH (part, sfs_json_get(entry, "parts")) {
		const json_object *media = sfs_json_get(part, "inlineData");
		struct sfs_str text = sfs_json_str(part, "text");

		sfs_str_take(&text, MID_TURN_PREFIX);
		is_in_files |= sfs_str_is(sfs_str_trim(text), REFERENCED_FILES);
		if (text.data && is_in_files)
			sfs_buf_add_str(&prompt.context, text);
		else if (text.data)
			sfs_prompt_add(&prompt, text, sfs_qwen_code.wrappers);
		else if (!sfs_message_attach_encoded(&prompt.message,
						     sfs_json_text(media, "mimeType"),
						     sfs_json_str(media, "data")))
			sfs_message_add_blocks(&prompt.message, part, NULL);
	}
	restore_typed(&prompt, sfs_json_str(place->payload, "displayText"));
	prompt.message.id = sfs_native_id(place->uuid, 0);
	prompt.message.time = place->time;
	sfs_prompt_append(place->conversation, &prompt);
}

/* Gemini's API counts thoughts beside the reply, and OpenAI's within it. The total tells which. */
static struct sfs_usage usage_of(const json_object *counts)
{
	const uint64_t input = sfs_json_amount(counts, "promptTokenCount");
	const uint64_t cached = SFS_MIN(sfs_json_amount(counts, "cachedContentTokenCount"), input);
	const uint64_t total = SFS_MAX(sfs_json_amount(counts, "totalTokenCount"), input);
	const uint64_t reply = sfs_json_amount(counts, "candidatesTokenCount");
	const uint64_t thoughts = sfs_json_amount(counts, "thoughtsTokenCount");

	return (struct sfs_usage){ .input = input - cached,
				   .cache_read = cached,
				   .output = total - input == reply + thoughts ? reply + thoughts
									       : reply,
				   .reasoning = thoughts };
}

/* Empties the lists of `piece`. */
static void join_piece(struct sfs_message *reply, struct sfs_message *piece)
{
	sfs_add_paragraph(&reply->reasoning, sfs_buf_str(&piece->reasoning));
	sfs_add_paragraph(&reply->content, sfs_buf_str(&piece->content));
	SFS_EACH (call, &piece->calls)
		SFS_PUSH(&reply->calls, *call);
	SFS_EACH (attachment, &piece->attachments)
		SFS_PUSH(&reply->attachments, *attachment);
	piece->calls.count = piece->attachments.count = 0;
	if (piece->unknown_block)
		sfs_set_string(&reply->unknown_block, piece->unknown_block);
}

static void read_reply(const struct place *place, json_object *entry)
{
	const json_object *counts = sfs_json_get(place->record, "usageMetadata");
	const struct sfs_str original =
		sfs_json_str(sfs_json_get(place->record, "forkedFrom"), "messageUuid");
	struct sfs_messages pieces = { 0 };
	struct sfs_message reply = { 0 };

	sfs_json_set_text(entry, "role", "model");
	sfs_gemini_cli_convert(&pieces, entry, "gemini");
	sfs_reply_open(&reply, place->conversation, sfs_native_id(place->uuid, 0));
	join_piece(&reply, pieces.items);
	if (!reply.time)
		reply.time = place->time;
	if (!reply.model)
		sfs_set_string(&reply.model, sfs_json_text(place->record, "model"));
	if (counts) {
		reply.usage = usage_of(counts);
		reply.usage_key = sfs_hash(0, original.len ? original : place->uuid);
	}
	sfs_reply_store(place->conversation, &reply);
	sfs_messages_release(&pieces);
}

/* Each answer is a line of "**HEADER**: ANSWER", and an answer can have further lines. */
static void find_answers(struct sfs_message *result)
{
	struct sfs_str rest = sfs_buf_str(&result->content);

	if (!sfs_str_take(&rest, "User has provided the following answers:\n\n") ||
	    !sfs_str_starts(rest, "**"))
		return;
	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);) {
		const struct sfs_str header = sfs_str_between(line, "**", "**: ");

		if (sfs_str_starts(line, "**") && header.data)
			line = sfs_str_skip(line, header.len + strlen("****: "));
		sfs_buf_puts(&result->said, result->said.len ? "\n" : "");
		sfs_buf_add_str(&result->said, line);
	}
}

/* Text that rides with the results, as a reminder does, follows them. */
static void read_results(const struct place *place, json_object *entry)
{
	const json_object *outcome = sfs_json_get(place->record, "toolCallResult");
	const bool failed =
		sfs_json_text(outcome, "status") && !sfs_json_is(outcome, "status", "success");
	struct sfs_messages messages = { 0 };

	sfs_json_set_text(entry, "role", "user");
	sfs_gemini_cli_convert(&messages, entry, "gemini");
	for (size_t i = 1; i <= messages.count; i++) {
		struct sfs_message *message = &messages.items[i % messages.count];

		if (message->role == SFS_TOOL) {
			message->is_error |= failed;
			find_answers(message);
			sfs_gemini_cli_read_evidence(message,
						     sfs_json_get(outcome, "resultDisplay"));
		} else if (sfs_message_is_empty(message)) {
			continue;
		} else {
			message->kind = SFS_INJECTED;
		}
		message->id = sfs_native_id(place->uuid, (unsigned)i - 1);
		message->time = place->time;
		sfs_conversation_append(place->conversation, message);
	}
	sfs_messages_release(&messages);
}

static void read_command(const struct place *place)
{
	struct sfs_buf output = { 0 };

	if (sfs_json_is(place->payload, "phase", "invocation")) {
		append_text(place, (struct sfs_message){ 0 },
			    sfs_json_str(place->payload, "rawCommand"));
		place->reader->expansion_due = sfs_json_flag(place->payload, "sentToModel")
						       ? place->time + EXPANSION_DELAY_MAX
						       : 0;
	}
	SFS_JSON_EACH (item, sfs_json_get(place->payload, "outputHistoryItems"))
		sfs_add_paragraph(&output, sfs_json_str(item, "text"));
	append_text(place, (struct sfs_message){ .role = SFS_SYSTEM, .kind = SFS_INJECTED },
		    sfs_buf_str(&output));
	sfs_buf_release(&output);
}

/*
 * The record holds the whole new context: a summary, and then perhaps the latest messages again. A
 * fast compression only trims old results, so its history starts as the context did before.
 */
static void read_compression(const struct place *place)
{
	const json_object *history = sfs_json_get(place->payload, "compressedHistory");
	const json_object *first = sfs_json_at(history, 0);
	const struct sfs_str opening =
		sfs_json_str(sfs_json_at(sfs_json_get(first, "parts"), 0), "text");
	struct sfs_conversation *conversation = place->conversation;
	const struct sfs_map *starts = &place->reader->starts;
	struct sfs_message summary = { .kind = SFS_COMPACTION };

	if (!sfs_json_count(history) && sfs_json_is_array(history))
		sfs_append_clearing(conversation, sfs_native_id(place->uuid, 0), place->time);
	if (!opening.len || sfs_is_wrapped(opening, sfs_qwen_code.wrappers) ||
	    sfs_conversation_span(conversation, sfs_map_number(starts, entry_key(first), 0),
				  conversation->tip))
		return;
	for (size_t i = 1; i < sfs_json_count(history) && !summary.retains; i++)
		summary.retains = sfs_conversation_span(
			conversation, sfs_map_number(starts, entry_key(sfs_json_at(history, i)), 0),
			conversation->tip);
	append_text(place, summary, opening);
	note_start(place, first);
}

static void read_system(const struct place *place, struct sfs_str subtype)
{
	struct sfs_meta *meta = &place->conversation->meta;

	if (sfs_str_is(subtype, "slash_command"))
		read_command(place);
	else if (sfs_str_is(subtype, "chat_compression"))
		read_compression(place);
	else if (sfs_str_is(subtype, "custom_title"))
		sfs_set_string(&meta->title, sfs_json_text(place->payload, "customTitle"));
	else if (sfs_str_is(subtype, "parent_session"))
		sfs_set_string(&meta->parent, sfs_json_text(place->payload, "parentSessionId"));
	else if (!sfs_str_is(subtype, "agent_launch_prompt"))
		sfs_conversation_pass_over(place->conversation, subtype, place->payload, left_out);
	else if (!meta->first_prompt)
		append_text(place, (struct sfs_message){ 0 },
			    sfs_json_str(place->payload, "displayText"));
}

/* An agent's own id is made from its call's, which two sessions can share. */
static void set_subagent_id(char **id, const char *session, const char *agent)
{
	if (!session || !agent)
		return;
	free(*id);
	*id = sfs_sprintf("%s-%s", session, agent);
}

static void read_context(const struct place *place)
{
	struct sfs_meta *meta = &place->conversation->meta;
	const json_object *fork = sfs_json_get(place->record, "forkedFrom");
	const char *session = sfs_json_text(place->record, "sessionId");
	const char *branch = sfs_json_text(place->record, "gitBranch");

	if (!meta->cwd)
		sfs_set_string(&meta->cwd, sfs_json_text(place->record, "cwd"));
	if (branch && !sfs_same(branch, meta->git_branch))
		sfs_set_string(&meta->git_branch, branch);
	if (meta->subagent && !meta->parent) { /* the path of a lone file says neither */
		set_subagent_id(&meta->id, session, sfs_json_text(place->record, "agentId"));
		sfs_set_string(&meta->parent, session);
	}
	sfs_export_read_origin(meta, place->record);
	if (meta->subagent || !sfs_json_text(fork, "sessionId"))
		return;
	sfs_set_string(&meta->parent, sfs_json_text(fork, "sessionId"));
	if (place->conversation->tip == sfs_native_id(place->uuid, 0))
		sfs_set_string(
			&meta->forked_from,
			sfs_id_text(sfs_native_id(sfs_json_str(fork, "messageUuid"), 0)).text);
}

static void read_content(const struct place *place, struct sfs_str type)
{
	json_object *entry = sfs_json_get(place->record, "message");
	const bool is_reply = sfs_str_is(type, "assistant");

	if (sfs_str_is(type, "system")) {
		read_system(place, sfs_json_str(place->record, "subtype"));
	} else if (!is_reply && !sfs_str_is(type, "user") && !sfs_str_is(type, "tool_result")) {
		sfs_conversation_pass_over(place->conversation, type, place->record, NULL);
	} else if (!sfs_json_is_array(sfs_json_get(entry, "parts"))) {
		if (entry || !is_reply) /* a reply with nothing in it is recorded for its usage */
			sfs_conversation_damage(place->conversation, "a message has no parts");
	} else if (sfs_str_is(type, "tool_result")) {
		read_results(place, entry);
	} else {
		if (is_reply)
			read_reply(place, entry);
		else
			read_prompt(place, entry);
		note_start(place, entry);
	}
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	const struct place place = { state,
				     conversation,
				     record,
				     sfs_json_get(record, "systemPayload"),
				     sfs_json_str(record, "uuid"),
				     sfs_json_time(record, "timestamp") };
	const sfs_id tip = conversation->tip;
	sfs_id parent;

	if (!place.uuid.len) {
		sfs_conversation_damage(conversation, "a record has no uuid");
		return;
	}
	/* A uuid that comes again goes on from its first record. */
	if (!sfs_conversation_linked(conversation, place.uuid, &parent))
		parent = sfs_conversation_follow(conversation, sfs_json_str(record, "parentUuid"));
	conversation->tip = parent;
	read_content(&place, sfs_json_str(record, "type"));
	read_context(&place);
	sfs_conversation_link(conversation, place.uuid, conversation->tip);
	if (conversation->tip == parent && !sfs_json_is(record, "subtype", "rewind"))
		conversation->tip = tip;
}

static void release_reader(void *state)
{
	sfs_map_release(&((struct reader *)state)->starts);
}

static void read_subagent_details(struct sfs_conversation *conversation, const char *path)
{
	json_object *details = sfs_flat_load_details(conversation, path, "%.meta.json");

	if (details)
		sfs_set_string(&conversation->meta.title, sfs_json_text(details, "description"));
	set_subagent_id(&conversation->meta.parent, sfs_json_text(details, "parentSessionId"),
			sfs_json_text(details, "parentAgentId"));
	json_object_put(details);
}

static char *id_from_path(const char *path, bool is_subagent)
{
	char *stem = sfs_path_stem(path);
	char *dir = sfs_path_parent(path);
	char *id = sfs_strdup(stem);

	if (is_subagent)
		set_subagent_id(&id, sfs_path_name(dir), stem + strlen("agent-"));
	free(dir);
	free(stem);
	return id;
}

int sfs_qwen_code_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader records = {
		.state_size = sizeof(struct reader),
		.record = read_record,
		.release = release_reader,
		.title_marks = { "custom_title" },
	};
	struct sfs_meta *meta = &conversation->meta;

	meta->subagent = sfs_str_starts(sfs_str(sfs_path_name(source->path)), "agent-");
	meta->hidden = sfs_qwen_code_is_archived(source->path);
	if (!meta->id)
		meta->id = id_from_path(source->path, meta->subagent);
	if (meta->subagent)
		read_subagent_details(conversation, source->path);
	return sfs_records_follow(conversation, source->path, &records);
}
