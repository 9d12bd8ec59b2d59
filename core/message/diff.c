#include "core/message/diff.h"

#include "core/base/git.h"

static int make_patch(git_patch **out, const char *path, const struct sfs_buf *before,
		      const struct sfs_buf *after)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;
	const int err = sfs_git_start();

	options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
	options.id_abbrev = 7; /* there is no repository to ask */
	*out = NULL;
	if (err)
		return err;
	return sfs_git_check(git_patch_from_buffers(out, before ? sfs_buf_str(before).data : NULL,
						    before ? before->len : 0, path,
						    after ? sfs_buf_str(after).data : NULL,
						    after ? after->len : 0, path, &options),
			     "cannot make a diff");
}

static int add_printed(SFS_UNUSED const git_diff_delta *delta, SFS_UNUSED const git_diff_hunk *hunk,
		       const git_diff_line *line, void *out)
{
	if (strchr("+- ", line->origin))
		sfs_buf_putc(out, line->origin);
	sfs_buf_add(out, line->content, line->content_len);
	return 0;
}

int sfs_diff_add_file(struct sfs_buf *out, const char *path, const struct sfs_buf *before,
		      const struct sfs_buf *after)
{
	git_patch *patch;
	int err = make_patch(&patch, path, before, after);

	if (!err && (before || after))
		err = sfs_git_check(git_patch_print(patch, add_printed, out),
				    "cannot print a diff");
	git_patch_free(patch);
	return err;
}

static void add_hunk(struct sfs_buf *out, git_patch *patch, size_t hunk)
{
	const git_diff_line *line;

	for (size_t i = 0; !git_patch_get_line_in_hunk(&line, patch, hunk, i); i++) {
		if (!strchr("+- ", line->origin))
			continue;
		add_printed(NULL, NULL, line, out);
		if (out->data[out->len - 1] != '\n')
			sfs_buf_putc(out, '\n');
	}
}

int sfs_diff_add_edit(struct sfs_buf *out, const struct sfs_edit *edit)
{
	git_patch *patch;

	if (edit->kind > SFS_EDIT_INSERT)
		return 0;

	const int err = make_patch(&patch, "file", &edit->old, &edit->text);

	for (size_t hunk = 0; !err && hunk < git_patch_num_hunks(patch); hunk++) {
		sfs_buf_puts(out, hunk ? "@@\n" : "");
		add_hunk(out, patch, hunk);
	}
	git_patch_free(patch);
	return err;
}
