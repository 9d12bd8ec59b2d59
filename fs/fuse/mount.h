/* Serves a tree through FUSE. */
#ifndef SFS_FUSE_MOUNT_H
#define SFS_FUSE_MOUNT_H

#include "core/catalog/catalog.h"

struct sfs_mount_options {
	const char *mount_point;  /* absolute, without symlinks */
	const char *fuse_options; /* more for libfuse, joined by commas; or NULL */

	/* Called once, on this thread, when the mount is usable. */
	void (*ready)(void *context, struct sfs_catalog *catalog);
	void *context;
};

/* Mounts, serves until unmounted or signalled, and unmounts. Call it before starting any thread. */
int sfs_mount_run(const struct sfs_config *config, const struct sfs_mount_options *options);

#endif
