/* What records say of the session as a whole: its title, tags, directory and parent. */
#include "core/agents/claude_code/private.h"

#include "core/base/path.h"

/* A summary can be of another conversation, so it waits until its leaf turns up in this one. */
static bool awaits_leaf(struct sfs_claude_reader *reader,
			const struct sfs_conversation *conversation, const json_object *record)
{
	const struct sfs_str leaf = sfs_json_str(record, "leafUuid");

	if (!sfs_json_str(record, "summary").len || !leaf.len ||
	    sfs_conversation_linked(conversation, leaf, NULL))
		return false;
	sfs_map_put_owned(&reader->leaf_titles, sfs_hash(0, leaf),
			  sfs_strdup(sfs_json_text(record, "summary")));
	return true;
}

/* Claude Code looks for a session in the folder of the current directory, and may have moved it. */
static void note_directory(struct sfs_claude_reader *reader, struct sfs_meta *meta, const char *cwd)
{
	if (!meta->cwd)
		sfs_set_string(&meta->cwd, cwd);
	if (!cwd || sfs_key(cwd) == reader->last_cwd)
		return;
	reader->last_cwd = sfs_key(cwd);

	char *folder = sfs_path_parent(reader->path);
	struct sfs_buf name = { 0 };

	sfs_claude_code_add_folder_name(&name, cwd);
	if (sfs_str_is(sfs_buf_str(&name), sfs_path_name(folder)))
		sfs_set_string(&meta->resume_dir, sfs_same(cwd, meta->cwd) ? NULL : cwd);
	sfs_buf_release(&name);
	free(folder);
}

/* False if the record is of no type that says such things. */
bool sfs_claude_read_side_record(struct sfs_claude_reader *reader,
				 struct sfs_conversation *conversation, const json_object *record)
{
	static const char *const titles[] = { "summary", "aiTitle", "customTitle" }; /* rising */
	struct sfs_meta *meta = &conversation->meta;
	bool is_title = false;

	if (awaits_leaf(reader, conversation, record))
		return true;
	for (int rank = 0; rank < (int)SFS_COUNT(titles); rank++) {
		if (!sfs_json_str(record, titles[rank]).len)
			continue;
		is_title = true;
		if (rank >= reader->title_rank) {
			sfs_set_string(&meta->title, sfs_json_text(record, titles[rank]));
			reader->title_rank = rank;
		}
	}
	note_directory(reader, meta, sfs_json_text(record, "relocatedCwd"));
	if (sfs_json_is(record, "type", "last-prompt"))
		sfs_set_string(&meta->preview, sfs_json_text(record, "lastPrompt"));
	if (sfs_json_is(record, "type", "pr-link"))
		sfs_effects_add_pull_request(&meta->effects, sfs_json_str(record, "prUrl"));
	if (sfs_json_is(record, "type", "tag")) {
		sfs_strings_release(&meta->tags);
		if (sfs_json_str(record, "tag").len)
			sfs_strings_add(&meta->tags, sfs_json_text(record, "tag"));
	}
	return is_title;
}

void sfs_claude_read_details(struct sfs_claude_reader *reader, struct sfs_meta *meta,
			     const json_object *record)
{
	const json_object *fork = sfs_json_get(record, "forkedFrom");
	const char *branch = sfs_json_text(record, "gitBranch");
	const char *title =
		sfs_map_get(&reader->leaf_titles, sfs_hash(0, sfs_json_str(record, "uuid")));

	if (title && !reader->title_rank)
		sfs_set_string(&meta->title, title);
	note_directory(reader, meta, sfs_json_text(record, "cwd"));
	if (branch && !sfs_same(branch, meta->git_branch))
		sfs_set_string(&meta->git_branch, branch);
	if (meta->subagent && !meta->parent)
		sfs_set_string(&meta->parent, sfs_json_text(record, "sessionId"));
	if (!meta->subagent && sfs_json_text(fork, "sessionId")) {
		const struct sfs_str uuid = sfs_json_str(fork, "messageUuid");
		const sfs_id exported = sfs_id_parse(uuid);

		sfs_set_string(&meta->parent, sfs_json_text(fork, "sessionId"));
		sfs_set_string(&meta->forked_from,
			       sfs_id_text(exported ? exported : sfs_native_id(uuid, 0)).text);
	}
}
