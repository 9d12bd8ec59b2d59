/*
 * Private to core/session: the text of a state's refs, and their places by key and by name.
 * Successive states share one table for as long as refs are only added or moved, so a place that it
 * gives may lie past the end of an earlier state's refs.
 * One thread at a time adds; everything else is safe from any.
 */
#ifndef SFS_SESSION_REF_TABLE_H
#define SFS_SESSION_REF_TABLE_H

#include "core/session/state.h"

#define SFS_NO_PLACE SIZE_MAX

SFS_NONNULL struct sfs_ref_table *sfs_ref_table_new(void);
struct sfs_ref_table *sfs_ref_table_hold(struct sfs_ref_table *table);
void sfs_ref_table_drop(struct sfs_ref_table *table);

/* Gives `ref` the next place, and takes its text over, which then lives as long as the table. */
void sfs_ref_table_add(struct sfs_ref_table *table, const struct sfs_ref *ref);

/* SFS_NO_PLACE if there is none. */
size_t sfs_ref_table_find_key(struct sfs_ref_table *table, const char *key);
size_t sfs_ref_table_find_name(struct sfs_ref_table *table, struct sfs_str name);

#endif
