/* Ends the FUSE connection if the daemon dies. It needs /sys/fs/fuse/connections to be mounted. */
#ifndef SFS_FUSE_WATCHDOG_H
#define SFS_FUSE_WATCHDOG_H

#include <sys/types.h>

struct sfs_watchdog {
	pid_t pid;
	int socket;
};

/* Starting forks, so it comes before any thread. Arm it once the mount is there. */
struct sfs_watchdog sfs_watchdog_start(void);
void sfs_watchdog_arm(const struct sfs_watchdog *watchdog, const char *mount_point);
void sfs_watchdog_stop(const struct sfs_watchdog *watchdog);

#endif
