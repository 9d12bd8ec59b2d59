/* A position: the path from the first message to a tip, and the files that show it whole. */
#include "fs/tree/types.h"

#include "core/session/commands.h"
#include "core/views/follow.h"
#include "core/views/parse.h"

static int render_path(struct sfs_text **out, struct sfs_basis *basis)
{
	*out = sfs_text_of_path(basis->state->graph, (enum sfs_style)basis->file->type->detail,
				basis->at.tip);
	if (basis->at.ref && basis->at.ref->is_agents)
		sfs_text_note_agent(*out, basis->state->made);
	return 0;
}

int sfs_save_with(const struct sfs_writing *writing, sfs_planner plan)
{
	const struct sfs_file *file = writing->file;
	const struct sfs_saved saved = { writing->text, file->n };

	if (!sfs_str_trim(writing->text).len)
		return 0;
	return sfs_session_save(writing->session, file->position, file->name, plan, &saved,
				writing->prior);
}

static int save_path(const struct sfs_writing *writing)
{
	return sfs_save_with(writing, writing->file->type->detail == SFS_JSONL
					      ? sfs_plan_jsonl
					      : sfs_plan_transcript);
}

int sfs_append_parsed(const struct sfs_writing *writing, struct sfs_messages *messages, int err)
{
	if (!err && messages->count)
		err = sfs_session_append(writing->session, writing->file->position, messages,
					 writing->prior);
	sfs_messages_release(messages);
	return err;
}

static int append_markdown(const struct sfs_writing *writing)
{
	struct sfs_messages messages = { 0 };
	const int err = sfs_parse_transcript(&messages, writing->session->state, writing->text);

	return sfs_append_parsed(writing, &messages, err);
}

static int append_jsonl(const struct sfs_writing *writing)
{
	struct sfs_messages messages = { 0 };
	const int err = sfs_parse_jsonl(&messages, writing->text, writing->first_line);

	writing->prior->ids.count = 0; /* these lines follow the last ones, and replace none */
	return sfs_append_parsed(writing, &messages, err);
}

static int compose_tip(struct sfs_buf *out, struct sfs_basis *basis)
{
	const struct sfs_node *last = sfs_path_last(basis->at.tip);

	if (last)
		sfs_buf_printf(out, "%s\n", sfs_id_text(last->item.id).text);
	return 0;
}

static int save_tip(const struct sfs_writing *writing)
{
	const struct sfs_str target = sfs_str_trim(writing->text);

	return target.len ? sfs_session_move(writing->session, writing->file->position, target) : 0;
}

static int compose_note(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_session *session;
	const int err = sfs_card_lock(&session, basis->file->card);

	if (!err) {
		sfs_buf_add_str(out, sfs_str(sfs_session_note(session, &basis->at)));
		sfs_card_unlock(basis->file->card);
	}
	basis->mtime = basis->at.ref && basis->at.ref->noted ? basis->at.ref->noted : basis->mtime;
	return err;
}

static int save_note(const struct sfs_writing *writing)
{
	return sfs_session_set_note(writing->session, writing->file->position,
				    sfs_str_trim(writing->text).len ? writing->text : SFS_STR(""));
}

const struct sfs_file_type sfs_transcript_type = {
	"transcript.md",	   S_IFREG,
	.render = render_path,	   .save = save_path,
	.append = append_markdown, .check_appended = sfs_check_headings,
	.detail = SFS_MARKDOWN,
};

static const struct sfs_file_type jsonl_type = {
	"messages.jsonl",      S_IFREG,		  SFS_APPENDS_LINES,
	.render = render_path, .save = save_path, .append = append_jsonl,
	.detail = SFS_JSONL,
};

static const struct sfs_file_type *const rows[] = {
	&sfs_transcript_type,
	&jsonl_type,
	&sfs_messages_type,
	&sfs_append_type,
	&sfs_slices_type,
	&sfs_context_md_type,
	&sfs_context_jsonl_type,
	&sfs_settings_type,
	&sfs_plan_type,
	&sfs_checklist_type,
	&sfs_insights_type,
	&sfs_attachments_type,
	&sfs_files_type,
	&sfs_changes_type,
	&sfs_written_type,
	SFS_ROW("tip", S_IFREG, SFS_SAVES_LINE, .compose = compose_tip, .save = save_tip),
	SFS_ROW("note", S_IFREG, .compose = compose_note, .save = save_note),
	NULL,
};

const struct sfs_file_type sfs_position_type = { NULL, S_IFDIR, SFS_TAKES_SCRATCH, .rows = rows,
						 .lookup = sfs_lookup_at };
const struct sfs_file_type sfs_head_type = { ".head", S_IFDIR, SFS_TAKES_SCRATCH | SFS_UNLISTED,
					     .rows = rows, .lookup = sfs_lookup_at };
