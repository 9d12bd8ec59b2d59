#include "core/agents/gemini_cli/parts.h"

#include "core/agents/gemini_cli/gemini_cli.h"
#include "core/message/message_json.h"

static void add_media(struct sfs_message *message, const json_object *part)
{
	const json_object *data = sfs_json_get(part, "inlineData");

	if (!sfs_message_attach_encoded(message, sfs_json_text(data, "mimeType"),
					sfs_json_str(data, "data")))
		sfs_message_add_blocks(message, part, NULL);
}

static void add_response(struct sfs_message *result, const json_object *function)
{
	const json_object *response = sfs_json_get(function, "response");
	const json_object *output = sfs_json_get(response, "output");
	const json_object *error = sfs_json_get(response, "error");

	result->is_error |= error != NULL;
	sfs_message_add_blocks(result, output || error ? output : response, NULL);
	sfs_message_add_blocks(result, error, NULL);
	SFS_JSON_EACH (part, sfs_json_get(function, "parts"))
		add_media(result, part);
}

static void add_part(struct sfs_message *message, const json_object *part)
{
	const json_object *call = sfs_json_get(part, "functionCall");

	if (call)
		sfs_message_add_call(message, sfs_json_text(call, "id"),
				     sfs_json_text(call, "name"), sfs_json_get(call, "args"));
	else if (sfs_json_get(part, "functionResponse"))
		add_response(message, sfs_json_get(part, "functionResponse"));
	else if (sfs_json_flag(part, "thought"))
		sfs_add_paragraph(&message->reasoning, sfs_json_str(part, "text"));
	else if (sfs_json_get(part, "inlineData"))
		add_media(message, part);
	else if (sfs_json_text(part, "text") || !sfs_json_get(part, "thoughtSignature"))
		sfs_message_add_blocks(message, part, NULL);
}

/* Content is one part or a list of them. */
static size_t count_parts(const json_object *content)
{
	return sfs_json_is_array(content) ? sfs_json_count(content) : content != NULL;
}

static const json_object *part_at(const json_object *content, size_t index)
{
	return sfs_json_is_array(content) ? sfs_json_at(content, index) : content;
}

static void add_parts(struct sfs_message *message, const json_object *content)
{
	for (size_t i = 0; i < count_parts(content); i++)
		add_part(message, part_at(content, i));
}

static struct sfs_message *add_result(struct sfs_messages *out, const json_object *call)
{
	struct sfs_message *result = sfs_messages_add(out);

	result->role = SFS_TOOL;
	sfs_set_string(&result->tool_call_id, sfs_json_text(call, "id"));
	sfs_set_string(&result->tool_name, sfs_json_text(call, "name"));
	return result;
}

void sfs_gemini_cli_read_evidence(struct sfs_message *result, json_object *display)
{
	json_object *original = NULL;
	const bool tells_original =
		json_object_object_get_ex(display, "originalContent", &original);
	const struct sfs_str before = sfs_json_as_str(original);
	/* Early releases give a new file an empty text, and no flag. */
	const bool is_new = sfs_json_get(display, "isNewFile") ? sfs_json_flag(display, "isNewFile")
							       : tells_original && !before.len;

	/* Qwen Code shortens long texts before it saves them. */
	if (sfs_json_text(display, "newContent") && !sfs_json_flag(display, "truncatedForSession"))
		sfs_result_add_evidence(
			result, display,
			(struct sfs_evidence){ .before = before,
					       .after = sfs_json_str(display, "newContent"),
					       .is_new = is_new });
}

