/* Writes the document that `opencode import` takes; the database is never written. */
#include "core/agents/opencode/opencode.h"

#include <stdio.h>

struct writer {
	struct sfs_export *export;
	struct sfs_buf out;
	uint64_t clock;	      /* for ids: milliseconds times 4096, plus a count */
	struct sfs_word *ids; /* of each message written */
	struct sfs_word message, prompt;
};

static struct sfs_word new_id(const char *prefix, uint64_t clock)
{
	struct sfs_word id;

	snprintf(id.text, sizeof(id.text), "%.3s_%.12s%.14s", prefix, sfs_hex(clock, 12).text,
		 sfs_hex(sfs_random(), 14).text);
	return id;
}

static void put_times(struct sfs_buf *out, const char *first, const char *second, sfs_time time)
{
	sfs_export_open(out, "time", NULL);
	sfs_json_put_int(out, first, time);
	if (second)
		sfs_json_put_int(out, second, time);
	sfs_buf_putc(out, '}');
}

static void open_part(struct writer *writer, const char *type)
{
	sfs_export_open(&writer->out, NULL, type);
	sfs_json_put_text(&writer->out, "id", new_id("prt", writer->clock++).text);
	sfs_json_put_text(&writer->out, "sessionID", writer->export->id);
	sfs_json_put_text(&writer->out, "messageID", writer->message.text);
}

static void put_model(struct writer *writer, const struct sfs_message *message)
{
	const struct sfs_export *export = writer->export;
	const char *model = message->model ? message->model : export->model;

	sfs_json_put_text(&writer->out, "providerID",
			  export->provider ? export->provider : "unknown");
	sfs_json_put_text(&writer->out, "modelID", model ? model : "unknown");
}

/* Leaves the list of parts open. */
static void open_message(struct writer *writer, const struct sfs_message *message, bool is_reply)
{
	struct sfs_buf *out = &writer->out;

	writer->message = new_id("msg", writer->clock++);
	sfs_export_open(out, NULL, NULL);
	sfs_export_open(out, "info", NULL);
	sfs_json_put_text(out, "id", writer->message.text);
	sfs_json_put_text(out, "sessionID", writer->export->id);
	sfs_json_put_text(out, "role", is_reply ? "assistant" : "user");
	sfs_json_put_text(out, "agent", "build");
	put_times(out, "created", is_reply ? "completed" : NULL, message->time);
	if (is_reply) {
		put_model(writer, message);
		sfs_json_put_text(out, "parentID", writer->prompt.text);
		sfs_json_put_text(out, "mode", "build");
		sfs_json_put_text(out, "finish", message->calls.count ? "tool-calls" : "stop");
		if (message->kind == SFS_COMPACTION)
			sfs_export_put_raw(out, "summary", "true");
		sfs_export_put_raw(out, "cost", "0");
		sfs_export_put_raw(out, "tokens",
				   "{\"input\":0,\"output\":0,\"reasoning\":0,\"cache\":{\"read\":"
				   "0,\"write\":0}}");
		sfs_export_put_raw(out, "path", "{\"root\":\"/\"");
		sfs_json_put_text(out, "cwd", writer->export->cwd);
	} else {
		writer->prompt = writer->message;
		sfs_export_open(out, "model", NULL);
		put_model(writer, message);
	}
	sfs_buf_puts(out, "}},\"parts\":[");
}

static void put_files(struct writer *writer, const struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		open_part(writer, "file");
		sfs_json_put_text(&writer->out, "mime", attachment->media_type);
		sfs_export_put_data_url(&writer->out, "url", attachment);
		sfs_buf_putc(&writer->out, '}');
	}
}

static void put_tool(struct writer *writer, const struct sfs_call *call, struct sfs_message *result)
{
	struct sfs_buf *out = &writer->out;

	if (result->is_error)
		sfs_export_drop_attachments(writer->export, result, NULL);
	open_part(writer, "tool");
	sfs_json_put_text(out, "callID", call->id);
	sfs_json_put_text(out, "tool", call->name);
	sfs_export_open(out, "state", NULL);
	sfs_json_put_text(out, "status", result->is_error ? "error" : "completed");
	sfs_export_put_raw(out, "input", call->arguments);
	sfs_json_put_str(out, result->is_error ? "error" : "output", sfs_buf_str(&result->content));
	put_times(out, "start", "end", result->time);
	if (!result->is_error) {
		sfs_json_put_text(out, "title", call->name);
		sfs_export_put_raw(out, "metadata", "{}");
		sfs_export_put_raw(out, "attachments", "[");
		put_files(writer, result);
		sfs_buf_putc(out, ']');
	}
	sfs_buf_puts(out, "}}");
}

