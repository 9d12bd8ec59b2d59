/*
 * A session's directory. Only three entries are regular files; the rest are symlinks to unlisted
 * names, so that `grep -r` meets each message once. Those for the current branch lead into .head,
 * whose inode numbers stay the same when a save makes another branch current.
 */
#include "fs/tree/types.h"

#include "core/base/path.h"
#include "core/session/commands.h"
#include "core/views/meta_file.h"
#include "core/views/overview.h"

static int render_others(struct sfs_text **out, struct sfs_basis *basis)
{
	*out = sfs_other_branches(basis->state);
	basis->mtime = basis->state->changed;
	return 0;
}

static bool has_others(struct sfs_file *dir)
{
	struct sfs_state *state;

	if (sfs_card_state(&state, dir->card))
		return false;

	struct sfs_text *text = sfs_other_branches(state);
	const bool has_any = sfs_text_size(text) > 0;

	sfs_text_drop(text);
	sfs_state_drop(state);
	return has_any;
}

static int compose_meta(struct sfs_buf *out, struct sfs_basis *basis)
{
	basis->mtime = basis->state->changed;
	return sfs_meta_file_render(out, basis->state);
}

static int save_meta(const struct sfs_writing *writing)
{
	json_object *fields = NULL;

	if (!sfs_str_trim(writing->text).len)
		return 0;

	int err = sfs_meta_file_parse(&fields, writing->text);

	if (!err && !sfs_same(sfs_json_text(fields, "kind"), writing->session->state->meta.kind))
		err = sfs_check_kind(writing->file, sfs_json_text(fields, "kind"));
	if (!err)
		err = sfs_session_set_meta(writing->session, fields);
	json_object_put(fields);
	return err;
}

static int compose_drawing(struct sfs_buf *out, struct sfs_basis *basis)
{
	basis->mtime = basis->state->changed;
	return sfs_draw_tree(out, basis->state);
}

static int compose_log(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_session *session;
	const int err = sfs_card_lock(&session, basis->file->card);

	if (!err) {
		sfs_write_log(out, session, basis->state->mask);
		sfs_card_unlock(basis->file->card);
	}
	basis->mtime = basis->state->changed;
	return err;
}

static bool has_children(struct sfs_file *dir)
{
	struct sfs_row row = sfs_card_row(dir->card);
	const bool has_any = row.has_children;

	sfs_row_release(&row);
	return has_any;
}

static bool may_have_edits(struct sfs_file *dir)
{
	struct sfs_row row = sfs_card_row(dir->card);
	const bool may = row.has_children || (row.summary && row.summary->meta.effects.files.count);

	sfs_row_release(&row);
	return may;
}

static const struct sfs_file_type head_link_type = { .kind = S_IFLNK };

/* Any other file of the current branch can be reached too, unlisted. */
static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	for (const struct sfs_file_type *const *row = sfs_head_type.rows; *row; row++) {
		if (sfs_same((*row)->name, name) &&
		    (!(*row)->is_present || (*row)->is_present(dir))) {
			*out = sfs_file_new(dir, &head_link_type, name, name);
			(*out)->target = sfs_path_join(sfs_head_type.name, name);
			return 0;
		}
	}
	return sfs_lookup_at(out, dir, name);
}

#define HEAD_LINK(name) SFS_ROW(name, S_IFLNK, .target = ".head/" name)
#define UNLISTED_LINK(name) SFS_ROW(name, S_IFLNK, .target = "." name)

static const struct sfs_file_type *const rows[] = {
	&sfs_transcript_type,
	SFS_ROW("other-branches.md", S_IFREG, .is_present = has_others, .render = render_others),
	SFS_ROW("meta.json", S_IFREG, SFS_SAVES_OBJECT, .compose = compose_meta, .save = save_meta),
	&sfs_current_type,
	HEAD_LINK("messages.jsonl"),
	HEAD_LINK("messages"),
	HEAD_LINK("slices"),
	HEAD_LINK("append"),
	HEAD_LINK("context.md"),
	HEAD_LINK("context.jsonl"),
	SFS_ROW("changes.diff", S_IFLNK, SFS_ALWAYS_RESOLVES, .is_present = may_have_edits,
		.target = ".head/changes.diff"),
	SFS_ROW("written", S_IFLNK, SFS_ALWAYS_RESOLVES, .is_present = may_have_edits,
		.target = ".head/written"),
	UNLISTED_LINK("branches"),
	UNLISTED_LINK("bookmarks"),
	SFS_ROW("children", S_IFLNK, .is_present = has_children, .target = ".children"),
	UNLISTED_LINK("tree.txt"),
	UNLISTED_LINK("log.txt"),
	&sfs_head_type,
	&sfs_branches_type,
	&sfs_bookmarks_type,
	&sfs_children_type,
	SFS_ROW(".tree.txt", S_IFREG, SFS_UNLISTED, .compose = compose_drawing),
	SFS_ROW(".log.txt", S_IFREG, SFS_UNLISTED, .compose = compose_log),
	NULL,
};

const struct sfs_file_type sfs_session_type = {
	.kind = S_IFDIR, .flags = SFS_TAKES_SCRATCH, .rows = rows, .lookup = lookup
};
