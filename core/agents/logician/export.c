/* Writes `message` entries, which the library resumes from, and the interface's `tui_turn`s. */
#include "core/agents/logician/logician.h"

#include "core/export/flat.h"

struct writer {
	struct sfs_export *export;
	struct sfs_buf *out;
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
	const struct sfs_word parent = writer->leaf;

	writer->leaf = sfs_uuid();
	sfs_json_printf(writer->out, "{'type':%s,'parentId':%s,'id':%s,'timestamp':%jd", type,
			writer->entries++ ? parent.text : NULL, writer->leaf.text, time);
}

static void add_text_chunk(struct writer *writer, const char *type, const struct sfs_buf *text)
{
	if (text->len)
		sfs_json_printf(&writer->chunks,
				"{'seq':%jd,'type':%s,'isComplete':true,'contentText':%.*s}",
				writer->chunk_count++, type, SFS_STR_ARG(*text));
}

static void add_chunks(struct writer *writer, const struct sfs_message *reply)
{
	const struct sfs_message *result = reply;

	add_text_chunk(writer, "thinking", &reply->reasoning);
	add_text_chunk(writer, "content", &reply->content);
	SFS_EACH (call, &reply->calls) {
		result++;
		sfs_json_printf(
			&writer->chunks,
			"{'seq':%jd,'type':'tool','isComplete':true,'tool':{'isComplete':true,"
			"'args':%-s,'tool_name':%s,'tool_call_id':%s,'result':%.*s,'isError':%d}}",
			writer->chunk_count++, call->arguments, call->name, call->id,
			SFS_STR_ARG(result->content), result->is_error);
	}
}

static void end_turn(struct writer *writer, sfs_time time)
{
	struct sfs_buf *out = writer->out;

	if (!writer->prompt && !writer->chunk_count)
		return;
	open_entry(writer, "custom", time);
	sfs_json_printf(
		out, "'customType':'tui_turn','data':{'id':%s,'userMessage':", writer->leaf.text);
	if (writer->prompt)
		sfs_json_printf(out, "{'type':'user','content':%.*s}",
				SFS_STR_ARG(writer->prompt->content));
	sfs_json_printf(out, writer->prompt ? "'assistantMessage':" : "null,'assistantMessage':");
	if (writer->chunk_count)
		sfs_json_printf(out, "{'type':'assistant','isComplete':true,'chunks':[%-s]}",
				writer->chunks.data);
	sfs_json_printf(out, writer->chunk_count ? "'isComplete':true}}\n"
						 : "null,'isComplete':true}}\n");
	sfs_buf_clear(&writer->chunks);
	writer->chunk_count = 0;
	writer->prompt = NULL;
}

static void put_call(struct sfs_buf *out, const struct sfs_call *call, SFS_UNUSED size_t index)
{
	sfs_json_printf(out, "{'id':%s,'name':%s,'arguments':%s}", call->id, call->name,
			call->arguments);
}

static void add_message(struct writer *writer, const struct sfs_message *message)
{
	const struct sfs_word parent = writer->leaf;

	open_entry(writer, "message", message->time);
	sfs_json_add_key(writer->out, "message");
	sfs_flat_open(writer->out, message);
	sfs_flat_put_calls(writer->out, message, put_call);
	sfs_json_printf(writer->out, "'timestamp':%jd,'entryId':%s,'parentId':%s}}\n",
			message->time, writer->leaf.text, *parent.text ? parent.text : NULL);
	if (message->role == SFS_USER)
		writer->prompt = message;
	if (message->role == SFS_ASSISTANT)
		add_chunks(writer, message);
}

static void add_summary(struct writer *writer, const struct sfs_message *summary)
{
	const bool compacts = summary->kind == SFS_COMPACTION;
	const bool retains = compacts && summary->retains && writer->ids.count;

	open_entry(writer, compacts ? "compaction" : "branch_summary", summary->time);
	sfs_json_printf(writer->out, "'summary':%.*s,'tokensBefore':%-s,'firstKeptEntryId':%s}\n",
			SFS_STR_ARG(summary->content), compacts ? "0" : NULL,
			retains ? writer->ids.items[writer->ids.count - summary->retains] : NULL);
	sfs_export_warn(writer->export,
			"Logician's interface resumes from the turns, without summaries");
}

static void add_entries(struct writer *writer)
{
	sfs_time time = 0;

	sfs_export_warn_of_injected(writer->export);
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

int sfs_logician_export(struct sfs_export *export)
{
	struct writer writer = { export, &export->out };

	free(export->id);
	export->id = sfs_sprintf("session_%jd_%s", export->now, sfs_hex(sfs_random(), 6).text);
	add_entries(&writer);
	sfs_json_printf(&export->details,
			"{'id':%s,'createdAt':%jd,'lastActivity':%jd,'messageCount':%jd,'name':%s,"
			"'cwd':%s,'parentId':%s,'activeLeafId':%s,'version':%jd}",
			export->id, export->now, export->now, writer.entries,
			sfs_meta_label(export->meta), export->cwd, export->meta->id,
			writer.leaf.text, (intmax_t)SFS_LOGICIAN_VERSION);
	sfs_buf_release(&writer.chunks);
	sfs_strings_release(&writer.ids);
	return sfs_flat_write_folder(
		export, sfs_sprintf("%s/" SFS_LOGICIAN_SESSIONS "/%s", export->root, export->id));
}