/* A reply must answer a message of the user's; for a summary, one that asks for it. */
static void put_request(struct writer *writer, const struct sfs_message *reply, size_t index)
{
	open_message(writer, reply, false);
	if (reply->kind == SFS_COMPACTION) {
		open_part(writer, "compaction");
		sfs_export_put_raw(&writer->out, "auto", "false");
		if (reply->retains)
			sfs_json_put_text(&writer->out, "tail_start_id",
					  writer->ids[index - reply->retains].text);
		sfs_buf_putc(&writer->out, '}');
	}
	sfs_buf_puts(&writer->out, "]}");
}

static void put_message(struct writer *writer, size_t index)
{
	struct sfs_message *message = &writer->export->messages->items[index];
	const bool is_summary = message->kind == SFS_COMPACTION;
	const bool is_reply = is_summary || message->role == SFS_ASSISTANT;
	struct sfs_buf *out = &writer->out;

	if (is_summary || (is_reply && !*writer->prompt.text))
		put_request(writer, message, index);
	if (!is_summary && message->role == SFS_SYSTEM)
		sfs_export_cannot_hold(writer->export,
				       "system messages; they are sent as the user's");
	open_message(writer, message, is_reply);
	writer->ids[index] = writer->message;
	if (message->reasoning.len) {
		open_part(writer, "reasoning");
		sfs_json_put_str(out, "text", sfs_buf_str(&message->reasoning));
		put_times(out, "start", "end", message->time);
		sfs_buf_putc(out, '}');
	}
	if (message->content.len) {
		open_part(writer, "text");
		sfs_json_put_str(out, "text", sfs_buf_str(&message->content));
		if (!is_reply && (message->kind || message->role == SFS_SYSTEM))
			sfs_export_put_raw(out, "synthetic", "true");
		sfs_buf_putc(out, '}');
	}
	put_files(writer, message);
	for (size_t i = 0; i < message->calls.count; i++)
		put_tool(writer, &message->calls.items[i], message + 1 + i);
	sfs_buf_puts(out, "]}");
}

static void put_session(struct sfs_buf *out, const struct sfs_export *export)
{
	char *untitled = sfs_sprintf("New session - %s", sfs_time_millis(export->now).text);

	sfs_export_open(out, "info", NULL);
	sfs_json_put_text(out, "id", export->id);
	sfs_json_put_text(out, "slug", "sesfs");
	sfs_json_put_text(out, "projectID", "global");
	sfs_json_put_text(out, "directory", export->cwd);
	sfs_json_put_text(out, "title", export->meta->title ? export->meta->title : untitled);
	sfs_json_put_text(out, "version", "1.19.5");
	put_times(out, "created", "updated", export->now);
	sfs_export_open(out, "metadata", NULL);
	sfs_export_put_origin(out, export);
	sfs_buf_puts(out, "}}");
	free(untitled);
}

int sfs_opencode_export(struct sfs_export *export)
{
	struct writer writer = { .export = export, .clock = (uint64_t) export->now * 4096 };

	export->id = sfs_strdup(new_id("ses", ~writer.clock).text);
	writer.ids = sfs_alloc(export->messages->count * sizeof(*writer.ids));
	sfs_buf_putc(&writer.out, '{');
	put_session(&writer.out, export);
	sfs_export_put_raw(&writer.out, "messages", "[");
	for (size_t i = 0; i < export->messages->count; i++)
		if (export->messages->items[i].role != SFS_TOOL)
			put_message(&writer, i);
	sfs_buf_puts(&writer.out, "]}\n");

	const int err = sfs_export_write(
		export, sfs_sprintf("%s/exports/%s.json", export->root, export->id),
		sfs_buf_str(&writer.out));

	sfs_buf_release(&writer.out);
	free(writer.ids);
	return err;
}
