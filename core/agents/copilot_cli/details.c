/* What is known of a session as a whole: its id, place, parent and title. */
#include "core/agents/copilot_cli/copilot_cli.h"
#include "core/message/name.h"
#include "core/reader/flat.h"
#include "core/reader/setting.h"

/* A fork copies its parent's subagents, ids and all, so a subagent's id starts with the log's. */
void sfs_copilot_name_session(struct sfs_meta *meta, const char *log_id, const char *part)
{
	free(meta->id);
	meta->id = part ? sfs_sprintf("%s-%s", log_id, part) : sfs_strdup(log_id);
	if (part) {
		sfs_set_string(&meta->parent, log_id);
		sfs_set_string(&meta->root, log_id);
	}
}

/* Earlier releases log no prompt for a subagent, so it is named by the call that started it. */
void sfs_copilot_note_task(struct sfs_meta *meta, const json_object *arguments, const char *caller)
{
	sfs_meta_note_words(meta, sfs_json_str(arguments, "prompt"));
	sfs_set_string(&meta->title, sfs_json_text(arguments, "description"));
	if (meta->root && *caller) {
		free(meta->parent);
		meta->parent = sfs_sprintf("%s-%s", meta->root, caller);
	}
}

void sfs_copilot_note_place(struct sfs_meta *meta, const json_object *context)
{
	if (!meta->cwd)
		sfs_set_string(&meta->cwd, sfs_json_text(context, "cwd"));
	if (!meta->git_commit)
		sfs_set_string(&meta->git_commit, sfs_json_text(context, "headCommit"));
	if (sfs_json_text(context, "branch"))
		sfs_set_string(&meta->git_branch, sfs_json_text(context, "branch"));
}

/* A fork names its parent only in the notice `Forked from "NAME" (ID) as ...`. */
void sfs_copilot_note_fork(struct sfs_conversation *conversation, struct sfs_str notice)
{
	const struct sfs_str parent = sfs_str_between(notice, " (", ") as ");
	struct sfs_meta *meta = &conversation->meta;

	if (!sfs_str_starts(notice, "Forked from ") || !parent.len || meta->subagent)
		return;

	const char *bracket = memrchr(parent.data, '(', parent.len); /* the name may have one */
	const struct sfs_str id =
		sfs_str_skip(parent, bracket ? (size_t)(bracket + 1 - parent.data) : 0);

	free(meta->parent);
	meta->parent = id.len ? sfs_strndup(id.data, id.len) : NULL;
	if (conversation->tip)
		sfs_set_string(&meta->forked_from, sfs_id_text(conversation->tip).text);
}

/* A name that the user did not give is often just the first prompt. */
void sfs_copilot_read_details(struct sfs_conversation *conversation, const char *log)
{
	struct sfs_meta *meta = &conversation->meta;
	char *path = sfs_path_beside(log, SFS_COPILOT_DETAILS);
	struct sfs_buf bytes = { 0 };

	sfs_files_read(&bytes, conversation->files, path); /* the log can do without it */

	char *name = sfs_yaml_find(sfs_buf_str(&bytes), "name");
	char *is_given = sfs_yaml_find(sfs_buf_str(&bytes), "user_named");

	if (!name)
		name = sfs_yaml_find(sfs_buf_str(&bytes), "summary");
	if (sfs_same(is_given, "true"))
		sfs_set_string(&meta->title, name);
	else
		sfs_flat_offer_title(meta, name);
	if (!meta->cwd)
		meta->cwd = sfs_yaml_find(sfs_buf_str(&bytes), "cwd");
	sfs_buf_release(&bytes);
	free(is_given);
	free(name);
	free(path);
}
