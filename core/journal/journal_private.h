/* Shared by the reading and the writing half of the journal. */
#ifndef SFS_JOURNAL_JOURNAL_PRIVATE_H
#define SFS_JOURNAL_JOURNAL_PRIVATE_H

#include "core/journal/journal.h"

/* Opens and locks the file that is now at the path, closing any earlier one. Fills in `st`. */
int sfs_journal_lock(struct sfs_journal *journal, bool to_write, struct stat *st);

/* Delivers new entries to the reader. The caller holds the lock. */
int sfs_journal_catch_up(struct sfs_journal *journal, const struct stat *st);

#endif
