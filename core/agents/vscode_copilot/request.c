/*
 * A request has its answer twice: as the model's rounds, once it has ended, and as the screen
 * showed it. Only the rounds have every call's arguments and result, and the two cannot be joined.
 */
#include "core/agents/vscode_copilot/vscode_copilot.h"
#include "core/message/message_json.h"
#include "core/reader/said.h"

static const json_object *metadata_of(const json_object *fields)
{
	return sfs_json_get(sfs_json_get(fields, "result"), "metadata");
}

/* Ids go by place, so that a running reply keeps its id when the rounds replace it. */
static sfs_id id_of(const struct sfs_vscode_request *request, const char *place, uint64_t number)
{
	const struct sfs_str id = sfs_json_str(request->fields, "requestId");

	return id.len ? sfs_id_from_hash(sfs_hash_number(sfs_hash(sfs_key(place), id), number)) : 0;
}

static sfs_id append_as(const struct sfs_vscode_request *request, struct sfs_message *message,
			sfs_id id)
{
	message->id = id;
	if (!message->time)
		message->time = sfs_json_time(request->fields, "timestamp");
	if (!sfs_message_is_empty(message) || message->role == SFS_TOOL)
		return sfs_conversation_append(request->conversation, message);
	sfs_message_release(message);
	return 0;
}

static const char *model_of(const json_object *fields)
{
	const char *resolved = sfs_json_text(metadata_of(fields), "resolvedModel");
	const char *chosen = sfs_json_as_text(sfs_json_get(fields, "modelId"));
	const char *slash = strchr(chosen, '/'); /* after the vendor */

	if (slash)
		chosen = slash + 1;
	return resolved ? resolved : sfs_same(chosen, "auto") ? NULL : chosen;
}

void sfs_vscode_append(struct sfs_vscode_request *request, struct sfs_message *message)
{
	if (message->role == SFS_TOOL) {
		append_as(request, message,
			  id_of(request, "result", request->replies << 32 | request->results++));
		return;
	}
	message->role = SFS_ASSISTANT;
	sfs_set_string(&message->model, model_of(request->fields));

	const sfs_id id = append_as(request, message, id_of(request, "reply", request->replies));

	if (id) {
		request->last_reply = id;
		request->replies++;
		request->results = 0;
	}
}

/* Bytes are base64 under "$base64", or else an object with a member for each. */
static void attach_image(struct sfs_message *message, const json_object *variable)
{
	const json_object *value = sfs_json_get(variable, "value");
	const char *named = sfs_json_text(variable, "mimeType");
	const char *media_type = named ? named : "image/png";
	struct sfs_buf bytes = { 0 };

	if (sfs_json_str(value, "$base64").len)
		sfs_message_attach_encoded(message, media_type, sfs_json_str(value, "$base64"));
	SFS_JSON_MEMBERS (byte, sfs_json_get(value, "0") ? value : NULL)
		sfs_buf_putc(&bytes, (char)json_object_get_int(sfs_json_value(byte)));
	if (bytes.len)
		sfs_message_attach(message, media_type, sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);
}

static void describe_variable(struct sfs_buf *out, const json_object *variable)
{
	const json_object *value = sfs_json_get(variable, "value");
	const json_object *uri = sfs_json_get(value, "uri") ? sfs_json_get(value, "uri") : value;
	const char *name = sfs_json_text(uri, "path") ? sfs_json_text(uri, "path")
						      : sfs_json_text(variable, "name");
	char *note = sfs_sprintf("[attached: %s]", name ? name : "context");

	sfs_add_paragraph(out, sfs_str(note));
	sfs_add_paragraph(out, sfs_json_text(variable, "code") ? sfs_json_str(variable, "code")
							       : sfs_json_as_str(value));
	free(note);
}

void sfs_vscode_append_prompt(const struct sfs_vscode_request *request, enum sfs_kind kind)
{
	const json_object *body = sfs_json_get(request->fields, "message");
	const json_object *data = sfs_json_get(request->fields, "variableData");
	struct sfs_message context = { .kind = SFS_INJECTED };
	struct sfs_message prompt = { .kind = kind };

	if (!body)
		sfs_conversation_damage(request->conversation, "a request has no prompt");
	/* The first is a button, such as "Try Again". */
	if (sfs_json_get(request->fields, "confirmation") ||
	    sfs_json_flag(request->fields, "isSystemInitiated"))
		prompt.kind = SFS_INJECTED;
	sfs_add_paragraph(&prompt.content, sfs_json_is_string(body) ? sfs_json_as_str(body)
								    : sfs_json_str(body, "text"));
	SFS_JSON_EACH (variable, sfs_json_get(data, "variables")) {
		if (sfs_json_is(variable, "kind", "image"))
			attach_image(&prompt, variable);
		else if (!sfs_json_flag(variable, "automaticallyAdded"))
			describe_variable(&context.content, variable);
	}
	append_as(request, &context, id_of(request, "context", 0));
	append_as(request, &prompt, id_of(request, "prompt", 0));
}

