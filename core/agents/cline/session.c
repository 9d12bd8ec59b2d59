/* A session of Cline's later releases: one document of messages, with details beside it. */
#include "core/agents/cline/cline.h"

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/pieces.h"

/* One of the outcomes that a tool gives, one for each file or command that it was asked about. */
static bool add_outcome(struct sfs_message *result, const json_object *outcome, bool is_alone)
{
	if (!sfs_json_text(outcome, "query"))
		return false;
	if (!is_alone)
		sfs_add_paragraph(&result->content, sfs_json_str(outcome, "query"));
	sfs_message_add_blocks(result, sfs_json_get(outcome, "result"), NULL);
	sfs_add_paragraph(&result->content, sfs_json_str(outcome, "error"));
	result->is_error |= sfs_json_get(outcome, "success") && !sfs_json_flag(outcome, "success");
	return true;
}

/* A message of results gets a new id each time that the session is resumed, but a call does not. */
static void read_result(struct sfs_conversation *conversation, const json_object *block,
			sfs_time time)
{
	const json_object *content = sfs_json_get(block, "content");
	struct sfs_message result = { .id = sfs_native_id(sfs_json_str(block, "tool_use_id"), 1),
				      .time = time,
				      .role = SFS_TOOL,
				      .is_error = sfs_json_flag(block, "is_error") };
	json_object *quoted = NULL;

	sfs_set_string(&result.tool_call_id, sfs_json_text(block, "tool_use_id"));
	sfs_set_string(&result.tool_name, sfs_json_text(block, "name"));
	if (sfs_str_starts(sfs_json_as_str(content), "{"))
		sfs_json_parse(&quoted, sfs_json_as_str(content));
	if (result.is_error && sfs_json_text(quoted, "error") &&
	    json_object_object_length(quoted) == 1)
		sfs_add_paragraph(&result.content, sfs_json_str(quoted, "error"));
	else if (!sfs_json_is_array(content) && !add_outcome(&result, quoted, true))
		sfs_message_add_blocks(&result, content, NULL);
	SFS_JSON_EACH (outcome, content)
		if (!add_outcome(&result, outcome, sfs_json_count(content) == 1))
			sfs_message_add_blocks(&result, outcome, NULL);
	if (result.is_error)
		sfs_cline_judge_result(&result, sfs_buf_str(&result.content));
	else if (sfs_same(result.tool_name, "ask_question"))
		sfs_add_paragraph(&result.said, sfs_buf_str(&result.content));
	sfs_conversation_append(conversation, &result);
	json_object_put(quoted);
}

/* The wrapper of a prompt can hold a notice, or a slash command's own wrapper. */
static void add_prompt_text(struct sfs_message *prompt, struct sfs_message *injected,
			    struct sfs_str text)
{
	struct sfs_buf outer = { 0 };
	struct sfs_buf typed = { 0 };

	sfs_unwrap(&outer, &injected->content, text, sfs_cline_wrappers);
	sfs_unwrap(&typed, &injected->content, sfs_buf_str(&outer), sfs_cline_wrappers);
	text = sfs_buf_str(&typed);

	const struct sfs_str name = sfs_str_between(text, "<user_command slash=\"", "\">");
	const struct sfs_str words = sfs_str_between(text, "\">", "</user_command>");

	sfs_buf_clear(&outer);
	if (name.len && words.data && sfs_str_starts(text, "<user_command") &&
	    sfs_str_is(sfs_str(words.data + words.len), "</user_command>"))
		sfs_buf_printf(&outer, "/%.*s %.*s", SFS_STR_ARG(name), SFS_STR_ARG(words));
	sfs_add_paragraph(&prompt->content, outer.len ? sfs_str_trim(sfs_buf_str(&outer)) : text);
	sfs_buf_release(&outer);
	sfs_buf_release(&typed);
}

static bool is_summary(const json_object *record)
{
	return sfs_json_is(sfs_json_get(record, "metadata"), "kind", "compaction_summary");
}

/* Cline marks its own reminders with a kind, or as counting for no prompt. */
static bool is_programs(const json_object *record)
{
	const json_object *metadata = sfs_json_get(record, "metadata");

	if (sfs_json_get(metadata, "userRunSpan"))
		return !sfs_json_amount(metadata, "userRunSpan") || sfs_json_get(metadata, "kind");
	return sfs_json_get(metadata, "kind") || sfs_json_is(metadata, "displayRole", "system");
}

