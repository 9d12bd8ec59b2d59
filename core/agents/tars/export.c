#include "core/agents/tars/tars.h"

#include "core/base/utf8.h"
#include "core/export/flat.h"
#include "core/export/index_file.h"

/* One line of 65536 bytes fails a whole transcript. These two leave room for the other fields. */
enum {
	CONTENT_MAX = 48 * 1024,
	ARGUMENTS_MAX = 14 * 1024,
};

/* The bytes that `c` can take in a line, once TARS has written it again in its own spelling. */
static size_t escaped_size(char c)
{
	if (c == '"' || c == '\\' || c == '\n' || c == '\t')
		return 2;
	if ((unsigned char)c < ' ' || c == '\x7f' || c == '<' || c == '>' || c == '&')
		return 6;
	return c == '\xc2' ? 5 : c == '\xe2' ? 4 : 1; /* which start C1 controls and U+2028 */
}

static struct sfs_str head_within(struct sfs_str text, size_t max)
{
	size_t len = 0;

	for (size_t size = 0; len < text.len; len++) {
		size += escaped_size(text.data[len]);
		if (size > max)
			break;
	}
	return sfs_utf8_clip(text, len);
}

static void open_line(struct sfs_buf *out, const struct sfs_message *message, struct sfs_str text)
{
	sfs_json_printf(out, "{'id':%s,'role':%s,'content':%.*s,'timestamp':%s", sfs_uuid().text,
			sfs_role_name(message->role), SFS_STR_ARG(text),
			sfs_time_text(message->time).text);
}

static void add_text(struct sfs_buf *out, struct sfs_export *export,
		     const struct sfs_message *message)
{
	for (struct sfs_str rest = sfs_buf_str(&message->content); rest.len;) {
		const struct sfs_str piece = head_within(rest, CONTENT_MAX);

		open_line(out, message, piece);
		sfs_json_printf(out, "'interim':%-s}\n", message->calls.count ? "true" : NULL);
		rest = sfs_str_skip(rest, piece.len);
		if (rest.len)
			sfs_export_warn(export,
					"a message too long for a line of TARS's was split");
	}
}

static void add_tool(struct sfs_buf *out, struct sfs_export *export, const struct sfs_call *call,
		     const struct sfs_message *result)
{
	const struct sfs_str text = head_within(sfs_buf_str(&result->content), CONTENT_MAX);
	const struct sfs_str arguments = head_within(sfs_str(call->arguments), ARGUMENTS_MAX);

	if (text.len < result->content.len || arguments.len < strlen(call->arguments))
		sfs_export_warn(export,
				"a call or result too long for a line of TARS's was cut short");
	open_line(out, result, text);
	sfs_json_printf(
		out, "'tool_name':%s,'tool_call_id':%s,'tool_args':%.*s,'tool_is_error':%-s}\n",
		call->name, call->id, SFS_STR_ARG(arguments), result->is_error ? "true" : NULL);
}

static void add_transcript(struct sfs_buf *out, struct sfs_export *export)
{
	SFS_EACH (message, export->messages) {
		sfs_export_drop_attachments(export, message, NULL);
		if (message->reasoning.len)
			sfs_export_cannot_hold(export, "reasoning");
		if (message->kind == SFS_COMPACTION) {
			message->role = SFS_SYSTEM;
			sfs_flat_wrap(message, SFS_TARS_SUMMARY "\n", "");
		}
	}
	SFS_EACH (message, export->messages) {
		if (message->role != SFS_TOOL)
			add_text(out, export, message);
		for (size_t i = 0; i < message->calls.count; i++)
			add_tool(out, export, &message->calls.items[i], message + 1 + i);
	}
}

int sfs_tars_export(struct sfs_export *export)
{
	const struct sfs_word now = sfs_time_text(export->now);

	sfs_set_string(&export->id, sfs_hex(sfs_random(), 16).text);
	sfs_export_cut_to_context(export);
	sfs_export_warn_of_injected(export);
	add_transcript(&export->out, export);
	sfs_json_printf(&export->details,
			"%s:{'id':%s,'title':%s,'parent_session_id':%s,'work_dirs':[%s],"
			"'current_dir':%s,'created_at':%s,'updated_at':%s}",
			export->id, export->id, sfs_meta_label(export->meta), export->meta->id,
			export->cwd, export->cwd, now.text, now.text);
	return sfs_export_write_listed(
		export, sfs_sprintf("%s/sessions/%s.jsonl", export->root, export->id),
		SFS_TARS_INDEX, "{}");
}
