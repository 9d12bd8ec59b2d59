#include "core/agents/gemini_cli/gemini_cli.h"

static void put_media(struct sfs_buf *out, const struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		sfs_export_open(out, NULL, NULL);
		sfs_export_open(out, "inlineData", NULL);
		sfs_json_put_text(out, "mimeType", attachment->media_type);
		sfs_export_put_base64(out, "data", attachment);
		sfs_buf_puts(out, "}}");
	}
}

static void put_call(struct sfs_buf *out, const struct sfs_call *call,
		     const struct sfs_message *result)
{
	sfs_export_open(out, NULL, NULL);
	sfs_json_put_text(out, "id", call->id);
	sfs_json_put_text(out, "name", call->name);
	sfs_export_put_raw(out, "args", call->arguments);
	sfs_json_put_text(out, "status", result->is_error ? "error" : "success");
	sfs_json_put_text(out, "timestamp", sfs_time_millis(result->time).text);
	sfs_export_put_raw(out, "result", "[{\"functionResponse\":{");
	sfs_json_put_text(out, "id", call->id);
	sfs_json_put_text(out, "name", call->name);
	sfs_export_open(out, "response", NULL);
	sfs_json_put_str(out, result->is_error ? "error" : "output", sfs_buf_str(&result->content));
	sfs_buf_puts(out, "}}}");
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
		sfs_export_cannot_hold(export, "system messages; they are sent as the user's");
	if (!is_reply && (sfs_str_starts(text, "/") || sfs_str_starts(text, "?")))
		sfs_export_warn(
			export,
			"Gemini CLI does not send its model a prompt that starts with / or ?");
	sfs_export_open(out, NULL, is_reply ? "gemini" : "user");
	sfs_json_put_text(out, "id", sfs_uuid().text);
	sfs_json_put_text(out, "timestamp", time.text);
	if (is_reply && !message->attachments.count) {
		sfs_json_put_str(out, "content", sfs_buf_str(&message->content));
	} else {
		sfs_export_put_raw(out, "content", "[");
		if (text.len)
			sfs_export_put_block(out, NULL, "text", &message->content);
		put_media(out, message);
		sfs_buf_putc(out, ']');
	}
	sfs_json_put_text(out, "model", message->model);
	if (message->reasoning.len) {
		sfs_export_put_raw(out, "thoughts", "[{\"subject\":\"\"");
		sfs_json_put_str(out, "description", sfs_buf_str(&message->reasoning));
		sfs_json_put_text(out, "timestamp", time.text);
		sfs_buf_puts(out, "}]");
	}
	if (message->calls.count) {
		sfs_export_put_raw(out, "toolCalls", "[");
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
	struct sfs_buf out = { 0 };

	export->id = sfs_strdup(sfs_uuid().text);
	sfs_export_cut_to_context(export);
	sfs_export_open(&out, NULL, NULL);
	sfs_json_put_text(&out, "sessionId", export->id);
	sfs_json_put_text(&out, "projectHash", sfs_sha256(sfs_str(export->cwd)).text);
	sfs_json_put_text(&out, "startTime", now.text);
	sfs_json_put_text(&out, "lastUpdated", now.text);
	sfs_json_put_text(&out, "kind", "main");
	sfs_json_put_text(&out, "summary", export->meta->title);
	sfs_export_put_origin(&out, export);
	sfs_buf_puts(&out, "}\n");
	SFS_EACH (message, export->messages)
		if (message->role != SFS_TOOL)
			put_message(&out, export, message);

	char *path = sfs_sprintf("%s/tmp/%s/chats/session-%.13s-%.2s-%.8s.jsonl", export->root,
				 folder, now.text, now.text + strlen("YYYY-MM-DDThh:"), export->id);
	const int err = sfs_export_write(export, path, sfs_buf_str(&out));

	sfs_buf_release(&out);
	free(folder);
	return err;
}
