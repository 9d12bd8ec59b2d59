#include "core/agents/copilot_cli/copilot_cli.h"

#include <unistd.h>

#include "core/base/os.h"
#include "core/base/path.h"

struct writer {
	struct sfs_export *export;
	struct sfs_buf *out;
	struct sfs_word last_id; /* of an event */
};

/* Leaves `data` open. */
static void open_event(struct writer *writer, const char *type, sfs_time time)
{
	const struct sfs_word parent = writer->last_id;

	writer->last_id = sfs_uuid();
	sfs_json_printf(writer->out,
			"{'type':%s,'id':%s,'parentId':%s|null,'timestamp':%s,'data':{", type,
			writer->last_id.text, *parent.text ? parent.text : NULL,
			sfs_time_millis(time).text);
}

static void close_event(const struct writer *writer)
{
	sfs_buf_puts(writer->out, "}}\n");
}

static void put_start(struct writer *writer)
{
	const struct sfs_export *export = writer->export;

	open_event(writer, "session.start", export->now);
	sfs_json_printf(writer->out,
			"'sessionId':%s,'version':1,'producer':'sesfs','copilotVersion':'0.0.0',"
			"'startTime':%s,'context':{'cwd':%s}",
			export->id, sfs_time_millis(export->now).text, export->cwd);
	if (sfs_export_is_native(export))
		sfs_json_printf(writer->out, "'selectedModel':%s,'reasoningEffort':%s",
				export->model, export->thinking_level);
	sfs_export_put_origin(writer->out, export);
	close_event(writer);
}

static void put_prompt(struct writer *writer, const struct sfs_message *message)
{
	if (message->role == SFS_SYSTEM)
		sfs_export_cannot_hold(writer->export, SFS_SYSTEM_AS_USER);
	open_event(writer, "user.message", message->time);
	sfs_json_printf(writer->out, "'content':%.*s,'source':%s,'attachments':[",
			SFS_STR_ARG(message->content),
			sfs_is_prompt(message->role, message->kind) ? NULL : "system");
	SFS_EACH (image, &message->attachments) {
		sfs_json_printf(writer->out, "{'type':'blob'");
		sfs_export_put_base64(writer->out, "data", image);
		sfs_json_printf(writer->out, "'mimeType':%s}", image->media_type);
	}
	sfs_buf_putc(writer->out, ']');
	close_event(writer);
}

static void put_reply(struct writer *writer, const struct sfs_message *message)
{
	open_event(writer, "assistant.message", message->time);
	sfs_json_printf(
		writer->out,
		"'messageId':%s,'model':%s,'content':%.*s,'reasoningText':%s,'toolRequests':[",
		sfs_uuid().text, sfs_export_is_native(writer->export) ? message->model : NULL,
		SFS_STR_ARG(message->content),
		message->reasoning.len ? message->reasoning.data : NULL);
	SFS_EACH (call, &message->calls)
		sfs_json_printf(writer->out,
				"{'toolCallId':%s,'name':%s,'arguments':%-s,'type':'function'}",
				call->id, call->name, call->arguments);
	sfs_buf_putc(writer->out, ']');
	close_event(writer);
}

static void put_result(struct writer *writer, const struct sfs_message *message)
{
	open_event(writer, "tool.execution_complete", message->time);
	sfs_json_printf(writer->out, "'toolCallId':%s,'success':%d", message->tool_call_id,
			!message->is_error);
	if (message->is_error)
		sfs_json_printf(writer->out, "'error':{'message':%.*s}",
				SFS_STR_ARG(message->content));
	else
		sfs_json_printf(writer->out, "'result':{'content':%.*s}",
				SFS_STR_ARG(message->content));
	close_event(writer);
}

static void put_summary(struct writer *writer, const struct sfs_message *message)
{
	open_event(writer, "session.compaction_start", message->time);
	close_event(writer);
	open_event(writer, "session.compaction_complete", message->time);
	sfs_json_printf(writer->out, "'success':true,'summaryContent':%.*s",
			SFS_STR_ARG(message->content));
	close_event(writer);
}

static void put_message(struct writer *writer, struct sfs_message *message)
{
	const bool is_summary = message->kind == SFS_COMPACTION;
	const bool is_prompt =
		!is_summary && message->role != SFS_ASSISTANT && message->role != SFS_TOOL;

	sfs_export_drop_attachments(writer->export, message, is_prompt ? sfs_is_image : NULL);
	if (is_prompt)
		put_prompt(writer, message);
	else if (is_summary)
		put_summary(writer, message);
	else if (message->role == SFS_TOOL)
		put_result(writer, message);
	else
		put_reply(writer, message);
}

/* A summary replaces all that comes before it, so it goes ahead of the messages that it retains. */
static void move_summaries(struct sfs_messages *messages)
{
	SFS_EACH (message, messages) {
		const struct sfs_message summary = *message;
		struct sfs_message *place =
			message - (summary.kind == SFS_COMPACTION ? summary.retains : 0);

		memmove(place + 1, place, (size_t)(message - place) * sizeof(*place));
		*place = summary;
	}
}

/* JSON's strings are YAML's too. */
static void put_detail(struct sfs_buf *out, const char *key, const char *text)
{
	sfs_buf_printf(out, "%s: ", key);
	sfs_json_add_str(out, sfs_str(text));
	sfs_buf_putc(out, '\n');
}

static void put_details(struct sfs_export *export)
{
	struct sfs_buf *out = &export->details;

	put_detail(out, "id", export->id);
	put_detail(out, "cwd", export->cwd);
	put_detail(out, "name", sfs_meta_label(export->meta));
	sfs_buf_printf(out, "user_named: %s\n", export->meta->title ? "true" : "false");
	put_detail(out, "created_at", sfs_time_millis(export->now).text);
	put_detail(out, "updated_at", sfs_time_millis(export->now).text);
}

int sfs_copilot_export(struct sfs_export *export)
{
	struct writer writer = { export, &export->out };
	char *dir = sfs_sprintf("%s/session-state/%s", export->root, export->id);
	char *details = sfs_path_join(dir, SFS_COPILOT_DETAILS);

	export->holds_thinking_level = sfs_export_is_native(export);
	move_summaries(export->messages);
	put_details(export);
	put_start(&writer);
	SFS_EACH (message, export->messages)
		put_message(&writer, message);

	/* The log comes last, since a folder without one is no session. */
	int err = sfs_file_write(details, sfs_buf_str(&export->details),
				 SFS_WRITE_NEW | SFS_WRITE_DURABLE);

	if (!err && (err = sfs_export_write(export, sfs_path_join(dir, SFS_COPILOT_LOG))) &&
	    !sfs_os.unlink(details))
		rmdir(dir);
	free(details);
	free(dir);
	return err;
}
