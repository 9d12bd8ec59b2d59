/*
 * The dialects in which models write patches: the envelope that starts with SFS_PATCH_BEGIN, blocks
 * of SEARCH and REPLACE, and unified diffs. Models leave out or miscount the lines of a hunk, which
 * their agents forgive and libgit2's parser does not.
 */
#ifndef SFS_MESSAGE_PATCH_H
#define SFS_MESSAGE_PATCH_H

#include "core/message/edit.h"

#define SFS_PATCH_BEGIN "*** Begin Patch"

/* `path` is the file that the call names, or empty. A patch in no dialect just alters that. */
void sfs_patch_read(struct sfs_edits *out, struct sfs_str patch, struct sfs_str path);

/* Adds the hunks of a unified diff of the file `path`. */
void sfs_patch_read_unified(struct sfs_edits *out, struct sfs_str diff, struct sfs_str path);

#endif
