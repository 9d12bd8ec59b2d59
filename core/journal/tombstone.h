/* A tombstone is all that a purge leaves of a journal: one entry, which sets session/purged. */
#ifndef SFS_JOURNAL_TOMBSTONE_H
#define SFS_JOURNAL_TOMBSTONE_H

#include "core/base/str.h"

/* Whether `text`, one whole entry, sets the register session/purged. */
bool sfs_entry_purges(struct sfs_str text);

/* Whether the session's journal starts with a tombstone. More follows if a purge was cut off. */
bool sfs_tombstone_exists(const char *store, const char *id);

/* Replaces the journal, if any, under its lock; then empties its directory of all else. */
int sfs_tombstone_write(const char *store, const char *id);

#endif
