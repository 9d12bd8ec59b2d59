/* For an agent that lists its sessions in one JSON file. */
#ifndef SFS_EXPORT_INDEX_FILE_H
#define SFS_EXPORT_INDEX_FILE_H

#include "core/export/export.h"

/*
 * Adds `row` to the index at `path`, by rename and leaving the other rows' bytes as they are.
 * `brackets` is "[]" or "{}". A damaged index is left alone.
 */
int sfs_index_file_add(const char *path, const char *brackets, struct sfs_str row);

/* sfs_export_write(), with `details` as the row of `index` in the agent's directory: both or
 * neither. */
int sfs_export_write_listed(struct sfs_export *export, char *path, const char *index,
			    const char *brackets);

#endif
