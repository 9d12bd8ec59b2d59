/* The model's side: the lines of a reply, its usage, and the results of tools that a server ran. */
#include "core/agents/claude_code/private.h"

#include "core/message/message_json.h"

static bool is_server_result(const json_object *block)
{
	return sfs_str_ends(sfs_json_str(block, "type"), "tool_result");
}

/* The line as released readers gave it, with a server's results as JSON in its text. */
static void add_former_blocks(struct sfs_message *message, const json_object *content)
{
	sfs_message_add_blocks(message, content, NULL);
	sfs_set_string(&message->unknown_block, NULL);
}

static void add_own_blocks(struct sfs_message *message, const json_object *content)
{
	if (!sfs_json_is_array(content))
		sfs_message_add_blocks(message, content, NULL);
	SFS_JSON_EACH (block, content)
		if (!is_server_result(block))
			sfs_message_add_blocks(message, block, NULL);
}

static void note_lent_text(const struct sfs_claude_replies *replies,
			   struct sfs_conversation *conversation, struct sfs_message *reply)
{
	struct sfs_buf own = reply->content;

	if (!reply->id || reply->id != replies->lender)
		return;
	reply->content = (struct sfs_buf){ 0 };
	sfs_add_paragraph(&reply->content, sfs_buf_str(&replies->lent_text));
	sfs_add_paragraph(&reply->content, sfs_buf_str(&own));
	sfs_conversation_correct(conversation, reply);
	sfs_buf_release(&reply->content);
	reply->content = own;
}

/* Storing a reply again after each of its lines would cost the square of their number. */
void sfs_claude_store_growing(struct sfs_claude_replies *replies,
			      struct sfs_conversation *conversation)
{
	if (!replies->growing.id)
		return;
	if (replies->growing.id == replies->charged &&
	    replies->usage.output > replies->growing.usage.output)
		replies->growing.usage = replies->usage;
	note_lent_text(replies, conversation, &replies->growing);
	sfs_conversation_revise(conversation, &replies->growing);
}

/* Stores all that the later lines of a reply have brought. */
void sfs_claude_settle_reply(struct sfs_claude_replies *replies,
			     struct sfs_conversation *conversation)
{
	struct sfs_message first = { 0 };

	sfs_claude_store_growing(replies, conversation);
	if (replies->charged && sfs_conversation_get(&first, conversation, replies->charged) &&
	    replies->usage.output > first.usage.output) {
		first.usage = replies->usage;
		sfs_conversation_revise(conversation, &first);
	}
	sfs_message_release(&first);
	replies->charged = 0;
	replies->usage = (struct sfs_usage){ 0 };
}

/* Adds a line to the reply at the tip, if the transcript then still only grows at its end. */
static bool extend_reply(const struct sfs_claude_place *place, const struct sfs_message *line,
			 const json_object *content)
{
	struct sfs_message *reply = &place->reader->replies.growing;
	const bool was_growing = reply->id != 0;
	const bool fits =
		(was_growing || sfs_conversation_get(reply, place->conversation, place->parent)) &&
		!(line->reasoning.len && reply->content.len) &&
		!((line->reasoning.len || line->content.len) && reply->calls.count);

	if (fits)
		add_own_blocks(reply, content);
	else if (!was_growing)
		sfs_message_release(reply);
	return fits;
}

static uint64_t reply_key(const json_object *record, const json_object *api)
{
	struct sfs_str id = sfs_json_str(api, "id");
	uint64_t key;

	if (sfs_str_take(&id, SFS_CLAUDE_CODE_COPIED_REPLY) && sfs_hex_parse(id, 16, &key))
		return key;
	return sfs_hash(0, id.len ? id : sfs_json_str(record, "uuid"));
}

/* The counts at the top leave out the requests that the server made by itself. */
static struct sfs_usage usage_of_steps(const json_object *api, const char *type, const char **model)
{
	struct sfs_usage total = { 0 };

	SFS_JSON_EACH (step, sfs_json_get(sfs_json_get(api, "usage"), "iterations")) {
		const struct sfs_usage usage = sfs_usage_from_json(step);

		if (sfs_json_is(step, "type", type)) {
			sfs_usage_add(&total, &usage);
			*model = sfs_json_text(step, "model");
		}
	}
	return total;
}

static struct sfs_usage usage_of(const json_object *api)
{
	const char *model;
	const struct sfs_usage compactions = usage_of_steps(api, "compaction", &model);
	struct sfs_usage usage = sfs_usage_from_json(sfs_json_get(api, "usage"));

	sfs_usage_add(&usage, &compactions);
	return usage;
}

/* An advisor is another model, so its usage goes on its own message. */
static void charge_advice(const struct sfs_claude_place *place, const json_object *api,
			  uint64_t key)
{
	const char *model = NULL;
	const struct sfs_usage usage = usage_of_steps(api, "advisor_message", &model);
	struct sfs_message advice = { 0 };

	if (sfs_conversation_get(&advice, place->conversation, place->reader->replies.advice) &&
	    usage.output > advice.usage.output) {
		advice.usage = usage;
		advice.usage_key = sfs_hash_number(key, SFS_TOOL);
		sfs_set_string(&advice.model, model);
		sfs_conversation_revise(place->conversation, &advice);
	}
	sfs_message_release(&advice);
}

