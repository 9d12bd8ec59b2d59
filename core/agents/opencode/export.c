/* Writes the document that `opencode import` takes; the database is never written. */
#include "core/agents/opencode/opencode.h"

#include <stdio.h>

struct writer {
	struct sfs_export *export;
	struct sfs_buf *out;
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

static void open_part(struct writer *writer, const char *type)
{
	sfs_json_printf(writer->out, "{'type':%s,'id':%s,'sessionID':%s,'messageID':%s", type,
			new_id("prt", writer->clock++).text, writer->export->id,
			writer->message.text);
}

/* Leaves the list of parts open. */
static void open_message(struct writer *writer, const struct sfs_message *message, bool is_reply)
{
	const struct sfs_export *export = writer->export;
	const char *provider = export->provider ? export->provider : "unknown";
	const char *model = message->model  ? message->model
			    : export->model ? export->model
					    : "unknown";

	writer->message = new_id("msg", writer->clock++);
	sfs_json_printf(writer->out, "{'info':{'id':%s,'sessionID':%s,'role':%s,'agent':'build'",
			writer->message.text, export->id, is_reply ? "assistant" : "user");
	if (is_reply) {
		sfs_json_printf(
			writer->out,
			"'time':{'created':%jd,'completed':%jd},'providerID':%s,'modelID':%s,"
			"'parentID':%s,'mode':'build','finish':%s,'summary':%-s,'cost':0,"
			"'tokens':{'input':0,'output':0,'reasoning':0,"
			"'cache':{'read':0,'write':0}},'path':{'root':'/','cwd':%s}",
			message->time, message->time, provider, model, writer->prompt.text,
			message->calls.count ? "tool-calls" : "stop",
			message->kind == SFS_COMPACTION ? "true" : NULL, export->cwd);
	} else {
		writer->prompt = writer->message;
		sfs_json_printf(writer->out,
				"'time':{'created':%jd},'model':{'providerID':%s,'modelID':%s}",
				message->time, provider, model);
	}
	sfs_json_printf(writer->out, "},'parts':[");
}

static void put_files(struct writer *writer, const struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		open_part(writer, "file");
		sfs_json_put_text(writer->out, "mime", attachment->media_type);
		sfs_export_put_data_url(writer->out, "url", attachment);
		sfs_buf_putc(writer->out, '}');
	}
}

static void put_tool(struct writer *writer, const struct sfs_call *call, struct sfs_message *result)
{
	if (result->is_error)
		sfs_export_drop_attachments(writer->export, result, NULL);
	open_part(writer, "tool");
	sfs_json_printf(writer->out,
			"'callID':%s,'tool':%s,'state':{'status':%s,'input':%-s,%s:%.*s,"
			"'time':{'start':%jd,'end':%jd}",
			call->id, call->name, result->is_error ? "error" : "completed",
			call->arguments, result->is_error ? "error" : "output",
			SFS_STR_ARG(result->content), result->time, result->time);
	if (!result->is_error) {
		sfs_json_printf(writer->out, "'title':%s,'metadata':{},'attachments':[",
				call->name);
		put_files(writer, result);
		sfs_buf_putc(writer->out, ']');
	}
	sfs_buf_puts(writer->out, "}}");
}

/* A reply must answer a message of the user's; for a summary, one that asks for it. */
static void put_request(struct writer *writer, const struct sfs_message *reply, size_t index)
{
	open_message(writer, reply, false);
	if (reply->kind == SFS_COMPACTION) {
		open_part(writer, "compaction");
		sfs_json_printf(writer->out, "'auto':false,'tail_start_id':%s}",
				reply->retains ? writer->ids[index - reply->retains].text : NULL);
	}
	sfs_buf_puts(writer->out, "]}");
}

static void put_message(struct writer *writer, size_t index)
{
	struct sfs_message *message = &writer->export->messages->items[index];
	const bool is_summary = message->kind == SFS_COMPACTION;
	const bool is_reply = is_summary || message->role == SFS_ASSISTANT;
	struct sfs_buf *out = writer->out;

	if (is_summary || (is_reply && !*writer->prompt.text))
		put_request(writer, message, index);
	if (!is_summary && message->role == SFS_SYSTEM)
		sfs_export_cannot_hold(writer->export, SFS_SYSTEM_AS_USER);
	open_message(writer, message, is_reply);
	writer->ids[index] = writer->message;
	if (message->reasoning.len) {
		open_part(writer, "reasoning");
		sfs_json_printf(out, "'text':%.*s,'time':{'start':%jd,'end':%jd}}",
				SFS_STR_ARG(message->reasoning), message->time, message->time);
	}
	if (message->content.len) {
		open_part(writer, "text");
		sfs_json_printf(out, "'text':%.*s,'synthetic':%-s}", SFS_STR_ARG(message->content),
				!is_reply && (message->kind || message->role == SFS_SYSTEM) ? "true"
											    : NULL);
	}
	put_files(writer, message);
	for (size_t i = 0; i < message->calls.count; i++)
		put_tool(writer, &message->calls.items[i], message + 1 + i);
	sfs_buf_puts(out, "]}");
}

int sfs_opencode_export(struct sfs_export *export)
{
	struct writer writer = { export, &export->out, .clock = (uint64_t) export->now * 4096 };
	char *untitled = sfs_sprintf("New session - %s", sfs_time_millis(export->now).text);

	sfs_set_string(&export->id, new_id("ses", ~writer.clock).text);
	writer.ids = sfs_alloc(export->messages->count * sizeof(*writer.ids));
	sfs_json_printf(
		writer.out,
		"{'info':{'id':%s,'slug':'sesfs','projectID':'global','directory':%s,'title':%s,"
		"'version':'1.19.5','time':{'created':%jd,'updated':%jd},'metadata':{",
		export->id, export->cwd, export->meta->title ? export->meta->title : untitled,
		export->now, export->now);
	sfs_export_put_origin(writer.out, export);
	sfs_json_printf(writer.out, "}},'messages':[");
	for (size_t i = 0; i < export->messages->count; i++)
		if (export->messages->items[i].role != SFS_TOOL)
			put_message(&writer, i);
	sfs_buf_puts(writer.out, "]}\n");
	free(untitled);
	free(writer.ids);
	return sfs_export_write(export,
				sfs_sprintf("%s/exports/%s.json", export->root, export->id));
}
