/* Shared by the reading and the writing half of the journal. */
#ifndef SFS_JOURNAL_JOURNAL_PRIVATE_H
#define SFS_JOURNAL_JOURNAL_PRIVATE_H

#include "core/journal/journal.h"

/*
 * Opens and locks the file now at the path, forgetting any other. Gives its state under the lock.
 */
int sfs_journal_lock(struct sfs_journal *journal, bool to_write, struct stat *st);

/* Delivers what is new. The file is locked. */
int sfs_journal_catch_up(struct sfs_journal *journal, const struct stat *st);

#endif