static void read_turn(struct sfs_conversation *conversation, const json_object *record)
{
	const struct sfs_str id = sfs_json_str(record, "id");
	const json_object *content = sfs_json_get(record, "content");
	struct sfs_message prompt = { .id = sfs_native_id(id, 0),
				      .time = sfs_json_time(record, "ts") };
	struct sfs_message injected = { .id = sfs_native_id(id, 1),
					.time = prompt.time,
					.kind = SFS_INJECTED };

	if (is_programs(record) || !sfs_json_is(record, "role", "user"))
		prompt.kind = is_summary(record) ? SFS_COMPACTION : SFS_INJECTED;
	if (sfs_json_is_string(content))
		add_prompt_text(&prompt, &injected, sfs_json_as_str(content));
	else if (!sfs_json_is_array(content))
		sfs_message_add_blocks(&injected, content, NULL);
	SFS_JSON_EACH (block, content) {
		if (sfs_json_is(block, "type", "tool_result")) {
			read_result(conversation, block, prompt.time);
		} else if (sfs_json_text(block, "text")) {
			add_prompt_text(&prompt, &injected, sfs_json_str(block, "text"));
		} else if (sfs_json_is(block, "type", "file")) {
			sfs_add_paragraph(&injected.content, sfs_json_str(block, "path"));
			sfs_add_paragraph(&injected.content, sfs_json_str(block, "content"));
		} else if (!sfs_message_attach_encoded(&prompt, sfs_json_text(block, "mediaType"),
						       sfs_json_str(block, "data"))) {
			sfs_message_add_blocks(sfs_json_is(block, "type", "image") ? &prompt
										   : &injected,
					       block, NULL);
		}
	}
	sfs_append_unless_empty(conversation, &injected);
	sfs_append_unless_empty(conversation, &prompt);
}

static void read_reply(struct sfs_conversation *conversation, const json_object *record)
{
	const json_object *metrics = sfs_json_get(record, "metrics");
	const json_object *model = sfs_json_get(record, "modelInfo");
	struct sfs_message reply = {
		.id = sfs_native_id(sfs_json_str(record, "id"), 0),
		.time = sfs_json_time(record, "ts"),
		.role = SFS_ASSISTANT,
		.usage = { .input = sfs_json_amount(metrics, "inputTokens"),
			   .output = sfs_json_amount(metrics, "outputTokens"),
			   .cache_read = sfs_json_amount(metrics, "cacheReadTokens"),
			   .cache_write = sfs_json_amount(metrics, "cacheWriteTokens"),
			   .cost = sfs_json_number(metrics, "cost") },
	};

	reply.usage = sfs_usage_less_cached(reply.usage);
	reply.usage_key = sfs_usage_key_at(reply.time, &reply.usage);
	sfs_set_string(&reply.model, sfs_json_text(model, "id"));
	sfs_cline_add_blocks(&reply, sfs_json_get(record, "content"), false);
	sfs_conversation_choose_model(
		conversation,
		(struct sfs_model_choice){ sfs_json_text(model, "provider"), reply.model },
		reply.time);
	sfs_conversation_append(conversation, &reply);
}

/*
 * The file of a compaction has the summary, and copies of the messages that it retains. It is void
 * if one of those is not in the session any more.
 */
static void read_compaction(struct sfs_conversation *conversation, const json_object *compaction)
{
	struct sfs_message summary = { .role = SFS_SYSTEM,
				       .kind = SFS_COMPACTION,
				       .time = sfs_json_time(compaction, "updated_at") };
	bool has_retained = false;
	bool is_void = false;

	SFS_JSON_EACH (record, sfs_json_get(compaction, "messages")) {
		const struct sfs_str id = sfs_json_str(record, "id");
		sfs_id before;

		if (is_summary(record)) {
			sfs_message_add_blocks(&summary, sfs_json_get(record, "content"), NULL);
		} else if (!sfs_conversation_linked(conversation, id, &before)) {
			is_void |= id.len && sfs_json_is(record, "role", "assistant");
		} else if (summary.content.len && !has_retained) {
			summary.retains = sfs_conversation_count_after(conversation, before);
			has_retained = true;
		}
	}
	summary.id = sfs_native_id(sfs_buf_str(&summary.content), 0);
	if (summary.id && !is_void)
		sfs_conversation_append(conversation, &summary);
	sfs_message_release(&summary);
}

