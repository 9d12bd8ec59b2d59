/* Writes the folder format, which the unified engine imports when it resumes. */
#include "core/agents/vibe/vibe.h"

#include "core/base/path.h"
#include "core/export/flat.h"

static void put_call(struct sfs_buf *out, const struct sfs_call *call, size_t index)
{
	sfs_json_printf(
		out,
		"{'id':%s,'index':%ju,'type':'function','function':{'name':%s,'arguments':%s}}",
		call->id, (uintmax_t)index, call->name, call->arguments);
}

static void put_images(struct sfs_buf *out, const struct sfs_message *message)
{
	for (size_t i = 0; i < message->attachments.count; i++) {
		sfs_buf_printf(out, "%s{\"alias\":\"image-%zu\"", i ? "," : ",\"images\":[", i + 1);
		sfs_json_printf(out, "'mime_type':%s,'source':{'kind':'inline'",
				message->attachments.items[i].media_type);
		sfs_export_put_base64(out, "data", &message->attachments.items[i]);
		sfs_buf_puts(out, i + 1 < message->attachments.count ? "}}" : "}}]");
	}
}

static void add_message(struct sfs_buf *out, struct sfs_export *export, struct sfs_message *message)
{
	const bool injected = message->kind != SFS_PLAIN || message->role == SFS_SYSTEM;

	/* The loader skips system lines. */
	if (message->role == SFS_SYSTEM)
		message->role = SFS_USER;
	sfs_export_drop_attachments(export, message,
				    message->role == SFS_USER ? sfs_is_image : NULL);
	if (message->kind == SFS_COMPACTION)
		sfs_flat_wrap(message, SFS_VIBE_SUMMARY "\n", "\n</compaction_summary>");
	if (message->is_error && !sfs_vibe_is_failure(sfs_buf_str(&message->content)))
		sfs_flat_wrap(message, "<tool_error>", "</tool_error>");
	sfs_flat_open(out, message);
	sfs_json_put_flag(out, "injected", injected);
	if (message->role != SFS_TOOL)
		sfs_json_put_text(out, "message_id", sfs_uuid().text);
	if (message->reasoning.len)
		sfs_json_put_str(out, "reasoning_content", sfs_buf_str(&message->reasoning));
	sfs_flat_put_calls(out, message, put_call);
	put_images(out, message);
	sfs_buf_puts(out, "}\n");
}

/* The loader wants some members even when they have no value. */
static void add_details(struct sfs_export *export, const struct sfs_message *prompt)
{
	const struct sfs_meta *meta = export->meta;
	const char *user = meta->user ? meta->user : sfs_env("USER");
	const struct sfs_word utc = sfs_time_millis(export->now);
	char *now = sfs_sprintf("%.*s+00:00", (int)strlen(utc.text) - 1, utc.text);

	sfs_json_printf(
		&export->details,
		"{'start_time':%s,'end_time':%s,'session_id':%s,'parent_session_id':%s|null,"
		"'git_commit':%s|null,'git_branch':%s|null,'username':%s,'title':%s,"
		"'title_source':%s,'total_messages':%ju",
		now, now, export->id, meta->id, meta->git_commit, meta->git_branch,
		user ? user : "unknown", sfs_meta_label(meta), meta->title ? "manual" : "auto",
		(uintmax_t) export->messages->count - (prompt != NULL));
	if (prompt)
		sfs_json_printf(&export->details,
				"'system_prompt':{'role':'system','content':%.*s}",
				SFS_STR_ARG(prompt->content));
	sfs_json_printf(&export->details, "'environment':{'working_directory':%s}}\n", export->cwd);
	free(now);
}

/* PREFIX_DATE_TIME_ID, which is how Vibe finds a session by its id. */
static char *folder_path(const struct sfs_export *export)
{
	char *chosen = sfs_vibe_setting("session_prefix");
	char *prefix = sfs_path_safe_name(sfs_str(chosen ? chosen : "session"));
	const time_t seconds = export->now / SFS_SECOND;
	struct sfs_word stamp;
	struct tm utc;

	strftime(stamp.text, sizeof(stamp.text), "%Y%m%d_%H%M%S", gmtime_r(&seconds, &utc));

	char *path = sfs_sprintf("%s/%s_%s_%.8s", export->root, prefix, stamp.text, export->id);

	free(prefix);
	free(chosen);
	return path;
}

int sfs_vibe_export(struct sfs_export *export)
{
	sfs_export_cut_to_context(export);

	/* An empty log does not load, so a system message that is alone goes into it. */
	const struct sfs_message *first = export->messages->items;
	const struct sfs_message *prompt = first->role == SFS_SYSTEM &&
							   first->kind != SFS_COMPACTION &&
							   export->messages->count > 1
						   ? first
						   : NULL;

	if (prompt && !sfs_export_is_native(export))
		sfs_export_warn(export, "Vibe resumes with its own system prompt");
	SFS_EACH (message, export->messages)
		if (message != prompt)
			add_message(&export->out, export, message);
	add_details(export, prompt);
	return sfs_flat_write_folder(export, folder_path(export));
}
