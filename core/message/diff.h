/* Unified diffs, through libgit2. */
#ifndef SFS_MESSAGE_DIFF_H
#define SFS_MESSAGE_DIFF_H

#include "core/message/edit.h"

/* Adds a file's patch as `git diff` prints it, or nothing. NULL is a file that does not exist. */
int sfs_diff_add_file(struct sfs_buf *out, const char *path, const struct sfs_buf *before,
		      const struct sfs_buf *after);

/*
 * Adds the lines of one edit, each after "+", "-" or a blank, with "@@" between hunks. An edit does
 * not tell its place in the file, so there are no headers or numbers.
 */
int sfs_diff_add_edit(struct sfs_buf *out, const struct sfs_edit *edit);

#endif
