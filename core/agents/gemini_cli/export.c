#include "core/agents/gemini_cli/gemini_cli.h"

static void put_media(struct sfs_buf *out, const struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		sfs_json_printf(out, "{'inlineData':{'mimeType':%s", attachment->media_type);
		sfs_export_put_base64(out, "data", attachment);
		sfs_buf_puts(out, "}}");
	}
}

static void put_call(struct sfs_buf *out, const struct sfs_call *call,
		     const struct sfs_message *result)
{
	sfs_json_printf(out, "{'id':%s,'name':%s,'args':%-s,'status':%s,'timestamp':%s", call->id,
			call->name, call->arguments, result->is_error ? "error" : "success",
			sfs_time_millis(result->time).text);
	sfs_json_printf(out,
			"'result':[{'functionResponse':{'id':%s,'name':%s,'response':{%s:%.*s}}}",
			call->id, call->name, result->is_error ? "error" : "output",
			SFS_STR_ARG(result->content));
	put_media(out, result);
	sfs_buf_puts(out, "]}");
}

static void put_message(struct sfs_buf *out, struct sfs_export *export,
			const struct sfs_message *message)
{
	const struct sfs_word time = sfs_time_millis(message->time);
	const struct sfs_str text = sfs_str_trim(sfs_buf_str(&message->content));
	const bool is_reply = message->role == SFS_ASSISTANT;

	if (message->role == SFS_SYSTEM)
		sfs_export_cannot_hold(export, SFS_SYSTEM_AS_USER);
	if (!is_reply && (sfs_str_starts(text, "/") || sfs_str_starts(text, "?")))
		sfs_export_warn(
			export,
			"Gemini CLI does not send its model a prompt that starts with / or ?");
	sfs_json_printf(out, "{'type':%s,'id':%s,'timestamp':%s", is_reply ? "gemini" : "user",
			sfs_uuid().text, time.text);
	if (is_reply && !message->attachments.count) {
		sfs_json_put_str(out, "content", sfs_buf_str(&message->content));
	} else {
		sfs_json_printf(out, "'content':[");
		if (text.len)
			sfs_export_put_block(out, NULL, "text", &message->content);
		put_media(out, message);
		sfs_buf_putc(out, ']');
	}
	sfs_export_mark_injected(out, message);
	sfs_json_put_text(out, "model", message->model);
	if (message->reasoning.len)
		sfs_json_printf(out,
				"'thoughts':[{'subject':'','description':%.*s,'timestamp':%s}]",
				SFS_STR_ARG(message->reasoning), time.text);
	if (message->calls.count) {
		sfs_json_printf(out, "'toolCalls':[");
		for (size_t i = 0; i < message->calls.count; i++)
			put_call(out, &message->calls.items[i], message + 1 + i);
		sfs_buf_putc(out, ']');
	}
	sfs_buf_puts(out, "}\n");
}

int sfs_gemini_cli_export(struct sfs_export *export)
{
	/* Retention goes by the times in the header. */
	const struct sfs_word now = sfs_time_millis(export->now);
	char *folder = sfs_gemini_cli_folder(export->root, export->cwd);
	struct sfs_buf *out = &export->out;

	sfs_export_cut_to_context(export);
	sfs_json_printf(out,
			"{'sessionId':%s,'projectHash':%s,'startTime':%s,'lastUpdated':%s,"
			"'kind':'main','summary':%s",
			export->id, sfs_sha256(sfs_str(export->cwd)).text, now.text, now.text,
			export->meta->title);
	sfs_export_put_origin(out, export);
	sfs_buf_puts(out, "}\n");
	SFS_EACH (message, export->messages)
		if (message->role != SFS_TOOL)
			put_message(out, export, message);

	char *path = sfs_sprintf("%s/tmp/%s/chats/session-%.13s-%.2s-%.8s.jsonl", export->root,
				 folder, now.text, now.text + strlen("YYYY-MM-DDThh:"), export->id);

	free(folder);
	return sfs_export_write(export, path);
}
