/* Ends the FUSE connection if the daemon dies. It needs /sys/fs/fuse/connections to be mounted. */
#ifndef SFS_FUSE_WATCHDOG_H
#define SFS_FUSE_WATCHDOG_H

#include <sys/types.h>

struct sfs_watchdog {
	pid_t pid;
	int socket;
};

struct sfs_watchdog sfs_watchdog_start(void); /* forks, so from the main thread, before any other */
void sfs_watchdog_arm(const struct sfs_watchdog *watchdog,
		      const char *mount_point); /* once mounted */
void sfs_watchdog_stop(const struct sfs_watchdog *watchdog);

#endif
