/*
 * Finding where a path leads without entering a sesfs mount. A handler that follows a path into its
 * own mount can deadlock on the directory lock that the kernel holds for that very request. Nothing
 * here touches a mount, so a dead one does no harm either.
 */
#ifndef SFS_BASE_MOUNTS_H
#define SFS_BASE_MOUNTS_H

#include "core/base/str.h"

/* Adds the mount points of the sesfs mounts that are this user's. */
void sfs_find_mounts(struct sfs_strings *out);

/*
 * The absolute path with its symlinks followed, as far as it exists and stays out of those mounts.
 * The caller frees it.
 */
char *sfs_path_resolve(const char *path);

/* The mount point of the first such mount on the way to `path`, or NULL. The caller frees it. */
char *sfs_mount_entered(const char *path);
bool sfs_leads_into_mount(const char *path);

#endif
