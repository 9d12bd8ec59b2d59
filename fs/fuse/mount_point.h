/* A mount as other processes see it: preparing its directory, asking after it, and ending it. */
#ifndef SFS_FUSE_MOUNT_POINT_H
#define SFS_FUSE_MOUNT_POINT_H

#include "core/base/config.h"

enum sfs_mount_health {
	SFS_MOUNT_ANSWERS,
	SFS_MOUNT_STALE, /* its process has ended */
	SFS_MOUNT_SILENT /* its process is stopped or stuck, so whoever touches it hangs */
};

/* What came of asking a mount for its status.json. The holder releases `status`. */
struct sfs_probe {
	enum sfs_mount_health health;
	json_object *status; /* or NULL */
};

/* Waits a few seconds at most. If it fails to ask at all, the mount counts as silent. */
int sfs_probe_mount(struct sfs_probe *out, const char *mount_point);

/* The rest take a directory as sfs_path_resolve() gives it. */
bool sfs_is_mounted(const char *dir); /* by a sesfs of this user's */

/* Makes `dir` if need be. It must be empty, and have neither the store nor the cache in it. */
int sfs_prepare_mount_point(const char *dir, const struct sfs_config *config);
int sfs_check_fuse_device(void);

/* -EBUSY if it stays in use. Given the mount's `status`, it waits for its process to end. */
int sfs_unmount(const char *dir, bool lazily, const json_object *status);

#endif
