/* Sessions as rows of data.sqlite3. A row's value is one document, with a list of exchanges. */
#include "core/agents/kiro/kiro.h"

#include "core/base/error.h"
#include "core/reader/flat.h"
#include "core/reader/pieces.h"

/* A variant is an object with one member, named after its kind. */
static const json_object *either(const json_object *object, const char *key, const char *other_key)
{
	return sfs_json_get(object, sfs_json_get(object, key) ? key : other_key);
}

static void read_result(struct sfs_conversation *conversation, const json_object *stored,
			sfs_time time)
{
	const struct sfs_str call = sfs_json_str(stored, "tool_use_id");
	struct sfs_message result = { .id = sfs_native_id(call, 1),
				      .time = time,
				      .role = SFS_TOOL,
				      .is_error = sfs_json_is(stored, "status", "Error") };

	sfs_set_string(&result.tool_call_id, call.data);
	SFS_JSON_EACH (block, sfs_json_get(stored, "content")) {
		const json_object *output = either(block, "Text", "Json");

		sfs_kiro_add_output(&result, output ? output : block);
	}
	sfs_conversation_append(conversation, &result);
}

/* A refusal has both the results of the calls and what the user typed in place of a yes. */
static void read_user(struct sfs_conversation *conversation, const json_object *user,
		      enum sfs_kind kind)
{
	struct sfs_prompt prompt = { .message = { .time = sfs_json_time(user, "timestamp"),
						  .kind = kind } };

	SFS_JSON_MEMBERS (variant, sfs_json_get(user, "content")) {
		const json_object *content = sfs_json_value(variant);
		const json_object *results = sfs_json_get(content, "tool_use_results");

		SFS_JSON_EACH (result, results)
			read_result(conversation, result, prompt.message.time);
		sfs_prompt_add(&prompt, sfs_json_str(content, "prompt"), sfs_kiro.wrappers);
		if (!results && !sfs_json_text(content, "prompt"))
			sfs_conversation_pass_over(conversation, sfs_str(sfs_json_key(variant)),
						   content, NULL);
	}
	sfs_add_paragraph(&prompt.context, sfs_str_trim(sfs_json_str(user, "additional_context")));
	prompt.message.id = sfs_native_id(sfs_json_str(user, "timestamp"), 0);
	sfs_prompt_append(conversation, &prompt);
}

static void read_reply(struct sfs_conversation *conversation, const json_object *assistant,
		       const json_object *request)
{
	const json_object *content = either(assistant, "Response", "ToolUse");
	struct sfs_message reply = { .id = sfs_native_id(sfs_json_str(content, "message_id"), 0),
				     .time = sfs_json_time(request, "stream_end_timestamp_ms"),
				     .role = SFS_ASSISTANT };

	if (!content)
		sfs_conversation_damage(conversation, "an exchange has no reply of a known kind");
	if (!reply.time)
		reply.time = sfs_json_time(assistant, "timestamp");
	sfs_set_string(&reply.model, sfs_json_text(request, "model_id"));
	sfs_add_paragraph(&reply.content, sfs_json_str(content, "content"));
	SFS_JSON_EACH (call, sfs_json_get(content, "tool_uses"))
		sfs_message_add_call(&reply, sfs_json_text(call, "id"), sfs_json_text(call, "name"),
				     sfs_json_get(call, "args"));
	sfs_append_unless_empty(conversation, &reply);
}

/* A compaction removes what it sums up. The summary may come with its request's details. */
static void read_summary(struct sfs_conversation *conversation, const json_object *stored)
{
	struct sfs_message summary = { .kind = SFS_COMPACTION };

	sfs_add_paragraph(
		&summary.content,
		sfs_json_as_str(sfs_json_is_array(stored) ? sfs_json_at(stored, 0) : stored));
	if (summary.content.len)
		sfs_conversation_append(conversation, &summary);
}

/* The earliest releases have an exchange as a list of two. */
static const json_object *side_of(const json_object *exchange, const char *key, size_t index)
{
	return sfs_json_is_array(exchange) ? sfs_json_at(exchange, index)
					   : sfs_json_get(exchange, key);
}

static int read_row(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	struct sfs_meta *meta = &conversation->meta;
	json_object *talk;
	int err = sfs_conversation_parse(&talk, conversation, sfs_column(row, "value"));

	if (!err && !sfs_json_is_array(sfs_json_get(talk, "history")))
		err = sfs_fail(EINVAL, "it has no history");
	if (err) {
		json_object_put(talk);
		return sfs_fail_within(err, "the value for %.*s",
				       SFS_STR_ARG(sfs_column(row, "key")));
	}
	sfs_set_string(&meta->id, sfs_column(row, "conversation_id").data);
	if (!meta->id)
		sfs_set_string(&meta->id, sfs_json_text(talk, "conversation_id"));
	sfs_set_string(&meta->cwd, sfs_column(row, "key").data);
	read_summary(conversation, sfs_json_get(talk, "latest_summary"));
	SFS_JSON_EACH (exchange, sfs_json_get(talk, "history")) {
		read_user(conversation, side_of(exchange, "user", 0), SFS_PLAIN);
		read_reply(conversation, side_of(exchange, "assistant", 1),
			   sfs_json_get(exchange, "request_metadata"));
	}
	read_user(conversation, sfs_json_get(talk, "next_message"), SFS_UNSENT);
	sfs_flat_note_times(meta, sfs_time_parse(sfs_column(row, "created_at")),
			    sfs_time_parse(sfs_column(row, "updated_at")));
	json_object_put(talk);
	return 0;
}

#define ONLY_THE_ROW "SELECT ?1" /* a session has nothing in other tables */

/* The other tables hold the login and the shell's history. The older has a row for a directory. */
const struct sfs_database sfs_kiro_database = {
	.tables = { "conversations_v2", "conversations" },
	.schemas[0] = { "conversations_v2", "conversation_id", "updated_at",
			.details = { "key", "created_at" }, .cheap_query = ONLY_THE_ROW,
			.read = read_row },
	.schemas[1] = { "conversations", "key", "key", .cheap_query = ONLY_THE_ROW,
			.read = read_row },
};
