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

#endif
