#include "core/agents/kimi/parts.h"

#include "core/message/message_json.h"

/* Both programs have a member for each kind of media, which holds the URL. */
static struct sfs_str url_of(const json_object *part)
{
	SFS_JSON_MEMBERS (member, part)
		if (sfs_json_text(sfs_json_value(member), "url"))
			return sfs_json_str(sfs_json_value(member), "url");
	return sfs_json_str(part, "url");
}

/* The URL is blobref:TYPE;NAME. */
static bool attach_blob(struct sfs_message *message, const struct sfs_source *source,
			struct sfs_str url)
{
	struct sfs_str type;

	if (!sfs_str_take(&url, "blobref:") || !sfs_str_split(&url, ';', &type) || !url.len)
		return false;

	char *dir = sfs_path_beside(source->path, "blobs");
	char *path = sfs_sprintf("%s/%.*s", dir, SFS_STR_ARG(url));
	char *media_type = sfs_strndup(type.data, type.len);
	struct sfs_buf bytes = { 0 };
	const bool found = !sfs_files_read_within(&bytes, source->files, dir, path);

	if (found)
		sfs_message_attach(message, media_type, sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);
	free(media_type);
	free(path);
	free(dir);
	return found;
}

static void add_part(struct sfs_message *message, const struct sfs_source *source,
		     const json_object *part)
{
	const struct sfs_str url = url_of(part);
	const bool is_inline = sfs_str_starts(url, "data:");

	if (sfs_json_is(part, "type", "think"))
		sfs_add_paragraph(&message->reasoning, sfs_json_str(part, "think"));
	else if (!url.len)
		sfs_message_add_blocks(message, part, NULL);
	else if (is_inline ? !sfs_message_attach_encoded(message, NULL, url)
			   : !attach_blob(message, source, url))
		sfs_buf_printf(&message->content, "%s[media not in the store: %s]",
			       message->content.len ? "\n\n" : "",
			       is_inline ? "its data cannot be decoded" : url.data);
}

void sfs_kimi_add_content(struct sfs_message *message, const struct sfs_source *source,
			  const json_object *content)
{
	if (content && !sfs_json_is_array(content))
		add_part(message, source, content);
	SFS_JSON_EACH (part, content)
		add_part(message, source, part);
}

void sfs_kimi_add_to_prompt(struct sfs_prompt *prompt, const struct sfs_source *source,
			    const json_object *content)
{
	sfs_prompt_add(prompt, sfs_json_as_str(content), sfs_kimi.wrappers);
	SFS_JSON_EACH (part, content) {
		if (sfs_json_text(part, "text"))
			sfs_prompt_add(prompt, sfs_json_str(part, "text"), sfs_kimi.wrappers);
		else
			add_part(&prompt->message, source, part);
	}
}

/* The answers are a line of JSON, which Kimi CLI puts after a note. */
static void find_answers(struct sfs_message *result)
{
	struct sfs_str text = sfs_buf_str(&result->content);
	json_object *output = NULL;

	sfs_str_take(&text, "User has answered.\n\n");
	sfs_str_take(&text, "<system>User has answered.</system>\n\n");
	if (sfs_str_starts(text, "{\"answers\":") && !sfs_json_parse(&output, text))
		SFS_JSON_MEMBERS (answer, sfs_json_get(output, "answers"))
			sfs_add_paragraph(&result->said, sfs_json_as_str(sfs_json_value(answer)));
	json_object_put(output);
}

void sfs_kimi_append_result(struct sfs_conversation *conversation, struct sfs_message *result)
{
	static const char *const refusals[][3] = {
		{ "Tool \"", "the user rejected the approval request. Reason: ",
		  " Try a different approach — " },
		{ "User rejected the plan. Feedback:" },
		{ "The tool call is rejected by the user. User feedback: " },
		{ "<system>ERROR: The tool call is rejected by the user. User feedback: ", NULL,
		  "</system>" },
		{ "Plan revision requested\n\nUser wants to revise the plan.", "User feedback: " },
	};

	find_answers(result);
	for (size_t i = 0; i < SFS_COUNT(refusals); i++)
		sfs_result_find_said(result, refusals[i][0], refusals[i][1], refusals[i][2]);
	sfs_conversation_append(conversation, result);
}

void sfs_kimi_append_flat(struct sfs_conversation *conversation, const struct sfs_source *source,
			  struct sfs_message message, const json_object *flat)
{
	const bool is_snake =
		sfs_json_get(flat, "tool_calls") || sfs_json_get(flat, "tool_call_id");

	sfs_kimi_add_content(&message, source, sfs_json_get(flat, "content"));
	if (message.role == SFS_TOOL) {
		sfs_set_string(&message.tool_call_id,
			       sfs_json_text(flat, is_snake ? "tool_call_id" : "toolCallId"));
		message.is_error = sfs_json_flag(flat, "isError") ||
				   sfs_str_starts(sfs_buf_str(&message.content), "<system>ERROR:");
		sfs_kimi_append_result(conversation, &message);
		return;
	}
	sfs_message_add_calls(&message, sfs_json_get(flat, is_snake ? "tool_calls" : "toolCalls"));
	sfs_append_unless_empty(conversation, &message);
}

struct sfs_message *sfs_kimi_step_open(struct sfs_kimi_step *step,
				       struct sfs_conversation *conversation, sfs_time time)
{
	if (step->reply.role != SFS_ASSISTANT)
		sfs_reply_open(&step->reply, conversation, step->id);
	if (!step->reply.time)
		step->reply.time = time;
	return &step->reply;
}

void sfs_kimi_step_store(struct sfs_kimi_step *step, struct sfs_conversation *conversation)
{
	const sfs_id id =
		step->reply.role == SFS_ASSISTANT ? sfs_reply_store(conversation, &step->reply) : 0;

	if (id)
		step->id = id;
}

sfs_id sfs_kimi_id_at(sfs_time time, unsigned index)
{
	return time ? sfs_native_id(sfs_str(sfs_time_millis(time).text), index) : 0;
}
