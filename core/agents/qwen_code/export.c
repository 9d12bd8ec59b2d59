#include "core/agents/qwen_code/qwen_code.h"

#include "core/agents/claude_code/claude_code.h"

struct writer {
	struct sfs_export *export;
	struct sfs_word parent; /* the uuid of the last record */
};

static void open_record(struct writer *writer, const char *type, const char *subtype, sfs_time time)
{
	struct sfs_export *export = writer->export;
	const struct sfs_word uuid = sfs_uuid();

	sfs_json_printf(&export->out,
			"{'uuid':%s,'parentUuid':%s|null,'sessionId':%s,'timestamp':%s,'type':%s,"
			"'cwd':%s,'version':'0.24.4','gitBranch':%s",
			uuid.text, *writer->parent.text ? writer->parent.text : NULL, export->id,
			sfs_time_millis(time).text, type, export->cwd, export->meta->git_branch);
	sfs_json_put_text(&export->out, "subtype", subtype);
	if (!*writer->parent.text)
		sfs_export_put_origin(&export->out, export);
	writer->parent = uuid;
}

/* Adds the message as Gemini's API takes it. */
static void put_entry(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_json_printf(out, "'role':%s,'parts':[",
			message->role == SFS_ASSISTANT ? "model" : "user");
	if (message->reasoning.len)
		sfs_json_printf(out, "{'text':%.*s,'thought':true}",
				SFS_STR_ARG(message->reasoning));
	if (message->role == SFS_TOOL)
		sfs_json_printf(
			out, "{'functionResponse':{'id':%s,'name':%s,'response':{%s:%.*s}}}",
			message->tool_call_id, message->tool_name,
			message->is_error ? "error" : "output", SFS_STR_ARG(message->content));
	else
		sfs_export_put_block(out, NULL, "text", &message->content);
	SFS_EACH (attachment, &message->attachments) {
		sfs_json_printf(out, "{'inlineData':{'mimeType':%s", attachment->media_type);
		sfs_export_put_base64(out, "data", attachment);
		sfs_buf_puts(out, "}}");
	}
	SFS_EACH (call, &message->calls)
		sfs_json_printf(out, "{'functionCall':{'id':%s,'name':%s,'args':%-s}}", call->id,
				call->name, call->arguments);
	sfs_buf_puts(out, "]}");
}

/* The record holds the whole new context. Its status is that of a compression that worked. */
static void put_compression(struct writer *writer, const struct sfs_message *summary)
{
	struct sfs_buf *out = &writer->export->out;

	open_record(writer, "system", "chat_compression", summary->time);
	sfs_json_printf(out, "'systemPayload':{'info':{'originalTokenCount':0,'newTokenCount':0,"
			     "'compressionStatus':1},'compressedHistory':[");
	if (summary->content.len)
		sfs_json_printf(out, "{'role':'user','parts':[{'text':%.*s}]}",
				SFS_STR_ARG(summary->content));
	for (const struct sfs_message *kept = summary - summary->retains; kept < summary; kept++) {
		sfs_json_printf(out, "{");
		put_entry(out, kept);
	}
	sfs_buf_puts(out, "]}}\n");
}

static void put_message(struct writer *writer, const struct sfs_message *message)
{
	struct sfs_buf *out = &writer->export->out;

	if (message->role == SFS_SYSTEM)
		sfs_export_cannot_hold(writer->export, SFS_SYSTEM_AS_USER);
	if (message->role == SFS_ASSISTANT) {
		open_record(writer, "assistant", NULL, message->time);
		sfs_json_put_text(out, "model", message->model);
	} else if (message->role == SFS_TOOL) {
		open_record(writer, "tool_result", NULL, message->time);
		sfs_json_printf(out, "'toolCallResult':{'callId':%s,'status':%s}",
				message->tool_call_id, message->is_error ? "error" : "success");
	} else {
		open_record(writer, "user", NULL, message->time);
		sfs_json_put_text(out, "provenance",
				  sfs_is_prompt(message->role, message->kind) ? "real_user"
									      : "system");
	}
	sfs_json_printf(out, "'message':{");
	put_entry(out, message);
	sfs_buf_puts(out, "}\n");
}

static char *new_path(const struct sfs_export *export)
{
	struct sfs_buf path = { 0 };

	sfs_buf_printf(&path, "%s/projects/", export->root);
	sfs_claude_code_add_folder_name(&path, export->cwd); /* named the same way */
	sfs_buf_printf(&path, "/chats/%s.jsonl", export->id);
	return sfs_buf_detach(&path);
}

int sfs_qwen_code_export(struct sfs_export *export)
{
	const char *title = export->meta->title ? export->meta->title : sfs_export_stand_in(export);
	struct writer writer = { .export = export };

	SFS_EACH (message, export->messages) {
		if (message->kind == SFS_COMPACTION)
			put_compression(&writer, message);
		else
			put_message(&writer, message);
	}
	if (title) {
		open_record(&writer, "system", "custom_title", export->now);
		sfs_json_printf(&export->out,
				"'systemPayload':{'customTitle':%s,'titleSource':'manual'}}\n",
				title);
	}
	return sfs_export_write(export, new_path(export));
}
