/*
 * The library resumes from `message` entries and the interface from `tui_turn`s, so both are
 * written.
 */
#include "core/agents/logician/logician.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/export/flat.h"

struct writer {
	struct sfs_export *export;
	struct sfs_buf out;
	struct sfs_strings ids; /* of each message's entry */
	struct sfs_word leaf;
	int64_t entries;

	/* The turn so far. */
	const struct sfs_message *prompt;
	struct sfs_buf chunks;
	int64_t chunk_count;
};

static void open_entry(struct writer *writer, const char *type, sfs_time time)
{
	sfs_buf_putc(&writer->out, '{');
	sfs_json_put_text(&writer->out, "type", type);
	sfs_json_put_text(&writer->out, "parentId", writer->entries++ ? writer->leaf.text : NULL);
	writer->leaf = sfs_uuid();
	sfs_json_put_text(&writer->out, "id", writer->leaf.text);
	sfs_json_put_int(&writer->out, "timestamp", time);
}

static void open_chunk(struct writer *writer, const char *type)
{
	sfs_buf_printf(&writer->chunks,
		       "%s{\"seq\":%" PRId64 ",\"type\":\"%s\",\"isComplete\":true",
		       writer->chunk_count ? "," : "", writer->chunk_count, type);
	writer->chunk_count++;
}

static void add_text_chunk(struct writer *writer, const char *type, const struct sfs_buf *text)
{
	if (!text->len)
		return;
	open_chunk(writer, type);
	sfs_json_put_str(&writer->chunks, "contentText", sfs_buf_str(text));
	sfs_buf_putc(&writer->chunks, '}');
}

static void add_chunks(struct writer *writer, const struct sfs_message *reply)
{
	struct sfs_buf *out = &writer->chunks;
	const struct sfs_message *result = reply;

	add_text_chunk(writer, "thinking", &reply->reasoning);
	add_text_chunk(writer, "content", &reply->content);
	SFS_EACH (call, &reply->calls) {
		result++;
		open_chunk(writer, "tool");
		sfs_buf_printf(out, ",\"tool\":{\"isComplete\":true,\"args\":%s", call->arguments);
		sfs_json_put_text(out, "tool_name", call->name);
		sfs_json_put_text(out, "tool_call_id", call->id);
		sfs_json_put_str(out, "result", sfs_buf_str(&result->content));
		sfs_json_put_flag(out, "isError", result->is_error);
		sfs_buf_puts(out, "}}");
	}
}

static void end_turn(struct writer *writer, sfs_time time)
{
	struct sfs_buf *out = &writer->out;

	if (!writer->prompt && !writer->chunk_count)
		return;
	open_entry(writer, "custom", time);
	sfs_buf_printf(out, ",\"customType\":\"tui_turn\",\"data\":{\"id\":\"%s\",\"userMessage\":",
		       writer->leaf.text);
	if (writer->prompt) {
		sfs_buf_puts(out, "{\"type\":\"user\"");
		sfs_json_put_str(out, "content", sfs_buf_str(&writer->prompt->content));
	}
	sfs_buf_printf(out, "%s,\"assistantMessage\":", writer->prompt ? "}" : "null");
	if (writer->chunk_count)
		sfs_buf_printf(out, "{\"type\":\"assistant\",\"isComplete\":true,\"chunks\":[%s]}",
			       writer->chunks.data);
	sfs_buf_printf(out, "%s,\"isComplete\":true}}\n", writer->chunk_count ? "" : "null");
	sfs_buf_clear(&writer->chunks);
	writer->chunk_count = 0;
	writer->prompt = NULL;
}

static void put_call(struct sfs_buf *out, const struct sfs_call *call, SFS_UNUSED size_t index)
{
	sfs_json_put_text(out, "name", call->name);
	sfs_json_put_text(out, "arguments", call->arguments);
}

static void add_message(struct writer *writer, const struct sfs_message *message)
{
	const struct sfs_word parent = writer->leaf;
	struct sfs_buf *out = &writer->out;

	open_entry(writer, "message", message->time);
	sfs_json_add_key(out, "message");
	sfs_flat_open(out, message);
	sfs_flat_put_calls(out, message, put_call);
	sfs_json_put_int(out, "timestamp", message->time);
	sfs_json_put_text(out, "entryId", writer->leaf.text);
	sfs_json_put_text(out, "parentId", *parent.text ? parent.text : NULL);
	sfs_buf_puts(out, "}}\n");
	if (message->role == SFS_USER)
		writer->prompt = message;
	if (message->role == SFS_ASSISTANT)
		add_chunks(writer, message);
}

static void add_summary(struct writer *writer, const struct sfs_message *summary)
{
	const bool compacts = summary->kind == SFS_COMPACTION;

	open_entry(writer, compacts ? "compaction" : "branch_summary", summary->time);
	sfs_json_put_str(&writer->out, "summary", sfs_buf_str(&summary->content));
	if (compacts)
		sfs_json_put_int(&writer->out, "tokensBefore", 0);
	if (compacts && summary->retains && writer->ids.count)
		sfs_json_put_text(&writer->out, "firstKeptEntryId",
				  writer->ids.items[writer->ids.count - summary->retains]);
	sfs_buf_puts(&writer->out, "}\n");
	sfs_export_warn(writer->export,
			"Logician's interface resumes from the turns, without summaries");
}

static void add_entries(struct writer *writer)
{
	sfs_time time = 0;

	SFS_EACH (message, writer->export->messages)
		sfs_export_drop_attachments(writer->export, message, NULL);
	SFS_EACH (message, writer->export->messages) {
		const bool is_summary =
			message->kind == SFS_COMPACTION ||
			(message->kind == SFS_BRANCH_SUMMARY && !message->calls.count);

		if (is_summary || message->role == SFS_USER)
			end_turn(writer, time);
		(is_summary ? add_summary : add_message)(writer, message);
		sfs_strings_add(&writer->ids, writer->leaf.text);
		time = message->time;
	}
	end_turn(writer, time);
}

static void add_details(struct sfs_buf *out, const struct writer *writer)
{
	const struct sfs_export *export = writer->export;

	sfs_buf_putc(out, '{');
	sfs_json_put_text(out, "id", export->id);
	sfs_json_put_int(out, "createdAt", export->now);
	sfs_json_put_int(out, "lastActivity", export->now);
	sfs_json_put_int(out, "messageCount", writer->entries);
	sfs_json_put_text(out, "name", sfs_meta_label(export->meta));
	sfs_json_put_text(out, "cwd", export->cwd);
	sfs_json_put_text(out, "parentId", export->meta->id);
	sfs_json_put_text(out, "activeLeafId", writer->leaf.text);
	sfs_json_put_int(out, "version", SFS_LOGICIAN_VERSION);
	sfs_buf_putc(out, '}');
}

int sfs_logician_export(struct sfs_export *export)
{
	struct writer writer = { .export = export };
	struct sfs_buf details = { 0 };

	export->id =
		sfs_sprintf("session_%" PRId64 "_%s", export->now, sfs_hex(sfs_random(), 6).text);
	add_entries(&writer);
	add_details(&details, &writer);

	char *dir = sfs_sprintf("%s/" SFS_LOGICIAN_SESSIONS "/%s", export->root, export->id);
	const int err =
		sfs_flat_write_folder(export, dir, sfs_buf_str(&details), sfs_buf_str(&writer.out));

	free(dir);
	sfs_buf_release(&details);
	sfs_buf_release(&writer.out);
	sfs_buf_release(&writer.chunks);
	sfs_strings_release(&writer.ids);
	return err;
}
