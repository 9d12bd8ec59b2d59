/* The format `sesfs`: a whole session in one file, which docs/keeping.md describes. */
#ifndef SFS_SESSION_ARCHIVE_H
#define SFS_SESSION_ARCHIVE_H

#include "core/session/session.h"

#define SFS_ARCHIVE_KEY "sesfs_archive" /* of the first line; its value is the version */

int sfs_archive_write(struct sfs_buf *out, const struct sfs_session *session);

/*
 * Puts the messages and details into the new `conversation`, and gives the last line, which lists
 * the branches and bookmarks, for the caller to release. `text` is UTF-8.
 */
int sfs_archive_read(struct sfs_conversation *conversation, json_object **ending,
		     struct sfs_str text);

#endif
