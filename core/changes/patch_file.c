/* changes.diff: a comment, and then one patch from the first recorded texts to written/. */
#include "core/changes/replay.h"

#include "core/message/diff.h"

static bool is_shown(const struct sfs_replayed *file)
{
	return sfs_is_written(file) ||
	       (file->left.state == SFS_ABSENT && file->first.state >= SFS_ABSENT);
}

static void explain_absence(struct sfs_buf *out, const struct sfs_replayed *file)
{
	static const char *const causes[] = {
		[SFS_NEVER_RECORDED] = "its whole text was never recorded",
		[SFS_DOES_NOT_FIT] = "an edit does not fit the text that was last recorded",
		[SFS_NOT_STATED] = "a call does not say exactly what it did",
		[SFS_NAME_TAKEN] = "a later file or directory has its name",
	};

	if (file->left.state == SFS_ABSENT)
		sfs_buf_printf(
			out, "# %s: not shown: it was deleted, and its text was never recorded.\n",
			file->name);
	else
		sfs_buf_printf(out, "# %s: not shown (%u edit%s): %s.\n", file->name, file->edits,
			       sfs_plural(file->edits), causes[file->loss]);
}

static void add_notes(struct sfs_buf *out, const struct sfs_replayed *file)
{
	if (file->unanswered)
		sfs_buf_printf(out, "# %s: %u call%s without a result, left out.\n", file->name,
			       file->unanswered, sfs_plural(file->unanswered));
	if (!is_shown(file)) {
		if (file->edits)
			explain_absence(out, file);
		return;
	}
	if (file->first.state < SFS_ABSENT)
		sfs_buf_printf(out, "# %s: shown as new: no earlier text of it was recorded.\n",
			       file->name);
	else if (file->edits_before_first)
		sfs_buf_printf(
			out, "# %s: shown from its first recorded text, which follows %u edit%s.\n",
			file->name, file->edits_before_first, sfs_plural(file->edits_before_first));
	if (file->changed_outside)
		sfs_buf_printf(out,
			       "# %s: changed from outside %u time%s; what a later edit kept of "
			       "that is shown too.\n",
			       file->name, file->changed_outside,
			       sfs_plural(file->changed_outside));
}

static void add_comment(struct sfs_buf *out, const struct sfs_replay *replay)
{
	unsigned confirmed = 0;
	unsigned others = 0;
	bool hides_edits = false;

	sfs_buf_puts(out, replay->files.count ? "# What the editing tools did. "
					      : "# No editing tool changed a file. ");
	sfs_buf_puts(out, "Shell commands are not interpreted.\n");
	SFS_EACH (file, &replay->files) {
		add_notes(out, file);
		confirmed += file->confirmed;
		others += file->changed_outside;
		hides_edits |= !is_shown(file);
	}
	if (confirmed || others)
		sfs_buf_printf(out,
			       "# Texts recorded after an edit: %u as replayed, %u changed from "
			       "outside.\n",
			       confirmed, others);
	if (hides_edits)
		sfs_buf_puts(out, "# slices/brief.md has every edit as it was asked for.\n");
}

static const struct sfs_buf *text_of(const struct sfs_file_version *version)
{
	return version->state == SFS_ESTABLISHED ? &version->text : NULL;
}

int sfs_replay_add_patch(struct sfs_buf *out, const struct sfs_replay *replay)
{
	int err = 0;

	add_comment(out, replay);
	SFS_EACH (file, &replay->files)
		if (!err && is_shown(file))
			err = sfs_diff_add_file(out, file->name, text_of(&file->first),
						text_of(&file->left));
	return err;
}