static void read_messages(struct sfs_conversation *conversation, const json_object *session,
			  const json_object *compaction)
{
	struct sfs_message system = { .id = sfs_native_id(SFS_STR("system_prompt"), 0),
				      .role = SFS_SYSTEM };
	uint64_t count = 0;

	sfs_add_paragraph(&system.content, sfs_json_str(session, "system_prompt"));
	if (system.content.len && sfs_json_count(sfs_json_get(session, "messages")))
		sfs_conversation_append(conversation, &system);
	sfs_message_release(&system);
	SFS_JSON_EACH (record, sfs_json_get(session, "messages")) {
		/* Each record is linked to the message before it, for counting what is retained. */
		sfs_conversation_link(conversation, sfs_json_str(record, "id"), conversation->tip);
		if (sfs_json_is(record, "role", "assistant"))
			read_reply(conversation, record);
		else if (sfs_json_text(record, "role"))
			read_turn(conversation, record);
		else
			sfs_conversation_damage(conversation, "a message has no role");
		if (++count == sfs_json_amount(compaction, "source_message_count"))
			read_compaction(conversation, compaction);
	}
}

/* A subagent's file lies in its parent's folder, and has no details of its own. */
static void read_details(struct sfs_meta *meta, const json_object *session,
			 const json_object *details, const char *folder)
{
	const json_object *fork = sfs_json_get(sfs_json_get(details, "metadata"), "fork");

	sfs_set_string(&meta->cwd, sfs_json_text(details, "cwd"));
	if (meta->subagent)
		sfs_set_string(&meta->parent, folder);
	else
		sfs_set_string(&meta->parent, sfs_json_text(fork, "forkedFromSessionId"));
	if (sfs_json_str(session, "sessionId").len)
		sfs_set_string(&meta->id, sfs_json_text(session, "sessionId"));
}

/* A fork has its origin's title, which is seldom more than the start of the first prompt. */
static void offer_title(struct sfs_meta *meta, const json_object *details)
{
	struct sfs_str stated = sfs_json_str(sfs_json_get(details, "metadata"), "title");

	sfs_str_take_end(&stated, " (fork)");

	char *title = stated.len ? sfs_strndup(stated.data, stated.len) : NULL;

	sfs_flat_offer_title(meta, title);
	free(title);
}

int sfs_cline_read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	json_object *session;
	const int err = sfs_flat_load_session(&session, conversation, source->path);

	if (err) {
		json_object_put(session);
		return err;
	}

	char *dir = sfs_path_parent(source->path);
	const char *folder = sfs_path_name(dir);
	struct sfs_str stem = sfs_str(sfs_path_name(source->path));

	sfs_str_take_end(&stem, SFS_CLINE_MESSAGES);

	char *details_name = sfs_sprintf("%s.json", folder);
	char *compaction_name = sfs_sprintf("%.*s" SFS_CLINE_COMPACTION, SFS_STR_ARG(stem));
	json_object *details = sfs_flat_load_details(conversation, source->path, details_name);
	json_object *compaction =
		sfs_flat_load_details(conversation, source->path, compaction_name);

	meta->subagent = !sfs_str_is(stem, folder) && !sfs_json_is(session, "agent", "lead");
	meta->id = meta->subagent ? sfs_sprintf("%s__%.*s", folder, SFS_STR_ARG(stem))
				  : sfs_strndup(stem.data, stem.len);
	read_details(meta, session, details, folder);
	sfs_conversation_at(conversation, source->path, 0);
	read_messages(conversation, session, compaction);
	if (!meta->subagent)
		offer_title(meta, details);
	/* The stated start is that of the latest resumption, so the messages know better. */
	if (!meta->created)
		meta->created = sfs_json_time(details, "started_at");
	json_object_put(compaction);
	json_object_put(details);
	json_object_put(session);
	free(compaction_name);
	free(details_name);
	free(dir);
	return 0;
}