static void convert_reply(struct sfs_messages *out, const json_object *record,
			  const json_object *content)
{
	const json_object *tokens = sfs_json_get(record, "tokens");
	struct sfs_message reply = { .role = SFS_ASSISTANT };

	add_parts(&reply, content);

	const json_object *thoughts = reply.reasoning.len ? NULL : sfs_json_get(record, "thoughts");
	const bool has_calls = reply.calls.count;

	SFS_JSON_EACH (thought, thoughts) {
		sfs_add_paragraph(&reply.reasoning, sfs_json_str(thought, "subject"));
		sfs_add_paragraph(&reply.reasoning, sfs_json_str(thought, "description"));
	}
	SFS_JSON_EACH (call, sfs_json_get(record, "toolCalls")) {
		if (!has_calls)
			sfs_message_add_call(&reply, sfs_json_text(call, "id"),
					     sfs_json_text(call, "name"),
					     sfs_json_get(call, "args"));
		if (!sfs_json_get(call, "result"))
			continue;

		struct sfs_message *result = add_result(out, call);

		result->time = sfs_json_time(call, "timestamp");
		result->is_error = sfs_json_is(call, "status", "error") ||
				   sfs_json_is(call, "status", "cancelled");
		add_parts(result, sfs_json_get(call, "result"));
		sfs_gemini_cli_read_evidence(result, sfs_json_get(call, "resultDisplay"));
	}
	sfs_set_string(&reply.model, sfs_json_text(record, "model"));
	reply.usage.input = sfs_json_amount(tokens, "input") + sfs_json_amount(tokens, "tool");
	reply.usage.cache_read = SFS_MIN(sfs_json_amount(tokens, "cached"), reply.usage.input);
	reply.usage.input -= reply.usage.cache_read;
	reply.usage.reasoning = sfs_json_amount(tokens, "thoughts");
	reply.usage.output = sfs_json_amount(tokens, "output") + reply.usage.reasoning;
	out->items[0] = reply;
}

static void convert_prompt(struct sfs_messages *out, const json_object *record,
			   const json_object *content)
{
	struct sfs_message prompt = { 0 };
	struct sfs_message expansion = { .kind = SFS_INJECTED };

	add_parts(&prompt, sfs_json_get(record, "displayContent"));

	const bool was_expanded = prompt.content.len;

	for (size_t i = 0; i < count_parts(content); i++) {
		const json_object *part = part_at(content, i);
		const json_object *function = sfs_json_get(part, "functionResponse");
		const struct sfs_str text = sfs_json_is_string(part) ? sfs_json_as_str(part)
								     : sfs_json_str(part, "text");

		if (function)
			add_response(add_result(out, function), function);
		else if (out->count > 1 && !text.len)
			add_part(&out->items[out->count - 1], part);
		else if (!was_expanded)
			add_part(&prompt, part);
		else if (!text.len || !sfs_str_contains(sfs_buf_str(&prompt.content), text.data))
			add_part(&expansion, part);
	}
	if (sfs_export_is_marked_injected(record) ||
	    sfs_is_wrapped(sfs_buf_str(&prompt.content), sfs_gemini_cli.wrappers))
		prompt.kind = SFS_INJECTED;
	out->items[0] = prompt;
	if (!sfs_message_is_empty(&expansion))
		*sfs_messages_add(out) = expansion;
}

void sfs_gemini_cli_convert(struct sfs_messages *out, const json_object *record,
			    const char *reply_type)
{
	/* A checkpoint holds the API's own shape: `role` and `parts`. */
	const json_object *content =
		sfs_json_get(record, sfs_json_get(record, "parts") ? "parts" : "content");
	struct sfs_message *own = sfs_messages_add(out);

	if (sfs_json_is(record, "type", reply_type) || sfs_json_is(record, "type", "gemini") ||
	    sfs_json_is(record, "role", "model")) {
		convert_reply(out, record, content);
	} else if (sfs_json_is(record, "type", "user") || sfs_json_is(record, "role", "user")) {
		convert_prompt(out, record, content);
	} else {
		own->role = SFS_SYSTEM;
		own->kind = SFS_INJECTED;
		own->is_error = sfs_json_is(record, "type", "error");
		add_parts(own, content);
	}
	SFS_EACH (message, out)
		if (!message->time)
			message->time = sfs_json_time(record, "timestamp");
}
