#include "core/agents/pi/pi.h"

#include "core/base/utf8.h"

/* Nothing was spent on the copy. */
#define NO_USAGE                                                                        \
	"{\"input\":0,\"output\":0,\"cacheRead\":0,\"cacheWrite\":0,\"totalTokens\":0," \
	"\"cost\":{\"input\":0,\"output\":0,\"cacheRead\":0,\"cacheWrite\":0,\"total\":0}}"

struct writer {
	struct sfs_export *export;
	struct sfs_buf out;
	size_t entries; /* an entry's id is its number, from 1 */
};

static void put_entry_id(struct sfs_buf *out, const char *key, size_t number)
{
	if (number)
		sfs_json_put_text(out, key, sfs_hex(number, 8).text);
	else
		sfs_export_put_raw(out, key, "null");
}

static void open_entry(struct writer *writer, const char *type, sfs_time time)
{
	sfs_export_open(&writer->out, NULL, type);
	put_entry_id(&writer->out, "id", writer->entries + 1);
	put_entry_id(&writer->out, "parentId", writer->entries++);
	sfs_json_put_text(&writer->out, "timestamp", sfs_time_millis(time).text);
}

static void put_content(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_export_put_raw(out, "content", "[");
	if (message->role == SFS_ASSISTANT)
		sfs_export_put_block(out, "thinking", "thinking", &message->reasoning);
	sfs_export_put_block(out, "text", "text", &message->content);
	SFS_EACH (image, &message->attachments) {
		sfs_export_open(out, NULL, "image");
		sfs_export_put_base64(out, "data", image);
		sfs_json_put_text(out, "mimeType", image->media_type);
		sfs_buf_putc(out, '}');
	}
	SFS_EACH (call, &message->calls)
		sfs_export_put_call(out, "toolCall", "arguments", call);
	sfs_buf_putc(out, ']');
}

static void put_reply_fields(struct writer *writer, const struct sfs_message *reply)
{
	const struct sfs_export *export = writer->export;
	const char *model = reply->model ? reply->model : export->model;
	const char *stop = reply->is_error ? "error" : "stop";

	/* With an API that is not its own, pi replays a reply without asking for signatures. */
	sfs_json_put_text(&writer->out, "api", "sesfs");
	sfs_json_put_text(&writer->out, "provider",
			  export->provider ? export->provider : "unknown");
	sfs_json_put_text(&writer->out, "model", model ? model : "unknown");
	sfs_export_put_raw(&writer->out, "usage", NO_USAGE);
	sfs_json_put_text(&writer->out, "stopReason", reply->calls.count ? "toolUse" : stop);
}

static void put_message(struct writer *writer, const struct sfs_message *message)
{
	struct sfs_buf *out = &writer->out;

	open_entry(writer, "message", message->time);
	sfs_export_open(out, "message", NULL);
	sfs_json_put_text(out, "role",
			  message->role == SFS_TOOL ? "toolResult" : sfs_role_name(message->role));
	put_content(out, message);
	if (message->role == SFS_ASSISTANT)
		put_reply_fields(writer, message);
	if (message->role == SFS_TOOL) {
		sfs_json_put_text(out, "toolCallId", message->tool_call_id);
		sfs_json_put_text(out, "toolName", message->tool_name);
		sfs_export_put_raw(out, "isError", message->is_error ? "true" : "false");
	}
	sfs_json_put_int(out, "timestamp", message->time);
	sfs_buf_putc(out, '}');
}

static void put_entry(struct writer *writer, struct sfs_message *message)
{
	struct sfs_buf *out = &writer->out;
	const bool is_reply = message->role == SFS_ASSISTANT;
	const bool is_summary = !is_reply && (message->kind == SFS_COMPACTION ||
					      message->kind == SFS_BRANCH_SUMMARY);

	sfs_export_drop_attachments(writer->export, message,
				    is_reply || is_summary ? NULL : "image/");
	if (message->kind == SFS_COMPACTION) {
		open_entry(writer, "compaction", message->time);
		put_entry_id(out, "firstKeptEntryId", writer->entries - message->retains);
		sfs_export_put_raw(out, "tokensBefore", "0");
	} else if (is_summary) {
		open_entry(writer, "branch_summary", message->time);
		sfs_json_put_text(out, "fromId", "root");
	} else if (message->role == SFS_SYSTEM || (message->kind && !is_reply)) {
		if (message->role == SFS_SYSTEM)
			sfs_export_cannot_hold(writer->export,
					       "system messages; they are sent as the user's");
		open_entry(writer, "custom_message", message->time);
		sfs_json_put_text(out, "customType", "sesfs");
		put_content(out, message);
		sfs_export_put_raw(out, "display", "false");
	} else {
		put_message(writer, message);
	}
	if (is_summary)
		sfs_json_put_str(out, "summary", sfs_buf_str(&message->content));
	sfs_buf_puts(out, "}\n");
}

static void put_header(struct sfs_buf *out, const struct sfs_export *export)
{
	sfs_export_open(out, NULL, "session");
	sfs_json_put_int(out, "version", 3);
	sfs_json_put_text(out, "id", export->id);
	sfs_json_put_text(out, "timestamp", sfs_time_millis(export->now).text);
	sfs_json_put_text(out, "cwd", export->cwd);
	if (sfs_export_is_native(export))
		sfs_json_put_text(out, "parentSession", export->meta->source);
	sfs_export_put_origin(out, export);
	sfs_buf_puts(out, "}\n");
}

static void put_settings(struct writer *writer)
{
	const struct sfs_export *export = writer->export;

	if (sfs_export_is_native(export) && export->provider && export->model) {
		open_entry(writer, "model_change", export->now);
		sfs_json_put_text(&writer->out, "provider", export->provider);
		sfs_json_put_text(&writer->out, "modelId", export->model);
		sfs_buf_puts(&writer->out, "}\n");
	}
	if (sfs_export_is_native(export) && export->thinking_level) {
		open_entry(writer, "thinking_level_change", export->now);
		sfs_json_put_text(&writer->out, "thinkingLevel", export->thinking_level);
		sfs_buf_puts(&writer->out, "}\n");
	}
	if (export->meta->title) {
		open_entry(writer, "session_info", export->now);
		sfs_json_put_text(&writer->out, "name", export->meta->title);
		sfs_buf_puts(&writer->out, "}\n");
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
	struct writer writer = { .export = export };

	export->holds_thinking_level = sfs_export_is_native(export);
	export->id = sfs_strdup(sfs_uuid().text);
	put_header(&writer.out, export);
	SFS_EACH (message, export->messages)
		put_entry(&writer, message);
	put_settings(&writer);

	const int err = sfs_export_write(export, new_path(export), sfs_buf_str(&writer.out));

	sfs_buf_release(&writer.out);
	return err;
}