static void add_leaves(struct sfs_buf *out, const json_object *node)
{
	if (sfs_json_flag(node, "lineBreakBefore") && out->len && out->data[out->len - 1] != '\n')
		sfs_buf_putc(out, '\n');
	if (sfs_json_str(node, "text").len)
		sfs_buf_add_str(out, sfs_json_str(node, "text"));
	SFS_JSON_EACH (child, sfs_json_get(node, "children"))
		add_leaves(out, child);
}

/* A result has no flag for that, so this goes by the words that VS Code gives the model. */
static bool tells_of_failure(struct sfs_str text)
{
	static const char *const openings[] = {
		"ERROR",
		"String replacement failed",
		"Applying patch failed",
		"The user chose to skip the tool call",
		"The user cancelled the tool call",
		NULL,
	};

	return sfs_str_starts_any(sfs_str_trim(text), openings);
}

static const json_object *result_in(const json_object *fields, const json_object *call)
{
	return sfs_json_get(sfs_json_get(metadata_of(fields), "toolCallResults"),
			    sfs_json_as_text(sfs_json_get(call, "id")));
}

/* The calls of a request that was stopped at its limit run when the next one starts. */
static void append_result(struct sfs_vscode_request *request, const json_object *call,
			  sfs_time time)
{
	const json_object *own = result_in(request->fields, call);
	const json_object *result = own ? own : result_in(request->next, call);
	struct sfs_message message = { .role = SFS_TOOL, .time = time };

	if (!result)
		return;
	SFS_JSON_EACH (part, sfs_json_get(result, "content")) {
		const json_object *value = sfs_json_get(part, "value");
		struct sfs_buf leaves = { 0 };

		add_leaves(&leaves, sfs_json_get(value, "node"));
		sfs_add_paragraph(&message.content,
				  leaves.len ? sfs_buf_str(&leaves) : sfs_json_as_str(value));
		sfs_buf_release(&leaves);
	}
	message.is_error = tells_of_failure(sfs_buf_str(&message.content));
	if (sfs_json_is(call, "name", "vscode_askQuestions") ||
	    sfs_json_is(call, "name", "ask_questions"))
		sfs_result_find_answers(&message, "");
	sfs_set_string(&message.tool_call_id, sfs_json_text(call, "id"));
	sfs_vscode_append(request, &message);
}

static void add_summary(json_object *summaries, const json_object *summary)
{
	if (sfs_json_text(summary, "toolCallRoundId"))
		sfs_json_set_text(summaries, sfs_json_text(summary, "toolCallRoundId"),
				  sfs_json_text(summary, "text"));
}

void sfs_vscode_add_summaries(json_object *summaries, const json_object *fields)
{
	const json_object *metadata = metadata_of(fields);

	SFS_JSON_EACH (round, sfs_json_get(metadata, "toolCallRounds"))
		if (sfs_json_text(round, "id"))
			sfs_json_set_text(summaries, sfs_json_text(round, "id"),
					  sfs_json_text(round, "summary"));
	add_summary(summaries, sfs_json_get(metadata, "summary"));
	SFS_JSON_EACH (summary, sfs_json_get(metadata, "summaries"))
		add_summary(summaries, summary);
}

static void append_summary(const struct sfs_vscode_request *request, const char *round_id)
{
	struct sfs_message message = { .kind = SFS_COMPACTION };

	if (!round_id)
		return;
	sfs_add_paragraph(&message.content, sfs_json_str(request->summaries, round_id));
	json_object_object_del(request->summaries, round_id);
	append_as(request, &message, id_of(request, "summary", sfs_key(round_id)));
}

void sfs_vscode_add_thinking(struct sfs_buf *out, const json_object *text_or_list)
{
	sfs_add_paragraph(out, sfs_json_as_str(text_or_list));
	SFS_JSON_EACH (text, text_or_list)
		sfs_add_paragraph(out, sfs_json_as_str(text));
}

static bool is_empty_round(const json_object *round)
{
	return !sfs_json_str(round, "response").len &&
	       !sfs_json_count(sfs_json_get(round, "toolCalls"));
}

/* `reply` may hold reasoning already. */
static void append_round(struct sfs_vscode_request *request, const json_object *round,
			 struct sfs_message *reply)
{
	const sfs_time time = sfs_json_time(round, "timestamp");

