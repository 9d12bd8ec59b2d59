#include "core/agents/pi/pi.h"

#include "core/base/utf8.h"

struct writer {
	struct sfs_export *export;
	struct sfs_buf *out;
	size_t entries; /* an entry's id is its number, from 1 */
};

static void open_entry(struct writer *writer, const char *type, sfs_time time)
{
	const struct sfs_word parent = sfs_hex(writer->entries++, 8);

	sfs_json_printf(writer->out, "{'type':%s,'id':%s,'parentId':%s|null,'timestamp':%s", type,
			sfs_hex(writer->entries, 8).text, writer->entries > 1 ? parent.text : NULL,
			sfs_time_millis(time).text);
}

static void put_content(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_json_printf(out, "'content':[");
	if (message->role == SFS_ASSISTANT)
		sfs_export_put_block(out, "thinking", "thinking", &message->reasoning);
	sfs_export_put_block(out, "text", "text", &message->content);
	SFS_EACH (image, &message->attachments) {
		sfs_json_printf(out, "{'type':'image'");
		sfs_export_put_base64(out, "data", image);
		sfs_json_printf(out, "'mimeType':%s}", image->media_type);
	}
	SFS_EACH (call, &message->calls)
		sfs_export_put_call(out, "toolCall", "arguments", call);
	sfs_buf_putc(out, ']');
}

/*
 * With an API that is not its own, pi replays a reply without asking for signatures. The usage is
 * zero, since nothing was spent on the copy.
 */
static void put_reply_fields(struct sfs_export *export, const struct sfs_message *reply)
{
	const char *model = reply->model ? reply->model : export->model;
	const char *stop = reply->is_error ? "error" : "stop";

	sfs_json_printf(&export->out,
			"'api':'sesfs','provider':%s,'model':%s,'usage':{'input':0,'output':0,"
			"'cacheRead':0,'cacheWrite':0,'totalTokens':0,'cost':{'input':0,'output':0,"
			"'cacheRead':0,'cacheWrite':0,'total':0}},'stopReason':%s",
			export->provider ? export->provider : "unknown", model ? model : "unknown",
			reply->calls.count ? "toolUse" : stop);
}

static void put_message(struct writer *writer, const struct sfs_message *message)
{
	open_entry(writer, "message", message->time);
	sfs_json_printf(writer->out, "'message':{'role':%s",
			message->role == SFS_TOOL ? "toolResult" : sfs_role_name(message->role));
	put_content(writer->out, message);
	if (message->role == SFS_ASSISTANT)
		put_reply_fields(writer->export, message);
	if (message->role == SFS_TOOL)
		sfs_json_printf(writer->out, "'toolCallId':%s,'toolName':%s,'isError':%d",
				message->tool_call_id, message->tool_name, message->is_error);
	sfs_json_printf(writer->out, "'timestamp':%jd}}\n", message->time);
}

static void put_entry(struct writer *writer, struct sfs_message *message)
{
	struct sfs_buf *out = writer->out;
	const bool is_reply = message->role == SFS_ASSISTANT;
	const bool is_summary = !is_reply && (message->kind == SFS_COMPACTION ||
					      message->kind == SFS_BRANCH_SUMMARY);

	sfs_export_drop_attachments(writer->export, message,
				    is_reply || is_summary ? NULL : sfs_is_image);
	if (message->kind == SFS_COMPACTION) {
		open_entry(writer, "compaction", message->time);
		sfs_json_printf(out, "'firstKeptEntryId':%s,'tokensBefore':0,'summary':%.*s}\n",
				sfs_hex(writer->entries - message->retains, 8).text,
				SFS_STR_ARG(message->content));
	} else if (is_summary) {
		open_entry(writer, "branch_summary", message->time);
		sfs_json_printf(out, "'fromId':'root','summary':%.*s}\n",
				SFS_STR_ARG(message->content));
	} else if (message->role == SFS_SYSTEM || (message->kind && !is_reply)) {
		if (message->role == SFS_SYSTEM)
			sfs_export_cannot_hold(writer->export, SFS_SYSTEM_AS_USER);
		open_entry(writer, "custom_message", message->time);
		sfs_json_printf(out, "'customType':'sesfs'");
		put_content(out, message);
		sfs_json_printf(out, "'display':false}\n");
	} else {
		put_message(writer, message);
	}
}

static void put_settings(struct writer *writer)
{
	const struct sfs_export *export = writer->export;

	if (sfs_export_is_native(export) && export->provider && export->model) {
		open_entry(writer, "model_change", export->now);
		sfs_json_printf(writer->out, "'provider':%s,'modelId':%s}\n", export->provider,
				export->model);
	}
	if (sfs_export_is_native(export) && export->thinking_level) {
		open_entry(writer, "thinking_level_change", export->now);
		sfs_json_printf(writer->out, "'thinkingLevel':%s}\n", export->thinking_level);
	}
	if (export->meta->title) {
		open_entry(writer, "session_info", export->now);
		sfs_json_printf(writer->out, "'name':%s}\n", export->meta->title);
	}
}

static void add_dashed(struct sfs_buf *out, struct sfs_str text, const char *unwanted)
{
	for (size_t i = 0; i < text.len; i++)
		sfs_buf_add(out, strchr(unwanted, text.data[i]) ? "-" : &text.data[i], 1);
}

/* Whether `dir` holds sessions directly, as pi's `sessionDir` setting makes it. */
static bool is_flat(const char *dir)
{
	struct sfs_strings found = { 0 };

	sfs_files_match(&found, NULL, dir, "sessions/");

	const bool has_folder = found.count;

	sfs_strings_release(&found);
	return !has_folder && sfs_layout_fits(&sfs_pi.layout, NULL, dir);
}

static char *new_path(const struct sfs_export *export)
{
	enum {
		FOLDER_MAX = 251 /* a file name's limit, less the dashes */
	};
	struct sfs_str cwd = sfs_str(export->cwd);
	struct sfs_buf path = { 0 };

	sfs_buf_printf(&path, "%s/", export->root);
	if (!is_flat(export->root)) {
		sfs_str_take(&cwd, "/");
		sfs_buf_puts(&path, "sessions/--");
		add_dashed(&path, sfs_utf8_clip(cwd, FOLDER_MAX), "/\\:");
		sfs_buf_puts(&path, "--/");
	}

	const struct sfs_word time = sfs_time_millis(export->now);

	add_dashed(&path, sfs_str(time.text), ":.");
	sfs_buf_printf(&path, "_%s.jsonl", export->id);
	return sfs_buf_detach(&path);
}

int sfs_pi_export(struct sfs_export *export)
{
	struct writer writer = { export, &export->out };

	export->holds_thinking_level = sfs_export_is_native(export);
	sfs_json_printf(
		writer.out,
		"{'type':'session','version':3,'id':%s,'timestamp':%s,'cwd':%s,'parentSession':%s",
		export->id, sfs_time_millis(export->now).text, export->cwd,
		sfs_export_is_native(export) ? export->meta->source : NULL);
	sfs_export_put_origin(writer.out, export);
	sfs_buf_puts(writer.out, "}\n");
	SFS_EACH (message, export->messages)
		put_entry(&writer, message);
	put_settings(&writer);
	return sfs_export_write(export, new_path(export));
}