/* Each of the server's tools has a shape of its own, and all have their text under a few keys. */
static void add_server_text(struct sfs_message *result, const char *key, const json_object *value)
{
	static const char *const keys[] = { "content", "text",	 "title",      "url",	   "data",
					    "stdout",  "stderr", "error_code", "tool_name" };

	for (size_t i = 0; i < SFS_COUNT(keys); i++)
		if (sfs_same(key, keys[i]))
			sfs_add_paragraph(&result->content, sfs_json_as_str(value));
	result->is_error |= sfs_same(key, "error_code");
	if (sfs_json_is(sfs_json_get(value, "source"), "type", "base64")) {
		sfs_message_add_blocks(result, value, NULL);
		return;
	}
	SFS_JSON_EACH (element, value)
		add_server_text(result, key, element);
	SFS_JSON_MEMBERS (member, value)
		add_server_text(result, sfs_json_key(member), sfs_json_value(member));
}

static void add_server_results(struct sfs_claude_place *place, const json_object *content)
{
	SFS_JSON_EACH (block, content) {
		if (!is_server_result(block))
			continue;

		struct sfs_message result = {
			.id = sfs_native_id(sfs_json_str(block, "tool_use_id"), 0),
			.role = SFS_TOOL,
			.is_error = sfs_json_flag(block, "is_error"),
			.tool_call_id = sfs_strdup(sfs_json_text(block, "tool_use_id")),
		};

		add_server_text(&result, "content", sfs_json_get(block, "content"));
		sfs_claude_interpose(place, &result);
		if (!place->reader->replies.advice &&
		    sfs_json_is(block, "type", "advisor_tool_result"))
			place->reader->replies.advice = place->parent;
	}
}

static void add_line(struct sfs_claude_place *place, struct sfs_message *line,
		     const json_object *content, uint64_t key)
{
	struct sfs_claude_replies *replies = &place->reader->replies;
	struct sfs_message former = { .role = SFS_ASSISTANT, .kind = line->kind };

	SFS_JSON_EACH (block, content)
		if (is_server_result(block) && !former.content.len)
			add_former_blocks(&former, content);
	if (former.content.len) {
		line->former = sfs_message_fingerprint(&former);
	} else if (replies->lender &&
		   !sfs_conversation_find(place->conversation, replies->lender)) {
		line->id = replies->lender;
		note_lent_text(replies, place->conversation, line);
	}
	sfs_claude_add(place, line);
	replies->last = key;
	sfs_message_release(&former);
}

static void lend_id(const struct sfs_claude_place *place, const json_object *content)
{
	struct sfs_claude_replies *replies = &place->reader->replies;
	struct sfs_message former = { 0 };

	add_former_blocks(&former, content);
	if (former.content.len) {
		sfs_claude_store_growing(replies, place->conversation);
		if (!replies->lender ||
		    sfs_conversation_find(place->conversation, replies->lender)) {
			replies->lender = sfs_native_id(sfs_json_str(place->record, "uuid"), 0);
			sfs_buf_clear(&replies->lent_text);
		}
		sfs_add_paragraph(&replies->lent_text, sfs_buf_str(&former.content));
	}
	sfs_message_release(&former);
}

void sfs_claude_read_reply(struct sfs_claude_place *place, const json_object *api)
{
	struct sfs_claude_reader *reader = place->reader;
	struct sfs_claude_replies *replies = &reader->replies;
	const json_object *content = sfs_json_get(api, "content");
	const struct sfs_usage usage = usage_of(api);
	const uint64_t key = reply_key(place->record, api);
	const sfs_id first = sfs_map_number(&replies->firsts, key, 0);
	struct sfs_message line = { .role = SFS_ASSISTANT };

	add_own_blocks(&line, content);
	SFS_EACH (call, &line.calls) {
		sfs_map_mark(&reader->calls, sfs_key(call->id));
		reader->has_offered_plan |= sfs_same(call->name, "ExitPlanMode");
	}
	if (sfs_json_is(api, "model", "<synthetic>") ||
	    sfs_json_flag(place->record, "isApiErrorMessage"))
		line.kind = SFS_INJECTED;
	else
		sfs_set_string(&line.model, sfs_json_text(api, "model"));
	if (first != replies->charged || !first)
		sfs_claude_settle_reply(replies, place->conversation);
	if (first) {
		/* Each line of a reply repeats its usage, and the count of output can grow. */
		replies->charged = first;
		if (usage.output > replies->usage.output)
			replies->usage = usage;
		sfs_claude_join_turn(place);
		if (sfs_message_is_empty(&line))
			lend_id(place, content);
		else if (replies->last != key || place->parent != place->conversation->tip ||
			 !extend_reply(place, &line, content))
			add_line(place, &line, content, key);
	} else {
		replies->advice = replies->lender = 0;
		sfs_claude_pass_side_effects(place);
		sfs_map_mark(&reader->turns.answered, place->parent);
		if (!line.kind)
			sfs_claude_queue_before_reply(place);
		line.usage = usage;
		line.usage_key = key;
		add_line(place, &line, content, key);
		sfs_map_insert(&replies->firsts, key)->number = place->parent;
	}
	sfs_message_release(&line);
	add_server_results(place, content);
	charge_advice(place, api, key);
}
