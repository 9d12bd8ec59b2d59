/*
 * The text that a shell command hands to `cat` or `tee` for a file. Whether the file got it is not
 * known, so only blame uses it, which has the file to compare it with.
 */
#ifndef SFS_CHANGES_HEREDOCS_H
#define SFS_CHANGES_HEREDOCS_H

#include "core/message/edit.h"
#include "core/message/message.h"

/* Adds a write or an append for each such here-document, if the call runs a command. */
void sfs_call_heredocs(struct sfs_edits *out, const struct sfs_call *call);

#endif
