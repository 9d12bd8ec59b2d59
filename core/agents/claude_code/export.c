#include "core/agents/claude_code/claude_code.h"

#include "core/base/path.h"
#include "core/export/request.h"

enum {
	PROJECT_NAME_MAX = 200
};

struct writer {
	struct sfs_export *export;
	SFS_ARRAY(struct sfs_word) uuids; /* of each message written */
	struct sfs_word parent;
	struct sfs_map usage_keys; /* lines that share a reply's id would be read as one reply */
};

static void open_record(struct writer *writer, const char *type, struct sfs_word uuid,
			sfs_time time)
{
	struct sfs_export *export = writer->export;

	sfs_json_printf(&export->out,
			"{'type':%s,'uuid':%s,'parentUuid':%s|null,'sessionId':%s,'timestamp':%s,"
			"'isSidechain':false,'userType':'external','cwd':%s,'version':'2.1.0','"
			"gitBranch':%s",
			type, uuid.text, *writer->parent.text ? writer->parent.text : NULL,
			export->id, sfs_time_millis(time).text, export->cwd,
			export->meta->git_branch);
	if (export->meta->id && !writer->uuids.count)
		sfs_json_printf(&export->out, "'forkedFrom':{'sessionId':%s,'messageUuid':%s}",
				export->meta->id, sfs_id_text(export->tip).text);
	writer->parent = uuid;
}

static void put_reply(struct writer *writer, const struct sfs_message *reply)
{
	struct sfs_buf *out = &writer->export->out;
	const bool has_key =
		reply->usage_key && sfs_map_mark(&writer->usage_keys, reply->usage_key);
	char *id = sfs_sprintf(SFS_CLAUDE_CODE_COPIED_REPLY "%s",
			       sfs_hex(has_key ? reply->usage_key : sfs_random(), 16).text);

	if (reply->reasoning.len)
		sfs_export_cannot_hold(writer->export, "reasoning without its signature");
	sfs_json_printf(out, "'message':{'type':'message','id':%s,'role':'assistant','model':%s",
			id, reply->model ? reply->model : "unknown");
	sfs_anthropic_put_content(out, reply);
	sfs_json_printf(out,
			"'stop_reason':%s,'usage':{'input_tokens':%ju,'output_tokens':%ju,"
			"'cache_read_input_tokens':%ju,'cache_creation_input_tokens':%ju}}",
			reply->calls.count ? "tool_use" : "end_turn", reply->usage.input,
			reply->usage.output, reply->usage.cache_read, reply->usage.cache_write);
	free(id);
}

static void put_user(struct sfs_export *export, const struct sfs_message *message)
{
	struct sfs_buf *out = &export->out;

	if (message->kind || message->role == SFS_SYSTEM)
		sfs_json_put_flag(
			out, message->kind == SFS_COMPACTION ? "isCompactSummary" : "isMeta", true);
	if (message->role == SFS_SYSTEM && message->kind != SFS_COMPACTION)
		sfs_export_cannot_hold(export, SFS_SYSTEM_AS_USER);
	sfs_json_printf(out, "'message':{'role':'user'");
	if (message->role == SFS_TOOL)
		sfs_json_printf(out,
				"'content':[{'type':'tool_result','tool_use_id':%s,'is_error':%d",
				message->tool_call_id, message->is_error);
	if (message->attachments.count)
		sfs_anthropic_put_content(out, message);
	else
		sfs_json_put_str(out, "content", sfs_buf_str(&message->content));
	sfs_buf_puts(out, message->role == SFS_TOOL ? "}]}" : "}");
}

static void put_boundary(struct writer *writer, const struct sfs_message *summary,
			 struct sfs_word anchor)
{
	const struct sfs_word tail = writer->parent;
	struct sfs_buf *out = &writer->export->out;

	writer->parent = (struct sfs_word){ "" };
	open_record(writer, "system", sfs_uuid(), summary->time);
	sfs_json_printf(
		out,
		"'subtype':'compact_boundary','content':'Conversation compacted',"
		"'logicalParentUuid':%s,'compactMetadata':{'trigger':'manual','preTokens':0",
		*tail.text ? tail.text : NULL);
	if (summary->retains && writer->uuids.items)
		sfs_json_printf(out,
				"'preservedSegment':{'headUuid':%s,'anchorUuid':%s,'tailUuid':%s}",
				writer->uuids.items[writer->uuids.count - summary->retains].text,
				anchor.text, tail.text);
	sfs_buf_puts(out, "}}\n");
}

static void put_message(struct writer *writer, struct sfs_message *message)
{
	const struct sfs_word uuid = sfs_uuid();
	const bool is_reply = message->role == SFS_ASSISTANT;

	sfs_export_drop_attachments(writer->export, message, is_reply ? NULL : sfs_request_accepts);
	if (message->kind == SFS_COMPACTION)
		put_boundary(writer, message, uuid);
	open_record(writer, is_reply ? "assistant" : "user", uuid, message->time);
	if (is_reply)
		put_reply(writer, message);
	else
		put_user(writer->export, message);
	sfs_buf_puts(&writer->export->out, "}\n");
	SFS_PUSH(&writer->uuids, uuid);
}

/* Claude Code's own hash of a long name differs between runtimes, so its folder is looked for. */
static void shorten(struct sfs_buf *name, const char *projects)
{
	const uint64_t hash = sfs_hash(0, sfs_buf_str(name));
	struct sfs_strings existing = { 0 };

	sfs_buf_set_len(name, PROJECT_NAME_MAX);
	sfs_buf_putc(name, '-');
	sfs_list_dir(&existing, projects);
	SFS_EACH (folder, &existing)
		if (name->len == PROJECT_NAME_MAX + 1 &&
		    sfs_str_starts(sfs_str(*folder), name->data))
			sfs_buf_add_str(name, sfs_str_skip(sfs_str(*folder), name->len));
	if (name->len == PROJECT_NAME_MAX + 1)
		sfs_buf_puts(name, sfs_hex(hash, 8).text);
	sfs_strings_release(&existing);
}

static char *new_path(const struct sfs_export *export)
{
	char *projects = sfs_path_join(export->root, "projects");
	struct sfs_buf name = { 0 };

	sfs_claude_code_add_folder_name(&name, export->cwd);
	if (name.len > PROJECT_NAME_MAX)
		shorten(&name, projects);

	char *path = sfs_sprintf("%s/%s/%s.jsonl", projects, sfs_buf_str(&name).data, export->id);

	sfs_buf_release(&name);
	free(projects);
	return path;
}

int sfs_claude_code_export(struct sfs_export *export)
{
	const char *title = export->meta->title ? export->meta->title : sfs_export_stand_in(export);
	struct writer writer = { .export = export };

	/* The session is listed, and aged, by its last record. */
	export->messages->items[export->messages->count - 1].time =
		SFS_MAX(export->now, export->messages->items[export->messages->count - 1].time);
	SFS_EACH (message, export->messages)
		put_message(&writer, message);
	if (title)
		sfs_json_printf(&export->out,
				"{'type':'custom-title','customTitle':%s,'sessionId':%s}\n", title,
				export->id);
	sfs_map_release(&writer.usage_keys);
	free(writer.uuids.items);
	return sfs_export_write(export, new_path(export));
}