	reply->time = time;
	sfs_vscode_add_thinking(&reply->reasoning,
				sfs_json_get(sfs_json_get(round, "thinking"), "text"));
	sfs_add_paragraph(&reply->content, sfs_json_str(round, "response"));
	sfs_message_add_calls(reply, sfs_json_get(round, "toolCalls"));
	sfs_vscode_append(request, reply);
	SFS_JSON_EACH (call, sfs_json_get(round, "toolCalls"))
		append_result(request, call, time);
	append_summary(request, sfs_json_text(round, "id"));
}

/* Where the text starts that the screen showed after its last call or edit. */
static size_t find_last_words(const json_object *parts)
{
	size_t first = sfs_json_count(parts);

	while (first && !sfs_json_is(sfs_json_at(parts, first - 1), "kind", "textEditGroup") &&
	       !sfs_json_is(sfs_json_at(parts, first - 1), "kind", "toolInvocationSerialized"))
		first--;
	return first;
}

/* A round that failed is empty, and what the model had said of it is on the screen alone. */
static void append_answer(struct sfs_vscode_request *request)
{
	const json_object *rounds = sfs_json_get(metadata_of(request->fields), "toolCallRounds");
	const json_object *parts = sfs_json_get(request->fields, "response");
	size_t count = sfs_json_count(rounds);

	while (count && is_empty_round(sfs_json_at(rounds, count - 1)))
		count--;

	const bool was_cut =
		count < sfs_json_count(rounds) &&
		sfs_json_count(sfs_json_get(sfs_json_at(rounds, count - 1), "toolCalls"));
	const size_t covered = !count	 ? 0
			       : was_cut ? find_last_words(parts)
					 : sfs_json_count(parts);
	struct sfs_message reply = { 0 };
	bool has_thinking = false;

	SFS_JSON_EACH (round, rounds)
		has_thinking |= sfs_json_get(round, "thinking") != NULL;
	for (size_t i = 0; i < covered && !has_thinking; i++)
		if (sfs_json_is(sfs_json_at(parts, i), "kind", "thinking"))
			sfs_vscode_add_thinking(&reply.reasoning,
						sfs_json_get(sfs_json_at(parts, i), "value"));
	for (size_t i = 0; i < count; i++)
		append_round(request, sfs_json_at(rounds, i), &reply);
	sfs_vscode_append_screen(request, covered);
}

/* Releases have had the counts in three places. */
static struct sfs_usage usage_of(const json_object *fields)
{
	const json_object *const places[] = {
		fields, metadata_of(fields), sfs_json_get(sfs_json_get(fields, "result"), "usage")
	};
	struct sfs_usage usage = { 0 };

	for (size_t i = 0; i < SFS_COUNT(places); i++) {
		if (!usage.input)
			usage.input = sfs_json_amount(places[i], "promptTokens");
		if (!usage.output)
			usage.output = SFS_MAX(sfs_json_amount(places[i], "completionTokens"),
					       sfs_json_amount(places[i], "outputTokens"));
	}
	return usage;
}

/* VS Code records one pair of counts for a request, so its last reply takes them. */
static void add_usage(const struct sfs_vscode_request *request)
{
	const struct sfs_usage usage = usage_of(request->fields);
	struct sfs_message reply = { 0 };

	if (sfs_usage_is_empty(&usage) ||
	    !sfs_conversation_get(&reply, request->conversation, request->last_reply))
		return;
	reply.usage = usage;
	reply.usage_key = sfs_usage_key_at(sfs_json_time(request->fields, "timestamp"), &usage);
	sfs_conversation_revise(request->conversation, &reply);
}

void sfs_vscode_append_request(struct sfs_vscode_request *request)
{
	const json_object *metadata = metadata_of(request->fields);
	const json_object *error =
		sfs_json_get(sfs_json_get(request->fields, "result"), "errorDetails");
	struct sfs_message failure = { .role = SFS_SYSTEM, .kind = SFS_INJECTED, .is_error = true };

	sfs_vscode_append_prompt(request, SFS_PLAIN);
	append_answer(request);
	add_usage(request);

	/* These are still there only if their round is not. */
	append_summary(request,
		       sfs_json_text(sfs_json_get(metadata, "summary"), "toolCallRoundId"));
	SFS_JSON_EACH (summary, sfs_json_get(metadata, "summaries"))
		append_summary(request, sfs_json_text(summary, "toolCallRoundId"));
	sfs_add_paragraph(&failure.content, sfs_json_str(error, "message"));
	append_as(request, &failure, id_of(request, "failure", 0));
}
