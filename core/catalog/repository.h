/* Which repository a working directory belongs to. */
#ifndef SFS_CATALOG_REPOSITORY_H
#define SFS_CATALOG_REPOSITORY_H

#include "core/base/config.h"

/*
 * The main working tree of the repository that holds `cwd`, after any move; or else that directory
 * itself. A Windows path gets slashes. `is_guess` says that nothing on this machine's disk bears it
 * out. The caller frees it.
 */
char *sfs_repository_of(bool *is_guess, const struct sfs_config *config, const char *cwd);

/*
 * The top of the working tree that holds a path, or NULL; the caller frees it. The first goes by
 * the usual layouts alone, where a worktree may be named after its `branch`, which may be NULL.
 */
char *sfs_worktree_by_layout(const char *path, const char *branch);
char *sfs_worktree_on_disk(const char *start);

#endif
