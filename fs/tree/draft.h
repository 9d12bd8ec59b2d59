/*
 * A draft is the text written so far to one open file. Each commit hands all of it to the session,
 * and replaces the commit before. Text that is refused changes nothing, is saved in STORE/refused/,
 * and gets a line in errors.log. Use a draft from one thread at a time.
 */
#ifndef SFS_TREE_DRAFT_H
#define SFS_TREE_DRAFT_H

#include "fs/tree/tree.h"

struct sfs_draft;

/* Takes open(2)'s O_APPEND and O_TRUNC. -EACCES if the file is not writable. */
int sfs_draft_open(struct sfs_draft **out, struct sfs_file *file, int flags);
void sfs_draft_free(struct sfs_draft *draft); /* commits nothing; accepts NULL */

int sfs_draft_write(struct sfs_draft *draft, uint64_t offset, struct sfs_str data);
int sfs_draft_truncate(struct sfs_draft *draft, uint64_t size);

/* The text is on disk on return. Does nothing unless the draft has changed since the last one. */
int sfs_draft_commit(struct sfs_draft *draft);

/* The file as its writer sees it. False if the writer sees what any reader does. */
bool sfs_draft_content(const struct sfs_draft *draft, struct sfs_str *out);

/* Opens with O_TRUNC or O_APPEND, writes and commits in one step. */
int sfs_file_put(struct sfs_file *file, struct sfs_str text, int flags);

#endif
